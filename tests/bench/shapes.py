"""The shapes of table, and a cache of the tables made from them."""

import itertools
import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from bench import delta, iceberg
from bench.columns import UUID, column, join, random_text
from bench.table import DAY, Fate, Files, Table, TableWriter, claimed

PARTITIONS, SLICE_FILES = 1000, 2_000_000
FILE_NAME = f"part-000??-{UUID}-c000.snappy.parquet"
USUAL = {
    Fate.LIVE: 50,
    Fate.REMOVED_LONG_AGO: 35,
    Fate.REMOVED_LATELY: 5,
    Fate.OLD_ORPHAN: 8,
    Fate.YOUNG_ORPHAN: 2,
}
NO_GARBAGE = {Fate.LIVE: 93, Fate.REMOVED_LATELY: 5, Fate.YOUNG_ORPHAN: 2}


def flat(count, rng, shares=USUAL, folder=""):
    ends = np.cumsum(list(shares.values())) * count // sum(shares.values())
    fates = np.repeat(np.array(list(shares), np.int8), np.diff(ends, prepend=0))
    return Files(random_text(folder + FILE_NAME, count, rng), None, rng.permutation(fates))


def partitioned(count, rng, shares=USUAL, partitions=PARTITIONS, folder="", first=0):
    files = flat(count, rng, shares)
    values = column([f"{n:010}" for n in range(first, first + partitions)]).take(
        rng.permutation(count) % partitions
    )
    return Files(join(f"{folder}part=", values, "/", files.paths), values, files.fates)


def in_two_levels(count, rng):
    files = partitioned(count, rng, partitions=5)
    days = column([f"{n:05}" for n in range(200)]).take(rng.permutation(count) % 200)
    return Files(join("day=", days, "/", files.paths), files.partitions, files.fates, days)


def small_partitions(count, rng):
    return partitioned(count, rng, partitions=max(count // 4, 1))


def with_orphan_folder(count, rng):
    table = partitioned(count // 6, rng)
    orphans = flat(count - len(table), rng, {Fate.OLD_ORPHAN: 1}, folder="part=unrecorded/")
    partitions = pa.concat_arrays([table.partitions, pa.nulls(len(orphans), pa.large_binary())])
    return Files(
        pa.concat_arrays([table.paths, orphans.paths]), partitions, np.append(table.fates, orphans.fates)
    )


@dataclass(frozen=True)
class PartitionedSlices:
    """A large table, some partitions at a time, so that making it takes little memory. Passes are alike."""

    files: int

    def __iter__(self):
        cuts = np.linspace(
            0, PARTITIONS, min(-(-self.files // SLICE_FILES), PARTITIONS) + 1, dtype=int
        ).tolist()
        for first, end in itertools.pairwise(cuts):
            count = self.files * end // PARTITIONS - self.files * first // PARTITIONS
            yield partitioned(count, np.random.default_rng([1, first]), partitions=end - first, first=first)


@dataclass(frozen=True)
class Shape:
    summary: str
    files: int = 1_000_000
    place_files: Callable = partitioned
    write_metadata: Callable = delta.write_checkpointed
    format: str = "delta"
    flags: str = ""  # for lakevac


SHAPES = {
    "partitioned": Shape("1,000 partitions"),
    "two-levels": Shape("200 partitions of 5, which delta-rs lists in parallel", place_files=in_two_levels),
    "flat": Shape("one folder", place_files=flat),
    "small-partitions": Shape("a partition for every 4 files", 400_000, small_partitions),
    "random-prefixes": Shape("4,096 folders with random names", place_files=partial(flat, folder="###/")),
    "orphan-folder": Shape("5 in 6 files in one folder that the log lacks", 6_000_000, with_orphan_folder),
    "commits": Shape(
        "no checkpoint, a commit for every 2 files", 100_000, write_metadata=delta.write_commits
    ),
    "wide-statistics": Shape(
        "statistics for 32 columns", write_metadata=partial(delta.write_checkpointed, columns=32)
    ),
    "due-checkpoint": Shape(
        "the same, and VACUUM START makes a checkpoint due",
        200_000,
        write_metadata=partial(delta.write_checkpointed, columns=32),
        flags="--record",
    ),
    "iceberg": Shape(
        "Iceberg, a manifest for every 200 files",
        place_files=partial(partitioned, folder="data/"),
        write_metadata=iceberg.write,
        format="iceberg",
    ),
    "clean": Shape("nothing to delete", place_files=partial(partitioned, shares=NO_GARBAGE)),
}


def is_usable(directory, shape, location):
    """A table's young files come of age, and Iceberg's metadata holds its location."""
    try:
        facts = json.loads((directory / "table.json").read_text())
    except FileNotFoundError:
        return False
    return time.time() - facts["made"] < DAY and (shape.format == "delta" or facts["location"] == location)


def obtain(name, count, cache, location):
    shape, directory = SHAPES[name], cache / f"{name}-{count}"
    with claimed(directory):
        if not is_usable(directory, shape, location):
            shutil.rmtree(directory, ignore_errors=True)
            writer, rng = TableWriter(directory, location), np.random.default_rng(1)
            is_sliced = shape.place_files is partitioned and count > SLICE_FILES and name != "commits"
            slices = PartitionedSlices(count) if is_sliced else [shape.place_files(count, rng)]
            shape.write_metadata(writer, slices, rng)
            writer.finish(slices)
        return Table(directory)
