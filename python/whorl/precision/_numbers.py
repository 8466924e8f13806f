"""The engine's operations, on numbers whose shape NumPy keeps."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._core import Operation
from whorl.precision._workplace import workplace

Shape = tuple[int, ...]
Axes = int | Shape | None
Words = NDArray[np.uint64]


class Numbers(NamedTuple):
    bits: int
    words: Words  # The last axis has the words of one number.

    @property
    def shape(self) -> Shape:
        return tuple(self.words.shape[:-1])

    def rows(self, shape: Shape | None = None) -> Words:
        """A row for each number, broadcast to `shape`. It is a copy only where it must be."""
        words = self.words
        width = words.shape[-1]
        if shape is not None and shape != words.shape[:-1]:
            words = np.broadcast_to(words, (*shape, width))
        if words.ndim > 2 and words.strides[-1] != words.itemsize:
            return np.moveaxis(words, -1, 0).reshape(width, -1).T
        return words.reshape(-1, width)

    def reshaped(self, shape: Shape) -> "Numbers":
        return Numbers(self.bits, self.rows().reshape(*shape, self.words.shape[-1]))

    def transposed(self, axes: list[int]) -> "Numbers":
        return Numbers(self.bits, self.words.transpose(*axes, -1))


def empty(bits: int, shape: Shape) -> Numbers:
    width, count = _core.words_in(bits), math.prod(shape)
    if count < 512 or not _core.has_planes(bits):
        order: Any = "F" if _core.has_planes(bits) else "C"
        rows = np.empty((count, width), np.uint64, order)
    else:
        step = _core.plane_words(count)
        room = np.empty(width * step + 8, np.uint64)
        aligned = room[-room.__array_interface__["data"][0] // 8 % 8 :][: width * step]
        rows = aligned.reshape(width, step)[:, :count].T
    return Numbers(bits, rows if len(shape) == 1 else rows.reshape(*shape, width))


def copied(x: Numbers) -> Numbers:
    result = empty(x.bits, x.shape)
    result.words[...] = x.words
    return result


def converted(x: Numbers, bits: int) -> Numbers:
    if bits == x.bits:
        return x
    result = empty(bits, x.shape)
    _core.convert(workplace(), x.bits, x.rows(), bits, result.rows())
    return result


def bits_to_hold(x: Numbers) -> int:
    """So many digits hold the numbers exactly, however far apart their terms lie."""
    return 2112 if _core.has_planes(x.bits) else x.bits


def from_doubles(values: NDArray[Any], bits: int) -> Numbers:
    result = empty(bits, values.shape)
    _core.from_doubles(
        workplace(), values.astype(np.float64, copy=False).ravel(), bits, result.rows()
    )
    return result


def to_doubles(x: Numbers) -> NDArray[np.float64]:
    return _core.to_doubles(workplace(), x.bits, x.rows()).reshape(x.shape)


def apply(operation: Operation, x: Numbers, y: Numbers | None = None) -> Numbers:
    y = y or x
    shape = x.shape if x.shape == y.shape else np.broadcast_shapes(x.shape, y.shape)
    result = empty(x.bits, shape)
    _core.apply(workplace(), operation, x.bits, x.rows(shape), y.rows(shape), result.rows())
    return result


def remainders(x: Numbers, y: Numbers) -> Numbers:
    shape = np.broadcast_shapes(x.shape, y.shape)
    result = empty(x.bits, shape)
    _core.remainders(workplace(), x.bits, x.rows(shape), y.rows(shape), result.rows())
    return result


def chosen(condition: Any, yes: Numbers, no: Numbers) -> Numbers:
    return Numbers(yes.bits, np.where(np.asarray(condition)[..., None], yes.words, no.words))


def axes_of(shape: Shape, axis: Axes) -> list[int]:
    """From zero up. NumPy raises its own errors."""
    np.empty([0] * len(shape)).sum(axis)
    picked = range(len(shape)) if axis is None or not shape else np.ravel(axis)
    return [int(one) % len(shape) for one in picked]


def reduce(operation: Operation, x: Numbers, axis: Axes, keepdims: bool = False) -> Numbers:
    axes = axes_of(x.shape, axis)
    kept = [one for one in range(len(x.shape)) if one not in axes]
    result = empty(x.bits, tuple(x.shape[one] for one in kept))
    if operation == Operation.add and not kept:
        _core.sum(workplace(), x.bits, x.rows(), result.rows())
    else:
        rows = x.transposed(axes + kept).rows()
        _core.fold(workplace(), operation, x.bits, rows, math.prod(result.shape), result.rows())
    if keepdims:
        return result.reshaped(tuple(1 if at in axes else n for at, n in enumerate(x.shape)))
    return result


def scan(operation: Operation, x: Numbers, axis: int | None) -> Numbers:
    if axis is None or not x.shape:
        x, axis = x.reshaped((math.prod(x.shape),)), axis or 0
    (axis,) = axes_of(x.shape, axis)
    x = Numbers(x.bits, x.words.swapaxes(0, axis))
    result = empty(x.bits, x.shape)
    _core.fold(workplace(), operation, x.bits, x.rows(), math.prod(x.shape[1:]), result.rows())
    return Numbers(x.bits, result.words.swapaxes(0, axis))


def order(x: Numbers, axis: int) -> NDArray[np.intp]:
    (axis,) = axes_of(x.shape, axis)
    lines = np.moveaxis(x.words, axis, -2)
    indices = np.empty(lines.shape[:-1], np.intp)
    for line in np.ndindex(lines.shape[:-2]):
        indices[line] = _core.order(workplace(), x.bits, lines[line])
    return np.moveaxis(indices, -1, axis)


def to_texts(x: Numbers, digits: int) -> Any:
    """Nested lists. With no digits the texts round-trip, and with -1 they are hexadecimal."""
    texts = _core.to_texts(workplace(), x.bits, x.rows(), digits)
    return np.array(texts, object).reshape(x.shape).tolist()
