"""What the functions on sequences take and give."""

import hashlib
import os
import re
from collections.abc import Mapping

import pyarrow as pa

from whorl import _core
from whorl._session import FilePath, from_all_ranks, together, whole_number
from whorl._tables import existing

Sequences = FilePath | Mapping[str, object]


def set_given(options: object, **values: tuple[int | None, int, int]) -> None:
    """Each is a value or None, with the least and the most that it may be."""
    for name, (value, least, most) in values.items():
        if value is not None:
            setattr(options, name, whole_number(name, value, least, most))


def sources_of(opened: _core.Session, *sides: Sequences) -> list[tuple[bytes, bool]]:
    """Collective. Raises on all ranks unless they pass the same."""
    with together(opened):
        sources = [_source(side) for side in sides]
    digests = [hashlib.blake2b(source).hexdigest() for source, _ in sources]
    if any(other != digests for other in from_all_ranks(opened, digests)):
        raise ValueError("ranks pass different sequences; for that, set distributed=False")
    return sources


def table_of(columns: Mapping[str, object]) -> pa.Table:
    return pa.table(
        {
            name: pa.array(cells, pa.string() if isinstance(cells, list) else None)
            for name, cells in columns.items()
        }
    )


def _source(sequences: Sequences) -> tuple[bytes, bool]:
    """A path or FASTA text, and whether it is text."""
    if isinstance(sequences, str) and re.fullmatch(
        r"(?i:[ACGTUN]{12,})|[A-Z*]{20,}|>.*\n.*", sequences, re.S
    ):
        raise ValueError('a string is a path; pass a sequence as {"name": "ACGT…"}')
    if isinstance(sequences, str | os.PathLike):
        return existing(sequences), False
    if not isinstance(sequences, Mapping):
        raise TypeError(f"{type(sequences).__name__} is not a path, or a mapping of sequences")
    return b"".join(_record(str(name), letters) for name, letters in sequences.items()), True


def _record(name: str, sequence: object) -> bytes:
    letters = getattr(sequence, "seq", sequence)  # As Biopython's records have them.
    if not hasattr(letters, "upper"):
        raise TypeError(f"the sequence {name!r} is {type(letters).__name__}, not text")
    text = bytes(letters) if isinstance(letters, bytes | bytearray) else str(letters).encode()
    if re.search(r"[\r\n]", name):
        raise ValueError(f"the name {name!r} has a line break")
    if mark := re.search(rb"[>;#]", text):
        raise ValueError(f"{mark[0].decode()!r} in the sequence {name!r} is no letter")
    return b">%s\n%s\n" % (name.encode(), text)
