"""Stands between lakevac and an S3 server, to count requests and to answer some of them itself."""

import html
import http.client
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


@dataclass
class Request:
    method: str
    key: str
    query: dict
    body: bytes

    @property
    def kind(self):
        if "list-type" in self.query:
            return "list"
        return "delete" if "delete" in self.query else self.method.lower()

    @property
    def prefix(self):
        return self.query.get("prefix", [""])[0]

    @property
    def deleted_keys(self):
        if self.method == "DELETE":
            return [self.key]
        keys = re.findall("<Key>(.*?)</Key>", self.body.decode(), re.DOTALL) if self.kind == "delete" else []
        return [html.unescape(key) for key in keys]


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def s3_error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())


def key_errors(keys, code):
    """A bulk delete's 200 that says these keys failed."""
    errors = (
        f"<Error><Key>{html.escape(key)}</Key><Code>{code}</Code><Message>{code}</Message></Error>"
        for key in keys
    )
    return Reply(200, f"<DeleteResult>{''.join(errors)}</DeleteResult>".encode())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve(self):
        proxy, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command,
            unquote(url.path).split("/", 2)[2:][0] if url.path.count("/") > 1 else "",
            parse_qs(url.query, keep_blank_values=True),
            body,
        )
        proxy.requests.append(request)
        reply = proxy.handle(request, lambda: self.forward(body))
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        headers = {name.title(): value for name, value in reply.headers.items()}
        headers.pop("Transfer-Encoding", None)
        if self.command != "HEAD":
            headers["Content-Length"] = len(reply.body)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def forward(self, body):
        """The Host header goes through unchanged, so the signature still holds."""
        connection = http.client.HTTPConnection(self.server.upstream, timeout=60)
        try:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            return Reply(response.status, response.read(), dict(response.getheaders()))
        finally:
            connection.close()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class Proxy(ThreadingHTTPServer):
    """Set `handle(request, forward)` to a function that gives a Reply, or None to cut the connection."""

    request_queue_size = 1024

    def __init__(self, bucket):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(bucket.endpoint).netloc
        self.env = bucket.env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server_port}"}
        self.requests = []
        self.handle = lambda request, forward: forward()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def of_kind(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
