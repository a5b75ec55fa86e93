"""Sends requests that were prepared in advance, a stage at a time, and parses no reply.

usage: floor.py PORT REQUESTS_FILE. It speaks TLS if SSL_CERT_FILE is set.
"""

import marshal
import os
import selectors
import socket
import ssl
import sys
import time

IN_FLIGHT = 128
PAUSE_S = 0.001  # after a refusal, so that a quota is not met with a busy loop
TLS = ssl.create_default_context() if "SSL_CERT_FILE" in os.environ else None


class Connection:
    scratch = bytearray(1 << 20)

    def __init__(self, port, selector):
        self.selector, self.socket = selector, socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if TLS:
            self.socket = TLS.wrap_socket(self.socket, server_hostname="127.0.0.1")
        selector.register(self.socket, selectors.EVENT_READ, self)

    def send(self, request):
        self.request, self.head, self.missing, self.failed = request, b"", None, False
        self.socket.setblocking(True)
        self.socket.sendall(request)
        self.socket.setblocking(False)

    def read_head(self, size):
        self.head += self.scratch[: min(size, 4096)]
        head, ended, _ = self.head.partition(b"\r\n\r\n")
        if ended:
            self.failed = not head.startswith(b"HTTP/1.1 2")
            length = head.lower().partition(b"content-length:")[2].partition(b"\r")[0]
            self.missing = int(length) + len(head) + 4 - len(self.head) - max(size - 4096, 0)

    def receive(self):
        """Returns whether the reply is over."""
        try:
            size = self.socket.recv_into(self.scratch)
        except ssl.SSLWantReadError:  # only a session ticket, or a part of a record
            return False
        if self.missing is None:
            self.read_head(size)
        else:
            self.missing -= size
        self.failed |= not size or self.request.startswith(b"POST") and b"<Error>" in self.scratch[:size]
        return not size or self.missing == 0

    def close(self):
        self.selector.unregister(self.socket)
        self.socket.close()


def main(port, file):
    with open(file, "rb") as prepared:
        stages = marshal.loads(prepared.read())
    selector, idle = selectors.DefaultSelector(), []
    for waiting in stages:
        busy = 0
        while waiting or busy:
            while waiting and busy < IN_FLIGHT:
                (idle.pop() if idle else Connection(int(port), selector)).send(waiting.pop())
                busy += 1
            for connection in [key.data for key, _ in selector.select() if key.data.receive()]:
                if connection in idle:  # a real server closes those after a while
                    idle.remove(connection)
                    connection.close()
                    continue
                busy -= 1
                if connection.failed:
                    waiting.append(connection.request)
                    connection.close()
                    time.sleep(PAUSE_S)
                else:
                    idle.append(connection)


if __name__ == "__main__":
    main(*sys.argv[1:])
