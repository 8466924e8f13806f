"""whorl search as a command."""

import gzip
import random
import signal
import subprocess
import time
from pathlib import Path

import pyarrow.parquet
import pytest
from dna import bases, cells, make_family, mutated, reverse_complement, search, write_fasta
from programs import command_line, failure, read_json, whorl


@pytest.fixture
def expected():
    make_family(copies=12)
    return search("--task", "blastn")


def test_threads_ranks_and_the_cache_change_no_byte(expected):
    assert Path("db.fa.whorl-packed").exists()
    assert search("--task", "blastn", "-t", 5, "--memory", "1M", "--no-cache") == expected
    assert search("--task", "blastn", "-t", 1, ranks=3) == expected
    flags = [
        "search",
        "-task=blastn",
        "-subject",
        "db.fa",
        "-soft_masking",
        "T",
        "-dust",
        "20 64 1",
    ]
    Path("db.fa.whorl-packed").unlink()
    assert whorl(*flags, input=Path("query.fa").read_text()).stdout == expected
    assert not Path("db.fa.whorl-packed").exists()


def test_filters_and_limits_only_leave_out_rows(expected):
    rows = cells(expected)
    assert cells(search("--task", "blastn", "--evalue", 1e-60)) == [
        row for row in rows if float(row[10]) <= 1e-60
    ]
    alike = cells(search("--task", "blastn", "--perc-identity", 88))
    assert sorted(alike) == sorted(row for row in rows if float(row[2]) >= 88)
    subjects = {
        row[0]: list(dict.fromkeys(other[1] for other in rows if other[0] == row[0]))
        for row in rows
    }
    best_two = [row for row in rows if row[1] in subjects[row[0]][:2]]
    assert cells(search("--task", "blastn", "--max-target-seqs", 2)) == best_two
    firsts = [row for before, row in zip([[], *rows], rows, strict=False) if before[:2] != row[:2]]
    assert cells(search("--task", "blastn", "--max-hsps", 1)) == firsts
    assert len(best_two) < len(rows) > len(firsts)


def test_the_name_of_the_output_picks_its_form(expected):
    for name in ["hits.out", "hits.tsv.gz", "hits.csv", "hits.parquet"]:
        search("--task", "blastn", "-o", name, ranks=2 if name.endswith("parquet") else 1)
    assert (
        Path("hits.out").read_text()
        == gzip.decompress(Path("hits.tsv.gz").read_bytes()).decode()
        == expected
    )
    assert Path("hits.csv").read_text() == expected.replace("\t", ",")
    table = pyarrow.parquet.read_table("hits.parquet")
    assert table["qseqid"].to_pylist() == [row[0] for row in cells(expected)]
    assert table["send"].to_pylist() == [int(row[9]) for row in cells(expected)]


def test_a_title_stays_one_cell():
    gene = bases(random.Random(0), 90)
    write_fasta("query.fa", {"q": gene})
    write_fasta("db.fa", {'gi|1|x a\tb, "c"': reverse_complement(gene)})
    assert search("--outfmt", "6 sseqid stitle sstart") == 'gi|1|x\tgi|1|x a b, "c"\t90\n'
    assert search("--outfmt", "10 stitle send") == '"gi|1|x a b, ""c""",1\n'


def test_a_title_in_another_encoding_leaves_a_table_readable():
    gene = bases(random.Random(0), 90)
    Path("query.fa").write_text(f">q\N{NO-BREAK SPACE}one\n{gene}\n")
    Path("db.fa").write_text(f">s café\n{gene}\n", encoding="latin-1")
    search("--outfmt", "6 qseqid stitle", "-o", "hits.parquet")
    assert pyarrow.parquet.read_table("hits.parquet").to_pylist() == [
        {"qseqid": "q", "stitle": "s caf?"}
    ]


def test_the_packed_copy_is_as_private_as_the_database():
    make_family(copies=2)
    Path("db.fa").chmod(0o600)
    search()
    assert Path("db.fa.whorl-packed").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("ranks", [1, 2])
def test_no_queries_give_no_hits_but_no_database_is_an_error(ranks):
    make_family(copies=2)
    Path("none.fa").touch()
    done = whorl("search", "none.fa", "db.fa", "-q", "--report", "r.html", ranks=ranks)
    assert done.stdout == ""
    assert "none.fa: it has no sequence" in done.stderr
    assert "none.fa: it has no sequence" in failure("search", "query.fa", "none.fa")


def test_the_summary_follows_the_items_through_the_stages(expected):
    search("--task", "blastn", "--topology", "mixed", "--summary", "s.json", ranks=2)
    summary = read_json("s.json")
    stages = summary["stages"]
    assert [stage["has_queue"] for stage in stages] == [False, True, False, False, False, False]
    assert [stage["items_out"] for stage in stages[:-1]] == [
        stage["items_in"] for stage in stages[1:]
    ]
    assert stages[-1]["items_out"] >= summary["hits"] == expected.count("\n")


