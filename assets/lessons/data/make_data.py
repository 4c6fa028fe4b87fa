#!/usr/bin/env python3
"""Writes the lessons' data files."""

import math
import pathlib
import struct

SIZE = 128


def save(name, numbers, kind="i"):
    header = f"{{'descr': '<{kind}4', 'fortran_order': False, 'shape': ({len(numbers)},), }}".ljust(117) + "\n"
    body = struct.pack(f"<{len(numbers)}{kind}", *numbers)
    pathlib.Path(__file__).with_name(name).write_bytes(b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + body)


# The pattern of a CSR matrix whose rows have uneven lengths.
# Sierpinski's triangle: entry (r, c) is there when every bit of c is in r. The diagonal aside, that is 2,059 entries.
rows = [[c for c in range(r) if c & r == c] for r in range(SIZE)]
save("a_start.npy", [sum(map(len, rows[:r])) for r in range(SIZE + 1)])
save("a_column.npy", [c for row in rows for c in row])

# A pond of 40 rows of 96 pixels, where two drops fell.
drops = [(30, 14), (70, 27)]
distances = [[math.dist((x, y), drop) for drop in drops] for y in range(40) for x in range(96)]
save("ripples.npy", [1 + sum(math.cos(0.7 * d) * math.exp(-d / 25) for d in pair) for pair in distances], "f")
