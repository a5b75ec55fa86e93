"""Delta tables with a past, for the tests of the history commands."""

import json
import os
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from support import delta

SCHEMA = {"type": "struct", "fields": [{"name": "id", "type": "long", "nullable": True, "metadata": {}}]}


def append(table, *ids, mode="append", **options):
    write_deltalake(str(table), pa.table({"id": pa.array(ids, pa.int64())}), mode=mode, **options)


def scan(table, query="SELECT * FROM t", **options):
    """Through DataFusion, which applies deletion vectors and column mapping."""
    reader = QueryBuilder().register("t", DeltaTable(str(table), **options)).execute(query)
    return pa.table(reader.read_all()).to_pylist()


def ids(table, **options):
    return sorted(row["id"] for row in scan(table, "SELECT id FROM t", **options))


def log_file(table, version, ending="json"):
    return Path(table) / "_delta_log" / f"{version:020}.{ending}"


def log_names(table):
    return {
        str(f.relative_to(table / "_delta_log")) for f in (table / "_delta_log").rglob("*") if f.is_file()
    }


def actions(table, version, name):
    lines = log_file(table, version).read_text().splitlines()
    return [action[name] for action in map(json.loads, lines) if name in action]


def commit(table, *lines):
    """Writes the next commit by hand, and an empty file for each add."""
    (table / "_delta_log").mkdir(parents=True, exist_ok=True)
    version = 1 + max((int(f.name[:20]) for f in (table / "_delta_log").glob("0*")), default=-1)
    for line in lines:
        if "add" in line and not (table / line["add"]["path"]).exists():
            (table / line["add"]["path"]).touch()
    (table / "next").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (table / "next").rename(log_file(table, version))


def metadata(properties=None, schema=SCHEMA):
    return {"metaData": delta.metadata(properties)["metaData"] | {"schemaString": json.dumps(schema)}}


def add(path, rows=1, **fields):
    return delta.add(path, **({} if rows is None else {"stats": json.dumps({"numRecords": rows})}) | fields)


def remove(path, days_ago=0, **fields):
    return delta.remove(path, days_ago, **fields)


def set_time(file, seconds):
    os.utime(file, (seconds, seconds))


def age(directory, days):
    """Makes every file that old. Versions keep their order, since equal times are made to rise."""
    for file in Path(directory).rglob("*"):
        set_time(file, int(time.time() - days * delta.DAY))


def plain(value):
    """A checkpoint's value as a commit spells it, given that no list holds pairs."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    return dict(value) if isinstance(value, list) and all(isinstance(i, tuple) for i in value) else value


def checkpoint_rows(table, version):
    file = pq.ParquetFile(log_file(table, version, "checkpoint.parquet"), page_checksum_verification=True)
    return [plain(row) for row in file.read().to_pylist()]
