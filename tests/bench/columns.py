"""Columns of text, made without a loop over their rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
UUID = "########-####-4###-8###-############"


def random_text(template, count, rng):
    """`count` copies of `template`, with a random hex digit for each # and a decimal one for each ?."""
    row = np.frombuffer(template.encode(), np.uint8)
    rows = np.tile(row, (count, 1))
    for mark, base in (b"#", 16), (b"?", 10):
        places = np.flatnonzero(row == ord(mark))
        for block in np.array_split(rows, count // 4096 + 1):
            block[:, places] = DIGITS[rng.integers(base, size=(len(block), len(places)), dtype=np.uint8)]
    offsets = np.arange(count + 1) * len(row)
    return pa.Array.from_buffers(pa.large_binary(), count, [None, pa.py_buffer(offsets), pa.py_buffer(rows)])


def column(values):
    return pa.array(values, pa.large_binary())


def join(*parts):
    """Joins columns and constants, row by row."""
    parts = [p if isinstance(p, pa.Array) else pa.scalar(p, pa.large_binary()) for p in (*parts, "")]
    return pc.binary_join_element_wise(*parts)


def offsets_of(text):
    return np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text) + 1]


def bytes_of(text):
    """All the rows, end to end."""
    offsets = offsets_of(text)
    return memoryview(text.buffers()[2])[offsets[0] : offsets[-1]] if len(text) else b""
