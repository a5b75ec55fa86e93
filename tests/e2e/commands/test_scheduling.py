"""The limits, records and variables that an unattended run relies on."""

import json
import re
import subprocess

import pytest
from support import iceberg
from support.cli import lakevac
from support.delta import HandTable, remove, upload_with_times
from support.metrics import PROMTOOL
from support.proxy import s3_error
from support.services import require


@pytest.fixture
def table(tmp_path):
    """Ten files, of which three can go."""
    table = HandTable(tmp_path / "t")
    table.live("p=1/live", "p=1/removed", "p=2/live", "p=2/other")
    table.commit(remove("p=1/removed", 30), age=30)
    table.file("p=1/orphan", "p=10/orphan")
    table.file("young", age=1)
    return table


def test_a_run_over_the_share_is_refused_and_one_at_it_is_not(table):
    before = table.files()
    assert "3 of 10 files" in lakevac("vacuum", table, "--max-delete-percent", 29.9, status=3).stderr
    assert table.files() == before and len(table.commit_infos()) == 3
    assert lakevac("vacuum", table, "--max-delete-percent", 30, "--json").json["files_deleted"] == 3


def test_the_share_stops_an_expiry_before_its_commit(tmp_path):
    table = iceberg.Table(tmp_path / "t")
    snapshots = {table.commit(add=["A"]), table.commit(add=["B"], delete=["A"])}
    for command in ("vacuum", "expire-snapshots"):
        lakevac(command, table.root, "--max-delete-percent", 1, status=3)
    assert (table.snapshots(), table.data()) == (snapshots, {"A", "B"})


