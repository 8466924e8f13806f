"""The names of files that the engine opens."""

import os
from collections.abc import Iterable
from pathlib import Path

from whorl._session import FilePath


def encoded(path: FilePath | None) -> bytes:
    if path is None:
        return b""
    if not (name := os.fsencode(path)) or b"\0" in name:
        raise ValueError(f"{path!r} can't be the name of a file")
    return name


def refuse_to_replace(output: FilePath, inputs: Iterable[FilePath | None]) -> None:
    target = Path(output)
    for source in inputs:
        are_local = source and target.exists() and Path(source).exists()
        if source and (target.samefile(source) if are_local else source == output):
            raise ValueError(f"{target} is an input, and can't be the output too")
