"""The floor: what a client that knew the answer would still have to do."""

import base64
import hashlib
import marshal
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np

from bench.columns import bytes_of, join
from bench.table import BUCKET, ROOT

PAGE = 1000


def request(method, target, body=b""):
    digest = base64.b64encode(hashlib.md5(body).digest()).decode()
    headers = f"Host: 127.0.0.1\r\nContent-Length: {len(body)}\r\nContent-MD5: {digest}\r\n"
    return f"{method} /{BUCKET}{target} HTTP/1.1\r\n{headers}\r\n".encode() + body


def reads(table):
    """Every page of the listing, and every metadata file but a checkpoint, of which only a part is needed."""
    starts = [b"", *table.keys.take(np.arange(PAGE - 1, len(table.keys) - 1, PAGE)).to_pylist()]
    metadata = table.keys.filter(table.records["body_at"] >= 0).to_pylist()
    return [
        *(request("GET", f"/{key.decode()}") for key in metadata if not key.endswith(b".parquet")),
        *(request("GET", f"?list-type=2&prefix={ROOT}/&start-after={quote(key)}") for key in starts),
    ]


def deletes(table):
    objects = join("<Object><Key>", table.keys.filter(table.garbage), "</Key></Object>")
    batches = (bytes_of(objects[start : start + PAGE]) for start in range(0, len(objects), PAGE))
    return [
        request("POST", "?delete", b"<Delete><Quiet>true</Quiet>%b</Delete>" % batch) for batch in batches
    ]


def command(table, store, scratch):
    prepared = scratch / "floor"
    if store.endpoint:
        prepared.write_bytes(marshal.dumps([reads(table), deletes(table)]))
        client = Path(__file__).parent / "clients/floor.py"
        return [sys.executable, "-IS", client, store.endpoint.rpartition(":")[2], prepared]
    prepared.write_bytes(bytes_of(join(f"{store.directory}/", table.keys.filter(table.garbage), "\n")))
    return ["sh", "-c", 'find "$0" >/dev/null && xargs -r -d "\\n" -P2 rm <"$1"', store.url, prepared]
