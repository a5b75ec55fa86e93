"""Vacuums that work from the log alone."""

import json
import random
import shutil
import threading

import pytest
from support.cli import NO_RETENTION, lakevac
from support.delta import HandTable, add, deletion_vector, protocol, remove, upload_with_times

LITE = ("--mode", "lite")


def marker(table):
    return json.loads((table.log / "_last_vacuum_info").read_text())[
        "latestCommitVersionOutsideOfRetentionWindow"
    ]


def test_lite_lists_nothing_but_the_log_and_does_no_work_twice(tmp_path, minio_bucket, proxy):
    table = HandTable(tmp_path)
    table.live("p=1/live", "p=1/expired", "p=2/recent")
    table.commit(remove("p=1/expired", 20, size=1), age=20)
    table.commit(remove("p=2/recent", 1), age=1)
    table.file("p=1/orphan")
    upload_with_times(minio_bucket, tmp_path, "t")

    first, second = (
        lakevac("vacuum", minio_bucket.url("t"), *LITE, "--json", env=proxy.env).json for _ in "12"
    )

    assert (first["files_deleted"], first["bytes_deleted"], second["files_deleted"]) == (1, 1, 0)
    assert minio_bucket.keys("t/p=") == {"t/p=1/live", "t/p=2/recent", "t/p=1/orphan"}
    listed = {request.prefix for request in proxy.of_kind("list")}
    assert listed == {"t/_delta_log/", "t/_delta_log/.tmp/", "t/metadata/", "t/.hoodie/", "t/schema/"}
    assert json.loads(minio_bucket.get("t/_delta_log/_last_vacuum_info")) == {
        "latestCommitVersionOutsideOfRetentionWindow": 2
    }


def test_lite_finds_removals_that_a_checkpoint_has_forgotten(tmp_path):
    vector, vector_file = deletion_vector()
    table = HandTable(
        tmp_path, add("f", deletionVector=vector), protocol=protocol(readers=["deletionVectors"])
    )
    table.commit(remove("f", 40, deletionVector=vector), {"cdc": {"path": "_change_data/c"}}, age=40)
    for age in (30, 20, 10):
        table.commit(age=age)
    table.checkpoint()
    table.file("f", vector_file, "_change_data/c")
    lakevac("vacuum", table, *LITE)
    assert table.files() == set()


def test_lite_on_a_pruned_log_needs_one_full_run_first(tmp_path):
    table = HandTable(tmp_path)
    table.live("a", "b")
    table.checkpoint(add("a"), add("b"))
    table.drop_commits(before=1)
    assert "--mode full" in lakevac("vacuum", table, *LITE, status=3).stderr
    lakevac("vacuum", table)
    assert marker(table) == 1
    table.commit(remove("a", 0))
    lakevac("vacuum", table, *LITE, *NO_RETENTION)
    assert table.files() == {"b"}


@pytest.mark.parametrize("narrowing", [("--dry-run",), ("--prefix", "p=1")])
def test_a_run_that_leaves_removed_files_behind_records_no_progress(tmp_path, narrowing):
    table = HandTable(tmp_path, remove("p=1/f", 30), remove("p=2/f", 30))
    table.file("p=1/f", "p=2/f")
    lakevac("vacuum", table, *LITE, *narrowing)
    assert not (table.log / "_last_vacuum_info").exists()
    lakevac("vacuum", table, *LITE)
    assert table.files() == set()


@pytest.mark.parametrize("seed", range(6))
def test_lite_deletes_only_what_full_would(tmp_path, seed):
    rng, live = random.Random(seed), set()
    table = HandTable(tmp_path / "lite")
    names = [f"{folder}f{i}" for folder in ("", "p=1/", "_hidden/") for i in range(8)]
    for name in names:
        table.file(name, age=rng.choice([60, 60, 60, 1]))
    for age in sorted((rng.uniform(0, 30) for _ in range(12)), reverse=True):
        touched = set(rng.sample(names, 4))
        table.commit(*(remove(name, age) if name in live else add(name) for name in touched), age=age)
        live ^= touched
    shutil.copytree(table.root, tmp_path / "full")
    before = table.files()

    lakevac("vacuum", table, *LITE)
    by_full = lakevac("vacuum", tmp_path / "full", "--dry-run", "--list", "-").stdout.splitlines()

    assert set() < before - table.files() <= set(by_full)


def test_a_run_does_not_wait_for_a_late_answer_to_its_marker(tmp_path, minio_bucket, proxy):
    table = HandTable(tmp_path)
    table.live("live", "expired")
    table.commit(remove("expired", 20), age=20)
    upload_with_times(minio_bucket, tmp_path, "t")
    key, writes, over = "t/_delta_log/_last_vacuum_info", [], threading.Event()

    def never_answer_the_first(request, forward):
        if request.method == "PUT" and request.key == key:
            writes.append(request.body)
            if len(writes) == 1:
                return over.wait(120) and None
        return forward()

    proxy.handle = never_answer_the_first
    result = lakevac("vacuum", minio_bucket.url("t"), *LITE, env=proxy.env | {"LAKEVAC_STALL_TIMEOUT": "10m"})
    over.set()
    assert writes == [minio_bucket.get(key)] * 2 and "warning" not in result.stderr
