"""How long lakevac takes to commit on the simulated store, beside a writer that appends at a steady rate.

Exits with 1 if a command fails, its commit is not in the table, or a commit of the writer's is lost.
"""

import argparse
import contextlib
import http.client
import json
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from support import delta, iceberg
from support.paths import LAKEVAC

from bench import stores, tools
from bench.columns import column
from bench.measure import measure
from bench.table import BUCKET, ROOT, WRITTEN, Fate, Files, Table, TableWriter

Json = dict[str, Any]
LIFECYCLE = {
    "lakevac.lifecycle.column": "day",
    "lakevac.lifecycle.date-format": "yyyy-MM-dd",
    "lakevac.lifecycle.drop-after": "30d",
}
COUNTS = ("added-data-files", "added-records", "added-files-size", "changed-partition-count")
SUMMARY = {"operation": "overwrite", "spark.app.id": "application_1700000000000_0001"}
SUMMARY |= dict.fromkeys(COUNTS, "1") | {"engine-name": "spark", "iceberg-version": "Apache Iceberg 1.10.0"}


class Client:
    def __init__(self, store: stores.Simulated) -> None:
        trust = ssl.create_default_context(cafile=store.bundle)
        self.connection = http.client.HTTPSConnection(store.endpoint.removeprefix("https://"), context=trust)

    def call(self, method: str, path: str, body: bytes | None = None, **headers: str) -> bytes | None:
        """None if the store says no."""
        self.connection.request(method, f"/{BUCKET}/{ROOT}/{path}", body, headers)
        reply = self.connection.getresponse()
        contents = reply.read()
        return contents if reply.status == 200 else None

    def create(self, path: str, body: bytes) -> bool:
        return self.call("PUT", path, body, **{"If-None-Match": "*"}) is not None


def lines(*actions: Json) -> bytes:
    return "".join(json.dumps(action) + "\n" for action in actions).encode()


class DeltaWriter:
    def __init__(self, writer: TableWriter) -> None:
        old = delta.add("old", partitionValues={"day": "2020-01-01"})
        first = lines(delta.protocol(), delta.metadata(LIFECYCLE, ["day"]), old)
        writer.add(self.path(0), first, WRITTEN)
        writer.finish([Files(column(["old", "orphan"]), None, np.array([Fate.LIVE, Fate.OLD_ORPHAN]))])
        self.version, self.appends = 0, 0

    @staticmethod
    def path(version: int) -> str:
        return f"_delta_log/{version:020}.json"

    def append(self, client: Client) -> None:
        name = f"new-{self.appends}"
        client.call("PUT", name, b"x")
        added = delta.add(name, partitionValues={"day": "2200-01-01"})
        body = lines({"commitInfo": {"operation": "WRITE", "isBlindAppend": True}}, added)
        while not client.create(self.path(self.version + 1), body):
            self.version += 1
        self.version += 1
        self.appends += 1

    def shows(self, client: Client, text: str) -> bool:
        log = [client.call("GET", self.path(version)) or b"" for version in range(1, self.version + 1)]
        return sum(b'"new-' in commit for commit in log) == self.appends and text.encode() in b"".join(log)