def test_the_share_counts_once_a_live_file_that_an_expiring_manifest_also_names(tmp_path):
    table = iceberg.Table(tmp_path / "t")
    table.commit(add=[f"{number}" for number in range(12)])
    table.commit(delete=["0"])
    files = len(iceberg.files_under(table.root))
    expire = ("expire-snapshots", table.root, *iceberg.EXPIRE_ALL, "--max-delete-percent")
    said = lakevac(*expire, 1, status=3).stderr
    assert int(re.search(r"3 of (\d+) files", said)[1]) <= files, said
    lakevac(*expire, 100 * 3 // files - 1, status=3)


@pytest.mark.parametrize("prefix", ["p=1", "p=1/", "./p=1"])
def test_a_prefix_is_a_whole_directory_and_narrows_only_the_candidates(table, prefix):
    before = table.files()
    lakevac("vacuum", table, "--prefix", prefix)
    assert before - table.files() == {"p=1/removed", "p=1/orphan"}


def test_a_prefix_does_not_hide_a_missing_file_or_make_a_lite_run_forget(table):
    lakevac("vacuum", table, "--mode", "lite", "--prefix", "p=2")
    assert lakevac("vacuum", table, "--mode", "lite", "--json").json["files_deleted"] == 1
    (table.root / "p=2/live").unlink()
    lakevac("vacuum", table, "--prefix", "p=1", status=3)


@pytest.mark.parametrize(
    "options",
    [
        ("--prefix", "../t2"),
        ("--prefix", "/p=1"),
        ("--prefix", ""),
        ("--max-delete-percent", "nan"),
        ("--max-delete-percent", "101"),
    ],
)
def test_a_senseless_limit_is_wrong_usage(table, options):
    assert options[0] in lakevac("vacuum", table, *options, status=2).stderr


def test_the_receipt_grows_by_what_the_store_confirmed(table, s3_bucket, proxy, tmp_path):
    receipt, url = tmp_path / "receipt", s3_bucket.url("t")
    upload_with_times(s3_bucket, table.root, "t")
    arguments = ("vacuum", url, "--receipt", receipt, "--delete-batch", 1)

    def entries():
        return [json.loads(line) for line in receipt.read_text().splitlines()]

    lakevac(*arguments, "--dry-run", env=proxy.env)
    assert entries() == []
    proxy.handle = lambda request, forward: (
        s3_error(403, "AccessDenied") if "t/p=1/orphan" in request.deleted_keys else forward()
    )
    lakevac(*arguments, env=proxy.env, status=1)
    assert {entry["path"]: entry["verdict"] for entry in entries()} == {
        "p=1/removed": "removed",
        "p=10/orphan": "orphan",
    }
    lakevac(*arguments, env=s3_bucket.env)
    assert [(entry["table"], entry["path"], entry["bytes"]) for entry in entries()[2:]] == [
        (url, "p=1/orphan", 1)
    ]


@pytest.mark.parametrize("option", ["--receipt", "--metrics"])
def test_a_record_that_cannot_be_opened_stops_the_run_first(table, tmp_path, option):
    before = table.files()
    assert option in lakevac("vacuum", table, option, tmp_path / "no" / "file", status=1).stderr
    assert table.files() == before


def test_a_full_disk_under_the_receipt_fails_the_run(table):
    assert "--receipt" in lakevac("vacuum", table, "--receipt", "/dev/full", status=1).stderr


def test_promtool_accepts_the_metrics_of_a_fleet_with_odd_names_and_a_failure(table, tmp_path):
    odd, metrics = HandTable(tmp_path / 'a"b\\c\nd\udcff'), tmp_path / "lakevac.prom"
    lakevac("vacuum", table, odd, table, tmp_path, "--metrics", metrics, status=3)
    lines = metrics.read_text().splitlines()
    assert f'lakevac_deleted_files{{table="{table}"}} 3' in lines
    assert (
        f'lakevac_success{{table="{table}"}} 1' in lines
        and f'lakevac_success{{table="{tmp_path}"}} 0' in lines
    )
    series = [line.rsplit(" ", 1)[0] for line in lines if not line.startswith("#")]
    assert len(series) == len(set(series))
    checked = subprocess.run(
        [require(PROMTOOL), "check", "metrics"], input=metrics.read_bytes(), capture_output=True
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")


def test_every_log_line_is_json_when_asked(table, tmp_path):
    table.file("inner/_delta_log/00000000000000000000.json")
    logs = lakevac("vacuum", table, tmp_path / "no\nne", "--log-format", "json", status=None).stderr
    logs += lakevac("vacuum", table, "--retain", "7", env={"LAKEVAC_LOG_FORMAT": "json"}, status=2).stderr
    logs += lakevac("vacuum", table, "--log-format", "json", "--bogus", status=2).stderr
    entries = [json.loads(line) for line in logs.splitlines()]
    assert sorted(entry["level"] for entry in entries if entry["level"] != "info") == ["error"] * 3 + [
        "warning"
    ]
    assert all({"time", "message"} <= set(entry) for entry in entries)


def test_variables_stand_in_for_flags_and_flags_win(table):
    def report(*options, **variables):
        env = {f"LAKEVAC_{name}": value for name, value in variables.items()}
        return lakevac(
            "vacuum", table, *options, env={"LAKEVAC_JSON": "1", "LAKEVAC_DRY_RUN": "true"} | env
        ).json

    assert (report()["dry_run"], report()["files_to_delete"]) == (True, 3)
    assert report(RETAIN="45d")["files_to_delete"] == 2
    assert report("--retain", "7d", RETAIN="45d")["files_to_delete"] == 3
    assert report(DRY_RUN="false", RETAIN="")["files_deleted"] == 3


def test_no_variable_turns_a_guard_off_and_a_misspelt_value_is_refused(table):
    before = table.files()
    lakevac("vacuum", table, env={"LAKEVAC_RETAIN": "0h", "LAKEVAC_NO_RETENTION_CHECK": "1"}, status=3)
    assert "LAKEVAC_DRY_RUN" in lakevac("vacuum", table, env={"LAKEVAC_DRY_RUN": "ture"}, status=2).stderr
    assert table.files() == before
