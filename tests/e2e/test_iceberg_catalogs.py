"""Tables that pyiceberg wrote, through each kind of catalog, with other writers and with faults."""

import hashlib
import json
import shutil
import sqlite3
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from support.buckets import ACCESS_KEY, SECRET_KEY, s3_environment
from support.catalogs import rest_error, rows
from support.cli import NO_RETENTION, finish, lakevac, start, wait_until
from support.iceberg import (
    ANY_AGE,
    EXPIRE_ALL,
    assert_holds_exactly_what_it_needs,
    files_under,
    local,
    read_metadata,
    snapshot_ids,
)
from support.mock_http import forward, s3_error

JAVA = pytest.param("java_rest", marks=pytest.mark.long)


def catalogs(*kinds):
    return pytest.mark.parametrize("catalog", kinds, indirect=True)


def expire(catalog, *options, status=0):
    return catalog.run("expire-snapshots", "db.t", *EXPIRE_ALL, *options, status=status)


def files_of(table):
    return files_under(local(table.location()))


@catalogs("sqlite", "postgres", "glue", "rest", JAVA)
def test_every_command_works_and_pyiceberg_goes_on(catalog, tmp_path):
    table = catalog.create("db.t")
    table.append(rows(3))
    tagged = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(tagged, "audit").commit()
    table.manage_snapshots().create_tag(table.snapshots()[0].snapshot_id, "aged", max_ref_age_ms=1).commit()
    table.overwrite(rows(4))

    report = expire(catalog, "--json").json
    assert (report["table"], report["snapshots_expired"], report["refs_to_expire"]) == ("db.t", 4, ["aged"])
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))
    assert (catalog.ids("db.t"), catalog.ids("db.t", tagged)) == ([4], [2, 3])

    catalog.run("restore", "db.t", "--version", "audit")
    catalog.run("properties", "db.t", "--set", "owner=me", "--set", "gone=soon")
    catalog.run("properties", "db.t", "--unset", "gone")
    table.refresh().append(rows(5))
    assert (catalog.ids("db.t"), table.properties["owner"], "gone" in table.properties) == (
        [2, 3, 5],
        "me",
        False,
    )

    (local(table.location()) / "data" / "orphan").write_text("data")
    catalog.run("vacuum", "db.t", *NO_RETENTION, "--dry-run", "--plan", tmp_path / "plan")
    lakevac("apply", tmp_path / "plan", env=catalog.env, cwd="/")
    assert len(catalog.metadata("db.t")["snapshots"]) == 2
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))
    assert catalog.ids("db.t") == [2, 3, 5]

    assert "has no Iceberg table db.absent" in catalog.run("vacuum", "db.absent", status=1).stderr
    assert "--catalog" in lakevac("vacuum", table.location(), status=3).stderr


@catalogs("sqlite", "postgres", "glue", "rest", JAVA)
def test_discover_takes_a_namespace_and_those_below_it(catalog):
    names = ["db.a", "db.b"] + ([] if catalog.uri == "glue://" else ["db.inner.c"])
    for name in [*names, "db2.other"]:
        catalog.create(name)
    reports = catalog.run("vacuum", "--discover", "db", *NO_RETENTION, "--json").rows
    assert sorted((report["table"], report["snapshots_expired"]) for report in reports) == [
        (name, 2) for name in names
    ]
    assert len(catalog.metadata("db2.other")["snapshots"]) == 3


@catalogs("sqlite", "postgres", JAVA)
def test_a_writer_that_commits_all_the_while_loses_nothing(catalog):
    from pyiceberg.exceptions import CommitFailedException, ValidationException

    catalog.create("db.t")
    written, stop, errors = [2], threading.Event(), []

    def write():
        while not stop.is_set():
            try:
                catalog.py.load_table("db.t").append(rows(len(written) + 2))
                written.append(len(written) + 2)
            except (CommitFailedException, ValidationException):
                pass
            except FileNotFoundError:
                pass  # its base snapshot expired under it, as a retention of zero allows
            except Exception as error:
                errors.append(error)

    writer = threading.Thread(target=write)
    writer.start()
    expired = runs = 0
    try:
        while (expired < 15 or runs < 5) and not errors:
            expired += expire(catalog, "--json").json["snapshots_expired"]
            runs += 1
    finally:
        stop.set()
        writer.join()
    assert not errors and catalog.ids("db.t") == written
    for snapshot in snapshot_ids(catalog.metadata("db.t")):
        assert catalog.ids("db.t", snapshot)


