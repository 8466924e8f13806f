"""The names of files that the engine opens."""

import os
from collections.abc import Iterable

from whorl import _core
from whorl._session import FilePath


def encoded(path: FilePath | None) -> bytes:
    if path is None:
        return b""
    if not (name := os.fsencode(path)) or b"\0" in name:
        raise ValueError(f"{path!r} can't be the name of a file")
    return name


def refuse_to_replace(output: FilePath, inputs: Iterable[FilePath | None]) -> None:
    for source in filter(None, inputs):
        if _core.are_one_file(encoded(source), encoded(output)) and _core.is_present(
            encoded(source)
        ):
            raise ValueError(f"{output} is an input, and can't be the output too")
