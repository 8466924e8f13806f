"""Queries through the GPU's operators: played by the host, and on hardware if any."""

import pyarrow.parquet as pq
import pytest
import random_queries
import tpch
from programs import BIN, read_json, run, whorl
from queries import save, table_options

pytestmark = pytest.mark.skipif(not (BIN / "host_gpu_whorl").exists(), reason="no CUDA code")
ALL_ON_GPU = ["--device=cuda", "--placement=gpu", "--summary=run.json"]


@pytest.fixture(params=["host_gpu_whorl", "whorl"])
def program(request):
    if "gpus     none" in run(request.param, "info").stdout:
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    files = tpch.generate(tmp_path_factory.mktemp("tpch"), 0.05)
    return table_options(files), sum(pq.read_table(path).nbytes for path in files.values())


def steps_on_gpu():
    return {one["step"] for one in read_json("run.json")["operators"] if one["device"] != "cpu"}


@pytest.mark.parametrize("name", tpch.queries())
def test_tpch_with_a_tenth_of_the_datas_memory(program, warehouse, name):
    options, size = warehouse
    command = ["sql", tpch.queries(3, 0.05)[name], *options]
    found = run(program, *command, *ALL_ON_GPU, f"--gpu-memory={size // 10}")
    assert found.stdout == whorl(*command).stdout
    steps = read_json("run.json")["operators"]
    assert any(one["device"] == "gpu" for one in steps)
    assert 0 < read_json("run.json")["peak_gpu_memory_bytes"] <= size // 10


@pytest.mark.parametrize(
    ("count", "ranks"), [(60, 1), (3, 3), pytest.param(1500, 1, marks=pytest.mark.long)]
)
def test_random_queries_have_the_cpus_bytes_in_any_order(program, tmp_path, count, ranks):
    options = table_options(save(tmp_path, random_queries.make_tables(7), row_group_size=50))
    seen = set()
    for seed in range(count):
        query = random_queries.Generator(seed).query().rpartition(" order by ")[0]
        found = run(program, "sql", query, *options, *ALL_ON_GPU, ranks=ranks)
        assert found.stdout == whorl("sql", query, *options).stdout, query
        seen |= steps_on_gpu()
    assert len(seen) >= min(count // 3, 7)


def test_a_build_side_beyond_the_gpu_is_split_first(program):
    query = """
      select count(*), max(words)
      from (select i, repeat('x', 170) || i as words from generate_series(1, 700000) i) a
      join (select 3 * i as i from generate_series(1, 1500000) i) b on a.i = b.i"""
    plan = run(program, "sql", query, "--analyze", *ALL_ON_GPU, "--gpu-memory=24M").stdout
    assert "partitions; 100% on the GPU" in plan
    assert (
        run(program, "sql", query, *ALL_ON_GPU, "--gpu-memory=24M").stdout
        == whorl("sql", query).stdout
    )


def test_explain_tells_where_a_sort_with_a_null_ran(program):
    query = "select nullif(i * 7919 % 100003, 7919) from generate_series(1, 3000) i order by 1"
    plan = run(program, "sql", query, *ALL_ON_GPU, "--explain").stdout
    assert any("sort" in line and "on the GPU" in line for line in plan.splitlines())
