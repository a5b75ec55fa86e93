"""Delta tables: made by hand, where a test needs exact actions, or written by deltalake and aged."""

import json
import os
import time
import uuid
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

DAY = 86400
OLD = 60
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def ms_ago(days):
    return int((time.time() - days * DAY) * 1000)


def set_age(path, days):
    when = time.time() - days * DAY
    os.utime(path, (when, when), follow_symlinks=False)


def files_in(root):
    """Every file and link outside the table's own log."""
    found = set()
    for directory, subdirectories, names in os.walk(root):
        links = [name for name in subdirectories if os.path.islink(os.path.join(directory, name))]
        found |= {os.path.relpath(os.path.join(directory, name), root) for name in names + links}
    return {path for path in found if not path.startswith("_delta_log/")}


def add(path, **fields):
    common = {"partitionValues": {}, "size": 1, "modificationTime": ms_ago(OLD), "dataChange": True}
    return {"add": {"path": path} | common | fields}


def remove(path, days, **fields):
    return {"remove": {"path": path, "deletionTimestamp": ms_ago(days), "dataChange": True} | fields}


def protocol(*features, readers=()):
    if not features and not readers:
        return {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
    lists = {"readerFeatures": list(readers), "writerFeatures": [*readers, *features]}
    return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7} | lists}


def metadata(properties=None, partitions=(), table_id="table-1"):
    fields = [
        {"name": name, "type": "string", "nullable": True, "metadata": {}} for name in ("v", *partitions)
    ]
    return {
        "metaData": {
            "id": table_id,
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": list(partitions),
            "configuration": properties or {},
        }
    }


def deletion_vector(prefix=""):
    """A descriptor of a vector on disk, and the path of its file."""
    name = uuid.uuid4()
    words = [int.from_bytes(name.bytes[i : i + 4], "big") for i in range(0, 16, 4)]
    encoded = "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))
    descriptor = {"storageType": "u", "pathOrInlineDv": prefix + encoded, "offset": 1, "sizeInBytes": 1}
    return descriptor | {"cardinality": 1}, f"{prefix}/deletion_vector_{name}.bin".lstrip("/")


def checkpoint_schema():
    text, long, pairs = pa.string(), pa.int64(), pa.map_(pa.string(), pa.string())
    vector = pa.struct([("storageType", text), ("pathOrInlineDv", text), ("offset", pa.int32())])
    file = [("path", text), ("size", long), ("deletionVector", vector)]
    table = [
        ("id", text),
        ("schemaString", text),
        ("partitionColumns", pa.list_(text)),
        ("configuration", pairs),
    ]
    versions = [("minReaderVersion", pa.int32()), ("minWriterVersion", pa.int32())]
    features = [("readerFeatures", pa.list_(text)), ("writerFeatures", pa.list_(text))]
    return pa.schema(
        {
            "add": pa.struct(file),
            "remove": pa.struct([*file, ("deletionTimestamp", long)]),
            "metaData": pa.struct(table),
            "protocol": pa.struct(versions + features),
            "sidecar": pa.struct([("path", text), ("sizeInBytes", long)]),
        }
    )


class HandTable:
    """Ages are in days. Data files hold one byte, so no engine can read their rows."""

    def __init__(self, root, *first_actions, age=OLD, **options):
        self.root, self.log, self.version = Path(root), Path(root, "_delta_log"), -1
        self.log.mkdir(parents=True)
        self.protocol = options.pop("protocol", protocol())
        self.metadata = metadata(**options)
        self.commit(self.protocol, self.metadata, *first_actions, age=age)

    def __str__(self):
        return str(self.root)

    def file(self, *paths, age=OLD):
        for path in paths:
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"x")
            set_age(file, age)

    def live(self, *paths, age=OLD):
        """Writes the files and commits them. Their names must need no escaping."""
        self.file(*paths, age=age)
        self.commit(*map(add, paths), age=age)

    def commit_path(self, version):
        return self.log / f"{version:020}.json"

    def commit(self, *actions, age=0, operation="WRITE"):
        """Lands whole, at the next free version, as a real writer's would."""
        info = {"commitInfo": {"timestamp": ms_ago(age), "operation": operation}}
        staged = self.log / f".{uuid.uuid4()}.tmp"
        staged.write_text("".join(json.dumps(action) + "\n" for action in (info, *actions)))
        set_age(staged, age)
        while True:
            self.version += 1
            try:
                os.link(staged, self.commit_path(self.version))
            except FileExistsError:
                continue
            staged.unlink()
            return self.version

    def parquet(self, name, actions, **options):
        file = self.log / name
        file.parent.mkdir(exist_ok=True)
        pq.write_table(pa.Table.from_pylist(list(actions), checkpoint_schema()), file, **options)
        return file

    def checkpoint(self, *file_actions, **options):
        actions = [self.protocol, self.metadata, *file_actions]
        return self.parquet(f"{self.version:020}.checkpoint.parquet", actions, **options)

    def drop_commits(self, before):
        for version in range(before):
            self.commit_path(version).unlink(missing_ok=True)

    def files(self):
        return files_in(self.root)

    def commit_infos(self):
        return [
            json.loads(file.read_text().splitlines()[0])["commitInfo"]
            for file in sorted(self.log.glob("[0-9]*.json"))
        ]


def write(root, values, mode="append", **options):
    """Has deltalake write one row for each value. With `partition_by`, column p repeats column v."""
    write_deltalake(root, pa.table({"v": values, "p": values}), mode=mode, **options)


def read(root, version=None, **options):
    return sorted(DeltaTable(root, version=version, **options).to_pyarrow_table()["v"].to_pylist())


def backdate(root, version, days, with_files=True):
    """Makes a commit, its removals and the files that it adds that many days old."""
    commit = Path(root, "_delta_log", f"{version:020}.json")
    actions = [json.loads(line) for line in commit.read_text().splitlines()]
    for action in actions:
        for name, field in (("remove", "deletionTimestamp"), ("commitInfo", "timestamp")):
            if name in action:
                action[name][field] = ms_ago(days)
        for name in ("add", "cdc"):
            if name in action and with_files:
                set_age(Path(root, unquote(action[name]["path"])), days)
    commit.write_text("".join(json.dumps(action) + "\n" for action in actions))
    set_age(commit, days)


def upload_with_times(bucket, root, prefix):
    """Copies a directory to MinIO, which takes a replica's word for an object's time."""
    for file in Path(root).rglob("*"):
        if file.is_file():
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(file.stat().st_mtime))

            def stamp(request, when=when, **_):
                request.headers["X-Minio-Source-Mtime"] = when

            bucket.client.meta.events.register("before-sign.s3.PutObject", stamp)
            try:
                bucket.put(f"{prefix}/{file.relative_to(root)}", file.read_bytes())
            finally:
                bucket.client.meta.events.unregister("before-sign.s3.PutObject", stamp)
