"""Sums of doubles that are rounded once."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whorl import _core
from whorl._session import session, together
from whorl.precision._array import Array
from whorl.precision._reading import cells_of, split_wholes
from whorl.precision._workplace import workplace

Doubles = NDArray[np.float64]


def exact_sum(
    x: ArrayLike,
    *,
    n_threads: int | None = None,
    device: str | None = None,
    distributed: bool = False,
) -> float:
    """The true sum of all values, rounded to the nearest double.

    It has the same bits in any order, and on any threads, ranks or device. With `distributed`,
    each rank under mpirun passes its own values, and all get the total.
    """

    def terms() -> list[Doubles]:
        parts = _parts_of(x.compressed() if isinstance(x, np.ma.MaskedArray) else x)
        return [_joined([part.ravel("K") for part in parts])]

    return _total(_core.exact_sum, terms, n_threads, device, distributed)


def exact_dot(
    x: ArrayLike,
    y: ArrayLike,
    *,
    n_threads: int | None = None,
    device: str | None = None,
    distributed: bool = False,
) -> float:
    """As `exact_sum`, of the true products of two arrays of one shape."""

    def factors() -> list[Doubles]:
        ones, others = _parts_of(x), _parts_of(y)
        if ones[0].shape != others[0].shape:
            raise ValueError(f"x has the shape {ones[0].shape}, and y {others[0].shape}")
        if len(ones) != len(others) and not np.isfinite(min(ones, others, key=len)[0]).all():
            # Nothing is rounded then, and a part that is zero would make NaN of an infinity.
            ones, others = [np.sum(ones, 0)], [np.sum(others, 0)]
        return [
            _joined([one.ravel() for one in ones for _ in others]),
            _joined([other.ravel() for _ in ones for other in others]),
        ]

    return _total(_core.exact_dot, factors, n_threads, device, distributed)


def _total(
    add: Callable[..., float],
    operands: Callable[[], list[Doubles]],
    n_threads: int | None,
    device: str | None,
    distributed: bool,
) -> float:
    if n_threads is None and device is None and not distributed:
        return add(workplace(), *operands())
    with session(n_threads, device=device or "auto", distributed=distributed) as opened:
        with together(opened):
            ready = operands()
        return add(opened, *ready)


def _joined(parts: list[Doubles]) -> Doubles:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _parts_of(values: Any) -> list[Doubles]:
    """Arrays whose sum is exactly the values."""
    if isinstance(values, Array):
        raise TypeError("exact sums take doubles: for extended numbers, use .sum() and .dot()")
    cells = values if type(values) is np.ndarray else cells_of(values)
    if cells.dtype == object:
        cells = _plain_cells(cells)
    kind, size = cells.dtype.kind, cells.dtype.itemsize
    if kind not in "biuf" or size > 8:
        raise TypeError(f"exact sums take doubles and integers, not {cells.dtype}")
    if (
        kind in "iu"
        and cells.size
        and not -(2**53) <= int(cells.min()) <= int(cells.max()) <= 2**53
    ):
        return list(split_wholes(cells))
    return [np.asarray(cells, np.float64)]


def _plain_cells(cells: NDArray[Any]) -> NDArray[Any]:
    flat = cells.ravel().tolist()
    if all(isinstance(one, Integral) and -(2**63) <= int(one) < 2**63 for one in flat):
        return cells.astype(np.int64)
    for one in flat:
        is_double = isinstance(one, float | np.float32 | np.float16)
        if not is_double and not (isinstance(one, Integral) and float(one) == int(one)):
            raise TypeError(f"exact sums take doubles, and {one!r} is none")
    return cells.astype(np.float64)
