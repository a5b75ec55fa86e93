"""Many reads at once, which go over wires (storage/http/wires.h) and fall back to curl's own transfers."""

import collections
import random
import threading

import pytest
from support.buckets import s3_environment
from support.mock_http import Reply, s3_error, self_signed
from support.store import Code, Op, request

NAMES = [f"f {i}" for i in range(48)]


def contents(name):
    rng = random.Random(name)
    return rng.randbytes(rng.choice([0, 1, 700, 40_000]))


def name_of(seen):
    return seen.path.removeprefix("/lake/t/")


def plain(seen):
    return Reply(200, contents(name_of(seen)))


def is_wired(seen):
    return "accept" not in seen.headers


def read_all(store, names=NAMES):
    results = store.together(request(Op.READ, path=name, single_attempt=True) for name in names)
    assert [result.check().data for result in results] == [contents(name) for name in names]


def times_asked(server):
    return collections.Counter(map(name_of, server.requests))


@pytest.fixture(params=["http", "https"])
def served(request, mock_server, open_store, tmp_path):
    """Makes a server, and a store on it."""

    def make(respond, env=None):
        tls, certificate = self_signed(tmp_path) if request.param == "https" else (None, "")
        server = mock_server(respond, tls)
        trust = {"AWS_CA_BUNDLE": str(certificate)} if tls else {}
        return server, open_store("s3://lake/t", s3_environment(server.url) | trust | (env or {}))

    return make


def test_each_read_is_one_request_on_a_kept_connection(served):
    server, store = served(plain)
    for _ in range(3):
        read_all(store)
    assert set(times_asked(server).values()) == {3}
    wired = [seen for seen in server.requests if is_wired(seen)]
    assert len(wired) == 3 * 32 and len({seen.port for seen in wired}) == 32
    assert all(seen.headers["host"] == server.address and "authorization" in seen.headers for seen in wired)


def test_a_reply_may_come_in_any_pieces(served):
    def in_pieces(seen):
        whole, rng = plain(seen).encode("GET"), random.Random(seen.path)
        cuts = [0, *sorted(rng.randrange(min(len(whole), 60)) for _ in range(4)), len(whole)]
        return Reply(pieces=[whole[start:end] for start, end in zip(cuts, cuts[1:], strict=False)])

    server, store = served(in_pieces)
    read_all(store)
    assert set(times_asked(server).values()) == {1}


def test_a_connection_that_the_server_ends_is_not_used_again(served):
    def last(seen):
        body = contents(name_of(seen))
        return Reply(200, body, {"connection": "close"}, cut=len(body))

    server, store = served(last)
    read_all(store)
    read_all(store)
    assert set(times_asked(server).values()) == {2}


def test_connections_that_died_while_idle_cost_no_read(served):
    def silently_last(seen):
        body = contents(name_of(seen))
        return Reply(200, body, cut=len(body))

    _, store = served(silently_last)
    for _ in range(3):
        read_all(store)


HEAD = b"HTTP/1.1 200 OK\r\ncontent-length: 5\r\n"
WRONG = {
    "hung up": None,
    "cut body": Reply(200, b"wrong", cut=3),
    "cut head": Reply(pieces=[HEAD], cut=0),
    "too long": Reply(pieces=[HEAD + b"\r\nwrong and more"]),
    "two lengths": Reply(pieces=[HEAD + b"content-length: 4\r\n\r\nwrong"]),
    "chunks": Reply(pieces=[HEAD + b"transfer-encoding: chunked\r\n\r\n5\r\nwrong\r\n0\r\n\r\n"]),
    "huge": Reply(200, b"", {"content-length": 1 << 40}),
    "not HTTP": Reply(pieces=[b"wrong\n"]),
}


@pytest.mark.parametrize("kind", WRONG)
def test_a_reply_that_is_not_plain_and_whole_is_asked_for_again(served, kind):
    server, store = served(lambda seen: WRONG[kind] if is_wired(seen) and "4" in seen.path else plain(seen))
    read_all(store)
    again = {name for name, count in times_asked(server).items() if count == 2}
    assert again == {name for name in NAMES[16:] if "4" in name}


def test_wires_are_given_up_on_a_server_that_never_suits_them(served):
    server, store = served(lambda seen: None if is_wired(seen) else plain(seen))
    read_all(store)
    server.requests.clear()
    read_all(store)
    assert len(server.requests) == len(NAMES)


def test_a_stalled_wire_is_given_up_on(mock_server, open_store):
    released = threading.Event()

    def stall_once(seen):
        if is_wired(seen) and name_of(seen) == NAMES[-1]:
            released.wait(60)
        return plain(seen)

    server = mock_server(stall_once)
    read_all(open_store("s3://lake/t", s3_environment(server.url) | {"LAKEVAC_STALL_TIMEOUT": "3s"}))
    released.set()
    assert times_asked(server)[NAMES[-1]] == 2


def test_refusals_keep_their_meaning(served):
    server, store = served(lambda seen: s3_error(404, "NoSuchKey"))
    results = store.together(request(Op.READ, path=name) for name in NAMES)
    assert {result.code for result in results} == {Code.NOT_FOUND} and len(server.requests) == len(NAMES)


def test_certificates_are_verified(mock_server, open_store, tmp_path):
    server = mock_server(plain, self_signed(tmp_path)[0])
    (tmp_path / "other").mkdir()
    env = s3_environment(server.url) | {"AWS_CA_BUNDLE": str(self_signed(tmp_path / "other")[1])}
    results = open_store("s3://lake/t", env).together(request(Op.READ, path=name) for name in NAMES)
    assert [r.message for r in results if "cannot verify the certificate" not in r.message] == []
    assert not server.requests


def test_a_proxy_is_not_bypassed(mock_server, open_store):
    origin = mock_server(plain)
    proxy = mock_server(lambda seen: Reply(200, contents(seen.path.rpartition("/")[2])))
    read_all(open_store("s3://lake/t", s3_environment(origin.url) | {"http_proxy": proxy.url}))
    assert not origin.requests and all(seen.target.startswith(origin.url) for seen in proxy.requests)
