"""Writes the metadata of a path-based Iceberg table: ten appends, then two deletes of whole manifests."""

import io
import json
import uuid
import zlib

import fastavro
import numpy as np

from bench.columns import bytes_of, join, random_text
from bench.table import FILE_SIZE, WRITTEN, YOUNG, Fate

APPENDS = 10
FILES_PER_MANIFEST = 200  # of all the table's files, orphans included
SCHEMA = {
    "type": "struct",
    "schema-id": 0,
    "fields": [
        {"id": 1, "name": "name", "required": False, "type": "string"},
        {"id": 2, "name": "part", "required": False, "type": "string"},
    ],
}
SPEC = [{"name": "part", "transform": "identity", "source-id": 2, "field-id": 1000}]


def record(name, *fields):
    fields = [{"name": name, "type": kind, "field-id": number} for number, name, kind in fields]
    return {"type": "record", "name": name, "fields": fields}


def bounds(key_id):
    pair = record(f"k{key_id}_v{key_id + 1}", (key_id, "key", "int"), (key_id + 1, "value", "bytes"))
    return ["null", {"type": "array", "logicalType": "map", "items": pair}]


DATA_FILE = record(
    "r2",
    (134, "content", "int"),
    (100, "file_path", "string"),
    (101, "file_format", "string"),
    (102, "partition", record("r102", (1000, "part", ["null", "string"]))),
    (103, "record_count", "long"),
    (104, "file_size_in_bytes", "long"),
    (125, "lower_bounds", bounds(126)),
    (128, "upper_bounds", bounds(129)),
)
ENTRY = record(
    "manifest_entry",
    (0, "status", "int"),
    (1, "snapshot_id", ["null", "long"]),
    (3, "sequence_number", ["null", "long"]),
    (4, "file_sequence_number", ["null", "long"]),
    (2, "data_file", DATA_FILE),
)
MANIFEST_FILE = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
    (512, "added_rows_count", "long"),
    (513, "existing_rows_count", "long"),
    (514, "deleted_rows_count", "long"),
)


def encode(schema, value):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, value)
    return out.getvalue()


def container(schema, records, metadata):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, codec="deflate", metadata={"format-version": "2"} | metadata)
    return out.getvalue()


def encode_entries(location, files, rng):
    """Each varying field has one width, so one encoded entry is a template for all of them."""
    lower, upper = (random_text(first + "#" * 19, len(files), rng) for first in "0f")
    fields = [join(f"{location}/", files.paths), files.partitions, lower, upper]
    marks = [mark * len(field[0].as_py()) for mark, field in zip("@$<>", fields, strict=True)]
    data_file = {
        "content": 0,
        "file_path": marks[0],
        "file_format": "PARQUET",
        "partition": {"part": marks[1]},
        "record_count": 1000,
        "file_size_in_bytes": FILE_SIZE,
        "lower_bounds": [{"key": 1, "value": marks[2].encode()}],
        "upper_bounds": [{"key": 1, "value": marks[3].encode()}],
    }
    rest, parts = encode(ENTRY, {"status": 1, "data_file": data_file}), []
    for mark, field in zip(marks, fields, strict=True):
        before, rest = rest.split(mark.encode())
        parts += [before, field]
    return join(*parts, rest)


class History:
    def __init__(self, writer, rng):
        self.writer, self.rng, self.snapshots = writer, rng, []
        described = {"schema": json.dumps(SCHEMA), "partition-spec": json.dumps(SPEC)}
        self.header = container(ENTRY, [], described | {"partition-spec-id": "0", "content": "data"})

    def name(self):
        return uuid.UUID(bytes=self.rng.bytes(16), version=4)

    def manifest(self, entries, snapshot, garbage):
        block = zlib.compress(bytes_of(entries), 1, wbits=-15)
        body = self.header + encode("long", len(entries)) + encode("bytes", block) + self.header[-16:]
        return {field["name"]: 0 for field in MANIFEST_FILE["fields"]} | {
            "manifest_path": self.writer.add(f"metadata/{self.name()}-m0.avro", body, WRITTEN, garbage),
            "manifest_length": len(body),
            "sequence_number": snapshot,
            "min_sequence_number": snapshot,
            "added_snapshot_id": snapshot,
            "added_files_count": len(entries),
            "added_rows_count": 1000 * len(entries),
        }

    def manifests(self, files, count, garbage):
        """Shares the files among `count` manifests, and those among the appends."""
        entries = encode_entries(self.writer.location, files, self.rng) if count else []
        cuts = np.linspace(0, len(files), count + 1, dtype=int).tolist()
        return [self.manifest(entries[cuts[n] : cuts[n + 1]], n % APPENDS + 1, garbage) for n in range(count)]

    def snapshot(self, operation, manifests, age):
        number = len(self.snapshots) + 1
        body = container(MANIFEST_FILE, manifests, {"snapshot-id": str(number)})
        path = f"metadata/snap-{number}-1-{self.name()}.avro"
        files = sum(manifest["added_files_count"] for manifest in manifests)
        self.snapshots.append(
            {
                "snapshot-id": number,
                "sequence-number": number,
                "timestamp-ms": self.writer.ms_ago(age) + number,
                "manifest-list": self.writer.add(path, body, age, garbage=age == WRITTEN),
                "summary": {
                    "operation": operation,
                    "total-data-files": str(files),
                    "total-delete-files": "0",
                },
                "schema-id": 0,
            }
            | ({"parent-snapshot-id": number - 1} if number > 1 else {})
        )

    def metadata(self):
        head = self.snapshots[-1]
        return {
            "format-version": 2,
            "table-uuid": str(self.name()),
            "location": self.writer.location,
            "last-sequence-number": head["sequence-number"],
            "last-updated-ms": head["timestamp-ms"],
            "last-column-id": 2,
            "current-schema-id": 0,
            "schemas": [SCHEMA],
            "default-spec-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": SPEC}],
            "last-partition-id": 1000,
            "default-sort-order-id": 0,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "properties": {},
            "current-snapshot-id": head["snapshot-id"],
            "refs": {"main": {"snapshot-id": head["snapshot-id"], "type": "branch"}},
            "snapshots": self.snapshots,
            "snapshot-log": [
                {key: s[key] for key in ("timestamp-ms", "snapshot-id")} for s in self.snapshots
            ],
            "metadata-log": [],
        }


def write(writer, slices, rng):
    [files] = slices
    history = History(writer, rng)
    groups = {fate: files.having(fate) for fate in (Fate.LIVE, Fate.REMOVED_LATELY, Fate.REMOVED_LONG_AGO)}
    per_file = len(files) / FILES_PER_MANIFEST / sum(map(len, groups.values()))
    live, lately, long_ago = (
        history.manifests(
            group, len(group) and max(1, round(len(group) * per_file)), fate == Fate.REMOVED_LONG_AGO
        )
        for fate, group in groups.items()
    )
    for append in range(1, APPENDS + 1):
        so_far = [manifest for manifest in live + lately + long_ago if manifest["sequence_number"] <= append]
        history.snapshot("append", so_far, WRITTEN)
    history.snapshot("delete", live + lately, 2 * YOUNG)
    history.snapshot("delete", live, YOUNG)
    writer.add("metadata/v1.metadata.json", json.dumps(history.metadata()).encode(), YOUNG)
    writer.add("metadata/version-hint.text", b"1", YOUNG)
