"""SQL on files and frames."""

import hashlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from whorl import _core
from whorl._session import FilePath, from_all_ranks, session, together
from whorl._tables import from_pandas, read_options


@dataclass(frozen=True)
class _Stream:
    capsule: object

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def sql(
    query: str,
    tables: Mapping[str, Any] | None = None,
    /,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    n_threads: int | None = None,
    memory: int | str | None = None,
    device: str = "auto",
    gpu_memory: int | str | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: float = 60,
    distributed: bool = False,
    verbose: bool = False,
    **named: Any,
) -> pa.Table:
    """The result of one SELECT, as `whorl sql` gives it.

    Each further keyword, or entry of `tables`, names a table: a frame of pandas, Polars or pyarrow,
    a dict of columns, or a path or pattern of files. With `distributed`, the ranks of mpirun share
    the work. All then make the same call with the same frames, and get the whole result.
    """
    layout = read_options((), header, delimiter, decimal, encoding)
    with session(
        n_threads,
        memory,
        checkpoint,
        checkpoint_every,
        verbose=verbose,
        distributed=distributed,
        device=device,
        gpu_memory=gpu_memory,
    ) as opened:
        return pa.table(_Stream(_run(opened, query, {**(tables or {}), **named}, layout, "rows")))


def explain(
    query: str, tables: Mapping[str, Any] | None = None, /, *, analyze: bool = False, **named: Any
) -> str:
    """The plan of `sql`. With `analyze` it runs, and each step shows its rows and time."""
    wanted = "figures" if analyze else "plan"
    with session() as opened:
        return str(_run(opened, query, {**(tables or {}), **named}, _core.ReadOptions(), wanted))


def _run(
    opened: _core.Session,
    query: str,
    tables: dict[str, Any],
    layout: _core.ReadOptions,
    wanted: str,
) -> object:
    with together(opened):
        if not isinstance(query, str):
            raise TypeError(f"a query is a str, not {type(query).__name__}")
        sources = {name: _as_source(name, table) for name, table in tables.items()}
    if len(from_all_ranks(opened, None)) > 1:
        marks = from_all_ranks(opened, [query, {name: _mark(one) for name, one in sources.items()}])
        if marks.count(marks[0]) != len(marks):
            raise ValueError("the ranks must all pass the same query and the same tables")
    streams = {
        name: one if isinstance(one, bytes) else one.__arrow_c_stream__()
        for name, one in sources.items()
    }
    return _core.query(opened, query, streams, layout, wanted)


def _as_source(name: str, table: Any) -> bytes | pa.Table:
    if isinstance(table, str | os.PathLike):
        return os.fsencode(table)
    try:
        if "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame):
            has_names = any(level is not None for level in table.index.names)
            frame = table.reset_index() if has_names else table
            columns = [from_pandas(column) for _, column in frame.items()]
            return pa.table(columns, names=[str(label) for label in frame.columns])
        if isinstance(table, Mapping) or hasattr(table, "__arrow_c_stream__"):
            return pa.table(table)
    except pa.ArrowException as error:
        raise ValueError(f"{name}: Arrow can't take it as a table ({error})") from None
    raise TypeError(f"{name} is a {type(table).__name__}, not a frame, a dict of columns or a path")


def _mark(source: bytes | pa.Table) -> str:
    if isinstance(source, bytes):
        return source.hex()
    digest = hashlib.sha256(source.schema.serialize())
    for batch in source.to_batches():
        digest.update(batch.serialize())
    return digest.hexdigest()
