"""Turns what a user passes into rows for the engine."""

import errno
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from whorl import _core
from whorl._paths import encoded
from whorl._session import FilePath, from_all_ranks, session, together

Rows = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers, with the names of their columns if they have any."""

    values: Rows
    columns: list[str] | None = None
    ids: list[str] | None = None


# ArrayLike covers the tables of pandas, Polars and pyarrow.
Data = ArrayLike | Table | FilePath


def read_table(
    path: FilePath,
    *,
    columns: Sequence[str] = (),
    id: str | None = None,
    drop_missing: bool = False,
    keep_missing: bool = False,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    distributed: bool = True,
) -> Table:
    """Reads a file as the command line does, with its options of the same names.

    `keep_missing` reads an empty cell as NaN.
    Ranks of mpirun that all name one file each get a share of it, unless `distributed` is false.
    """
    options = read_options(columns, header, delimiter, decimal, encoding)
    options.id = id or ""
    options.drop_missing = drop_missing
    options.keep_missing = keep_missing and not drop_missing
    with session(distributed=distributed) as opened:
        return read_with(opened, os.fspath(path), options)


def read_options(
    columns: Sequence[str],
    header: bool | None,
    delimiter: str | None,
    decimal: str | None,
    encoding: str | None,
) -> _core.ReadOptions:
    options = _core.ReadOptions()
    options.columns = columns.split(",") if isinstance(columns, str) else list(columns)
    options.encoding = encoding or ""
    if header not in (None, True, False):
        raise ValueError(f"header takes True, False or None, not {header!r}")
    if header is not None:
        options.header = bool(header)
    for name, mark in [("delimiter", delimiter), ("decimal", decimal)]:
        if mark is None:
            continue
        if len(mark.encode()) != 1:
            raise ValueError(f"{name} takes one character, not {mark!r}")
        setattr(options, name, mark)
    return options


def existing(path: FilePath) -> bytes:
    if path != "-" and not _core.is_present(encoded(path)):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.fsencode(path)


def features_of(columns: Sequence[str] | None, count: int) -> _core.Features:
    names = [f"c{index}" for index in range(count)] if columns is None else list(columns)
    return _core.Features(names, columns is not None)


def as_table(opened: _core.Session, data: Data, like: _core.Features | None = None) -> Table:
    """Collective. With `like`, a table's columns are picked to match; an array's are not."""
    options = _core.ReadOptions()
    if like is not None:
        options.like = like
    return read_with(opened, data, options)


def in_common_order(opened: _core.Session, table: Table) -> Table:
    """Collective. Gives every rank's rows the columns of the first rank that has names."""
    named = [
        (rank, names)
        for rank, names in enumerate(from_all_ranks(opened, table.columns))
        if names is not None
    ]
    if not named:
        return table
    first_rank, common = named[0]
    for rank, names in named:
        if names != common and (len(set(common)) < len(common) or sorted(names) != sorted(common)):
            odd = sorted(set(names) ^ set(common))[:8] or "repeated names"
            raise ValueError(f"the columns of ranks {first_rank} and {rank} differ in {odd}")
    if table.columns is None or table.columns == common:
        return Table(table.values, common)
    places = {name: place for place, name in enumerate(table.columns)}
    return Table(table.values.take([places[name] for name in common], axis=1), common)


def as_weights(weights: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    array = np.asarray(weights, np.float64)
    if array.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight has the shape {array.shape}, but there are {rows} rows")
    if not np.all((array >= 0) & np.isfinite(array)):
        raise ValueError("sample_weight has a value that is negative, NaN or infinite")
    return np.require(np.broadcast_to(array, rows), requirements=["C", "A"])


def read_with(opened: _core.Session, data: Data, options: _core.ReadOptions) -> Table:
    """Collective. The options apply to files and frames, not to arrays."""
    is_shared = is_one_file_for_all(opened, data)
    with together(opened):
        if not isinstance(data, str | os.PathLike):
            return _read_object(opened, data, options)
        name = existing(data)
        if not is_shared:
            return _read_file(opened, name, options, is_shared=False)
    return _read_file(opened, name, options, is_shared=True)


def is_one_file_for_all(opened: _core.Session, data: Data) -> bool:
    """Collective."""
    path = os.fsdecode(data) if isinstance(data, str | os.PathLike) else None
    if path not in (None, "-") and Path(path).is_file():
        path = os.path.realpath(path)
    everyones = from_all_ranks(opened, path)
    paths = [path for path in everyones if path is not None]
    if len(paths) == len(everyones) and len(set(paths)) == 1:
        return True
    if len(set(paths)) < len(paths):
        raise ValueError("some ranks pass the same file, but not all; each needs rows of its own")
    return False


def _read_file(
    opened: _core.Session, name: bytes, options: _core.ReadOptions, is_shared: bool
) -> Table:
    values, features, ids = _core.read_table(opened, name, options, is_shared)
    return Table(values, features.names if features.named or options.columns else None, ids)


def _read_object(opened: _core.Session, data: Any, options: _core.ReadOptions) -> Table:
    if isinstance(data, Table):
        if options.like is None or data.columns is None:
            return Table(_as_rows(data.values), data.columns)
        data = pa.table(list(data.values.T), names=data.columns)
    if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", (0, 0))) == 2:
        return _read_frame(opened, data, options)
    return Table(_as_rows(data))


def from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException:
        # Mixed types. As text they are a fault only if the column is used.
        return pa.array(column.astype(str), from_pandas=True)


def _read_frame(opened: _core.Session, frame: Any, options: _core.ReadOptions) -> Table:
    named = True
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        named = list(frame.columns) != list(range(frame.shape[1]))
        columns = [from_pandas(column) for _, column in frame.items()]
        frame = pa.table(columns, names=[str(name) for name in frame.columns])
    values, features, ids = _core.read_arrow_stream(opened, frame.__arrow_c_stream__(), options)
    return Table(values, features.names if named or options.columns else None, ids)


def _as_rows(data: Any) -> Rows:
    """Copies nothing if `data` is a float32 or float64 array in C order."""
    if hasattr(data, "toarray"):
        raise TypeError("sparse data is not supported; toarray() makes it dense")
    if np.ma.is_masked(data):
        raise ValueError("the array has masked values; fill them, or drop their rows")
    array = np.asarray(data)
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"{type(data).__name__} is not an array, a table of rows or a path")
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.dtype.kind in "mMV":
        raise TypeError(f"the array holds values of type {array.dtype}, not numbers")
    if array.ndim != 2:
        raise ValueError(
            f"a table has 2 dimensions, not the shape {array.shape}. Reshape your data, as with"
            " reshape(-1, 1) for one column or reshape(1, -1) for one row"
        )
    if array.shape[1] == 0:
        raise ValueError(f"0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    exact_type = np.float32 if np.can_cast(array.dtype, np.float32) else np.float64
    return np.require(array, exact_type, ["C", "A"])
