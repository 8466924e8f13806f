"""The container of docs/formats.md, written again from that page alone."""

import struct
from pathlib import Path

import xxhash

SIGNATURE = b"\x89WHORL\r\n"


def read_sections(path):
    content = Path(path).read_bytes()
    assert content[:16] == SIGNATURE + struct.pack("<Q", 1)
    assert content[-8:] == struct.pack("<Q", xxhash.xxh3_64_intdigest(content[:-8]))
    rest, fields = content[16:-8], []
    while rest:
        end = 8 + struct.unpack("<Q", rest[:8])[0]
        fields.append(rest[8:end])
        rest = rest[end:]
    return {name.decode(): value for name, value in zip(fields[::2], fields[1::2], strict=True)}


def write_sections(path, sections, version=1):
    content = SIGNATURE + struct.pack("<Q", version)
    for name, value in sections.items():
        for field in (name.encode(), value):
            content += struct.pack("<Q", len(field)) + field
    Path(path).write_bytes(content + struct.pack("<Q", xxhash.xxh3_64_intdigest(content)))
