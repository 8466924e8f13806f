"""What each of NumPy's ufuncs means for numbers of equal bits."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whorl._core import Operation
from whorl.precision._numbers import (
    Numbers,
    apply,
    bits_to_hold,
    chosen,
    converted,
    from_doubles,
    reduce,
    remainders,
    to_doubles,
)

_SAME_NAMES = """add subtract multiply divide minimum maximum copysign hypot floor ceil trunc rint
sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"""
_OTHER_NAMES = {
    **{f"arc{name}": f"a{name}" for name in ["sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh"]},
    **{"absolute": "abs", "fabs": "abs", "power": "pow", "float_power": "pow"},
    **{"positive": "copy", "conjugate": "copy", "negative": "negate"},
}
OPERATIONS: dict[np.ufunc, Operation] = {
    getattr(np, name): getattr(Operation, _OTHER_NAMES.get(name, name))
    for name in [*_SAME_NAMES.split(), *_OTHER_NAMES]
}


def _like(x: Numbers, value: float) -> Numbers:
    return from_doubles(np.array(value), x.bits)


def _side(x: Numbers, y: Numbers | float = 0) -> NDArray[np.float64]:
    return to_doubles(apply(Operation.compare, x, y if isinstance(y, Numbers) else _like(x, y)))


def _comparison(relation: np.ufunc) -> Callable[[Numbers, Numbers], Any]:
    return lambda x, y: relation(_side(x, y), 0)


def _skipping_nan(operation: Operation, x: Numbers, y: Numbers) -> Numbers:
    return chosen(np.isnan(_side(x)), y, chosen(np.isnan(_side(y)), x, apply(operation, x, y)))


def _divmod(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """As for Python's floats, the remainder has the sign of `y`."""
    rest = remainders(x, y)
    whole = apply(Operation.rint, apply(Operation.divide, apply(Operation.subtract, x, rest), y))
    is_past = _side(rest) * _side(y) < 0
    whole = chosen(is_past, apply(Operation.subtract, whole, _like(x, 1)), whole)
    ratio = apply(Operation.divide, x, y)
    whole = chosen(_side(y) == 0, ratio, apply(Operation.copysign, whole, ratio))
    rest = chosen(is_past, apply(Operation.add, rest, y), rest)
    return whole, apply(Operation.copysign, rest, y)


def _divmod_in_digits(x: Numbers, y: Numbers) -> tuple[Numbers, ...]:
    """The first remainder must be exact, as adding `y` may cancel most of it."""
    wide = (converted(one, bits_to_hold(one)) for one in (x, y))
    return tuple(converted(one, x.bits) for one in _divmod(*wide))


def ldexp(x: Numbers, power: Any) -> Numbers:
    if np.asarray(power).dtype.kind not in "iu":
        raise TypeError("ldexp takes whole powers")
    # In many digits, and in steps, as the power of two itself may be out of range.
    wide = converted(x, max(bits_to_hold(x), 64))
    rest = np.clip(np.asarray(power, float), -(2**31), 2**31)
    while np.any(rest):
        step = np.clip(rest, -1e9, 1e9)
        factor = apply(Operation.exp2, from_doubles(np.asarray(step), wide.bits))
        wide, rest = apply(Operation.multiply, wide, factor), rest - step
    return apply(
        Operation.multiply, converted(wide, x.bits), from_doubles(np.asarray(rest + 1), x.bits)
    )


def _by_degree(operation: Operation, x: Numbers) -> Numbers:
    half_turn = apply(Operation.acos, _like(x, -1))
    return apply(operation, x, apply(Operation.divide, half_turn, _like(x, 180)))


def _matmul(x: Numbers, y: Numbers) -> Numbers:
    if not x.shape or not y.shape or x.shape[-1] != y.shape[-min(len(y.shape), 2)]:
        raise ValueError(f"matrices of shapes {x.shape} and {y.shape} have no product")
    if len(y.shape) == 1:
        return reduce(Operation.add, apply(Operation.multiply, x, y), -1)
    if len(x.shape) == 1:
        return reduce(Operation.add, apply(Operation.multiply, x.reshaped((*x.shape, 1)), y), -2)
    # Only so many products are held at once.
    entries = math.prod(np.broadcast_shapes(x.shape[:-2], y.shape[:-2])) * x.shape[-2] * y.shape[-1]
    step = max(2**16 // max(entries, 1), 1)
    total = _like(x, 0)
    for first in range(0, max(x.shape[-1], 1), step):
        left = Numbers(x.bits, x.words[..., first : first + step, None, :])
        right = Numbers(x.bits, y.words[..., None, first : first + step, :, :])
        part = reduce(Operation.add, apply(Operation.multiply, left, right), -2)
        total = apply(Operation.add, total, part)
    return total


RELATIONS = [np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal]
UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    **{ufunc: partial(apply, operation) for ufunc, operation in OPERATIONS.items()},
    **{relation: _comparison(relation) for relation in RELATIONS},
    np.square: lambda x: apply(Operation.multiply, x, x),
    np.reciprocal: lambda x: apply(Operation.divide, _like(x, 1), x),
    np.sign: lambda x: apply(Operation.compare, x, _like(x, 0)),
    np.signbit: lambda x: np.signbit(to_doubles(x)),
    np.isnan: lambda x: np.isnan(to_doubles(x)),
    np.isinf: lambda x: _side(apply(Operation.abs, x), np.inf) == 0,
    np.isfinite: lambda x: _side(apply(Operation.abs, x), np.inf) < 0,
    np.fmin: partial(_skipping_nan, Operation.minimum),
    np.fmax: partial(_skipping_nan, Operation.maximum),
    np.fmod: remainders,
    np.divmod: _divmod_in_digits,
    np.floor_divide: lambda x, y: _divmod_in_digits(x, y)[0],
    np.remainder: lambda x, y: _divmod_in_digits(x, y)[1],
    np.ldexp: ldexp,
    **dict.fromkeys([np.radians, np.deg2rad], partial(_by_degree, Operation.multiply)),
    **dict.fromkeys([np.degrees, np.rad2deg], partial(_by_degree, Operation.divide)),
    np.matmul: _matmul,
}
