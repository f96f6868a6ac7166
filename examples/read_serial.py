#!/usr/bin/env python3
"""Prints each gloss that arrives on a serial port. It needs pyserial.

Usage: read_serial.py /dev/ttyUSB0
"""

import binascii
import re
import sys
from urllib.parse import unquote

import serial

LINE = re.compile(rb"\$([ -#%-~]*)\*([0-9A-F]{4})\n")


def fields(line: bytes) -> list[str]:
    """The line's number, its kind and the rest, or nothing if it is damaged."""
    found = LINE.search(line)
    if not found or binascii.crc_hqx(found[1], 0xFFFF) != int(found[2], 16):
        return []
    return [unquote(field) for field in found[1].split(b",")]


if __name__ == "__main__":
    with serial.Serial(sys.argv[1], 115200) as port:
        for line in port:
            match fields(line):
                case [_, "SIGN", _, gloss, *_]:
                    print(gloss, flush=True)
