"""Python's values as numbers, each rounded once."""

import math
from collections.abc import Iterator
from decimal import Decimal
from numbers import Integral, Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._core import Operation
from whorl.precision import _numbers
from whorl.precision._numbers import Numbers
from whorl.precision._workplace import workplace


class HasNumbers:
    """What Array is to the modules below it."""

    __slots__ = ("_numbers",)
    _numbers: Numbers


def split_wholes(wholes: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Two doubles whose sum is exactly each 64-bit integer."""
    low = wholes % wholes.dtype.type(2**32)
    return np.asarray(wholes - low, np.float64), np.asarray(low, np.float64)


def _text_of(value: object, bits: int) -> str:
    if isinstance(value, str | Decimal):
        return str(value)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float):
        return value.hex()
    if isinstance(value, Integral | np.bool_):
        return hex(int(value))
    if isinstance(value, HasNumbers) and not value._numbers.shape:
        return str(_numbers.to_texts(value._numbers, -1))
    if hasattr(value, "_mpf_"):
        # mpmath's constants are worked out on demand.
        exact: Any = value(prec=bits + 300) if callable(value) else value
        is_negative, whole, power, _ = exact._mpf_
        return f"{'-' * is_negative}{int(whole):#x}p{power}" if whole else str(value)
    if isinstance(value, Rational):
        return _text_of_ratio(int(value.numerator), int(value.denominator), bits)
    if isinstance(value, np.floating):
        is_regular = np.isfinite(value) and value != 0
        return _text_of_ratio(*value.as_integer_ratio(), bits) if is_regular else str(value)
    if isinstance(value, list | tuple | np.ndarray | HasNumbers):
        raise ValueError("the rows of an array must have one length")
    raise TypeError(f"{value!r} is neither a real number nor its text")


def _text_of_ratio(above: int, below: int, bits: int) -> str:
    """A last bit that is set stands for all after it. Terms may reach over 2,100 bits."""
    shift = max(bits, 2200) + 2 + below.bit_length()
    whole, rest = divmod(abs(above) << shift, below)
    return f"{'-' * (above < 0)}{whole | (rest != 0):#x}p-{shift}"


def _has_masked_values(values: Any) -> bool:
    if isinstance(values, list | tuple) and values and np.iterable(values[0]):
        return any(map(_has_masked_values, values))
    return bool(np.ma.is_masked(values))


def cells_of(values: Any) -> NDArray[Any]:
    if _has_masked_values(values):
        raise ValueError("some values are masked: fill them, or leave them out")
    # These would round their values to doubles, if NumPy asked for them.
    if type(values).__module__.startswith("mpmath") and hasattr(values, "tolist"):
        values = values.tolist()
    elif type(values).__module__.startswith("pandas") and hasattr(values, "dtypes"):
        kinds = set(np.ravel(values.dtypes))
        if len(kinds) > 1 or not all(isinstance(kind, np.dtype) for kind in kinds):
            values = values.astype(object)
    if isinstance(values, float) or hasattr(values, "__array__"):
        return np.asarray(values)
    # NumPy's own guess would round large integers, and turn floats among strings into text.
    return np.array(list(values) if isinstance(values, Iterator) else values, object)


def read(values: Any, bits: int) -> Numbers:
    """It is a view if the values have these bits already."""
    if isinstance(values, HasNumbers):
        return _numbers.converted(values._numbers, bits)
    cells = cells_of(values)
    kind, size = cells.dtype.kind, cells.dtype.itemsize
    if kind in "iu" and size == 8:
        high, low = (_numbers.from_doubles(part, 106) for part in split_wholes(cells))
        return _numbers.converted(_numbers.apply(Operation.add, high, low), bits)
    if kind in "biuf" and size <= 8:
        return _numbers.from_doubles(cells, bits)
    if kind in "cmMV":
        raise TypeError(f"values of type {cells.dtype} are not real numbers")
    flat = cells.ravel().tolist()
    if all(type(one) is float or (type(one) is int and abs(one) < 2**53) for one in flat):
        return _numbers.from_doubles(cells, bits)
    result = _numbers.empty(bits, cells.shape)
    _core.parse(workplace(), [_text_of(one, bits) for one in flat], bits, result.rows())
    return result


def read_alike(*operands: Any) -> list[Numbers]:
    """With the most bits that any of them has."""
    bits = max([one._numbers.bits for one in operands if isinstance(one, HasNumbers)], default=106)
    return [read(one, bits) for one in operands]


def read_exactly(*operands: Any) -> list[Numbers]:
    """As read_alike, but with bits enough that no number or integer is rounded."""
    alike = read_alike(*operands)
    is_of_terms = _core.has_planes(alike[0].bits)
    exact = []
    for given, rounded in zip(operands, alike, strict=True):
        if isinstance(given, HasNumbers):
            exact.append(given._numbers)
        elif isinstance(given, int) and given.bit_length() > 64:
            exact.append(read(given, max(given.bit_length(), 213)))
        elif not is_of_terms and rounded.bits < 64 and np.asarray(given).dtype.kind in "iuf":
            exact.append(read(given, 64))
        else:
            exact.append(rounded)
    if all(
        one.bits == alike[0].bits or (is_of_terms and _core.has_planes(one.bits)) for one in exact
    ):
        return alike
    bits = max(_numbers.bits_to_hold(one) for one in exact)
    return [_numbers.converted(one, bits) for one in exact]


def whole_and_power(hexadecimal: str) -> tuple[int, int]:
    """Of what to_texts writes, if that is finite."""
    if "p" not in hexadecimal:
        raise (ValueError if math.isnan(float(hexadecimal)) else OverflowError)(
            f"{hexadecimal} has no ratio of integers"
        )
    whole, power = hexadecimal.split("p")
    return int(whole, 16), int(power)
