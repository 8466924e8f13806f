"""The functions of NumPy that take arrays. The others refuse them, and so lose no bits."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from whorl._session import whole_number
from whorl.precision import _numbers
from whorl.precision._array import Array, wrap
from whorl.precision._numbers import Numbers
from whorl.precision._reading import read_alike


def _alike(*operands: Any) -> list[Any]:
    return [wrap(one) for one in read_alike(*operands)]


def _moved(move: Callable[[list[Any]], Any], *operands: Any) -> Array:
    """Lets NumPy move the numbers' places. Place 0 has a zero, for those that it fills in."""
    parts = read_alike(0.0, *operands)
    rows = [part.rows() for part in parts]
    ends = np.cumsum([len(some) for some in rows])
    places = [
        np.arange(ends[at - 1], ends[at]).reshape(parts[at].shape) for at in range(1, len(parts))
    ]
    return wrap(Numbers(parts[0].bits, np.concatenate(rows)[move(places)]))


def _rearranged(function: Callable[..., Any], x: Any, *arguments: Any, **options: Any) -> Array:
    # Where NumPy would give a view, so does this.
    words = x._numbers.words
    firsts = function(words[..., 0], *arguments, **options)
    if np.may_share_memory(firsts, words):
        shape, strides = (*firsts.shape, words.shape[-1]), (*firsts.strides, words.strides[-1])
        return wrap(Numbers(x.bits, as_strided(firsts, shape, strides)))
    return _moved(lambda places: function(places[0], *arguments, **options), x)


def _joined(function: Callable[..., Any], parts: Any, *arguments: Any, **options: Any) -> Array:
    return _moved(lambda places: function(places, *arguments, **options), *parts)


def _append(x: Any, values: Any, axis: int | None = None) -> Array:
    return _joined(np.concatenate, [x, values], axis)


def _where(condition: Any, yes: Any, no: Any) -> Array:
    mask = condition != 0 if isinstance(condition, Array) else condition
    return wrap(_numbers.chosen(mask, *read_alike(yes, no)))


def _sort(x: Array, axis: int | None = -1, kind: str | None = None) -> Array:
    return _rearranged(np.take_along_axis, x, x.argsort(axis, kind), axis)


def _place_of(extreme: Callable[..., Array], x: Array, axis: int | None = None) -> Any:
    return np.argmax((x == extreme(x, axis, keepdims=True)) | np.isnan(x), axis)


def _dot(x: Any, y: Any) -> Any:
    x, y = _alike(x, y)
    if y.ndim > 2:
        raise ValueError("dot takes a vector or a matrix on the right: use @ for stacks of them")
    return x @ y if x.ndim and y.ndim else x * y


def _diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    before = (slice(None),) * _numbers.axes_of(x.shape, axis)[0]
    for _ in range(whole_number("n", n, 0)):
        x = x[(*before, slice(1, None))] - x[(*before, slice(-1))]
    return x


def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    start, stop = _alike(start, stop)
    step = (stop - start) / max(whole_number("num", num, 0) - endpoint, 1)
    points = start + np.multiply.outer(np.arange(num), step)
    if endpoint and num > 1:
        points[-1] = stop
    return points


def _full_like(x: Array, fill_value: Any) -> Array:
    result = wrap(_numbers.empty(x.bits, x.shape))
    result[...] = fill_value
    return result


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a_min, a_max = a_min if min is None else min, a_max if max is None else max
    x = np.maximum(x, -np.inf if a_min is None else a_min)
    return np.minimum(x, np.inf if a_max is None else a_max)


def _isclose(x: Any, y: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    x, y = _alike(x, y)
    is_near = (abs(x - y) <= rtol * abs(y) + atol) & np.isfinite(y)
    return is_near | (x == y) | (equal_nan & np.isnan(x) & np.isnan(y))


def _array_equal(x: Any, y: Any, equal_nan: bool = False) -> bool:
    x, y = _alike(x, y)
    return x.shape == y.shape and bool(np.all(_isclose(x, y, 0, 0, equal_nan)))


_METHODS = "sum prod min max mean cumsum cumprod argsort ravel copy"
_REARRANGING = """reshape transpose swapaxes moveaxis squeeze expand_dims broadcast_to flip roll
tile repeat take take_along_axis delete diag diagonal tril triu"""
_JOINING = "concatenate stack hstack vstack column_stack"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(Array, name) for name in _METHODS.split()},
    **{name: getattr(Array, name).fget for name in ["shape", "ndim", "size"]},
    **{name: partial(_rearranged, getattr(np, name)) for name in _REARRANGING.split()},
    **{name: partial(_joined, getattr(np, name)) for name in _JOINING.split()},
    "amin": Array.min,
    "amax": Array.max,
    "argmin": partial(_place_of, Array.min),
    "argmax": partial(_place_of, Array.max),
    "append": _append,
    "where": _where,
    "sort": _sort,
    "dot": _dot,
    "outer": lambda x, y: np.multiply.outer(*(one.ravel() for one in _alike(x, y))),
    "diff": _diff,
    "linspace": _linspace,
    "full_like": _full_like,
    "zeros_like": partial(_full_like, fill_value=0.0),
    "empty_like": partial(_full_like, fill_value=0.0),
    "ones_like": partial(_full_like, fill_value=1.0),
    "clip": _clip,
    "isclose": _isclose,
    "allclose": lambda *arguments, **options: bool(np.all(_isclose(*arguments, **options))),
    "array_equal": _array_equal,
}
Array._functions.update({getattr(np, name): function for name, function in _FUNCTIONS.items()})