def start_behind_a_writer(catalog, writer):
    """Starts an expiry that has read the table, and whose UPDATE must wait for `writer` to commit row 3."""
    from sqlalchemy import text

    table = catalog.create("db.t")
    before, point = table.metadata_location, text("UPDATE iceberg_tables SET metadata_location = :file")
    table.append(rows(3))
    writer.execute(point, {"file": before})
    writer.commit()
    writer.execute(point, {"file": table.metadata_location})
    process = start("expire-snapshots", "db.t", *EXPIRE_ALL, "--catalog", catalog.uri, env=catalog.env)
    wait_until(lambda: len(list(local(before).parent.glob("00003-*.json"))) == 2)
    return process


@catalogs("sqlite", "postgres")
def test_an_sql_commit_does_not_overwrite_one_that_came_first(catalog):
    with catalog.py.engine.connect() as writer:
        process = start_behind_a_writer(catalog, writer)
        writer.commit()
    finish(process)
    assert (catalog.ids("db.t"), len(catalog.metadata("db.t")["snapshots"])) == ([2, 3], 2)
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))


@pytest.mark.parametrize(("mode", "is_commit"), [("ACCESS EXCLUSIVE", False), ("EXCLUSIVE", True)])
def test_a_lock_that_is_never_released_is_given_up_on(postgres_catalog, mode, is_commit):
    table = postgres_catalog.create("db.t")
    before = files_of(table)
    postgres_catalog.env["LAKEVAC_STALL_TIMEOUT"] = "1s"
    with postgres_catalog.py.engine.connect() as writer:
        writer.exec_driver_sql(f"LOCK iceberg_tables IN {mode} MODE")
        said = expire(postgres_catalog, status=1).stderr
    assert "sent nothing for 4 seconds" in said and ("whether the commit landed" in said) == is_commit
    assert files_of(table) >= before


def test_a_connection_lost_during_the_update_deletes_nothing(postgres_catalog):
    engine = postgres_catalog.py.engine
    end_waiter = (
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    with (
        engine.connect() as writer,
        engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin,
    ):
        process = start_behind_a_writer(postgres_catalog, writer)
        before = files_of(postgres_catalog.py.load_table("db.t"))
        wait_until(lambda: admin.exec_driver_sql(end_waiter).all())
        assert "cannot tell whether the commit landed" in finish(process, status=1).stderr
    assert files_of(postgres_catalog.py.load_table("db.t")) == before


@catalogs("rest", "glue")
def test_an_append_just_before_the_commit_is_kept(catalog):
    table = catalog.create("db.t")
    catalog.mock.on_commit.append(lambda perform: table.append(rows(3)) or perform())
    expire(catalog)
    assert (len(catalog.mock.commits), catalog.ids("db.t")) == (2, [2, 3])
    metadata = catalog.metadata("db.t")
    assert_holds_exactly_what_it_needs(metadata)
    assert sum(name.endswith(".json") for name in files_of(table)) == len(metadata["metadata-log"]) + 1


@catalogs("rest", "glue")
def test_a_rollback_just_before_the_commit_makes_it_plan_again(catalog):
    table = catalog.create("db.t")
    first = table.snapshots()[0].snapshot_id
    catalog.mock.on_commit.append(
        lambda perform: table.manage_snapshots().rollback_to_snapshot(first).commit() or perform()
    )
    expire(catalog)
    assert (snapshot_ids(catalog.metadata("db.t")), catalog.ids("db.t")) == ({first}, [1])
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))


