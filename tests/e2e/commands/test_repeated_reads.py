"""Commands that go over a table's metadata several times fetch each file of it once."""

import random
from collections import Counter

import pytest
from support import iceberg
from support.cli import lakevac
from support.delta import HandTable, add, remove
from support.delta_history import actions, checkpoint_rows


@pytest.fixture
def delta_url(tmp_path, s3_bucket):
    """Twelve versions with no checkpoint. The last removes 30 files."""
    table = HandTable(tmp_path)
    for version in range(10):
        table.live(*(f"f{version}-{n}" for n in range(3)))
    table.commit(*(remove(path, 0) for path in table.files()))
    s3_bucket.upload(tmp_path, "t")
    return s3_bucket.url("t")


def fetches(proxy, *endings):
    return Counter(request.key for request in proxy.of_kind("get") if request.key.endswith(endings))


@pytest.mark.parametrize(
    "command",
    [["describe"], ["describe", "--version", 4], ["history"], ["files"], ["restore", "--version", 10]],
    ids=str,
)
def test_each_commit_is_fetched_once(proxy, delta_url, command):
    lakevac(command[0], delta_url, *command[1:], env=proxy.env)
    counts = fetches(proxy, ".json")
    assert len(counts) == 12 and set(counts.values()) == {1}


def test_usage_fetches_each_commit_once(proxy, delta_url):
    lakevac("usage", delta_url, env=proxy.env)
    counts = fetches(proxy, ".json")
    del counts[max(counts)]  # the witness, by which each plan and each worker knows the table
    assert len(counts) == 11 and set(counts.values()) == {1}


def test_usage_fetches_each_manifest_once(tmp_path, s3_bucket, proxy):
    table = iceberg.Table(tmp_path, s3_bucket.url("t"))
    for name in "abcd":
        table.commit(add=[name])
    s3_bucket.upload(tmp_path, "t")
    lakevac("usage", s3_bucket.url("t"), env=proxy.env)
    counts = fetches(proxy, ".avro")
    assert len(counts) == 8 and set(counts.values()) == {1}


def test_without_a_temporary_directory_the_store_is_asked_again(proxy, delta_url):
    cached = lakevac("history", delta_url, "--json", env=proxy.env).rows
    proxy.requests.clear()
    assert lakevac("history", delta_url, "--json", env=proxy.env | {"TMPDIR": "/nonexistent"}).rows == cached
    assert set(fetches(proxy, ".json").values()) == {2}


@pytest.mark.parametrize(("limit", "looks"), [(1, 0), (2, 30)])
def test_history_looks_for_removed_files_only_if_it_lists_a_version_that_needs_them(
    proxy, delta_url, limit, looks
):
    rows = lakevac("history", delta_url, "--limit", limit, "--json", env=proxy.env).rows
    assert len(rows) == limit
    assert sum(request.key.startswith("t/f") for request in proxy.of_kind("head")) == looks


def bytes_fetched(proxy, *arguments):
    sizes = []

    def count(request, forward):
        reply = forward()
        sizes.append(len(reply.body) if request.kind == "get" else 0)
        return reply

    proxy.handle = count
    lakevac(*arguments, env=proxy.env)
    return sum(sizes)


def test_a_restore_reads_statistics_only_for_files_that_come_back(tmp_path, s3_bucket, proxy):
    rng, table, url = random.Random(1), HandTable(tmp_path), s3_bucket.url("t")
    names = [f"f{n}" for n in range(20)]
    table.file(*names)
    table.commit(
        *(add(name, stats=f'{{"minValues":{{"v":"{rng.randbytes(10**5).hex()}"}}}}') for name in names)
    )
    lakevac("checkpoint", table)
    table.drop_commits(2)
    table.live("late")
    s3_bucket.upload(tmp_path, "t")
    vacuum = bytes_fetched(proxy, "vacuum", url, "--dry-run")
    assert bytes_fetched(proxy, "restore", url, "--version", 1, "--dry-run") <= vacuum < 10**6

    table.commit(remove("f3", 0))
    s3_bucket.upload(tmp_path, "t")
    size = next(table.log.glob("*.parquet")).stat().st_size
    assert size / 2 < bytes_fetched(proxy, "restore", url, "--version", 2) < size + vacuum
    s3_bucket.download("t", tmp_path)
    stats = {row["add"]["path"]: row["add"]["stats"] for row in checkpoint_rows(tmp_path, 1) if "add" in row}
    assert [(file["path"], file["stats"]) for file in actions(tmp_path, 4, "add")] == [("f3", stats["f3"])]


@pytest.mark.parametrize("other_files", [0, 1200])
def test_the_page_that_shows_the_stores_order_is_not_fetched_again(tmp_path, s3_bucket, proxy, other_files):
    table = HandTable(tmp_path)
    table.live("live")
    table.file(*(f"_delta_log/.{n:04}.tmp" for n in range(other_files)))
    s3_bucket.upload(tmp_path, "t")
    assert lakevac("describe", s3_bucket.url("t"), "--json", env=proxy.env).json["version"] == 1
    pages = [request.query for request in proxy.of_kind("list") if request.prefix == "t/_delta_log/"]
    assert sum("continuation-token" not in page and "start-after" not in page for page in pages) == 1
