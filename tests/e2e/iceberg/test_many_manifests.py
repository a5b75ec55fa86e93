"""A table with over a MiB of manifests, which are decoded on several threads."""

import hashlib
import os

import pytest
from support.cli import lakevac
from support.iceberg import ADDED, EXPIRE_ALL, Table, local

MANIFESTS, FILES_EACH = 80, 50


def names_of(number):
    """Long, so that few files make large manifests. Those of every tenth manifest compress very well."""
    for file in range(FILES_EACH):
        noise = hashlib.shake_128(f"{number}-{file}".encode()).hexdigest(360)
        long = "0" * len(noise) if number % 10 == 0 else noise
        folder = hashlib.shake_128(str(number).encode()).hexdigest(4)
        yield f"{folder}/{long[:240]}/{long[240:480]}/{file}-{long[480:]}"


class Lake:
    """The first snapshot has every manifest, and the current one the first half."""

    def __init__(self, root):
        table = self.table = Table(root)
        self.names = [set(names_of(number)) for number in range(MANIFESTS)]
        manifests = [
            table.manifest([(ADDED, table.write(f"data/{n}")) for n in names]) for names in self.names
        ]
        assert sum(row["manifest_length"] for row, _ in manifests) > 1 << 20
        self.files = [local(row["manifest_path"]) for row, _ in manifests]
        table.manifests[None] = manifests
        first = table.commit()
        table.manifests[first] = manifests[: MANIFESTS // 2]
        table.commit()
        self.live = set().union(*self.names[: MANIFESTS // 2])

    def damage(self, number, how):
        file = self.files[number]
        contents = file.read_bytes()
        cut = contents[: contents.rindex(contents[-16:], 0, -16) + 16]
        file.write_bytes(cut if how == "cut" else contents[:-30] + bytes(30))
        if how == "missing":
            file.unlink()
        return file.name

    def expire(self, *options, **more):
        return lakevac("expire-snapshots", self.table.root, *EXPIRE_ALL, *options, **more)


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path / "t")


def test_one_core_and_several_make_the_same_plan_and_it_is_exact(lake):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        alone = lake.expire("--dry-run", "--json").json
    finally:
        os.sched_setaffinity(0, cores)
    report = lake.expire("--json").json
    assert lake.table.data() == lake.live
    assert report["files_deleted"] == alone["files_to_delete"] == MANIFESTS // 2 * (FILES_EACH + 1) + 1
    assert report["bytes_deleted"] == alone["bytes_to_delete"]


@pytest.mark.parametrize("how", ["cut", "noise", "missing"])
def test_the_first_damaged_manifest_is_named_and_nothing_goes(lake, how):
    first, second = lake.damage(23, how), lake.damage(25, "missing")
    said = lake.expire("--allow-missing", status=3).stderr
    assert first in said and second not in said
    assert lake.table.data() == set().union(*lake.names)


def test_the_walk_goes_on_past_expiring_manifests_that_are_missing(lake):
    lost = [51, 52, MANIFESTS - 1]
    names = [lake.damage(number, "missing") for number in lost]
    said = lake.expire("--allow-missing").stderr
    assert all(name in said for name in names)
    assert lake.table.data() == lake.live.union(*(lake.names[number] for number in lost))