@catalogs("rest", "glue")
def test_a_ref_that_is_renewed_just_before_the_commit_stays(catalog):
    table = catalog.create("db.t")
    head = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(table.snapshots()[0].snapshot_id, "tag", max_ref_age_ms=1).commit()
    catalog.mock.on_commit.append(
        lambda perform: table.manage_snapshots().create_tag(head, "tag").commit() or perform()
    )
    expire(catalog)
    assert catalog.metadata("db.t")["refs"]["tag"]["snapshot-id"] == head


@catalogs("rest", "glue")
def test_a_file_that_is_added_back_just_after_the_commit_is_spared(catalog):
    table = catalog.create("db.t")
    (task,) = table.scan(snapshot_id=table.snapshots()[0].snapshot_id).plan_files()
    catalog.mock.on_commit.append(
        lambda perform: (perform(), table.refresh().add_files([task.file.file_path]))[0]
    )
    expire(catalog)
    assert catalog.ids("db.t") == [1, 2]
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))


@catalogs("rest")
@pytest.mark.parametrize(
    "properties", [{"lakevac.hold": "audit"}, {"lakevac.keep-versions": "1"}, {"gc.enabled": "false"}]
)
def test_protection_that_comes_just_after_the_commit_stops_the_deletes(catalog, properties):
    table = catalog.create("db.t")
    before = files_of(table)
    catalog.mock.on_commit.append(
        lambda perform: (
            perform(),
            table.refresh().transaction().set_properties(properties).commit_transaction(),
        )[0]
    )
    expire(catalog, status=1)
    assert files_of(table) > before


@catalogs("rest")
def test_nothing_goes_when_the_catalog_only_says_that_it_committed(catalog):
    table = catalog.create("db.t")
    before = files_of(table)
    catalog.mock.on_commit.append(lambda perform: (200, {}))
    expire(catalog)
    assert files_of(table) == before


@catalogs("rest", "glue")
@pytest.mark.parametrize("reply", ["none", "error", "conflict"])
def test_a_commit_that_landed_is_recognised_whatever_the_reply(catalog, reply):
    """apache/iceberg#7151"""
    catalog.create("db.t")
    replies = {"none": None, "error": rest_error(502, "bad gateway"), "conflict": catalog.mock.CONFLICT}
    catalog.mock.on_commit.append(lambda perform: perform() and replies[reply])
    expire(catalog)
    assert (len(catalog.mock.commits), catalog.ids("db.t")) == (1, [2])
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))


@catalogs("rest", "glue")
@pytest.mark.parametrize("reply", [None, rest_error(504, "timeout")])
def test_an_unknown_outcome_deletes_nothing_and_may_land_later(catalog, reply):
    table = catalog.create("db.t")
    before, delayed = files_of(table), []
    catalog.mock.on_commit.append(lambda perform: delayed.append(perform) or reply)
    assert "cannot tell whether the commit landed" in expire(catalog, status=1).stderr
    assert files_of(table) >= before and len(catalog.mock.commits) == 1
    delayed[0]()
    assert expire(catalog, "--json").json["files_deleted"] > 0
    assert (len(catalog.metadata("db.t")["snapshots"]), catalog.ids("db.t")) == (1, [2])
    assert_holds_exactly_what_it_needs(catalog.metadata("db.t"))


def die_at_commit(catalog, lands):
    """Leaves the journal of an expiry of db.t."""
    catalog.mock.on_commit.append(lambda perform: (lands and perform(), process.kill(), None)[-1])
    process = start("expire-snapshots", "db.t", *EXPIRE_ALL, "--catalog", catalog.uri, "--workers", 1)
    finish(process, status=-9)


@pytest.mark.parametrize("command", ["expire-snapshots", "vacuum"])
def test_running_again_finishes_an_expiry_that_was_killed_after_its_commit(rest_catalog, command):
    root = local(rest_catalog.create("db.t").location())
    die_at_commit(rest_catalog, lands=True)
    rest_catalog.run(command, "db.t", "--prefix", "data")
    rest_catalog.run(command, "db.t")
    assert_holds_exactly_what_it_needs(rest_catalog.metadata("db.t"))
    assert not (root / "_lakevac").exists()


