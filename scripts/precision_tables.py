"""Prints src/whorl/precision/detail/tables.hpp."""

from collections.abc import Iterable

from mpmath import mp, mpf

LIMBS = 66
# Twice the limbs of an argument, for those near a root, and its exponent of at most 4,096.
TURN_LIMBS = 2 * LIMBS + 68

HEAD = """#pragma once
// Written by scripts/precision_tables.py. A row's terms are each the nearest double to what the
// earlier ones leave. Limbs are the highest first.
#include <cstdint>

#include "whorl/core/portable.hpp"

// clang-format off
namespace whorl::precision::detail::tables {"""


def row(value: mpf, terms: int) -> str:
    texts = []
    for _ in range(terms):
        texts.append(float(value).hex() if value else "0")
        value -= float(value)
    return ", ".join(texts)


def constant(name: str, value: mpf) -> str:
    return f"inline constexpr double {name}[] = {{{row(value, 5)}}};"


def coefficients(name: str, values: Iterable[mpf]) -> str:
    rows = "".join(f"  {{{row(value, 4)}}},\n" for value in values)
    return f"inline constexpr double {name}[][4] = {{\n{rows}}};"


def function(comment: str, kind: str, name: str, lines: Iterable[str]) -> str:
    """A GPU can index an array only if a function holds it."""
    rows = "".join(f"    {line},\n" for line in lines)
    return (
        f"/// {comment}\nWHORL_PORTABLE inline const {kind}* {name}() {{\n"
        f"  static constexpr {kind} values[] = {{\n{rows}  }};\n  return values;\n}}"
    )


def table(comment: str, name: str, values: Iterable[mpf], terms: int = 4) -> str:
    return function(comment, "double", name, (row(value, terms) for value in values))


def limbs(comment: str, name: str, fraction: mpf, count: int) -> str:
    digits = f"{int(mp.ldexp(fraction, 64 * count)):0{16 * count}x}"
    words = [f"0x{digits[at : at + 16]}" for at in range(0, len(digits), 16)]
    lines = (", ".join(words[at : at + 6]) for at in range(0, count, 6))
    return function(comment, "std::uint64_t", name, lines)


def main() -> None:
    mp.prec = 64 * TURN_LIMBS + 128
    turns = limbs("1 / (2 pi)", "turn_limbs", 1 / (2 * mp.pi), TURN_LIMBS)
    mp.prec = 64 * LIMBS + 128
    steps = [mpf(step) / 64 for step in range(65)]
    parts = [
        "\n".join(constant(name, +getattr(mp, name)) for name in ["pi", "e", "ln2", "ln10"]),
        coefficients("inverse_factorials", (1 / mp.factorial(n) for n in range(30))),
        coefficients("inverse_odds", (1 / mpf(2 * n + 1) for n in range(19))),
        table("2^(i/64 - 1/2) - 1", "powers", (2 ** (step - 0.5) - 1 for step in steps)),
        table("log(3/4 + i/64), in five terms", "logs", (mp.log(0.75 + s) for s in steps[:49]), 5),
        table("sin(i pi/128)", "sines", (mp.sinpi(step / 2) for step in steps)),
        table("atan(i/64)", "angles", map(mp.atan, steps)),
        limbs("pi / 4", "pi_limbs", mp.pi / 4, LIMBS),
        limbs("log(2)", "ln2_limbs", +mp.ln2, LIMBS),
        limbs("log(10) / 4", "ln10_limbs", mp.ln10 / 4, LIMBS),
        f"inline constexpr int turn_limb_count = {TURN_LIMBS};",
        turns,
    ]
    print(HEAD, "\n\n".join(parts), "}  // namespace whorl::precision::detail::tables", sep="\n")
    print("// clang-format on")


if __name__ == "__main__":
    main()
