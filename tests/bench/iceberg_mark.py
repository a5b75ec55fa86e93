"""Times the marking of an Iceberg table of 1,000,000 files in 5,000 manifests.

usage: iceberg_mark.py LAKEVAC DIRECTORY

The table is made in DIRECTORY if that is absent. It has metadata only, which is all that marking reads.
"""

import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.iceberg import ADDED, ENTRY, Table, encode, entry, list_row  # noqa: E402

MANIFESTS, FILES_EACH, COLUMNS = 5000, 200, 10


def make(root):
    table = Table(root)
    parent = table.commit()
    for number in range(MANIFESTS):
        folder = f"{table.location}/data/day={number:05}"
        entries = [entry(ADDED, f"{folder}/{uuid.uuid4()}.parquet", COLUMNS) for _ in range(FILES_EACH)]
        contents = encode(ENTRY, entries)
        location = table.write(f"metadata/{uuid.uuid4()}-m0.avro", contents)
        table.manifests[parent].append(
            (list_row(location, len(contents), [ADDED] * FILES_EACH), range(FILES_EACH))
        )
    table.commit()


def main(lakevac, root):
    if not os.path.exists(root):
        make(Path(root).resolve())
    for _ in range(5):
        start = time.monotonic()
        process = subprocess.Popen(
            [lakevac, "expire-snapshots", root, "--dry-run"], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        cpu = usage.ru_utime + usage.ru_stime
        print(f"{time.monotonic() - start:.2f} s, {cpu:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