def test_a_journal_frees_nothing_that_is_reachable_or_another_table_s(rest_catalog):
    table = rest_catalog.create("db.t")
    die_at_commit(rest_catalog, lands=False)
    rest_catalog.create("db.sharer", location=table.location())
    (local(table.location()) / "_lakevac/expired-v1-damaged").write_text("noise")
    for name in ("db.sharer", "db.t"):
        result = rest_catalog.run("expire-snapshots", name, "--json")
        assert result.json["files_deleted"] == 0 and "expired-v1-damaged" in result.stderr
    assert files_under(local(table.location()) / "_lakevac") == {"expired-v1-damaged"}


def test_rest_gets_one_removal_under_a_requirement_for_every_ref(rest_catalog):
    table = rest_catalog.create("db.t")
    *old, head = (snapshot.snapshot_id for snapshot in table.snapshots())
    table.manage_snapshots().create_tag(head, "audit").commit()
    expire(rest_catalog, "--warehouse", "s3://a b")
    (commit,) = rest_catalog.mock.commits
    assert commit["updates"] == [{"action": "remove-snapshots", "snapshot-ids": old}]
    assert commit["requirements"] == [
        {"type": "assert-table-uuid", "uuid": str(table.metadata.table_uuid)},
        *({"type": "assert-ref-snapshot-id", "ref": ref, "snapshot-id": head} for ref in ("main", "audit")),
    ]
    assert rest_catalog.mock.requests[0].query == {"warehouse": "s3://a b"}


def test_a_table_without_a_metadata_location_is_refused(rest_catalog):
    table = rest_catalog.create("db.t")
    before = files_of(table)
    rest_catalog.mock.vend = lambda: {"metadata-location": None}
    result = rest_catalog.run("remove-orphans", "db.t", *ANY_AGE, status=None)
    assert files_of(table) == before
    assert result.status == 3 and "metadata-location" in result.stderr


@pytest.mark.parametrize(("accepted", "tried"), [("for-table", 1), ("for-catalog", 2), ("neither", 2)])
def test_a_commit_bears_the_token_that_came_with_the_table(rest_catalog, accepted, tried):
    rest_catalog.create("db.t")
    rest_catalog.env["LAKEVAC_CATALOG_TOKEN"] = "for-catalog"
    rest_catalog.mock.vend = lambda: {"config": {"token": "for-table"}}
    borne = []

    def gate(request):
        if request.method == "POST":
            borne.append(request.headers["authorization"].removeprefix("Bearer "))
            return borne[-1] != accepted and rest_error(401, f"not {borne[0]}")

    rest_catalog.mock.gate = gate
    result = expire(rest_catalog, status=int(accepted == "neither"))
    assert borne == ["for-table", "for-catalog"][:tried] and "for-table" not in result.stderr


@pytest.mark.parametrize(
    "reply",
    [
        rest_error(400, "stale"),
        rest_error(404, "stale"),
        (200, {"next-page-token": 2}),
        (200, {"namespaces": "b"}),
    ],
)
def test_discovery_does_not_end_quietly_at_a_bad_page(rest_catalog, reply):
    for space in ("db", ("db", "a"), ("db", "b")):
        rest_catalog.py.create_namespace(space)
    rest_catalog.mock.gate = lambda request: request.query == {"parent": "db", "pageToken": "1"} and reply
    assert f"catalog {rest_catalog.uri}" in rest_catalog.run("vacuum", "--discover", "db", status=1).stderr


@pytest.mark.parametrize("status", [400, 404, 406])
def test_discovery_in_a_catalog_with_one_level_of_namespaces(rest_catalog, status):
    rest_catalog.create("db.t")
    rest_catalog.mock.gate = lambda request: "parent" in request.query and rest_error(status, "one level")
    assert rest_catalog.run("vacuum", "--discover", "db", "--dry-run", "--json").json["table"] == "db.t"


