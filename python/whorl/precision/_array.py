import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from whorl._core import Operation
from whorl._session import whole_number
from whorl.precision import _numbers
from whorl.precision._formatting import formatted
from whorl.precision._numbers import Axes, Numbers, Shape
from whorl.precision._reading import (
    HasNumbers,
    cells_of,
    read,
    read_alike,
    read_exactly,
    whole_and_power,
)
from whorl.precision._ufuncs import OPERATIONS, RELATIONS, UFUNCS

_MOST_BITS = 2**24


def array(values: Any, bits: int | None = None) -> "Array":
    """The nearest numbers to decimal strings, floats, integers, fractions or mpmath's numbers.

    `bits` is 106 for double-double, 212 for quad-double, or any other length for many digits. It
    is 106 unless the values are arrays with more or fewer. For a tenth, pass "0.1", not 0.1.
    """
    if not isinstance(values, Array):
        values = cells_of(values)
    if bits is None:
        cells = [values] if isinstance(values, Array) or values.dtype != object else values.flat
        bits = max((cell.bits for cell in cells if isinstance(cell, Array)), default=106)
    result = wrap(read(values, whole_number("bits", bits, 2, _MOST_BITS)))
    return result.copy() if isinstance(values, Array) and values.bits == bits else result


def wrap(numbers: Numbers) -> "Array":
    result = object.__new__(Array)
    result._numbers = numbers
    return result


def _index(key: Any) -> Any:
    """The same, with the axis of words left whole."""
    parts = key if isinstance(key, tuple) else (key,)
    return (*parts, *([] if any(part is ... for part in parts) else [...]), slice(None))


