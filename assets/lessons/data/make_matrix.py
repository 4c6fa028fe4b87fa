#!/usr/bin/env python3
"""Writes the pattern of the sparse lessons' 128 by 128 CSR matrix, which has rows of uneven length."""

import pathlib
import struct

SIZE = 128


def save(name, numbers):
    header = f"{{'descr': '<i4', 'fortran_order': False, 'shape': ({len(numbers)},), }}".ljust(117) + "\n"
    body = struct.pack(f"<{len(numbers)}i", *numbers)
    pathlib.Path(__file__).with_name(name).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + body)


# Sierpinski's triangle: entry (r, c) is there when every bit of c is in r. The diagonal aside, that is 2,059 entries.
rows = [[c for c in range(r) if c & r == c] for r in range(SIZE)]
save("a_start.npy", [sum(map(len, rows[:r])) for r in range(SIZE + 1)])
save("a_column.npy", [c for row in rows for c in row])