@pytest.mark.parametrize(("depth", "status"), [(32, 0), (33, 1)])
def test_discovery_follows_namespaces_to_a_limit(rest_catalog, depth, status):
    def gate(request):
        if request.path.endswith("/tables"):
            return 200, {}
        if "parent" in request.query:
            child = [*request.query["parent"].split("|"), "n"]
            return 200, {"namespaces": [child] if len(child) <= depth else []}

    rest_catalog.mock.gate = gate
    result = rest_catalog.run("vacuum", "--discover", "n", status=status)
    assert ("more than 32 deep" in result.stderr) == bool(status)


@pytest.mark.parametrize("header", ["x-api-key", "x-amz-security-token"])
def test_a_server_that_quotes_a_secret_header_is_not_quoted(rest_catalog, header):
    rest_catalog.env = s3_environment(rest_catalog.uri) | {
        "AWS_SESSION_TOKEN": "hush-session",
        "LAKEVAC_CATALOG_HEADERS": "X-Api-Key: Key hush-gateway",
    }
    rest_catalog.mock.gate = lambda request: rest_error(403, f"no {request.headers[header].split()[-1]}")
    result = rest_catalog.run("vacuum", "db.t", "--catalog-option", "rest.sigv4-enabled=true", status=1)
    assert "HTTP 403" in result.stderr and "hush" not in result.stderr


def test_a_bearer_token_is_sent_and_never_shown(rest_catalog, tmp_path):
    rest_catalog.create("db.t")
    rest_catalog.mock.gate = lambda request: (
        request.headers["authorization"] != "Bearer right-token"
        and rest_error(401, f"bad: {request.headers['authorization']}")
    )
    assert "LAKEVAC_CATALOG_TOKEN" in expire(rest_catalog, status=1).stderr
    assert "wrong-token" not in expire(rest_catalog, "--catalog-option", "token=wrong-token", status=2).stderr
    rest_catalog.env["LAKEVAC_CATALOG_TOKEN"] = "wrong-token"
    assert "wrong-token" not in expire(rest_catalog, status=1).stderr
    rest_catalog.env |= {
        "LAKEVAC_CATALOG_TOKEN": "right-token",
        "LAKEVAC_CATALOG_HEADERS": "X-Realm: lake\nX-B: c",
    }
    result = expire(rest_catalog, "--plan", tmp_path / "plan", "--json")
    assert "right-token" not in result.stdout + result.stderr + (tmp_path / "plan").read_text(
        errors="replace"
    )
    assert rest_catalog.mock.requests[-1].headers["x-realm"] == "lake"


def test_an_oauth2_token_is_fetched_and_replaced_when_it_is_turned_down(rest_catalog):
    rest_catalog.create("db.t")
    forms = []

    def gate(request):
        if request.path == "/elsewhere":
            forms.append(dict(parse_qsl(request.body.decode())))
            return 200, {"access_token": f"token{len(forms)}", "token_type": "bearer", "expires_in": 3600}
        current = "Bearer token2" if request.method == "POST" else f"Bearer token{len(forms)}"
        return request.headers["authorization"] != current and rest_error(401, "expired")

    rest_catalog.mock.gate = gate
    rest_catalog.env["LAKEVAC_CATALOG_CREDENTIAL"] = "me:s&cr:t"
    expire(
        rest_catalog,
        "--catalog-option",
        f"oauth2-server-uri={rest_catalog.uri}/elsewhere",
        "--catalog-option",
        "scope=ROLE:ALL",
    )
    assert (
        forms
        == [
            {
                "grant_type": "client_credentials",
                "client_id": "me",
                "client_secret": "s&cr:t",
                "scope": "ROLE:ALL",
            }
        ]
        * 2
    )
    assert len(rest_catalog.metadata("db.t")["snapshots"]) == 1


