"""The benchmark's verdicts can be trusted: it knows each table's garbage, and notices any other result."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from bench import shapes
from bench.shapes import SHAPES
from support.paths import BUILD, REPO

NO_LATENCY = ["--list-ms=0", "--batch-ms=0", "--other-ms=0"]
# Of 200 files, 70 removed long ago and 16 old orphans go; 10 removed lately and 4 young orphans stay.
GARBAGE, YOUNG = 86, 14


def bench(folder, *args, status=0):
    env = os.environ | {"PYTHONPATH": f"{REPO}/tests:{REPO}/tests/e2e", "LAKEVAC_TEST_BUILD": str(BUILD)}
    options = ["--tables", folder, "--json", folder / "runs", *NO_LATENCY, *args]
    done = subprocess.run([sys.executable, "-m", "bench", *options], env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return [json.loads(line) for line in (folder / "runs").read_text().splitlines()]


@pytest.mark.parametrize("store", ["simulated", "disk"])
def test_deleting_too_much_or_too_little_fails(tmp_path, store):
    too_much = "--command={lakevac} vacuum {table} --retain 0h --no-retention-check"
    too_little = "--command={lakevac} vacuum {table} --dry-run"
    case = ["--store", store, "--shapes=flat", "--files=200", "--tools=floor"]
    runs = bench(tmp_path, *case, too_much, too_little, status=1)
    assert [(run["exit"], run["wrongly_deleted"], run["garbage_left"], run["result"]) for run in runs] == [
        (0, 0, 0, "exact"),
        (0, YOUNG, 0, f"deleted {YOUNG} needed files"),
        (0, 0, GARBAGE, f"left {GARBAGE} files"),
    ]


def test_lakevac_and_the_floor_are_exact_on_every_shape(tmp_path):
    runs = bench(tmp_path, "--shapes=all", "--files=1200", "--no-tls", "--chart", tmp_path / "chart.svg")
    assert [run["result"] for run in runs] == ["exact"] * 2 * len(SHAPES)
    assert {run["shape"] for run in runs if not run["deleted"]} == {"clean"}
    labels = [node.text for node in ElementTree.parse(tmp_path / "chart.svg").iter()]
    assert labels.count("lakevac") == labels.count("floor") == len(SHAPES)


@pytest.mark.parametrize(("store", "tool", "gone"), [("simulated", "verify", 0), ("disk", "trash", GARBAGE)])
def test_verify_and_the_trash_are_scored_by_what_they_should_do(tmp_path, store, tool, gone):
    runs = bench(
        tmp_path, "--store", store, "--shapes=flat", "--files=200", f"--tools=dry-run,{tool}", "--no-tls"
    )
    assert [(run["result"], run["deleted"]) for run in runs] == [("exact", 0), ("exact", gone)]


def test_a_table_that_is_made_in_slices_is_like_any_other(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "SLICE_FILES", 1000)
    table = shapes.obtain("partitioned", 4000, tmp_path, "s3://lake/db/t")
    keys = table.keys.to_pylist()
    assert keys == sorted(set(keys)) and len({key.split(b"/")[2] for key in keys}) == 1001
    (run,) = bench(tmp_path, "--shapes=partitioned", "--files=4000", "--tools=lakevac", "--no-tls")
    assert (run["result"], run["deleted"]) == ("exact", 20 * GARBAGE)
    assert 0 < run["first_process_cpu_s"] < run["cpu_s"]


def test_the_floor_outlasts_faults_and_a_quota(tmp_path):
    trouble = [
        "--fault-rate=0.05",
        "--delete-rate=1000",
        "--slow-rate=0.01",
        "--slow-ms=1",
        "--slowest-ms=50",
    ]
    (run,) = bench(tmp_path, "--shapes=commits", "--files=4600", "--tools=floor", *trouble)
    assert run["result"] == "exact" and run["faults"] >= 3 and run["throttled"] > 0 and run["late"] > 0


def test_a_tool_is_stopped_at_the_limit(tmp_path):
    idle = "--command=sh -c 'sleep 1000 & sleep 1000'"
    (run,) = bench(tmp_path, "--shapes=flat", "--files=200", "--tools=", "--limit=0.1", idle, status=1)
    assert run["result"] == f"stopped at the limit, {GARBAGE} files left"


def test_commits_land_beside_a_busy_writer_and_lose_none_of_its_commits():
    env = os.environ | {"PYTHONPATH": f"{REPO}/tests:{REPO}/tests/e2e", "LAKEVAC_TEST_BUILD": str(BUILD)}
    cases = [f"--case={name}" for name in ("hold", "record", "drop", "expire-100", "open")]
    command = [sys.executable, "-m", "bench.busy_writers", *cases, "--rate=2", "--other-ms=0"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("| ok")) == (0, len(cases)), done.stdout + done.stderr


@pytest.mark.long
def test_tables_beside_a_throttled_one_are_exact():
    env = os.environ | {"PYTHONPATH": f"{REPO}/tests:{REPO}/tests/e2e", "LAKEVAC_TEST_BUILD": str(BUILD)}
    command = [sys.executable, "-m", "bench.neighbours", "--files=1000", "--delete-rate=20", "--repeat=1"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0 and "Beside a throttled one" in done.stdout, done.stdout + done.stderr
