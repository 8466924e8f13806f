"""The functions that Arrow's kernels supply, against Python's own."""

import calendar
import math
import unicodedata
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from programs import failure
from queries import rows

WORDS = ["ärger im Büro", "  x y ", "ÉA", "é", "e\u0301", "42", "-7", "½", "", "Abab Ab", "ﬁn"]
MOMENTS = [
    datetime(1968, 12, 30, 23, 59, 58),
    datetime(2021, 1, 3, 7, 38),
    datetime(2024, 2, 29),
    datetime(1900, 8, 9, 12, 7, 1),
]
NUMBERS = [1e-12, 0.3, 2.5, 7, 700]
EPOCH = datetime(1970, 1, 1)
QUARTER = timedelta(minutes=15)

CASES = [
    ("expm1(v)", NUMBERS, math.expm1),
    ("log1p(v)", NUMBERS, math.log1p),
    ("hypot(v, 3)", NUMBERS, lambda v: math.hypot(v, 3)),
    ("logb(v, 2)", NUMBERS, math.log2),
    ("round_to_multiple(v, 0.25)", NUMBERS, lambda v: round(v * 4) / 4),
    ("is_finite(v)", [1.0, math.nan, -math.inf], math.isfinite),
    ("is_inf(v)", [1.0, math.nan, -math.inf], math.isinf),
    ("utf8_capitalize(v)", WORDS[:-1], str.capitalize),
    ("utf8_swapcase(v)", WORDS[:-1], str.swapcase),
    ("utf8_title(v)", WORDS[:-1], str.title),
    ("utf8_trim_whitespace(v)", WORDS, str.strip),
    ("utf8_ltrim_whitespace(v)", WORDS, str.lstrip),
    ("utf8_rtrim_whitespace(v)", WORDS, str.rstrip),
    *(
        (f"utf8_is_{kind}(v)", WORDS, getattr(str, f"is{kind}"))
        for kind in [
            "alnum",
            "alpha",
            "decimal",
            "lower",
            "numeric",
            "printable",
            "space",
            "title",
            "upper",
        ]
    ),
    ("utf8_is_digit(v)", ["42", "²", "4a", ""], str.isdigit),
    ("string_is_ascii(v)", WORDS, str.isascii),
    ("ends_with(v, 'Ab')", WORDS, lambda v: v.endswith("Ab")),
    ("count_substring(v, 'b')", WORDS, lambda v: v.count("b")),
    ("find_substring(v, 'r')", WORDS, lambda v: v.encode().find(b"r")),
    ("utf8_center(v, 6, '*')", WORDS, lambda v: f"{v:*^6}"),
    ("utf8_zero_fill(v, 4)", WORDS, lambda v: v.zfill(4)),
    ("utf8_replace_slice(v, 1, -1, '…')", WORDS[:3], lambda v: f"{v[0]}…{v[-1]}"),
    ("normalize(v)", WORDS, lambda v: unicodedata.normalize("NFC", v)),
    ("normalize(v, NFKD)", WORDS, lambda v: unicodedata.normalize("NFKD", v)),
    ("utf8_normalize(v, 'nfd')", WORDS, lambda v: unicodedata.normalize("NFD", v)),
    *(
        (f"{part}(v)", MOMENTS, lambda v, part=part: getattr(v, part))
        for part in ["year", "month", "day", "hour", "minute", "second"]
    ),
    ("quarter(v::date)", MOMENTS, lambda v: (v.month + 2) // 3),
    ("day_of_year(v)", MOMENTS, lambda v: v.timetuple().tm_yday),
    ("iso_week(v)", MOMENTS, lambda v: v.isocalendar().week),
    ("iso_year(v)", MOMENTS, lambda v: v.isocalendar().year),
    ("is_leap_year(v)", MOMENTS, lambda v: calendar.isleap(v.year)),
    ("years_between(v, '2000-06-01')", MOMENTS, lambda v: 2000 - v.year),
    ("days_between(date '1970-01-01', v)", MOMENTS, lambda v: (v - EPOCH).days),
    ("hours_between('1970-01-01', v)", MOMENTS, lambda v: (v - EPOCH) // timedelta(hours=1)),
    ("floor_temporal(v, 15, 'minute')", MOMENTS, lambda v: v - (v - EPOCH) % QUARTER),
    ("ceil_temporal(v, 15, 'MINUTE')", MOMENTS, lambda v: v + (EPOCH - v) % QUARTER),
    (
        "round_temporal(v, 1, 'day')",
        MOMENTS[:2],
        lambda v: datetime(v.year, v.month, v.day + v.hour // 12),
    ),
]


@pytest.mark.parametrize(("call", "values", "oracle"), CASES, ids=[case[0] for case in CASES])
def test_values(call, values, oracle):
    pq.write_table(pa.table({"v": [None, *values] * 700}), "t.parquet")
    found = [row[0] for row in rows(f"select {call} from 't.parquet'")]
    expected = [oracle(value) for value in values]
    if isinstance(expected[0], float):
        expected = [pytest.approx(value, rel=1e-14) for value in expected]
    assert [found[at] for at in range(0, len(found), len(values) + 1)] == [None] * 700
    assert [value for value in found if value is not None] == expected * 700


@pytest.mark.parametrize("unit", ["day", "week", "month", "quarter", "year"])
def test_the_start_of_a_period_is_its_own_ceiling(unit):
    query = f"select ceil_temporal(date '2023-12-31' + i, 1, '{unit}') from generate_series(1, 2) i"
    start, next_day = (row[0] for row in rows(query))
    assert start == datetime(2024, 1, 1) < next_day


def test_they_mix_with_the_engines_own_on_any_ranks():
    query = """
      select utf8_zero_fill((i % 2)::text, 3), count(case when i > 0 then log1p(i) end)
      from generate_series(-5, 400000) i where not ends_with(i::text, '7') group by 1 order by 1"""
    assert rows(query) == rows(query, ranks=3) == [("-01", 0), ("000", 200000), ("001", 160000)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("log1p(-i)", "log1p failed (logarithm of"),
        ("ends_with('a', i::text)", "argument 2 of ends_with must be a constant"),
        ("count_substring('a', '')", "an empty pattern"),
        ("utf8_title(i)", "function utf8_title(integer) does not exist"),
        ("expm1(1000 * i)", "expm1: value out of range"),
        ("logb(8, i)", "division by zero"),
        ("hypot(1)", "function hypot(integer) does not exist"),
        ("expm1(i::double_double)", "does not exist"),
        ("utf8_center('a', 1000000000, 'x')", "must be from 0 to"),
        ("floor_temporal(date '2020-01-01', 1, 'moon')", "'moon' is none of microsecond"),
        ("ceil_temporal(date '9999-12-30' + 0 * i, 1, 'year')", "out of range"),
    ],
)
def test_refusals(call, message):
    assert message in failure("sql", f"select {call} from generate_series(1, 3) i")