def test_sigv4_agrees_with_botocore(rest_catalog):
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    def gate(request):
        *_, signed, signature = (part.split("=")[1] for part in request.headers["authorization"].split(","))
        copy = AWSRequest(
            request.method,
            rest_catalog.uri + request.target,
            {name: request.headers[name] for name in signed.split(";")},
            request.body,
        )
        copy.context["timestamp"] = request.headers["x-amz-date"]
        signer = SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3tables", "eu-west-1")
        expected = signer.signature(signer.string_to_sign(copy, signer.canonical_request(copy)), copy)
        hashed = request.headers["x-amz-content-sha256"] == hashlib.sha256(request.body).hexdigest()
        return (signature != expected or not hashed) and rest_error(403, "bad signature")

    rest_catalog.create("db.t")
    rest_catalog.mock.gate, rest_catalog.env = gate, s3_environment(rest_catalog.uri)
    options = ("rest.sigv4-enabled=true", "rest.signing-name=s3tables", "rest.signing-region=eu-west-1")
    expire(
        rest_catalog,
        "--warehouse",
        "arn:aws:s3tables:eu-west-1:0:bucket/b",
        *(f"--catalog-option={option}" for option in options),
    )
    assert len(rest_catalog.mock.commits) == 1


def test_vended_credentials_reach_the_workers_and_are_renewed(rest_catalog, minio_bucket, tmp_path):
    storage = {"s3.endpoint": minio_bucket.endpoint, "s3.region": "us-east-1", "s3.path-style-access": "true"}
    keys = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY}
    rest_catalog.py.properties |= storage | keys
    rest_catalog.create("db.t", location=minio_bucket.url("t"))
    minio_bucket.put("t/data/orphan")

    def vend():
        """The first lot is wrong, and has run out."""
        is_first = sum("/tables/" in request.path for request in rest_catalog.mock.requests) == 1
        spent = {"s3.secret-access-key": "spent", "s3.session-token-expires-at-ms": "1"} if is_first else {}
        wrong = {"prefix": "s3", "config": keys | {"s3.secret-access-key": "too-broad"}}
        return {
            "config": storage,
            "storage-credentials": [{"prefix": minio_bucket.url("t/"), "config": keys | spent}, wrong],
        }

    rest_catalog.mock.vend = vend
    time.sleep(1.1)  # the store's clock is known to the second
    result = rest_catalog.run("vacuum", "db.t", *NO_RETENTION, "--json", "--plan", tmp_path / "plan")
    assert (len(minio_bucket.keys("t/data/")), rest_catalog.ids("db.t")) == (1, [2])
    assert SECRET_KEY not in result.stdout + result.stderr + (tmp_path / "plan").read_text(errors="replace")


def test_receipts_name_a_write_path_while_credentials_are_renewed(rest_catalog, minio_bucket, tmp_path):
    """Under ThreadSanitizer, this shows that a receipt reads no store that a fence replaces."""
    keys = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY, "s3.region": "us-east-1"}
    keys |= {"s3.endpoint": minio_bucket.endpoint}
    rest_catalog.py.properties |= keys
    rest_catalog.create(
        "db.t", location=minio_bucket.url("t"), properties={"write.data.path": minio_bucket.url("d")}
    )
    for number in range(20):
        minio_bucket.put(f"d/orphan-{number}")
    before = minio_bucket.keys("d/")
    rest_catalog.mock.vend = lambda: {
        "config": keys | {"s3.session-token-expires-at-ms": str(len(rest_catalog.mock.requests))}
    }
    time.sleep(1.1)  # the store's clock is known to the second
    options = ("--include-write-paths", "--max-delete-rate", 10, "--receipt", tmp_path / "receipt")
    rest_catalog.run("vacuum", "db.t", *NO_RETENTION, *options)
    named = {json.loads(line)["path"] for line in (tmp_path / "receipt").read_text().splitlines()}
    gone = {minio_bucket.url(key) for key in before - minio_bucket.keys("d/")}
    assert len(gone) == 21 and {path for path in named if "://" in path} == gone


