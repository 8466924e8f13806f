"""Whole queries, with DuckDB as the oracle, and the same bytes on any resources."""

from pathlib import Path

import numpy as np
import pytest
import random_queries
import tpch
from programs import read_json, whorl
from queries import assert_same, reference, rows, save, table_options


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    files = tpch.generate(tmp_path_factory.mktemp("tpch"), 0.05)
    return table_options(files), reference(files)


@pytest.mark.parametrize("name", tpch.queries())
def test_tpch_on_one_and_three_ranks(warehouse, name):
    options, peer = warehouse
    for seed, ranks in [(0, 1), (1, 1), (2, 3)]:
        query = tpch.queries(seed, 0.05)[name]
        expected = peer.execute(query).fetchall()
        assert expected
        assert_same(rows(query, *options, ranks=ranks), expected, query)


@pytest.mark.parametrize(
    ("seed", "count", "ranks"),
    [
        *((seed, 100, 1) for seed in range(3)),
        (3, 8, 3),
        *(pytest.param(seed, 400, 1, marks=pytest.mark.long) for seed in range(4, 14)),
        pytest.param(14, 150, 3, marks=pytest.mark.long),
    ],
)
def test_random_queries(tmp_path, seed, count, ranks):
    files = save(tmp_path, random_queries.make_tables(seed), row_group_size=16)
    peer = reference(files)
    answered = 0
    for number in range(count):
        query = random_queries.Generator(1000 * seed + number).query()
        expected = peer.execute(query).fetchall()
        assert_same(rows(query, *table_options(files), ranks=ranks), expected, query)
        answered += bool(expected)
    assert answered > count / 3


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    draw = np.random.default_rng(0)
    count = 300_000
    starts = draw.integers(0, 10**7, 20_000)
    tables = {
        "events": {
            "id": np.arange(count),
            "place": draw.integers(0, 10**7, count),
            "site": draw.integers(0, 7, count),
            "tag": [f"a label of some length {n}" for n in draw.integers(0, 10**5, count)],
            "x": draw.normal(size=count) * 10.0 ** draw.integers(-8, 8, count),
        },
        "spans": {
            "site": draw.integers(0, 7, len(starts)),
            "low": starts,
            "high": starts + draw.integers(0, 3000, len(starts)),
        },
    }
    files = save(tmp_path_factory.mktemp("large"), tables, row_group_size=70_000)
    return table_options(files), reference(files)


LARGE_QUERIES = [
    "select tag, count(*), max(x) from events group by tag order by tag",
    "select id from events order by site desc, tag, id",
    "select id from events order by site, x limit 5000 offset 70000",
    "select tag from events order by tag desc, id limit 700",
    "select id, low from events e join spans s on e.site = s.site and place between low and high"
    " order by 1, 2",
    "select count(*), count(id), count(low) from events"
    " full join spans on place > low and place < low + 9",
    "select count(*) from events a where exists"
    " (select 1 from events b where a.tag = b.tag and b.id > a.id)",
    "select count(*) from events where (id, site) not in (select id, site from events where x > 0)",
    "select count(*) from events a where id % 500 = 0 and not exists"
    " (select 1 from events where site = a.site and x > a.x + 1e7)",
    "select count(*) from (select id, place from events) a join (select low, high"
    " from spans union all select 0, 1e8::int) b"
    " on low < place + 5 and place < high",
    "select count(*) from spans where site::text in (select site::text from events)",
    "select id, sum(place) over (partition by site order by id rows 900 preceding) from events"
    " order by id",
    "select site, count(distinct tag), median(x), stddev(x) from events group by 1 order by 1",
]


@pytest.mark.parametrize("query", LARGE_QUERIES)
def test_many_morsels(large, query):
    options, peer = large
    assert_same(rows(query, *options), peer.execute(query).fetchall())


@pytest.mark.parametrize(
    "query",
    [
        "select site, sum(x), avg(x), variance(x), string_agg(id::text, '')"
        " from events group by site",
        "select tag, sum(x) from events group by tag",
        "select sum(x) from (select x from events order by tag) t",
        "select e.id, low from spans s left join events e on e.place / 9 = low / 9 limit 25000",
    ],
)
def test_bytes_depend_on_no_resource(large, query):
    ways = [(["-t1"], 1, "baseline"), (["-t5"], 1, "avx2"), (["--memory=48M"], 1, ""), ([], 3, "")]
    results = set()
    for options, ranks, simd in ways:
        environment = {"WHORL_SIMD": simd} if simd else {}
        whorl(
            "sql",
            query,
            *large[0],
            *options,
            "-o",
            "out.parquet",
            ranks=ranks,
            environment=environment,
        )
        results.add(Path("out.parquet").read_bytes())
    assert len(results) == 1


WIDE_JOIN = """
  select count(*), count(a.i), count(b.i), sum(length(a.words))
  from (select i, repeat('x', 150) || i as words from generate_series(1, 700000) i) a
  full join (select 3 * i as i from generate_series(1, 1500000) i) b on a.i = b.i"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_large_build_side_is_partitioned(ranks):
    letters = sum(150 + len(str(number)) for number in range(1, 700_001))
    assert rows(WIDE_JOIN, ranks=ranks) == [(1_966_667, 700_000, 1_500_000, letters)]
    assert "partitions" in whorl("sql", WIDE_JOIN, "--analyze", ranks=ranks).stdout


@pytest.mark.release
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (WIDE_JOIN.replace(", sum(length(a.words))", ", min(words) > 'x'"), 1_966_667),
        (
            "select count(*) from (select distinct i, 2 * i, -i"
            " from generate_series(1, 8000000) i) t",
            8e6,
        ),
        (
            "select max(j) from (select -i j, i from generate_series(1, 12000000) i order by 1) t",
            -1,
        ),
    ],
)
def test_work_past_the_budget_spills(query, expected):
    assert rows(query, "--memory=160M", "-t2", "--summary=run.json")[0][0] == expected
    assert read_json("run.json")["spilled"]
    assert read_json("run.json")["peak_memory_bytes"] < 160 << 20


@pytest.mark.long
@pytest.mark.release
def test_tpch_at_scale_factor_three_in_little_memory(tmp_path):
    files = tpch.generate(tmp_path, 3)
    peer = reference(files)
    for query in tpch.queries(5, 3).values():
        found = rows(query, *table_options(files), "--memory=600M", "--summary=run.json")
        assert_same(found, peer.execute(query).fetchall(), query)
        assert read_json("run.json")["peak_memory_bytes"] < 600 << 20
