"""Values that PostgreSQL's rules fix, and the answers that engines have got wrong."""

import math
from fractions import Fraction

import numpy as np
import pytest
from programs import failure, whorl
from queries import rows, save, table_options

A = "(values (1), (2), (null)) a (x)"
B = "(values (1, 5), (1, null), (2, 5)) b (x, y)"


def text_of(query, *options):
    """Rows parted by ; and cells by |."""
    lines = whorl("sql", query, "-q", *options).stdout.splitlines()[1:]
    return ";".join(lines).replace("\t", "|")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("null and false, null or true, not null::bool, null = null", "false|true||"),
        ("greatest(1, null), concat('a', null), 'a' || null, ''", '1|a||""'),
        ("@ -9007199254740993, (@ -7) / 2", "9007199254740993|3"),
        ("extract(centuries from date '2001-01-01')", "21"),
        ("x in ('a', 'b', 'c'), x in ('a'', ''b', 'c') from (values ('a')) t (x)", "true|false"),
        ("-7 / 2, -7 % 2, 7 % -2, 2 ^ 10", "-3|-1|1|1024"),
        (
            "0.1 + 0.20, 1.5 * 1.25, round(-2.5), 2.5::int, 2.5::float8::int, 1.0 / 4",
            "0.30|1.875|-3|3|2|0.25",
        ),
        ("round(1250, -2), trunc(-1.99, 1), ceil(-1.5), sign(-0.2), abs(-3)", "1300|-1.9|-1|-1|3"),
        ("'nan'::float8 = 'nan', 'nan'::float8 > 'inf', 0::float8 = '-0'", "true|true|true"),
        (
            "date '2024-01-31' + interval '1 month', date '2024-03-01' - 1",
            "2024-02-29 00:00:00|2024-02-29",
        ),
        (
            "date '1969-12-31' - date '1970-01-02', timestamp '1969-12-31 23:00'::date",
            "-2|1969-12-31",
        ),
        ("extract(week from date '2021-01-03'), extract(dow from date '2021-01-03')", "53|0"),
        ("date_trunc('month', timestamp '1960-05-17 03:00')::date", "1960-05-01"),
        (
            "timestamp '2020-01-02 03:00' - timestamp '2020-01-01', 2 * interval '1.5 months'",
            "1 day 03:00:00|2 mons 30 days",
        ),
        (
            "length('żółw'), substring('żółw' from 2 for 2), upper('żółw'), 'Z' < 'a'",
            "4|ół|ŻÓŁW|true",
        ),
        (
            "'aab' like '%ab', 'ż' like '_', 'a%' like 'a\\%', 'ab' like 'a\\%', 'AB' ilike 'a_'",
            "true|true|true|false|true",
        ),
        (
            "split_part('a:b:c', ':', 2), lpad('7', 3, '0'), left('abc', -1), reverse('ab')",
            "b|007|ab|ba",
        ),
        ("'ACGT' ~ '^A.G', regexp_replace('a1b22', '[0-9]+', '#', 'g')", "true|a#b#"),
        (
            "round(5 / 2.0), (5 / 2.0)::int, round(2.5::float8), round(2.5::float8::numeric)",
            "3|3|2|3",
        ),
        (
            "to_char(to_date('3/4/2020', 'DD/MM/YYYY'), 'YYYY-MM'), date('2020-01-05 23:00-05')",
            "2020-04|2020-01-05",
        ),
        ("'2020-01-05 23:00-05'::timestamptz", "2020-01-06 04:00:00"),
        (
            "initcap('été o''neil'), gcd(-12, 18), width_bucket(5, 0, 10, 4), concat(true)",
            "Été O'Neil|6|3|t",
        ),
        ("(1, 2) < (1, 3), (1, null) = (2, 3), 1 in (2, null)", "true|false|"),
        ("case when false then 1 / 0 else 2 end, coalesce(1, 1 / 0)", "2|1"),
        ("(1::double_double + 1e-25 - 1)::float8 between 0.99e-25 and 1.01e-25", "true"),
        (
            "left(sqrt(2::quad_double)::text, 52)",
            "1.41421356237309504880168872420969807856967187537694",
        ),
    ],
)
def test_scalar_values(values, expected):
    assert text_of(f"select {values}") == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"select x not in (select 1 where false) from {A}", "true;true;true"),
        (f"select x not in (select y from {B}) from {A} order by x", ";;"),
        (f"select 7 not in (select y from {B} where b.x = a.x) from {A} order by x", ";true;true"),
        (f"select (select count(*) from {B} where b.x = a.x) from {A} order by x", "2;1;0"),
        (
            f"select count(*) from {A} where exists (select max(y) from {B} where b.x = 9 * a.x)",
            "3",
        ),
        (f"select a.x, y from {A} left join {B} on a.x = b.x and a.x > 1 order by 1", "1|;2|5;|"),
        (
            f"select k from {A} left join (select x, 9 k from {B}) c on c.x = a.x + 1 order by a.x",
            "9;;",
        ),
        (f"select case when x <> 1 then 4 / (x - 1) end from {A} order by x", ";4;"),
        (
            "select case when x <> 1 then (select max(y / (a.x - 1))"
            f" from {B}) end from {A} order by x",
            ";5;",
        ),
        (
            "select case when x <> 1 then 5 / (x - 1) in (select y"
            f" from {B}) end from {A} order by x",
            ";true;",
        ),
        (f"select (x, 7) not in (select * from {B}) from {A} order by x", ";true;"),
        (f"select round(avg(x)), (avg(x) + 1)::int from {A}", "2|3"),
        ("select 1.5 union all select '1.54'", "1.50;1.54"),
        ("select exists (select 1 from generate_series(1, 1000000000000))", "true"),
        (f"select 4 / x from {A} where x is null", ""),
        (f"select count(*), sum(x), max(x) from {A} where false", "0||"),
        (f"select x from {A} order by x desc", ";2;1"),
        (f"select x from {B} except all select x from {A}", "1"),
        (f"select x, sum(y) from {B} group by rollup (x) order by x", "1|5;2|5;|10"),
        (f"select distinct on (x) y from {B} order by x, y desc", ";5"),
        (f"select count(*) over (order by x) from {B} order by x", "2;2;3"),
        (f"select n from (select x, count(*) over () n from {B}) t where x = 2", "3"),
        (
            f"select x, sum(y) over (order by x groups 1 preceding) from {B} order by x",
            "1|5;1|5;2|10",
        ),
        (f"select string_agg(x::text, '-' order by x desc) from {B}", "2-1-1"),
        (
            "select count(*) from (select distinct x"
            " from (values (0::float8), ('-0'), ('nan'), ('nan')) v (x)) t",
            "2",
        ),
        ("select sum(x) from (values (9223372036854775807), (1)) v (x)", "9223372036854775808"),
        ("select var_pop(1e9::float8 + i) from generate_series(1, 2) i", "0.25"),
        (
            "with recursive r (n) as (select 0 union select (n + 3) % 7"
            " from r) select count(*) from r",
            "7",
        ),
        (
            "with recursive r (n) as (select 1 union all select n + 1 from r"
            " where n < 5000) select sum(n) from r",
            "12502500",
        ),
        ("select i from generate_series(1, 1000000000000) i limit 2 offset 1", "2;3"),
    ],
)
def test_answers(query, expected):
    assert text_of(query) == expected


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select 1 / 0", "division by zero"),
        ("select 1::float8 / 0", "division by zero"),
        ("select 2147483647 + 1", "integer out of range"),
        ("select 100::numeric(3, 1)", "numeric field overflow"),
        ("select 'x'::date", "invalid input syntax"),
        (f"select (select x from {A})", "more than one row returned by a subquery"),
        (f"select x from {A}, {B}", 'column reference "x" is ambiguous (line 1, column 8)'),
        (f"select y from {B} group by x", "must appear in the GROUP BY clause"),
        (
            f"select\n  z from {A}",
            'column "z" does not exist; the nearest name is "x" (line 2, column 3)',
        ),
        ("select array[1]", "ARRAY is not supported (line 1, column 8)"),
        ("drop table t", "drop statement is not supported"),
        (
            "with recursive r (n) as (select 1 union all select max(n) from r) table r",
            "recursive term",
        ),
        ("select 1 from", "syntax error"),
        ("select " + "(" * 700 + "1" + ")" * 700, "nested too deeply"),
        ("select 1" + "+1" * 20000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_errors(query, message):
    assert message in failure("sql", query)


def test_an_endless_recursion_ends():
    query = (
        "with recursive r (n) as (select 1 union all select n"
        " from r, (values (1), (2)) v) select count(*) from r"
    )
    assert "has not ended" in failure("sql", query, "--memory=200M")


def test_one_ranks_error_ends_all(tmp_path):
    query = "select 1 / (i - 200000) from generate_series(1, 400000) i"
    assert "division by zero" in whorl("sql", query, "-o", "out.csv", ranks=3, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_bounds_of_row_groups_leave_out_nan_and_null(tmp_path):
    files = save(tmp_path, {"t": {"x": [3.0, math.nan, 3.0, None, 1.0, 2.0]}}, row_group_size=2)
    for test, count in [
        ("x > 100", 1),
        ("x <> 3", 3),
        ("x is null", 1),
        ("x = 'nan'", 1),
        ("x < 2", 1),
    ]:
        assert rows(f"select count(*) from t where {test}", *table_options(files)) == [(count,)]
    plan = whorl("sql", "select x from t where x < 2", "--analyze", *table_options(files)).stdout
    assert "1 of 3 morsels" in plan


def test_exact_sums_are_correctly_rounded(tmp_path):
    draw = np.random.default_rng(1)
    terms = draw.normal(size=3000) * 10.0 ** draw.integers(-40, 40, 3000)
    terms = draw.permutation([*terms, *-terms[:2990]])
    options = table_options(save(tmp_path, {"t": {"x": terms}}, row_group_size=500))
    total = sum(map(Fraction, terms))
    query = "select exact_sum(x), exact_avg(x) from t"
    assert rows(query, *options, ranks=3) == [(float(total), float(total / len(terms)))]


def test_explain_shows_pushed_filters_and_analyze_counts_rows(tmp_path):
    files = save(tmp_path, {"a": {"k": range(5000), "unused": range(5000)}, "b": {"j": range(90)}})
    query = "select count(*) from a join b on k = j where j % 2 = 0"
    plan = whorl("sql", query, "--explain", *table_options(files)).stdout
    assert "b.parquet [j], where ((j % 2) = 0)  (about 45 rows)" in plan
    assert "unused" not in plan
    figures = whorl("sql", query, "--explain", "--analyze", *table_options(files)).stdout
    assert "a.parquet [k]  (about 5,000 rows; 45 in " in figures
