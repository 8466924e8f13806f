"""Users, items and values from whatever holds them in Python."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from whorl import _core
from whorl._session import from_all_ranks, together
from whorl._tables import existing, is_one_file_for_all

UNKNOWN = 2**32 - 1


@dataclass
class Ratings:
    table: _core.Ratings
    users: list[str]
    items: list[str]
    columns: list[str] | None = None
    are_numbers: tuple[bool, bool] = (False, False)
    """Whether the users, and the items, were given as whole numbers."""


def _columns_of(given: Any, count: int) -> tuple[list[Any], list[str] | None]:
    """The first columns of a table, an array or some rows; and their names, if they have any."""
    names = None
    if hasattr(given, "iloc"):
        names = [str(name) for name in given.columns]
        columns = [column for _, column in given.items()]
    elif hasattr(given, "__arrow_c_stream__"):
        table = pa.table(given)
        names, columns = table.column_names, table.columns
    elif isinstance(given, np.ndarray):
        columns = list(given.T) if given.ndim == 2 else []
    else:
        columns = [list(column) for column in zip(*given, strict=True)] or [[]] * count
    if len(columns) < count:
        raise ValueError(f"X needs the columns {', '.join(['user', 'item', 'value'][:count])}")
    return columns, names


def rows_of(
    opened: _core.Session,
    given: Any,
    count: int,
    implicit: bool = False,
    trained: list[str] | None = None,
) -> tuple[list[Any], list[str] | None]:
    """The user, the item and perhaps the value of each row; and the names of the three columns."""
    columns, names = _columns_of(given, 2 if implicit else count)
    if count == 3 and isinstance(given, np.ndarray) and len(columns) > 4:
        raise ValueError("an array has rows of user, item and value; pass a matrix as a sparse one")
    if not names:
        return columns[:count], None
    picked = _core.rating_columns(opened, names, count, trained or [], implicit)
    return [columns[at] for at in picked], [*(names[at] for at in picked), "value"][:3]


def as_ids(column: Any, what: str) -> tuple[Any, bool]:
    """As text, and whether they were whole numbers."""
    try:
        ids = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        ids = pa.array([None if id is None else str(id) for id in column], pa.string())
    if ids.null_count > 0:
        raise ValueError(f"some {what}s are missing")
    if pa.types.is_dictionary(ids.type):
        ids = ids.cast(ids.type.value_type)
    if pa.types.is_floating(ids.type):
        numbers = np.asarray(ids)
        if np.any(numbers % 1) or np.any(
            np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)
        ):
            raise ValueError(f"{what}s are texts, or whole numbers that no float has rounded")
        ids = ids.cast(pa.int64())
    return ids.cast(pa.large_string()), pa.types.is_integer(ids.type)


def places_of(ids: Any, known: Any) -> NDArray[np.uint32]:
    places = pc.index_in(ids, known).cast(pa.uint32()).fill_null(UNKNOWN)
    return np.ascontiguousarray(places, np.uint32)


def ratings_of(opened: _core.Session, given: Any, values: Any, implicit: bool) -> Ratings:
    """Collective."""
    if is_one_file_for_all(opened, given):
        with together(opened):
            name = existing(given)
        table = _core.read_ratings(opened, name, implicit)
        users, items, features = table.labels()
        return Ratings(table, users, items, features.names if features.named else None)
    if hasattr(given, "tocoo"):
        return _from_matrix(opened, given)
    with together(opened):
        if isinstance(given, str | os.PathLike):
            raise ValueError("under mpirun, all ranks pass one path, or their own ratings")
        columns, used = rows_of(opened, given, 3 if values is None else 2, implicit)
        sides = [as_ids(columns[0], "user"), as_ids(columns[1], "item")]
        if values is None:
            values = columns[2] if len(columns) > 2 else np.ones(len(sides[0][0]))
        numbers = _as_values(values)
        if numbers.shape != (len(sides[0][0]),):
            raise ValueError(
                f"y has the shape {numbers.shape}, but there are {len(sides[0][0])} rows"
            )
    known = [
        sorted(set().union(*from_all_ranks(opened, pc.unique(ids).to_pylist()))) for ids, _ in sides
    ]
    places = [
        places_of(ids, pa.array(texts, pa.large_string()))
        for (ids, _), texts in zip(sides, known, strict=True)
    ]
    table = _core.ratings_of(places[0], places[1], numbers, len(known[0]), len(known[1]))
    return Ratings(table, known[0], known[1], used, (sides[0][1], sides[1][1]))


def _as_values(column: Any) -> NDArray[np.float32]:
    if np.iscomplexobj(column):
        raise ValueError("values can't be complex")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(column, np.float32)


def _from_matrix(opened: _core.Session, matrix: Any) -> Ratings:
    if len({tuple(shape) for shape in from_all_ranks(opened, matrix.shape)}) > 1:
        raise ValueError("all ranks must pass matrices of one shape, each with entries of its own")
    with together(opened):
        if matrix.ndim != 2 or max(matrix.shape) >= UNKNOWN:
            raise ValueError(f"a matrix of the shape {matrix.shape} can't be factorized")
        entries = matrix.tocsr().tocoo()
        places = [np.ascontiguousarray(side, np.uint32) for side in (entries.row, entries.col)]
        table = _core.ratings_of(places[0], places[1], _as_values(entries.data), *matrix.shape)
    users, items = ([str(id) for id in range(count)] for count in matrix.shape)
    return Ratings(table, users, items, None, (True, True))