class IcebergWriter:
    """Each old snapshot has a manifest list and a manifest of its own. New ones share the last list."""

    def __init__(self, writer: TableWriter, count: int) -> None:
        snapshots, self.appends, self.version = [], 0, 1
        for number in range(1, count + 1):
            entry = iceberg.entry(iceberg.ADDED, f"{writer.location}/data/{number}")
            contents = iceberg.encode(iceberg.ENTRY, [entry])
            manifest = writer.add(f"metadata/{number}-m0.avro", contents, WRITTEN)
            rows = iceberg.encode(
                iceberg.LIST_ROW, [iceberg.list_row(manifest, len(contents), [iceberg.ADDED])]
            )
            self.list = writer.add(f"metadata/snap-{number}-1-{'0' * 36}.avro", rows, WRITTEN)
            snapshots.append(self.snapshot(number, writer.ms_ago(WRITTEN) + number))
        self.last = count
        self.adopt(
            {"format-version": 2, "table-uuid": "u", "location": writer.location, "snapshots": snapshots}
        )
        writer.add(self.path(1), self.text(), WRITTEN)
        writer.add("metadata/version-hint.text", b"1", WRITTEN)
        paths = column([f"data/{number}" for number in range(1, count + 1)])
        writer.finish([Files(paths, None, np.full(count, Fate.LIVE))])

    @staticmethod
    def path(version: int) -> str:
        return f"metadata/v{version}.metadata.json"

    def snapshot(self, number: int, ms: int) -> Json:
        ids = {"snapshot-id": number, "sequence-number": number, "parent-snapshot-id": number - 1}
        return ids | {"timestamp-ms": ms, "manifest-list": self.list, "summary": SUMMARY}

    def adopt(self, metadata: Json) -> None:
        """The snapshots are kept as text, so that the writer takes little of the machine."""
        self.snapshots = [json.dumps(snapshot) for snapshot in metadata.pop("snapshots")]
        self.rest = metadata

    def text(self, *more: str) -> bytes:
        main = {"main": {"snapshot-id": self.last, "type": "branch"}}
        head = {"current-snapshot-id": self.last, "last-sequence-number": self.last, "refs": main}
        start = json.dumps(self.rest | head | {"last-updated-ms": int(time.time() * 1000)})
        return f'{start[:-1]}, "snapshots": [{",".join([*self.snapshots, *more])}]}}'.encode()

    def append(self, client: Client) -> None:
        self.last += 1
        new = json.dumps(self.snapshot(self.last, int(time.time() * 1000)))
        while not client.create(self.path(self.version + 1), self.text(new)):
            self.version += 1
            self.adopt(json.loads(client.call("GET", self.path(self.version)) or b""))
        self.snapshots.append(new)
        self.version += 1
        self.appends += 1
        client.call("PUT", "metadata/version-hint.text", str(self.version).encode())

    def shows(self, client: Client, text: str) -> bool:
        """An expiry leaves the writer's snapshots, and perhaps the one that was current."""
        return len(self.snapshots) - self.appends in (0, 1) if text else True


@dataclass(frozen=True)
class Case:
    rate: float
    command: str
    leaves: str  # what shows that the commit landed
    snapshots: int = 0  # of an Iceberg table; 0 for Delta


CASES = {
    "hold": Case(15, "properties {} --set lakevac.hold=audit", "lakevac.hold"),
    "record": Case(15, "vacuum {} --record", "VACUUM END"),
    "drop": Case(15, "lifecycle run {}", '"DELETE"'),
    "expire-10000": Case(1, "expire-snapshots {}", "an expiry", 10_000),
    "expire-100": Case(6, "expire-snapshots {}", "an expiry", 100),
    "open": Case(15, "describe {}", "", 100),
}


@contextlib.contextmanager
def appending(writer: DeltaWriter | IcebergWriter, client: Client, rate: float) -> Iterator[None]:
    done = threading.Event()

    def run() -> None:
        due = time.monotonic()
        while not done.wait(max(due - time.monotonic(), 0)):
            writer.append(client)
            due += 1 / rate
        writer.append(client)  # so that it meets lakevac's last commit

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def run_case(name: str, scratch: Path, args: argparse.Namespace) -> bool:
    case, store = CASES[name], stores.Simulated(stores.Model(other_ms=args.other_ms), tls=True)
    files = TableWriter(scratch / "table", store.url)
    writer = IcebergWriter(files, case.snapshots) if case.snapshots else DeltaWriter(files)
    table = Table(files.directory)
    with store.holding(table):
        client, command = Client(store), [LAKEVAC, *case.command.format(store.url).split()]
        with appending(writer, client, args.rate or case.rate):
            run = measure(
                command, args.limit, env=tools.environment(store, scratch), stdout=subprocess.DEVNULL
            )
            rate = writer.appends / run["wall_s"]
        requests = store.outcome(table)[1]["requests"]
        ok = run["exit"] == 0 and writer.shows(client, case.leaves)
    figures = f"{rate:9.1f} | {run['wall_s']:6.2f} | {requests['get']:6} | {requests['list']:5}"
    print(f"| {name:12} | {figures} | {'ok' if ok else 'FAILED':6} |", flush=True)
    return ok


def main() -> int:
    parser = argparse.ArgumentParser("./dev bench busy-writers", description=__doc__)
    parser.add_argument("--case", choices=list(CASES), action="append", help="default: all")
    parser.add_argument("--rate", type=float, help="the writer's commits a second (default: the case's own)")
    parser.add_argument(
        "--other-ms", type=float, default=20, help="the latency of all but listings and batches"
    )
    parser.add_argument("--limit", type=float, default=120, metavar="SECONDS", help="for each command")
    args, failures = parser.parse_args(), 0
    print("| case         | appends/s | wall s |   GETs | LISTs | result |")
    print("| ------------ | --------: | -----: | -----: | ----: | ------ |")
    for name in args.case or CASES:
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            failures += not run_case(name, Path(scratch), args)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
