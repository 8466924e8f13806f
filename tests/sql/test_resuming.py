"""Queries that are killed, and go on from their checkpoints."""

import random
import shutil
import signal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import random_queries
from faults import kill_after, saves, start, wait_until
from programs import ROOT, failure, read_json, whorl
from queries import save, table_options

SAVING = ["--checkpoint", "saved", "--checkpoint-every", 0, "--summary", "s.json"]
QUERIES = {
    "sums": "select k, sum(x), exact_sum(x), max(s), median(x) from big group by k",
    "lone rows": "select small.k, big.x from small left join big on small.k = big.id",
    "anti join": "select k from small where not exists (select 1 from big where id = small.k)",
    "sort": "select s, rank() over (partition by k order by x) from big order by s, x",
    "limit": "select * from big where k < 300 limit 2500 offset 2000",
    "rounds": """
      with recursive r(n) as (
        select 1::bigint union select k from r join big on id in (2 * n, 2 * n + 1) where k < 2500)
      select n from r""",
}


@pytest.fixture
def tables(tmp_path):
    draw = np.random.default_rng(0)
    count = 60_000
    big = {
        "id": 2 * draw.permutation(count),
        "k": draw.integers(3000, size=count),
        "x": draw.normal(size=count),
        "s": [None if n % 9 == 0 else f"a text that is long {n}" for n in draw.permutation(count)],
    }
    return table_options(
        save(tmp_path, {"big": big, "small": {"k": range(900)}}, row_group_size=150)
    )


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_that_is_killed_again_and_again_gives_the_same_bytes(tables, name):
    command = ["sql", QUERIES[name], *tables, "-o", "out.csv"]
    whorl(*command)
    expected = Path("out.csv").read_bytes()
    choices = random.Random(name)
    for ranks in [1, 2, 1, 1]:
        kill_after(
            saves() + choices.randint(1, 4), choices, *command, *SAVING, "-t", 1, ranks=ranks
        )
    for ranks in [3, 1]:
        Path("out.csv").unlink()
        whorl(*command, *SAVING, ranks=ranks)
        assert read_json("s.json")["resumed_from"] > 0
        assert Path("out.csv").read_bytes() == expected


def test_random_queries_resume_from_the_checkpoint_before_their_last(tmp_path):
    options = table_options(save(tmp_path, random_queries.make_tables(7), row_group_size=5))
    resumed = 0
    for seed in range(40):
        command = ["sql", random_queries.Generator(seed).query(), *options, "-t", 1]
        expected = whorl(*command).stdout
        assert whorl(*command, *SAVING).stdout == expected
        for path in sorted(Path("saved").glob("checkpoint-*"))[-1:]:
            path.unlink()
        assert whorl(*command, *SAVING).stdout == expected
        resumed += read_json("s.json")["resumed_from"] > 0
        shutil.rmtree("saved")
    assert resumed > 20


def test_a_signal_saves_what_is_done():
    query = "select sum(sqrt(i)) from generate_series(1, 60000000) i"
    process = start("sql", query, *SAVING, "-t", 1)
    wait_until(lambda: saves() > 0, process)
    process.send_signal(signal.SIGTERM)
    assert "the same command resumes" in process.communicate()[1]
    assert whorl("sql", query, "--checkpoint", "saved").stdout == whorl("sql", query).stdout


def test_other_data_is_refused_and_damage_starts_afresh(tables, tmp_path):
    command = ["sql", QUERIES["lone rows"], *tables, "--checkpoint", "saved"]
    expected = whorl(*command).stdout
    journal = Path("saved/querying.results")
    journal.write_bytes(journal.read_bytes()[:-3])
    again = whorl(*command)
    assert (again.stdout, "is damaged; starting afresh" in again.stderr) == (expected, True)
    assert "the checksum of the query was" in failure("sql", "select 1", *command[2:])
    assert "the layout of text was" in failure(*command, "--header", "no")
    save(tmp_path, {"small": {"k": range(1, 901)}}, row_group_size=150)
    assert "the checksum of the files was" in failure(*command)


def test_names_count_only_where_a_query_can_see_them():
    Path("a.csv").write_text("n\n1\n")
    for path in ["a.csv", "./a.csv"]:
        whorl("sql", "select sum(n) from t", "--table", f"t={path}", *SAVING)
    assert read_json("s.json")["resumed_from"] > 0
    assert not read_json("s.json")["spilled"]
    command = ["sql", "select filename, n from '?.csv'", "--checkpoint", "other"]
    whorl(*command)
    Path("a.csv").rename("b.csv")
    assert "the checksum of the files was" in failure(*command)


@pytest.mark.release
def test_frames_in_python_are_told_apart():
    import whorl as package

    def least(*words):
        frame = {"s": pa.array(words).dictionary_encode()}
        return package.sql("select min(s) from t", t=frame, checkpoint="saved")[0].to_pylist()

    assert least("b", "c") == least("b", "c") == ["b"]
    with pytest.raises(ValueError, match="the checksum of the frames was"):
        least("a", "c")


def test_the_stored_sample_resumes():
    shutil.copytree(ROOT / "tests/samples/checkpoint-sql-1", "saved")
    query = (
        "select i % 2, sum(i), max(repeat('é', i)) from generate_series(1, 9) i"
        " group by 1 order by 1"
    )
    found = whorl("sql", query, *SAVING).stdout.splitlines()[1:]
    assert found == ["0\t20\t" + "é" * 8, "1\t25\t" + "é" * 9]
    assert read_json("s.json")["resumed_from"] > 0
