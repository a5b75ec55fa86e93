"""A loopback HTTP server whose replies a test writes, and which can pass requests on to an emulator."""

import contextlib
import http.client
import json
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class Request:
    def __init__(self, method, target, headers, body=b"", port=0):
        self.method, self.target, self.body, self.port = method, target, body, port
        self.headers = {name.lower(): value for name, value in headers}
        self.raw_path, _, query = target.partition("?")
        self.path = unquote(self.raw_path)
        self.query = dict(parse_qsl(query, keep_blank_values=True)) if query else {}

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Reply:
    """A header whose value is None is left out. `cut` closes the connection after that many bytes of body.
    `pieces` are sent one by one, as they stand, in place of all else."""

    status: int = 200
    body: bytes | str | dict = b""
    headers: dict = field(default_factory=dict)
    cut: int | None = None
    pieces: list[bytes] | None = None

    def __post_init__(self):
        if isinstance(self.body, dict):
            self.body = json.dumps(self.body)
        if isinstance(self.body, str):
            self.body = self.body.encode()

    def encode(self, method):
        headers = {"content-length": len(self.body)} | self.headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        body = b"" if method == "HEAD" else self.body[: self.cut]
        return f"HTTP/1.1 {self.status} Mock\r\n{lines}\r\n".encode() + body


def forward(request, endpoint):
    """The emulator's own reply. The Host header goes along, so that signatures hold."""
    with contextlib.closing(http.client.HTTPConnection(urlsplit(endpoint).netloc)) as connection:
        connection.request(request.method, request.target, request.body or None, request.headers)
        reply = connection.getresponse()
        dropped = {"transfer-encoding", "connection"} | (
            {"content-length"} if request.method != "HEAD" else set()
        )
        headers = {name.lower(): value for name, value in reply.getheaders() if name.lower() not in dropped}
        return Reply(reply.status, reply.read(), headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):  # the client gives up on some replies
            super().handle()

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers.items(), body, self.client_address[1])
        reply = self.server.answer(request)
        self.close_connection = reply is None or reply.cut is not None
        with contextlib.suppress(OSError):
            for index, piece in enumerate((reply.pieces or [reply.encode(self.command)]) if reply else []):
                time.sleep(0.002 if index else 0)
                self.wfile.write(piece)
            if self.close_connection:
                self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = do_CONNECT = serve

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    """Answers from `script` while that lasts, and then by `respond`. An entry of the script is a Reply or,
    like `respond`, a function of the request. None hangs up."""

    request_queue_size = 1024

    def __init__(self, respond=None, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.respond, self.script, self.requests = respond or (lambda request: Reply(418)), [], []
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        try:
            step = self.script.pop(0)
        except IndexError:
            step = self.respond
        return step(request) if callable(step) else step

    def close(self):
        self.shutdown()
        self.server_close()


def self_signed(directory):
    """A server's TLS context for 127.0.0.1, and the file of its certificate."""
    certificate, key = directory / "ca.pem", directory / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-days", "2", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate


def s3_error(status, code, message="", **headers):
    return Reply(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", headers)
