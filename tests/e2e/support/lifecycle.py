"""Tables of either format that are partitioned by day, on a disk or in a bucket, behind one interface."""

import io
from datetime import UTC, datetime, timedelta

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.io import FileIO, InputFile, OutputFile

from support.cli import NO_RETENTION, lakevac
from support.iceberg import EXPIRE_ALL

TODAY = datetime.now(UTC).date()
BUCKETS = {}


def day(age):
    return None if age is None else TODAY - timedelta(days=age)


def rows(*ages):
    """One row for each age in days, which is also its id. None is a null date, and has the id -1."""
    ids = [-1 if age is None else age for age in ages]
    return pa.table({"id": pa.array(ids, pa.int64()), "day": pa.array(map(day, ages), pa.date32())})


class BucketFile(InputFile, OutputFile):
    def __init__(self, location):
        InputFile.__init__(self, location)
        name, self.key = location.split("://")[1].split("/", 1)
        self.bucket = BUCKETS[name]

    def __len__(self):
        return len(self.bucket.get(self.key))

    def exists(self):
        return self.key in self.bucket.keys(self.key)

    def open(self, seekable=True):
        return io.BytesIO(self.bucket.get(self.key))

    def create(self, overwrite=False):
        class Upload(io.BytesIO):
            def close(stream):
                if not stream.closed:
                    self.bucket.put(self.key, stream.getvalue())
                super().close()

        return Upload()

    def to_input_file(self):
        return self


class BucketIO(FileIO):
    """Lets pyiceberg reach any test bucket through its vendor's client."""

    def new_input(self, location):
        return BucketFile(location)

    new_output = new_input

    def delete(self, location):
        raise NotImplementedError


class DatedTable:
    def run(self, command, *args, status=0, env=None, **options):
        words = [*command.split(), *self.operands, *args]
        return lakevac(*words, status=status, env=self.env | (env or {}), **options)

    def json(self, command, *args, **options):
        return self.run(command, *args, "--json", **options).json

    def set(self, *args):
        return self.run("lifecycle set", "--column", "day", *args)

    def thaw(self, age, *args, days=2, **options):
        return self.run(
            "lifecycle thaw", "--from", day(age), "--to", day(age), "--days", days, *args, **options
        )

    def archived(self, **options):
        """The state of each archived partition, by its age."""
        partitions = self.json("lifecycle archived", **options)["partitions"]
        return {
            (TODAY - datetime.fromisoformat(row["start"]).date()).days: row["state"] for row in partitions
        }

    def data_keys(self, age):
        return {key for key in self.bucket.keys("t/") if f"={day(age)}/" in key}


class Delta(DatedTable):
    def __init__(self, directory, *ages, bucket=None, properties=None):
        self.bucket, self.url = bucket, bucket.url("t") if bucket else str(directory / "t")
        self.operands, self.env = [self.url], bucket.env if bucket else {}
        self.options = {"storage_options": bucket.storage_options} if bucket else {}
        write_deltalake(self.url, rows(*ages), partition_by="day", configuration=properties, **self.options)

    def load(self):
        return DeltaTable(self.url, **self.options)

    def append(self, *ages):
        write_deltalake(self.url, rows(*ages), mode="append", **self.options)

    def ids(self, age=None):
        filters = None if age is None else [("day", "=", day(age))]
        return sorted(self.load().to_pyarrow_table(filters=filters)["id"].to_pylist())

    def version(self):
        return self.load().version()

    def properties(self):
        return self.load().metadata().configuration

    def set_properties(self, properties):
        self.load().alter.set_table_properties(properties, raise_if_not_exists=False)

    def collect_garbage(self):
        self.run("vacuum", *NO_RETENTION)


class Iceberg(DatedTable):
    def __init__(self, directory, *ages, bucket=None, properties=None, catalog=None, name="db.t"):
        from pyiceberg.catalog import load_catalog

        uri = catalog.uri if catalog else f"sqlite:///{directory}/catalog.db"
        self.bucket, self.url, self.name = (
            bucket,
            bucket.url("t") if bucket else f"file://{directory}/{name}",
            name,
        )
        self.operands, self.env = [name, "--catalog", uri], getattr(bucket or catalog, "env", {})
        if bucket:
            BUCKETS[bucket.name] = bucket
        reach = {"py-io-impl": f"{__name__}.BucketIO"} if bucket else {}
        self.catalog = catalog.py if catalog else load_catalog("lake", uri=uri, warehouse=self.url, **reach)
        self.catalog.create_namespace_if_not_exists("db")
        table = self.catalog.create_table(name, rows().schema, self.url, properties=properties or {})
        table.update_spec().add_identity("day").commit()
        self.append(*ages)

    def load(self):
        return self.catalog.load_table(self.name)

    def append(self, *ages):
        self.load().append(rows(*ages))

    def ids(self, age=None):
        scan = self.load().scan() if age is None else self.load().scan(f"day = '{day(age)}'")
        return sorted(scan.to_arrow()["id"].to_pylist())

    def version(self):
        return self.load().current_snapshot().snapshot_id

    def properties(self):
        return self.load().properties

    def set_properties(self, properties):
        self.load().transaction().set_properties(properties).commit_transaction()

    def collect_garbage(self):
        self.run("expire-snapshots", *EXPIRE_ALL)