def test_queries_that_can_have_no_hits_are_named_once():
    make_family(copies=2)
    write_fasta(
        "query.fa", {"unknown": "N" * 90, "short": "ACGTTGCA", "dull": "AC" * 60, "none": ""}
    )
    done = whorl("search", "query.fa", "db.fa", "-q")
    assert done.stdout == ""
    empty, short, masked = done.stderr.splitlines()
    assert "1 empty record" in empty
    assert "'unknown' and 1 other" in short
    assert "'dull'" in masked
    assert "--dust no" in masked


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-culling_limit 1", "-culling_limit is not supported"),
        ("-taxids 9606", "-taxids is not supported"),
        ("-ungapped", "-ungapped is not supported"),
        ("-task dc-megablast", "dc-megablast"),
        ("-soft_masking false", "hard masking is only for blastp"),
        ("-evalue -outfmt 6", "-evalue needs a value"),
        ("-evalue 0", "above 0"),
        ("-outfmt 5", "format '5' is not supported"),
        ("-outfmt 7 -out hits.parquet", "is text"),
        ("-out hits.xml", "can't be written as .xml"),
        ("-reward 3 -penalty -7", "use 1/-1"),
        ("-task blastn -gapopen 1", "5/2, 4/2, 2/2, or at least 6/4"),
        ("-perc_identity 101", "from 0 to 100"),
        ("-penalty 3", "from -30 to -1"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(flags, cause):
    message = failure("search", "-query", "q", "-db", "d", *flags.split(), status=2)
    assert all(part in message for part in cause.split(", "))


def test_bad_input_leaves_no_output():
    make_family(copies=2)
    assert "'staxids' is not supported" in failure(
        "search", "q", "d", "--outfmt", "6 staxids", status=2
    )
    Path("made.nsq").touch()
    assert "makeblastdb" in failure("search", "query.fa", "made", "-o", "hits")
    write_fasta("protein.fa", {"p": "MKVLAEQ"})
    assert "protein.fa: line 2" in failure("search", "protein.fa", "db.fa", "-o", "hits")
    assert "is the input" in failure("search", "query.fa", "db.fa", "-o", "db.fa", status=2)
    assert not Path("hits").exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_bytes(number):
    choices = random.Random(1)
    unit = bases(choices, 300)
    write_fasta("query.fa", {f"q{at}": mutated(choices, unit, 0.1) for at in range(30)})
    write_fasta(
        "db.fa",
        {"s": "".join(mutated(choices, unit, 0.1) + bases(choices, 900) for _ in range(900))},
    )
    options = ["--task", "blastn", "--outfmt", "7 std btop"]
    saving = [
        *options,
        "--checkpoint",
        "saved",
        "--checkpoint-every",
        0,
        "-o",
        "hits",
        "--summary",
        "s.json",
    ]
    with subprocess.Popen(
        command_line("whorl", "search", "query.fa", "db.fa", "-q", "-t", 1, *saving)
    ) as process:
        while process.poll() is None and not list(Path("saved").glob("*.whorl")):
            time.sleep(0.001)
        process.send_signal(number)
    assert process.returncode != 0
    assert not Path("hits").exists()
    assert "the word size" in failure(
        "search", "query.fa", "db.fa", "-q", *saving, "--word-size", 12
    )
    options += ["--evalue", 1e-50]
    search(*saving, "--evalue", 1e-50, ranks=2)
    assert read_json("s.json")["resumed_from"] > 0
    assert Path("hits").read_text() == search(*options)


@pytest.mark.release
@pytest.mark.parametrize("task", ["megablast", "blastn"])
@pytest.mark.parametrize("unit", ["A", "GGAAT"])
def test_repeats_stay_within_bounded_memory(task, unit):
    write_fasta("query.fa", {"q": unit * (3000 // len(unit))})
    write_fasta("db.fa", {"s": unit * (40_000 // len(unit))})
    rows = cells(search("--task", task, "--dust", "no", "-t", 2, "--summary", "s.json"))
    assert rows[0][2:10] == ["100.000", "3000", "0", "0", "1", "3000", "1", "3000"]
    summary = read_json("s.json")
    assert summary["stages"][1]["items_out"] > 1e6
    assert summary["peak_memory_bytes"] < 150e6


@pytest.mark.long
def test_a_database_of_more_than_four_billion_bases():
    choices = random.Random(2)
    gene, filler = bases(choices, 500), bases(choices, 1_000_000).encode()
    write_fasta("query.fa", {"q": gene})
    member = gzip.compress(b"N" * 99_000_000 + filler + b"\n")
    Path("db.fa").write_bytes(gzip.compress(b">s\n") + member * 44 + gzip.compress(gene.encode()))
    (row,) = cells(search("--memory", "300M", "--summary", "s.json", timeout=900))
    assert row[8:10] == ["4400000001", "4400000500"]
    search("--memory", "300M", "--summary", "s.json")
    assert read_json("s.json")["peak_memory_bytes"] < 300 << 20
