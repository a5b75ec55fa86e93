"""How long three tables take on the simulated store: alone, and in one run with a table that is throttled.

The run is ended once the three are done. Exits with 1 unless all their garbage went, and no needed file.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from support.paths import LAKEVAC

from bench import delta, shapes, stores, tools
from bench.columns import join
from bench.table import ROOT, Files, Table, TableWriter

# In key order, so that each is one shard of the store, and only the first has a quota.
THROTTLED, *OTHERS = NAMES = ["a", "b", "c", "d"]


class FleetWriter(TableWriter):
    folder = ""

    def adding(self, path, age, garbage=False):
        return super().adding(f"{self.folder}/{path}", age, garbage)


def make_tables(directory: Path, files_each: int) -> Table:
    writer, rng = FleetWriter(directory, stores.Simulated.url), np.random.default_rng(1)
    paths, fates = [], []
    for writer.folder in NAMES:
        files = shapes.partitioned(files_each, rng)
        delta.write_checkpointed(writer, [files], rng)
        paths.append(join(f"{writer.folder}/", files.paths))
        fates.append(files.fates)
    writer.finish([Files(pa.concat_arrays(paths), None, np.concatenate(fates))])
    return Table(directory)


def time_the_others(store: stores.Simulated, names: list[str], scratch: Path, limit_s: float) -> float | None:
    """None if they do not all succeed in time."""
    command = [str(LAKEVAC), "vacuum", "--json", *(f"{store.url}/{name}" for name in names)]
    waiting, start = {f"{store.url}/{name}" for name in OTHERS}, time.monotonic()
    with subprocess.Popen(command, env=tools.environment(store, scratch), stdout=subprocess.PIPE) as run:
        assert run.stdout
        limit = threading.Timer(limit_s, run.kill)
        limit.start()
        for row in map(json.loads, run.stdout):
            if row["status"] == "done":
                waiting.discard(row["table"])
            if not waiting:
                break
        seconds = time.monotonic() - start
        limit.cancel()
        run.kill()
    return None if waiting else seconds


def run_once(table: Table, names: list[str], args: argparse.Namespace) -> float:
    model = stores.Model(delete_rate=args.delete_rate, shards=len(NAMES), free_shards=len(OTHERS))
    store = stores.Simulated(model, tls=True)
    with tempfile.TemporaryDirectory(prefix="bench-") as scratch, store.holding(table):
        seconds = time_the_others(store, names, Path(scratch), args.limit)
        present, counts = store.outcome(table)
    is_throttled = pc.starts_with(table.keys, f"{ROOT}/{THROTTLED}/").to_numpy(zero_copy_only=False)
    score = table.score(present & ~(is_throttled & table.garbage))
    if seconds is None or score["wrongly_deleted"] or score["garbage_left"]:
        sys.exit(f"tables {', '.join(names)}: not exact, or not done in {args.limit:g} s: {score}")
    if THROTTLED in names and not counts["throttled"]:
        sys.exit("nothing was throttled: lower --delete-rate, or raise --files")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench neighbours", description=__doc__)
    parser.add_argument("--files", type=int, default=250_000, help="in each table (default: %(default)s)")
    parser.add_argument("--delete-rate", type=float, default=300, help="keys a second (default: %(default)s)")
    parser.add_argument("--repeat", type=int, default=3, help="pairs of runs (default: %(default)s)")
    parser.add_argument("--limit", type=float, default=60, help="seconds a run (default: %(default)s)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as directory:
        table = make_tables(Path(directory, "tables"), args.files)
        pairs = [(run_once(table, OTHERS, args), run_once(table, NAMES, args)) for _ in range(args.repeat)]
    alone, beside = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(
        f"Three tables alone: {alone:.2f} s. Beside a throttled one: {beside:.2f} s, {beside / alone:.2f}x."
    )


if __name__ == "__main__":
    main()