class Array(HasNumbers, NDArrayOperatorsMixin):
    """Numbers of one precision, with NumPy's shapes, indexing, operators and ufuncs.

    Make one with `array`. A single number is an array without axes. Where two precisions meet, the
    result has the higher.
    """

    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __pandas_priority__ = 5000
    _functions: ClassVar[dict[Callable[..., Any], Callable[..., Any]]] = {}

    def __init__(self, values: Any, bits: int | None = None) -> None:
        self._numbers = array(values, bits)._numbers

    @property
    def bits(self) -> int:
        return self._numbers.bits

    @property
    def shape(self) -> Shape:
        return self._numbers.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> "Array":
        return wrap(self._numbers.transposed(list(reversed(range(self.ndim)))))

    def reshape(self, *shape: Any) -> "Array":
        return wrap(self._numbers.reshaped(np.broadcast_to(0, self.shape).reshape(*shape).shape))

    def ravel(self) -> "Array":
        return self.reshape(self.size)

    def copy(self) -> "Array":
        return wrap(_numbers.copied(self._numbers))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single number has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, key: Any) -> "Array":
        part = wrap(Numbers(self.bits, self._numbers.words[_index(key)]))
        return part if part.shape else part.copy()

    def __setitem__(self, key: Any, values: Any) -> None:
        self._numbers.words[_index(key)] = read(values, self.bits).words

    def to_strings(self, digits: int | None = None) -> Any:
        """Decimal text, in lists as `tolist` makes them. Without `digits`, it round-trips."""
        count = 0 if digits is None else whole_number("digits", digits, 1, _MOST_BITS)
        return _numbers.to_texts(self._numbers, count)

    def to_mpmath(self) -> Any:
        """The exact values, whatever mpmath's precision, in lists as `tolist` makes them."""
        from mpmath import libmp, mp

        def exactly(text: Any) -> Any:
            if isinstance(text, list):
                return [exactly(one) for one in text]
            if "p" not in text:
                return mp.mpf(text)
            return mp.make_mpf(libmp.from_man_exp(*whole_and_power(text)))

        return exactly(_numbers.to_texts(self._numbers, -1))

    @property
    def _mpf_(self) -> Any:
        """By this, mpmath knows a number."""
        if self.shape:
            raise AttributeError("_mpf_")
        return self.to_mpmath()._mpf_

    def astype(self, dtype: DTypeLike) -> NDArray[Any]:
        """The nearest doubles, for float."""
        if np.dtype(dtype) != np.float64:
            raise TypeError(f"an array converts to float64, not to {np.dtype(dtype)}")
        return _numbers.to_doubles(self._numbers)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """No bits are lost unless doubles are asked for."""
        if copy is False:
            raise ValueError("NumPy can have these numbers only as a copy")
        if dtype is not None and np.dtype(dtype) != object:
            return self.astype(dtype)
        cells = np.empty(self.size, object)
        for at, number in enumerate(self.ravel()):
            cells[at] = number
        return cells.reshape(self.shape)

    def _only(self) -> "Array":
        if self.size != 1:
            raise TypeError(f"an array of shape {self.shape} is not one number")
        return self.reshape(())

    def __float__(self) -> float:
        return float(self._only().astype(float))

    def as_integer_ratio(self) -> tuple[int, int]:
        whole, power = whole_and_power(_numbers.to_texts(self._only()._numbers, -1))
        above, below = whole << max(power, 0), 1 << max(-power, 0)
        common = math.gcd(above, below)
        return above // common, below // common

    def _whole_by(self, operation: Operation) -> int:
        return wrap(_numbers.apply(operation, self._numbers)).as_integer_ratio()[0]

    def __int__(self) -> int:
        return self._whole_by(Operation.trunc)

    __trunc__ = __int__

    def __floor__(self) -> int:
        return self._whole_by(Operation.floor)

    def __ceil__(self) -> int:
        return self._whole_by(Operation.ceil)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __round__(self, places: int | None = None) -> Any:
        nearest = round(Fraction(*self.as_integer_ratio()), places)
        return nearest if places is None else array(nearest, self.bits)

    def _compared(self, relation: np.ufunc, other: object) -> Any:
        try:
            return relation(self, other)
        except TypeError:
            return NotImplemented

    def __eq__(self, other: object) -> Any:
        return self._compared(np.equal, other)

    def __ne__(self, other: object) -> Any:
        return self._compared(np.not_equal, other)

    def __contains__(self, value: object) -> bool:
        return bool(np.any(self == value))

    def __format__(self, spec: str) -> str:
        return formatted(self._only()._numbers, spec) if spec else str(self)

    def _laid_out(self, show: Callable[[str], str], **options: Any) -> str:
        places = np.arange(self.size).reshape(self.shape)
        flat = self.ravel()
        formatter: Any = {"int": lambda at: show(flat[at].to_strings())}
        return np.array2string(places, formatter=formatter, **options)

    def __str__(self) -> str:
        return self._laid_out(str)

    def __repr__(self) -> str:
        return f"array({self._laid_out(repr, separator=', ', prefix='array(')}, bits={self.bits})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Exact text, so that a pickle outlives any layout of the words."""
        texts = np.array(_numbers.to_texts(self._numbers, -1), object).reshape(self.shape)
        return array, (texts, self.bits)

    def __copy__(self) -> "Array":
        return self.copy()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        outputs = options.pop("out", None)
        if ufunc not in UFUNCS:
            return NotImplemented
        operands: list[Any]
        if ufunc in RELATIONS:
            operands = read_exactly(*inputs)
        elif ufunc is np.ldexp:
            operands = [*read_alike(inputs[0]), inputs[1]]
        else:
            targets = [one for one in outputs or () if isinstance(one, Array)]
            operands = read_alike(*inputs, *targets)[: len(inputs)]
        if method == "outer":
            first, second = operands
            operands[0] = first.reshaped(first.shape + (1,) * len(second.shape))
        if method in ("__call__", "outer") and not options:
            found = UFUNCS[ufunc](*operands)
        elif method in ("reduce", "accumulate") and ufunc in OPERATIONS:
            fold = _numbers.reduce if method == "reduce" else _numbers.scan
            found = fold(OPERATIONS[ufunc], operands[0], **{"axis": 0} | options)
        else:
            return NotImplemented
        results = [
            wrap(one) if isinstance(one, Numbers) else one
            for one in (found if ufunc.nout > 1 else [found])
        ]
        for at, output in enumerate(outputs or ()):
            if isinstance(results[at], Array) and not isinstance(output, Array):
                raise TypeError("the result would lose its bits in a NumPy array")
            output[...] = results[at]
            results[at] = output
        return tuple(results) if ufunc.nout > 1 else results[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function not in self._functions:
            return NotImplemented
        return self._functions[function](*arguments, **options)

    def sum(self, axis: Axes = None, keepdims: bool = False) -> "Array":
        """Over all axes, at 106 or 212 bits, this is the true sum, rounded once."""
        return wrap(_numbers.reduce(Operation.add, self._numbers, axis, keepdims))

    def prod(self, axis: Axes = None, keepdims: bool = False) -> "Array":
        return wrap(_numbers.reduce(Operation.multiply, self._numbers, axis, keepdims))

    def min(self, axis: Axes = None, keepdims: bool = False) -> "Array":
        return wrap(_numbers.reduce(Operation.minimum, self._numbers, axis, keepdims))

    def max(self, axis: Axes = None, keepdims: bool = False) -> "Array":
        return wrap(_numbers.reduce(Operation.maximum, self._numbers, axis, keepdims))

    def mean(self, axis: Axes = None, keepdims: bool = False) -> "Array":
        count = math.prod(self.shape[one] for one in _numbers.axes_of(self.shape, axis))
        return array(self.sum(axis, keepdims) / count)

    def cumsum(self, axis: int | None = None) -> "Array":
        return wrap(_numbers.scan(Operation.add, self._numbers, axis))

    def cumprod(self, axis: int | None = None) -> "Array":
        return wrap(_numbers.scan(Operation.multiply, self._numbers, axis))

    def argmin(self, axis: int | None = None) -> Any:
        return np.argmin(self, axis)

    def argmax(self, axis: int | None = None) -> Any:
        return np.argmax(self, axis)

    def sort(self, axis: int = -1) -> None:
        self[...] = np.sort(self, axis)

    def tolist(self) -> Any:
        return np.asarray(self).tolist()

    def argsort(self, axis: int | None = -1, kind: str | None = None) -> NDArray[np.intp]:
        """Stable, with NaN last, whatever the `kind`."""
        return self.ravel().argsort() if axis is None else _numbers.order(self._numbers, axis)

    def dot(self, other: Any) -> Any:
        return np.dot(self, other)


def _replacing(name: str) -> Callable[[Array, Any], Any]:
    """A single number is replaced, as Python's are, so that `total += x` changes no other name."""
    plain, in_place = (getattr(NDArrayOperatorsMixin, f"__{i}{name}__") for i in ["", "i"])
    return lambda self, other: (in_place if self.shape else plain)(self, other)


for _name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]:
    setattr(Array, f"__i{_name}__", _replacing(_name))
