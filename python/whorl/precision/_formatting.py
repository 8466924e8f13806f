"""format() for one number, as for a float."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

from whorl.precision._numbers import Numbers, to_texts
from whorl.precision._reading import whole_and_power

_SPEC = re.compile(r"(.?[<>^])?([-+ ]?)(0?)(\d*)(,?)(\.\d+)?([eEfFgG%]?)")
_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def formatted(x: Numbers, spec: str) -> str:
    parts = _SPEC.fullmatch(spec)
    if parts is None:
        raise ValueError(f"invalid format specifier {spec!r}")
    align, sign, zero, width, comma, places, style = parts.groups("")
    hexadecimal = to_texts(x, -1)
    if "p" not in hexadecimal or hexadecimal.endswith("x0p0"):
        return format(float.fromhex(hexadecimal), spec)
    if places or style:
        whole, power = whole_and_power(hexadecimal)
        # Far from one, all digits would be millions, and twice the usual ones decide as well.
        if abs(power) > 2**20 + x.bits and style in "eEgG":
            value = Decimal(to_texts(x, x.bits + int(places[1:] or 6)))
        elif power >= 0:
            value = _EXACT.multiply(whole, _EXACT.power(2, power))
        else:
            value = _EXACT.scaleb(_EXACT.multiply(whole, _EXACT.power(5, -power)), power)
        text = format(value, f"{sign}{comma}{places or '.6'}{style}")
    else:
        text = format(Decimal(to_texts(x, 0)), f"{sign}{comma}g")
    text = re.sub(r"([eE][-+])(\d)$", r"\g<1>0\2", text)
    return format(text.zfill(int(width or 0)) if zero else text, f"{align or '>'}{width}")
