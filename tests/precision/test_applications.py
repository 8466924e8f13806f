"""The three examples of extended precision, and what its headers ask of a compiler."""

import math
import subprocess
import sys

import mpmath
import pytest
from programs import ROOT, run


def rows_of(*command, **options):
    return [line.split("\t") for line in run(*command, **options).stdout.splitlines()]


def test_the_climate_sum_is_exact_on_any_ranks():
    step = math.pi / 64
    volumes = [
        (60 * math.sin(angle) + 25 * math.cos(3 * step * column))
        * 4.06e17
        * step
        * step
        * math.sin(angle)
        for angle in ((row + 0.5) * step for row in range(64))
        for column in range(128)
    ]
    mean = math.fsum(volumes) / len(volumes)
    totals = [run("climate_sum", 64, ranks=ranks).stdout.split()[1::2] for ranks in [1, 2, 5]]
    assert {float(exact) for _, exact in totals} == {math.fsum(one - mean for one in volumes)}
    assert len({plain for plain, _ in totals}) == 3


def test_newtons_method_finds_feigenbaums_constant_where_doubles_fail():
    *_, (_, _, ratio, in_doubles), (_, root) = rows_of("period_doubling", 19)
    assert abs(float(ratio) - 4.669201609102990) < 1e-10
    assert not abs(float(in_doubles) - 4.669201609102990) < 1e-6
    # Bailey and Broadhurst's polynomial for where the cycle of four doubles.
    factors = [4913, 0, 2108, -604, -977, 8, 44, 392, -193, -40, 48, -12, 1]
    with mpmath.workdps(330):
        assert abs(sum(one * mpmath.mpf(root) ** at for at, one in enumerate(factors))) < 1e-295


@pytest.mark.parametrize("digits", [60, 500])
def test_quadrature_matches_the_closed_forms(digits):
    rows = rows_of("tanh_sinh", digits, timeout=600)
    assert [int(agreeing) >= digits for _, _, agreeing in rows] == [True] * 14
    with mpmath.workdps(digits + 20):
        expected = 2 * mpmath.sqrt(mpmath.pi) * mpmath.gamma(0.75) / mpmath.gamma(0.25)
        assert abs(mpmath.mpf(rows[6][1]) - expected) < mpmath.mpf(10) ** (1 - digits)


@pytest.mark.parametrize(
    "flag", ["-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations"]
)
def test_unsafe_flags_are_refused(flag):
    header = ROOT / "src/whorl/precision/multi_term.hpp"
    command = ["g++", "-std=c++20", "-E", "-o", "out", "-I", ROOT / "src", flag, header]
    assert "needs IEEE arithmetic" in subprocess.run(command, capture_output=True, text=True).stderr


def test_the_tables_are_what_their_script_writes():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/precision_tables.py"])
    assert written == (ROOT / "src/whorl/precision/detail/tables.hpp").read_bytes()
