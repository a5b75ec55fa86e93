"""A generated table on disk, in the form that the simulated store maps.

keys      the objects' keys, sorted, end to end
records   a RECORD for each key, as in store/bucket.h
bodies    the contents of the metadata files, end to end; a data file has only a size
"""

import contextlib
import enum
import fcntl
import json
import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.columns import bytes_of, column, join, offsets_of

BUCKET, ROOT = "lake", "db/t"
DAY = 86400
FILE_SIZE = 65536
# Ages in days. Every default retention of both formats lies between YOUNG and EXPIRED.
WRITTEN, EXPIRED, YOUNG = 25, 20, 1

RECORD = np.dtype(
    [
        ("key_at", "u8"),
        ("body_at", "i8"),
        ("size", "i8"),
        ("modified_s", "u4"),
        ("key_size", "u2"),
        ("garbage", "u2"),
    ]
)


@contextlib.contextmanager
def claimed(directory):
    """Waits until no other run of the benchmark is changing the directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Fate(enum.IntEnum):
    LIVE = 0
    REMOVED_LATELY = 1
    REMOVED_LONG_AGO = 2
    OLD_ORPHAN = 3
    YOUNG_ORPHAN = 4


@dataclass
class Files:
    """Data files: their paths in the table, their partition values (None if it has none), and their fates."""

    paths: pa.Array
    partitions: pa.Array | None
    fates: np.ndarray
    days: pa.Array | None = None  # the values of an outer partition column

    def __len__(self):
        return len(self.fates)

    def take(self, rows):
        partitions, days = (values and values.take(rows) for values in (self.partitions, self.days))
        return Files(self.paths.take(rows), partitions, self.fates[rows], days)

    def partition_columns(self):
        return {name: values for name, values in (("day", self.days), ("part", self.partitions)) if values}

    def having(self, *fates):
        return self.take(np.flatnonzero(np.isin(self.fates, fates)))


class TableWriter:
    def __init__(self, directory, location):
        directory.mkdir(parents=True)
        self.directory, self.location, self.now = directory, location, int(time.time())
        self.bodies = (directory / "bodies").open("wb")
        self.metadata_paths, self.metadata_records = [], []

    def ms_ago(self, days):
        return int((self.now - days * DAY) * 1000)

    @contextlib.contextmanager
    def adding(self, path, age, garbage=False):
        """Yields the stream to append a metadata file to."""
        start = self.bodies.tell()
        yield self.bodies
        self.metadata_paths.append(path)
        self.metadata_records.append(
            (0, start, self.bodies.tell() - start, self.ms_ago(age) // 1000, 0, garbage)
        )

    def add(self, path, body, age, garbage=False):
        """Adds a metadata file, and returns its URL."""
        with self.adding(path, age, garbage) as stream:
            stream.write(body)
        return f"{self.location}/{path}"

    def records_of(self, files):
        data = np.zeros(len(files), RECORD)
        data["body_at"], data["size"] = -1, FILE_SIZE
        data["modified_s"] = self.now - DAY * np.where(files.fates == Fate.YOUNG_ORPHAN, YOUNG, WRITTEN)
        data["garbage"] = np.isin(files.fates, [Fate.REMOVED_LONG_AGO, Fate.OLD_ORPHAN])
        return data

    def finish(self, slices):
        """The keys of a slice follow those of the one before it. The metadata's count among the first."""
        self.bodies.close()
        more_paths, more_records = column(self.metadata_paths), np.array(self.metadata_records, RECORD)
        with (
            open(self.directory / "records", "wb") as all_records,
            open(self.directory / "keys", "wb") as all_keys,
        ):
            for files in slices:
                paths = pa.concat_arrays([files.paths, more_paths])
                order = pc.sort_indices(paths).to_numpy()
                keys = join(f"{ROOT}/", paths.take(order))
                records = np.concatenate([self.records_of(files), more_records])[order]
                records["key_at"] = all_keys.tell() + offsets_of(keys)[:-1]
                records["key_size"] = np.diff(offsets_of(keys))
                all_records.write(records.tobytes())
                all_keys.write(bytes_of(keys))
                more_paths, more_records = more_paths[:0], more_records[:0]
        (self.directory / "table.json").write_text(json.dumps({"made": self.now, "location": self.location}))


class Table:
    def __init__(self, directory):
        self.directory = directory
        self.records = np.memmap(directory / "records", RECORD, "r")
        self.bodies = np.memmap(directory / "bodies", np.uint8, "r")
        self.garbage = self.records["garbage"] != 0
        text = pa.memory_map(str(directory / "keys")).read_buffer()
        offsets = pa.py_buffer(np.append(self.records["key_at"].astype(np.int64), text.size))
        self.keys = pa.Array.from_buffers(pa.large_binary(), len(self.records), [None, offsets, text])

    def objects(self):
        """Yields each key, time and body. Real stores get empty data files, since no tool reads one."""
        columns = (self.records[name].tolist() for name in ("body_at", "size", "modified_s"))
        for key, at, size, modified in zip(self.keys.to_pylist(), *columns, strict=True):
            yield key.decode(), modified, self.bodies[at : at + size].tobytes() if at >= 0 else b""

    def presence(self, listed_keys):
        return pc.is_in(self.keys, column(listed_keys)).to_numpy(zero_copy_only=False)

    def score(self, present):
        """`present` has a flag for each object."""
        return {
            "deleted": int(np.sum(self.garbage & ~present)),
            "wrongly_deleted": int(np.sum(~self.garbage & ~present)),
            "garbage_left": int(np.sum(self.garbage & present)),
        }
