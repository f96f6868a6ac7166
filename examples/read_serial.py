#!/usr/bin/env python3
"""Prints each gloss and each spelled word that arrives on a serial port. It needs pyserial.

Usage: read_serial.py /dev/ttyUSB0
"""

import binascii
import re
import sys
import time
from collections.abc import Iterator
from urllib.parse import unquote

import serial

LINE = re.compile(rb"\$([ -#%-~]*)\*([0-9A-F]{4})\n")
# After a longer stall than this, whatever waits in the port's buffer may be stale.
LONGEST_STALL_SECONDS = 1.0


def fresh_lines(port: serial.Serial) -> Iterator[bytes]:
    """Yields each line, except those that arrived while this program was held up."""
    line, last_read = b"", time.monotonic()
    while True:
        line = line[-1000:] + port.read()
        if time.monotonic() - last_read > LONGEST_STALL_SECONDS:
            port.reset_input_buffer()
            line = b""
        last_read = time.monotonic()
        if line.endswith(b"\n"):
            yield line
            line = b""


def fields(line: bytes) -> list[str]:
    """The line's number, its kind and the rest, or nothing if it is damaged."""
    found = LINE.search(line)
    if not found or binascii.crc_hqx(found[1], 0xFFFF) != int(found[2], 16):
        return []
    return [unquote(field) for field in found[1].split(b",")]


if __name__ == "__main__":
    with serial.Serial(sys.argv[1], 115200, timeout=0.1) as port:
        for line in fresh_lines(port):
            match fields(line):
                case [_, "SIGN", _, gloss, *_] | [_, "WORD", gloss, *_]:
                    print(gloss, flush=True)
