"""Arrays of double-double, quad-double and many-digit numbers. See docs/precision.md."""

import numpy as np

from whorl.precision import _functions  # noqa: F401  (It tells NumPy's functions about Array.)
from whorl.precision._array import Array, array
from whorl.precision._workplace import using

__all__ = ["Array", "array", "e", "pi", "using"]


def pi(bits: int = 106) -> Array:
    return _nearest(np.arccos, -1, bits)


def e(bits: int = 106) -> Array:
    return _nearest(np.exp, 1, bits)


def _nearest(function: np.ufunc, argument: int, bits: int) -> Array:
    """Functions of many digits are correctly rounded, and those of terms are not."""
    with using(device="cpu"):
        return array(function(array(argument, 400 if bits in (106, 212) else bits)), bits)


Array.__module__ = array.__module__ = __name__
