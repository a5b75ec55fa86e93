"""Plan files and key files, written from their descriptions in docs/ and without lakevac's code."""

import io
import json
import struct
from dataclasses import dataclass
from pathlib import Path

import zmq
from xxhash import xxh3_64_intdigest

REMOVED, ORPHAN, EXPIRED, DIRECTORY = range(4)
PLAN_LINE = b"lakevac plan 1\n"


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def read_varint(stream):
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | read_varint(stream) << 7


def pack_object(path, size=1, modified_ms=0, is_directory=False):
    name = path.encode()
    return bytes([is_directory]) + varint(len(name)) + name + varint(size) + varint(modified_ms << 1)


@dataclass
class Entry:
    path: str
    verdict: int = ORPHAN
    root: int = 0
    size: int = 1
    modified_ms: int = 0

    def pack(self):
        packed = pack_object(self.path, self.size, self.modified_ms, self.verdict == DIRECTORY)
        return varint(self.verdict) + varint(self.root) + packed

    @classmethod
    def read(cls, stream):
        verdict, root, flags = read_varint(stream), read_varint(stream), stream.read(1)[0]
        assert flags == (verdict == DIRECTORY)
        path = stream.read(read_varint(stream)).decode()
        return cls(path, verdict, root, read_varint(stream), read_varint(stream) >> 1)


@dataclass
class Plan:
    header: dict
    entries: list

    @classmethod
    def load(cls, path):
        stream, checksum, blocks = io.BytesIO(Path(path).read_bytes()), 0, []
        assert stream.readline() == PLAN_LINE
        while not blocks or blocks[-1]:
            blocks.append(stream.read(*struct.unpack("<I", stream.read(4))))
            checksum = xxh3_64_intdigest(blocks[-1], checksum)
            assert struct.unpack("<Q", stream.read(8)) == (checksum,)
        assert stream.read() == b""
        body, entries = io.BytesIO(b"".join(blocks[1:])), []
        while body.tell() < len(body.getbuffer()):
            entries.append(Entry.read(body))
        return cls(json.loads(blocks[0]), entries)

    def save(self, path):
        contents, checksum = PLAN_LINE, 0
        for block in (json.dumps(self.header).encode(), *(entry.pack() for entry in self.entries), b""):
            checksum = xxh3_64_intdigest(block, checksum)
            contents += struct.pack("<I", len(block)) + block + struct.pack("<Q", checksum)
        Path(path).write_bytes(contents)


@dataclass
class Keys:
    """The two secret keys, in Z85."""

    coordinator: bytes
    worker: bytes

    @classmethod
    def load(cls, path):
        first, coordinator, worker = Path(path).read_bytes().splitlines()
        assert first == b"lakevac-key 1"
        return cls(coordinator.removeprefix(b"coordinator "), worker.removeprefix(b"worker "))

    def save(self, path):
        path.touch(0o600)
        path.write_bytes(b"lakevac-key 1\ncoordinator %b\nworker %b\n" % (self.coordinator, self.worker))
        return path

    def secure_server(self, socket):
        socket.curve_server, socket.curve_secretkey = True, self.coordinator

    def secure_client(self, socket):
        socket.curve_serverkey = zmq.curve_public(self.coordinator)
        socket.curve_publickey, socket.curve_secretkey = zmq.curve_public(self.worker), self.worker
