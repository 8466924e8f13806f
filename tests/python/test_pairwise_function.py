"""whorl.pairwise and whorl.pairwise_distances."""

import subprocess
import sys

import numpy as np
import pyarrow.parquet
import pytest
from programs import ROOT
from programs import whorl as command
from proteins import make_proteins

import whorl

pytestmark = pytest.mark.release


def test_files_and_mappings_give_the_commands_results():
    queries, targets = make_proteins(copies=9)
    flags = ["--mode", "semiglobal", "--matrix", "BLOSUM45", "--gap-open", 7]
    options = {"mode": "semiglobal", "matrix": "BLOSUM45", "gap_open": 7}
    command("pairwise", "query.fa", "db.fa", *flags, "--cigar", "-o", "both.parquet")
    command("pairwise", "db.fa", *flags, "-o", "one.parquet", "--distances", "d.npy")
    both, one = (pyarrow.parquet.read_table(f"{name}.parquet") for name in ["both", "one"])
    assert whorl.pairwise(queries, "db.fa", cigar=True, **options).to_pydict() == both.to_pydict()
    assert whorl.pairwise(targets, **options).to_pydict() == one.to_pydict()
    np.testing.assert_array_equal(whorl.pairwise_distances(targets, **options), np.load("d.npy"))


@pytest.mark.parametrize(
    ("sequences", "options", "cause"),
    [
        ("MKVLAAGIVGLLLAQPSMAEE", {}, "a string is a path"),
        ({"q": "MK1"}, {}, "the queries: line 2"),
        ({"q": "MK"}, {"mode": "overlap"}, "local, global"),
        ({"q": "MK"}, {"mismatch": -1}, "mismatch takes"),
    ],
)
def test_bad_arguments_are_named(sequences, options, cause):
    with pytest.raises(ValueError, match=cause):
        whorl.pairwise(sequences, **options)


def test_all_ranks_get_the_results():
    make_proteins(copies=9)
    script = """
import whorl
assert whorl.pairwise("db.fa", cigar=True) == whorl.pairwise("db.fa", cigar=True, distributed=False)
square = whorl.pairwise_distances("db.fa")
assert square.any() and (square == whorl.pairwise_distances("db.fa", distributed=False)).all()
"""
    subprocess.run(
        [ROOT / "tests/support/launch", "2", sys.executable, "-c", script], check=True, timeout=120
    )
