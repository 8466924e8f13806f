"""whorl.search."""

import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest
from dna import make_family, search
from programs import ROOT
from proteins import make_proteins

import whorl

pytestmark = pytest.mark.release


def test_files_and_mappings_give_the_commands_table():
    genes, database = make_family(copies=6)
    flags = "-task blastn -evalue 1e-3 -max_hsps 2 -dust no -word_size 9 -perc_identity 75"
    search(*flags.split(), "--outfmt", "6 std sseq stitle", "-o", "hits.parquet")
    options = {"task": "blastn", "evalue": 1e-3, "max_hsps": 2, "dust": False, "word_size": 9}
    options |= {"perc_identity": 75, "columns": ["std", "sseq", "stitle"]}
    expected = pyarrow.parquet.read_table("hits.parquet").to_pydict()
    assert len(expected["sseq"]) > 20
    assert whorl.search("query.fa", "db.fa", **options).to_pydict() == expected
    assert whorl.search(genes, database, n_threads=3, **options).to_pydict() == expected


def test_blastp_takes_the_commands_options():
    queries, database = make_proteins(copies=30)
    flags = "-task blastp -matrix PAM70 -comp_based_stats 1 -threshold 12 -window_size 30 -seg yes"
    search(*flags.split(), "-soft_masking", "true", "-o", "hits.parquet")
    options = {"task": "blastp", "matrix": "PAM70", "comp_based_stats": 1, "threshold": 12}
    hits = whorl.search(queries, database, **options, window_size=30, seg=True, soft_masking=True)
    assert hits.num_rows > 20
    assert hits.to_pydict() == pyarrow.parquet.read_table("hits.parquet").to_pydict()


def test_no_hits_are_a_typed_table_and_a_warning():
    with pytest.warns(UserWarning, match="'q' can have no hits"):
        table = whorl.search({"q": "ACGT"}, {"s": b"ACGT"}, columns="sseqid length evalue")
    assert (table.num_rows, table.schema.types) == (0, [pa.string(), pa.int64(), pa.float64()])


@pytest.mark.parametrize(
    ("query", "options", "kind", "cause"),
    [
        ("absent.fa", {}, FileNotFoundError, "absent.fa"),
        ("ACGTACGTACGTAA", {}, ValueError, "a string is a path"),
        (["ACGT"], {}, TypeError, "list is not a path"),
        ({"q": None}, {}, TypeError, "not text"),
        ({"q": "AC\n>r\nGT"}, {}, ValueError, "'>' in the sequence 'q'"),
        ({"q\nAC": "GT"}, {}, ValueError, "line break"),
        ({"q": "MKVLE"}, {}, ValueError, "the queries: .* protein"),
        ({"q": "ACGT"}, {"task": "blastx"}, ValueError, "megablast, blastn"),
        ({"q": "ACGT"}, {"dust": "no"}, ValueError, "dust takes"),
        ({"q": "ACGT"}, {"columns": "taxid"}, ValueError, "'taxid' is not supported"),
    ],
)
def test_bad_arguments_are_named(query, options, kind, cause):
    with pytest.raises(kind, match=cause):
        whorl.search(query, {"s": "ACGT"}, **options)


def test_all_ranks_get_the_table():
    make_family(copies=6)
    script = """
import pytest, whorl
table = whorl.search("query.fa", "db.fa")
assert table.num_rows > 0 and table == whorl.search("query.fa", "db.fa", distributed=False)
with pytest.raises(ValueError, match="different sequences"):
    whorl.search({"q": "ACGT" * (1 + whorl.world().rank)}, "db.fa")
"""
    subprocess.run(
        [ROOT / "tests/support/launch", "2", sys.executable, "-c", script], check=True, timeout=120
    )