def test_credentials_that_ran_out_while_the_metadata_was_read_are_renewed_for_the_listing(
    rest_catalog, minio_bucket, mock_server
):
    keys = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY, "s3.region": "us-east-1"}
    rest_catalog.py.properties |= keys | {"s3.endpoint": minio_bucket.endpoint}
    rest_catalog.create("db.t", location=minio_bucket.url("t"))
    first_ends = []

    def vend():
        first_ends.append(first_ends[0] if first_ends else time.time() + 2)
        ends = {"s3.session-token-expires-at-ms": str(int(first_ends[0] * 1000))}
        return {"config": keys | ({"s3.endpoint": first.url} | ends if len(first_ends) == 1 else later)}

    def slow_then_spent(request):
        if "list-type" in request.query:
            return s3_error(400, "ExpiredToken")
        time.sleep(max(first_ends[0] - time.time(), 0))
        return forward(request, minio_bucket.endpoint)

    first, later = mock_server(slow_then_spent), {"s3.endpoint": minio_bucket.endpoint}
    rest_catalog.mock.vend = vend
    assert rest_catalog.run("vacuum", "db.t", "--dry-run", "--json").json["files_listed"] > 0


@pytest.mark.parametrize(
    "reply",
    [
        (400, {"__type": "com.amazonaws.glue#ConcurrentModificationException:detail"}),
        (400, {"code": "ConcurrentModificationException"}),
        (400, {}, {"x-amzn-errortype": "ConcurrentModificationException:detail"}),
        (400, {"__type": "RequestLimitExceeded"}),
    ],
)
def test_glue_names_its_errors_in_several_ways(glue_catalog, reply):
    glue_catalog.create("db.t")
    glue_catalog.mock.on_commit.append(lambda perform: reply)
    assert expire(glue_catalog, "--json").json["snapshots_expired"] == 2


@pytest.mark.parametrize("kind", ["OperationTimeoutException", "FederationSourceRetryableException"])
def test_after_a_passing_fault_of_glue_a_read_is_repeated_and_a_commit_read_back(glue_catalog, kind):
    glue_catalog.create("db.t")
    glue_catalog.mock.script.append((400, {"__type": kind}))
    glue_catalog.mock.on_commit.append(lambda perform: perform() and (400, {"__type": kind}))
    assert expire(glue_catalog, "--json").json["snapshots_expired"] == 2
    assert len(glue_catalog.mock.commits) == 1


def test_discovery_in_glue_does_not_end_quietly_at_a_bad_page(glue_catalog):
    glue_catalog.mock.script.append((200, {"TableList": [], "NextToken": 2}))
    assert "not a listing" in glue_catalog.run("vacuum", "--discover", "db", status=1).stderr


def test_glue_keeps_the_rest_of_the_definition_and_outlasts_throttling(glue_catalog):
    table = glue_catalog.create("db.t")
    before = glue_catalog.py.glue.get_table(DatabaseName="db", Name="t")["Table"]
    glue_catalog.mock.on_commit.append(lambda perform: (400, {"__type": "ThrottlingException"}))
    expire(glue_catalog)
    after = glue_catalog.py.glue.get_table(DatabaseName="db", Name="t")["Table"]
    assert [after[key] for key in ("StorageDescriptor", "TableType")] == [
        before["StorageDescriptor"],
        before["TableType"],
    ]
    assert after["Parameters"] == before["Parameters"] | {
        "previous_metadata_location": before["Parameters"]["metadata_location"],
        "metadata_location": table.refresh().metadata_location,
    }


def test_a_password_in_the_uri_stays_out_of_output_and_plans(postgres_catalog, tmp_path):
    postgres_catalog.create("db.t")
    password, uri = postgres_catalog.env.pop("PGPASSWORD"), postgres_catalog.uri
    for spelling, status in [
        (uri.replace("lake@", f"lake:{password}@"), 0),
        (f"jdbc:{uri}?password={password}&sslmode=disable", 0),
        (uri.replace("lake@", f"nobody:{password}@"), 1),
        (uri.replace("lake@", f"lake:{password}/x@"), 2),
        (uri.replace("lake@", f"lake:{password}%zz@"), 2),
    ]:
        postgres_catalog.uri = spelling
        result = expire(postgres_catalog, "--dry-run", "--json", "--plan", tmp_path / "plan", status=status)
        assert password not in result.stdout + result.stderr + (tmp_path / "plan").read_text(errors="replace")


