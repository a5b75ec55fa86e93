"""Builds small path-based Iceberg tables of any shape, and reads any table without lakevac's help."""

import gzip
import io
import json
import os
import random
import time
import uuid
from pathlib import Path

import fastavro

DAY_MS = 24 * 3600 * 1000
EXPIRE_ALL = ("--older-than", "0h", "--retain-last", "1")
ANY_AGE = ("--older-than", "0h", "--no-retention-check")
EXISTING, ADDED, DELETED = range(3)


def record(name, *fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"field-id": i, "name": n, "type": t} for i, n, t in fields],
    }


def statistics(field_id, name, value_type):
    pair = record(name, (field_id + 10, "key", "int"), (field_id + 20, "value", value_type))
    return field_id, name, ["null", {"type": "array", "logicalType": "map", "items": pair}]


ENTRY = record(
    "manifest_entry",
    (0, "status", "int"),
    (1, "snapshot_id", ["null", "long"]),
    (
        2,
        "data_file",
        record(
            "r2",
            (134, "content", "int"),
            (100, "file_path", "string"),
            (101, "file_format", "string"),
            (102, "partition", record("r102")),
            (103, "record_count", "long"),
            (104, "file_size_in_bytes", "long"),
            statistics(109, "value_counts", "long"),
            statistics(125, "lower_bounds", "bytes"),
        ),
    ),
)
LIST_ROW = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (517, "content", "int"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
)


def encode(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, **{"codec": "deflate"} | options)
    return out.getvalue()


def entry(status, location, columns=2):
    file = {
        "content": 0,
        "file_path": location,
        "file_format": "PARQUET",
        "partition": {},
        "record_count": 1,
        "file_size_in_bytes": 4,
        "value_counts": [{"key": column, "value": 1} for column in range(columns)],
        "lower_bounds": [{"key": column, "value": location[-8:].encode()} for column in range(columns)],
    }
    return {"status": status, "snapshot_id": None, "data_file": file}


def list_row(location, length, statuses):
    counts = {
        f"{name}_files_count": statuses.count(status)
        for name, status in (("added", ADDED), ("existing", EXISTING), ("deleted", DELETED))
    }
    return {"manifest_path": location, "manifest_length": length, "content": 0} | counts


