"""Catalogs as tests see them, and mocks for what real servers cannot be made to do."""

import contextlib
import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote

from support.cli import lakevac
from support.iceberg import read_metadata


def rows(*ids):
    import pyarrow

    return pyarrow.table({"id": pyarrow.array(ids, pyarrow.int64())})


class Catalog:
    """`py` is pyiceberg's client for the catalog that lakevac reaches at `uri`."""

    def __init__(self, py, uri, env=None, mock=None):
        self.py, self.uri, self.env, self.mock = py, uri, dict(env or {}), mock

    def run(self, *args, status=0):
        return lakevac(*args, "--catalog", self.uri, env=self.env, status=status)

    def create(self, name, **options):
        """A table of three snapshots; the last holds row 2 alone, and needs no data file of the first."""
        parts = tuple(name.split(".")) if isinstance(name, str) else name
        for depth in range(1, len(parts)):
            self.py.create_namespace_if_not_exists(parts[:depth])
        table = self.py.create_table(parts, rows().schema, **options)
        table.append(rows(1))
        table.overwrite(rows(2))
        return table

    def metadata(self, name):
        return read_metadata(self.py.load_table(name).metadata_location)

    def ids(self, name, snapshot=None):
        return sorted(self.py.load_table(name).scan(snapshot_id=snapshot).to_arrow()["id"].to_pylist())


@contextlib.contextmanager
def serving(answer):
    """`answer` takes a request and gives (status, body[, headers]), or None to hang up. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = SimpleNamespace(
                method=self.command, target=self.path, path=path, headers=self.headers, body=body
            )
            request.query = dict(parse_qsl(query, keep_blank_values=True))
            if reply := answer(request):
                status, document, *headers = reply
                contents = b"" if document is None else json.dumps(document).encode()
                self.send_response(status)
                for header in {"content-length": len(contents), **dict(*headers)}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(contents)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Mock:
    """Each of `on_commit` serves one commit: it takes a function that performs it, and gives the reply."""

    def __init__(self):
        self.requests, self.commits, self.on_commit = [], [], []

    def commit(self, request, perform):
        self.commits.append(json.loads(request.body))
        return self.on_commit.pop(0)(perform) if self.on_commit else perform()


def rest_error(status, message):
    return status, {"error": {"message": message, "type": "Error", "code": status}}


class RestMock(Mock):
    """The REST protocol over a pyiceberg catalog, which checks the requirements and applies the updates."""

    PREFIX = "/v1/ware%2Fhouse/namespaces"
    CONFLICT = rest_error(409, "conflict")

    def __init__(self, backend):
        super().__init__()
        self.backend = backend
        self.gate = lambda request: None  # may answer in the catalog's place
        self.vend = dict  # members to add to a table

    def __call__(self, request):
        self.requests.append(request)
        if reply := self.gate(request):
            return reply
        if request.path == "/v1/config":
            return 200, {
                "defaults": {"prefix": "wrong"},
                "overrides": {"prefix": "ware%2Fhouse", "namespace-separator": "%7C"},
            }
        assert request.path.startswith(self.PREFIX)
        match [unquote(part) for part in request.path.removeprefix(self.PREFIX).split("/")[1:]]:
            case []:
                parent = tuple(request.query["parent"].split("|")) if "parent" in request.query else ()
                return self.page(request, "namespaces", self.backend.list_namespaces(parent))
            case [space, "tables"]:
                found = self.backend.list_tables(tuple(space.split("|")))
                return self.page(
                    request, "identifiers", [{"namespace": name[:-1], "name": name[-1]} for name in found]
                )
            case [space, "tables", name] if self.backend.table_exists((*space.split("|"), name)):
                table = self.backend.load_table((*space.split("|"), name))
                return (
                    self.load(request, table)
                    if request.method == "GET"
                    else self.commit(request, lambda: self.apply(request, table))
                )
        return rest_error(404, "no such table")

    def page(self, request, key, items):
        at = int(request.query["pageToken"] or 0)
        return 200, {key: items[at : at + 1], "next-page-token": str(at + 1) if at < len(items) else None}

    def load(self, request, table):
        etag = f'"{table.metadata_location}"'
        if request.headers["if-none-match"] == etag:
            return 304, None
        document = {
            "metadata-location": table.metadata_location,
            "metadata": json.loads(table.metadata.model_dump_json()),
        }
        return 200, document | self.vend(), {"etag": etag}

    def apply(self, request, table):
        from pyiceberg.exceptions import CommitFailedException
        from pyiceberg.table import CommitTableRequest

        change = CommitTableRequest.model_validate_json(request.body)
        try:
            self.backend.commit_table(table, change.requirements, change.updates)
        except CommitFailedException:
            return self.CONFLICT
        return 200, {}


class GlueMock(Mock):
    """Stands before moto, and rejects a stale VersionId as Glue does and moto does not."""

    CONFLICT = 400, {"__type": "ConcurrentModificationException", "Message": "conflict"}

    def __init__(self, endpoint):
        super().__init__()
        self.endpoint = endpoint
        self.script = []  # replies to give first

    def forward(self, request, target, body):
        headers = {name: request.headers[name] for name in ("authorization", "content-type")}
        try:
            reply = urllib.request.urlopen(
                urllib.request.Request(self.endpoint, body, headers | {"x-amz-target": target})
            )
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return reply.status, json.loads(reply.read() or "{}")

    def update(self, request):
        change = json.loads(request.body)
        query = json.dumps({"DatabaseName": change["DatabaseName"], "Name": change["TableInput"]["Name"]})
        if (
            self.forward(request, "AWSGlue.GetTable", query.encode())[1]["Table"]["VersionId"]
            != change["VersionId"]
        ):
            return self.CONFLICT
        return self.forward(request, "AWSGlue.UpdateTable", request.body)

    def __call__(self, request):
        self.requests.append(request)
        if self.script:
            return self.script.pop(0)
        if request.headers["x-amz-target"] == "AWSGlue.UpdateTable":
            return self.commit(request, lambda: self.update(request))
        return self.forward(request, request.headers["x-amz-target"], request.body)