def sql(catalog, statement, *parameters):
    with sqlite3.connect(catalog.uri.removeprefix("sqlite:///")) as connection:
        return connection.execute(statement, parameters).fetchall()


def test_a_database_of_several_catalogs_with_views_and_odd_names(sqlite_catalog):
    table = sqlite_catalog.create("db.t")
    sql(sqlite_catalog, "ALTER TABLE iceberg_tables RENAME TO old")
    sql(
        sqlite_catalog,
        "CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, "
        "previous_metadata_location, iceberg_type)",
    )
    for name, table_name, kind in [
        ("lake", "t", None),
        ("other", "t", "TABLE"),
        ("lake", "v", "VIEW"),
        ("odd", "a.`b'; --", "TABLE"),
    ]:
        sql(
            sqlite_catalog,
            "INSERT INTO iceberg_tables VALUES (?, 'db', ?, ?, NULL, ?)",
            name,
            table_name,
            table.metadata_location,
            kind,
        )
    assert "--catalog-name" in expire(sqlite_catalog, status=2).stderr
    sqlite_catalog.run("history", "db.v", status=1)
    odd = sqlite_catalog.run(
        "vacuum", "--discover", "db", "--catalog-name", "odd", "--dry-run", "--json"
    ).json
    assert odd["table"] == "db.`a.``b'; --`"
    expire(sqlite_catalog, "--catalog-name", "other")
    assert sql(
        sqlite_catalog,
        "SELECT catalog_name FROM iceberg_tables WHERE previous_metadata_location = ?",
        table.metadata_location,
    ) == [("other",)]


def test_the_catalog_and_not_the_newest_file_says_what_is_current(sqlite_catalog):
    table = sqlite_catalog.create("db.t")
    current = local(table.metadata_location)
    failed = current.with_name("00003-2f1c6a57-0000-4000-8000-000000000000.metadata.json")
    failed.write_text(
        json.dumps(read_metadata(current) | {"snapshots": [], "refs": {}, "current-snapshot-id": -1})
    )
    assert sqlite_catalog.run("remove-orphans", "db.t", *ANY_AGE, "--json").json["files_deleted"] == 1
    assert not failed.exists() and sqlite_catalog.ids("db.t") == [2]


def test_a_catalog_that_the_table_has_left_is_refused(sqlite_catalog, tmp_path):
    table = sqlite_catalog.create("db.t")
    left_behind = shutil.copy(tmp_path / "catalog.db", tmp_path / "old.db")
    table.append(rows(3)), table.append(rows(4))
    before = files_of(table)
    result = lakevac(
        "remove-orphans",
        "db.t",
        *ANY_AGE,
        "--catalog",
        f"sqlite:///{Path(left_behind).name}",
        cwd=tmp_path,
        status=3,
    )
    assert "another catalog" in result.stderr and files_of(table) == before


@pytest.mark.parametrize(
    ("name", "uri", "status"),
    [
        ("db.t", "thrift://127.0.0.1:9", 2),
        ("db.t", "http://me:hunter2@127.0.0.1:9", 2),
        ("db.t", "glue://not a region", 2),
        ("db.t", "sqlite:///absent.db", 1),
        ("t", "sqlite:///catalog.db", 2),
        ("db..t", "sqlite:///catalog.db", 2),
    ],
)
def test_wrong_names_and_uris(sqlite_catalog, tmp_path, name, uri, status):
    assert "hunter2" not in lakevac("vacuum", name, "--catalog", uri, cwd=tmp_path, status=status).stderr
    assert not (tmp_path / "absent.db").exists()