class Table:
    """Each change is committed at once. Files are 100 days old, and so by default are snapshots."""

    def __init__(self, root, location=None, properties=None, **avro_options):
        self.root, self.location, self.avro_options = Path(root), location or str(root), avro_options
        self.version, self.manifests = 0, {None: []}
        self.clock = int(time.time() * 1000) - 100 * DAY_MS
        self.metadata = {
            "format-version": 2,
            "table-uuid": str(uuid.uuid4()),
            "location": self.location,
            "last-sequence-number": 0,
            "last-updated-ms": self.clock,
            "current-schema-id": 0,
            "schemas": [{"type": "struct", "schema-id": 0, "fields": []}],
            "properties": dict(properties or {}),
            "current-snapshot-id": -1,
            "refs": {},
            "snapshots": [],
            "snapshot-log": [],
            "metadata-log": [],
        }
        self.save()

    def write(self, path, contents=b"data", days_old=100):
        """Returns the file's location."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(contents)
        os.utime(file, (time.time() - days_old * 86400,) * 2)
        return f"{self.location}/{path}"

    def save(self):
        if self.version:
            previous = f"{self.location}/metadata/v{self.version}.metadata.json"
            self.metadata["metadata-log"].append({"timestamp-ms": self.clock, "metadata-file": previous})
        self.version += 1
        self.write(f"metadata/v{self.version}.metadata.json", json.dumps(self.metadata).encode())
        self.write("metadata/version-hint.text", str(self.version).encode())

    def reload(self):
        """Takes up what lakevac committed."""
        self.version = int((self.root / "metadata/version-hint.text").read_text())
        self.metadata = read_metadata(self.root)
        return self

    def edit(self, **members):
        self.metadata |= {key.replace("_", "-"): value for key, value in members.items()}
        self.save()

    def set(self, properties):
        self.edit(properties=self.metadata["properties"] | properties)

    def ref(self, name, snapshot, kind="tag", **retention):
        settings = {key.replace("_", "-"): value for key, value in retention.items()}
        self.metadata["refs"][name] = {"snapshot-id": snapshot, "type": kind} | settings
        if name == "main":
            self.metadata["current-snapshot-id"] = snapshot
            self.metadata["snapshot-log"].append({"timestamp-ms": self.clock, "snapshot-id": snapshot})
        self.save()

    def manifest(self, files):
        """`files` are pairs of a status and a location."""
        contents = encode(ENTRY, [entry(*file) for file in files], **self.avro_options)
        location = self.write(f"metadata/{uuid.uuid4()}-m0.avro", contents)
        live = [file for status, file in files if status != DELETED]
        return list_row(location, len(contents), [status for status, _ in files]), live

    def commit(
        self, add=(), delete=(), recorded=(), branch="main", staged=False, days_old=None, summary=None
    ):
        """Adds data/NAME for each name in `add`, and the locations in `recorded`. Returns the id."""
        parent = self.metadata["refs"].get(branch, {}).get("snapshot-id")
        gone = {f"{self.location}/data/{name}" for name in delete}
        manifests = [
            self.manifest([(DELETED if file in gone else EXISTING, file) for file in live])
            if gone & set(live)
            else (row, live)
            for row, live in self.manifests[parent]
            if live
        ]
        if added := [self.write(f"data/{name}") for name in add] + list(recorded):
            manifests.append(self.manifest([(ADDED, file) for file in added]))
        snapshot = random.getrandbits(62) | 1 << 62 | 1  # a double cannot hold it
        self.manifests[snapshot] = manifests
        self.clock = self.clock + 1000 if days_old is None else int(time.time() * 1000 - days_old * DAY_MS)
        self.metadata["last-sequence-number"] += 1
        self.metadata["last-updated-ms"] = self.clock
        rows = encode(LIST_ROW, [row for row, _ in manifests], **self.avro_options)
        total = sum(len(live) for _, live in manifests)
        self.metadata["snapshots"].append(
            {
                "snapshot-id": snapshot,
                "sequence-number": self.metadata["last-sequence-number"],
                "timestamp-ms": self.clock,
                "manifest-list": self.write(f"metadata/snap-{snapshot}.avro", rows),
                "summary": {"operation": "overwrite" if delete else "append", "total-data-files": str(total)}
                | (summary or {}),
            }
            | ({"parent-snapshot-id": parent} if parent else {})
        )
        if staged:
            self.save()
        else:
            settings = self.metadata["refs"].get(branch, {})
            self.ref(
                branch, snapshot, "branch", **{key: settings[key] for key in settings if key.startswith("m")}
            )
        return snapshot

    def list_file(self, snapshot):
        return self.root / f"metadata/snap-{snapshot}.avro"

    def manifest_file(self, snapshot):
        """The one that the snapshot wrote last."""
        return local(self.manifests[snapshot][-1][0]["manifest_path"])

    def data(self):
        return files_under(self.root / "data")

    def snapshots(self):
        return snapshot_ids(read_metadata(self.root))


def local(location):
    return Path(str(location).removeprefix("file://").removeprefix("file:"))


def files_under(root):
    """Less Hadoop's checksum files."""
    return {
        str(file.relative_to(root))
        for file in Path(root).rglob("*")
        if file.is_file() and file.suffix != ".crc"
    }


def make_old(root, days=100):
    for file in Path(root).rglob("*"):
        os.utime(file, (time.time() - days * 86400,) * 2)


def read_metadata(path):
    """Of a metadata file, or of the highest version under a path-based table's root."""
    file = local(path)
    if file.is_dir():
        file = max(file.glob("metadata/v*.metadata.json"), key=lambda each: int(each.name[1:].split(".")[0]))
    contents = file.read_bytes()
    return json.loads(gzip.decompress(contents) if contents[:2] == b"\x1f\x8b" else contents)


def snapshot_ids(metadata):
    return {snapshot["snapshot-id"] for snapshot in metadata.get("snapshots", [])}


def read_avro(location):
    with open(local(location), "rb") as file:
        return list(fastavro.reader(file))


def reachable(metadata):
    """Every list, manifest and live file of every snapshot."""
    lists = {snapshot["manifest-list"] for snapshot in metadata.get("snapshots", [])}
    manifests = {row["manifest_path"] for location in lists for row in read_avro(location)}
    entries = [row for location in manifests for row in read_avro(location)]
    files = {row["data_file"]["file_path"] for row in entries if row["status"] != DELETED}
    return {local(location) for location in lists | manifests | files}


def assert_holds_exactly_what_it_needs(metadata):
    root = local(metadata["location"])
    present = {root / path for path in files_under(root) if not path.endswith((".metadata.json", ".text"))}
    assert present == reachable(metadata)


def add_catalog(spark, **settings):
    name = f"c{uuid.uuid4().hex}"
    spark.sql(f"SET spark.sql.catalog.{name} = org.apache.iceberg.spark.SparkCatalog")
    for key, value in (settings | {"cache-enabled": "false"}).items():
        spark.sql(f"SET `spark.sql.catalog.{name}.{key}` = {value}")
    return name
