"""Writes the log of a Delta table."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.columns import bytes_of, column, join, random_text
from bench.table import DAY, EXPIRED, FILE_SIZE, WRITTEN, YOUNG, Fate

CHECKPOINT_VERSION, COMMITS_AFTER_CHECKPOINT = 1000, 9
ROW_GROUP_BYTES = 128 << 20
REMOVED = {Fate.REMOVED_LONG_AGO: EXPIRED, Fate.REMOVED_LATELY: YOUNG}

TEXT, LONG = pa.string(), pa.int64()
PAIRS = pa.map_(TEXT, TEXT)
FILE = {"path": TEXT, "partitionValues": PAIRS, "size": LONG, "dataChange": pa.bool_()}
CHECKPOINT = pa.schema(
    {
        "add": pa.struct(FILE | {"modificationTime": LONG, "stats": TEXT}),
        "remove": pa.struct(FILE | {"deletionTimestamp": LONG, "extendedFileMetadata": pa.bool_()}),
        "metaData": pa.struct(
            {
                "id": TEXT,
                "format": pa.struct({"provider": TEXT, "options": PAIRS}),
                "schemaString": TEXT,
                "partitionColumns": pa.list_(TEXT),
                "configuration": PAIRS,
                "createdTime": LONG,
            }
        ),
        "protocol": pa.struct({"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}),
    }
)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


class Log:
    def __init__(self, writer, files, rng, columns):
        self.writer, self.partition_columns, self.rng = writer, list(files.partition_columns()), rng
        self.columns = [f"column_{n}" for n in range(columns)]
        bounds = {
            side: dict.fromkeys(self.columns, first + "#" * 19)
            for side, first in (("minValues", "0"), ("maxValues", "f"))
        }
        self.stats = compact({"numRecords": 1000, **bounds, "nullCount": dict.fromkeys(self.columns, 0)})

    def definition(self):
        names = [*self.columns, *self.partition_columns]
        fields = [{"name": name, "type": "string", "nullable": True, "metadata": {}} for name in names]
        metadata = {
            "id": "00000000-0000-4000-8000-000000000000",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": compact({"type": "struct", "fields": fields}),
            "partitionColumns": self.partition_columns,
            "configuration": {},
            "createdTime": self.writer.ms_ago(WRITTEN),
        }
        return [{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}, {"metaData": metadata}]

    def lines(self, action, files, *more):
        partition = []
        for name, values in files.partition_columns().items():
            partition += [f'{"," if partition else ""}"{name}":"', values, '"']
        sizes = f'}},"size":{FILE_SIZE},"dataChange":true,'
        start = f'{{"{action}":{{"path":"'
        return join(start, files.paths, '","partitionValues":{', *partition, sizes, *more, "}}\n")

    def adds(self, files):
        stats = random_text(json.dumps(self.stats), len(files), self.rng)
        return self.lines("add", files, f'"modificationTime":{self.writer.ms_ago(WRITTEN)},"stats":', stats)

    def removes(self, files, age):
        when = self.writer.ms_ago(age)
        return self.lines("remove", files, f'"deletionTimestamp":{when},"extendedFileMetadata":true')

    def commit(self, version, age, lines, actions=()):
        info = {"commitInfo": {"timestamp": self.writer.ms_ago(age), "operation": "WRITE"}}
        head = "".join(f"{compact(action)}\n" for action in (info, *actions)).encode()
        self.writer.add(f"_delta_log/{version:020}.json", head + lines, age)

    def spread(self, lines, versions, age):
        """Shares the lines among commits that are a tenth of a second apart, and end `age` days ago."""
        cuts = np.linspace(0, len(lines), len(versions) + 1, dtype=int).tolist()
        for version, start, end in zip(versions, cuts, cuts[1:], strict=False):
            self.commit(version, age + (versions[-1] - version) / DAY / 10, bytes_of(lines[start:end]))

    def checkpoint_rows(self, files):
        count, live = len(files), files.fates == Fate.LIVE
        true = np.ones(count, bool)
        columns = files.partition_columns()
        row_by_row = np.arange(count * len(columns)).reshape(len(columns), count).T.ravel()
        names = pa.array(list(columns), TEXT).take(row_by_row // count)
        values = pa.concat_arrays([column([]), *columns.values()]).take(row_by_row).cast(TEXT)
        pairs = pa.MapArray.from_arrays(np.arange(count + 1, dtype=np.int32) * len(columns), names, values)
        shared = [files.paths.cast(TEXT), pairs, np.full(count, FILE_SIZE), ~true]
        stats = random_text(self.stats, int(live.sum()), self.rng).cast(TEXT)
        written = np.full(count, self.writer.ms_ago(WRITTEN))
        removed = np.select([files.fates == f for f in REMOVED], [*map(self.writer.ms_ago, REMOVED.values())])

        def action(name, mask, *more):
            return pa.StructArray.from_arrays([*shared, *more], type=CHECKPOINT.field(name).type, mask=mask)

        stats = stats.take(pa.array(np.cumsum(live) - 1, mask=~live))
        actions = [
            action("add", pa.array(~live), written, stats),
            action("remove", pa.array(live), removed, true),
        ]
        absent = [pa.nulls(count, kind) for kind in CHECKPOINT.types[2:]]
        return pa.table(actions + absent, CHECKPOINT)

    def checkpoint(self, slices, age):
        size, group = len(self.definition()), min(500_000, ROW_GROUP_BYTES // len(self.stats))
        with (
            self.writer.adding(f"_delta_log/{CHECKPOINT_VERSION:020}.checkpoint.parquet", age) as stream,
            pq.ParquetWriter(stream, CHECKPOINT, compression="snappy") as parquet,
        ):
            parquet.write_table(pa.Table.from_pylist(self.definition(), CHECKPOINT))
            for files in slices:
                size += len(files)
                for start in range(0, len(files), group):
                    rows = np.arange(start, min(start + group, len(files)))
                    parquet.write_table(self.checkpoint_rows(files.take(rows)))
        hint = compact({"version": CHECKPOINT_VERSION, "size": size})
        self.writer.add("_delta_log/_last_checkpoint", hint.encode(), age)
        self.commit(CHECKPOINT_VERSION, age, b"")


def write_checkpointed(writer, slices, rng, columns=2):
    """A checkpoint, then a few commits that add a hundredth of the live files."""
    log, later_lines = Log(writer, next(iter(slices)), rng, columns), []

    def checkpointed(files):
        late = (files.fates == Fate.LIVE) & (rng.random(len(files)) < 0.01)
        later_lines.append(log.adds(files.take(np.flatnonzero(late))))
        return files.take(np.flatnonzero(np.isin(files.fates, [Fate.LIVE, *REMOVED]) & ~late))

    log.checkpoint(map(checkpointed, slices), YOUNG)
    versions = range(CHECKPOINT_VERSION + 1, CHECKPOINT_VERSION + 1 + COMMITS_AFTER_CHECKPOINT)
    log.spread(pa.concat_arrays(later_lines), versions, YOUNG / 2)


def write_commits(writer, slices, rng):
    """No checkpoint, and a commit for every two files. Eight in ten add files; the rest remove some."""
    [files] = slices
    log, count = Log(writer, files, rng, columns=2), max(len(files) // 2, 10)
    log.commit(0, WRITTEN + 1, b"", log.definition())
    cuts = [count * 8 // 10, count * 9 // 10, count]
    log.spread(log.adds(files.having(Fate.LIVE, *REMOVED)), range(1, cuts[0]), WRITTEN)
    for (fate, age), start, end in zip(REMOVED.items(), cuts, cuts[1:], strict=False):
        log.spread(log.removes(files.having(fate), age), range(start, end), age)
