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
from whorl._session import FilePath, session, together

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
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    distributed: bool = True,
) -> Table:
    """Reads a file as the command line does, with its options of the same names.

    Under mpirun each rank gets its share of the rows, unless `distributed` is false.
    """
    options = _core.ReadOptions()
    options.columns = columns.split(",") if isinstance(columns, str) else list(columns)
    options.id = id or ""
    options.drop_missing = drop_missing
    options.encoding = encoding or ""
    if header is not None:
        options.header = header
    for name, mark in [("delimiter", delimiter), ("decimal", decimal)]:
        if mark is None:
            continue
        if len(mark.encode()) != 1:
            raise ValueError(f"{name} takes one character, not {mark!r}")
        setattr(options, name, mark)
    with session(distributed=distributed) as opened:
        return _read_file(opened, path, options)


def existing(path: FilePath) -> bytes:
    if path != "-" and not Path(path).exists():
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
    if isinstance(data, str | os.PathLike):
        return _read_file(opened, data, options)
    with together(opened):
        if isinstance(data, Table):
            if like is None or data.columns is None:
                return Table(_as_rows(data.values), data.columns)
            data = pa.table(list(data.values.T), names=data.columns)
        if hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", (0, 0))) == 2:
            return _read_frame(opened, data, options)
        return Table(_as_rows(data))


def as_weights(weights: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    array = np.asarray(weights, np.float64)
    if array.shape not in [(), (rows,)]:
        raise ValueError(f"sample_weight has the shape {array.shape}, but there are {rows} rows")
    return np.require(np.broadcast_to(array, rows), requirements=["C", "A"])


def _read_file(opened: _core.Session, path: FilePath, options: _core.ReadOptions) -> Table:
    with together(opened):
        name = existing(path)
    values, features, ids = _core.read_table(opened, name, options)
    return Table(values, features.names if features.named else None, ids)


def _read_frame(opened: _core.Session, frame: Any, options: _core.ReadOptions) -> Table:
    named = True
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        named = list(frame.columns) != list(range(frame.shape[1]))
        frame = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    values, features, _ = _core.read_arrow_stream(opened, frame.__arrow_c_stream__(), options)
    return Table(values, features.names if named else None)


def _as_rows(data: Any) -> Rows:
    """Copies nothing if `data` is a float32 or float64 array in C order."""
    if hasattr(data, "toarray"):
        raise TypeError("sparse data is not supported; toarray() makes it dense")
    if np.ma.is_masked(data):
        raise ValueError("the array has masked values; fill them, or drop their rows")
    array = np.asarray(data)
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
