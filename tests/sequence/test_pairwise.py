"""whorl pairwise as a command. parasail is the oracle."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import parasail_scores
import pytest
from dna import bases, cells, mutated, write_fasta
from programs import failure, read_json, whorl
from proteins import ACIDS, protein, relative


def pairwise(*options, **how):
    return whorl("pairwise", "a.fa", "-q", *options, **how).stdout


def write_family(is_dna, count=70, longest=400):
    choices = random.Random(0)
    parents = [
        (bases if is_dna else protein)(choices, choices.randint(20, longest)) for _ in range(5)
    ]
    records = {}
    for at, parent in enumerate(choices.choices(parents, k=count)):
        rate = choices.uniform(0, 0.4)
        copy = mutated(choices, parent, rate) if is_dna else relative(choices, parent, rate)
        records[f"s{at}"] = copy[choices.randrange(9) :]
    write_fasta("a.fa", records)
    return records


def expect_parasails_scores(mode, is_dna):
    routine = f"{parasail_scores.PREFIXES[mode]}_scan_32"
    subprocess.run(
        parasail_scores.command(routine, Path("a.fa"), Path("p.csv"), 2, is_dna), check=True
    )
    expected = parasail_scores.read_scores(Path("p.csv"))
    for more in [[], ["--cigar"]]:
        assert [int(row[2]) for row in cells(pairwise("--mode", mode, *more))[1:]] == expected
    return expected


@pytest.mark.parametrize("is_dna", [True, False])
@pytest.mark.parametrize("mode", parasail_scores.PREFIXES)
def test_scores_are_parasails(mode, is_dna):
    write_family(is_dna)
    assert max(expect_parasails_scores(mode, is_dna)) > 255


@pytest.mark.parametrize(
    "matrix",
    ["BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90", "PAM30", "PAM70", "PAM250"],
)
def test_every_cell_of_a_matrix_is_parasails(matrix):
    write_fasta("a.fa", dict(enumerate(2 * f"{ACIDS}BZX*")))
    peer = parasail_scores.command("nw", Path("a.fa"), Path("p.csv"), 1, is_dna=False)
    subprocess.run([*peer, "-m", matrix.lower(), "-o", "50"], check=True)
    rows = cells(pairwise("--mode", "global", "--matrix", matrix, "--gap-open", 49))[1:]
    assert [int(row[2]) for row in rows] == parasail_scores.read_scores(Path("p.csv"))


@pytest.mark.release
@pytest.mark.parametrize("mode", parasail_scores.PREFIXES)
def test_long_pairs_pass_sixteen_bits_in_little_memory(mode):
    choices = random.Random(1)
    long = bases(choices, 35_000)
    write_fasta("a.fa", {"long": long, "near": mutated(choices, long, 0.005), "bit": long[:90]})
    scores = expect_parasails_scores(mode, True)
    assert scores[0] > 2**16
    assert mode != "global" or scores[1] < -(2**16)
    pairwise("--mode", mode, "--cigar", "--summary", "s.json")
    assert read_json("s.json")["peak_memory_bytes"] < 100e6


def test_the_columns_of_a_known_alignment():
    write_fasta("a.fa", {"q one": "ccACGTTGCAAGTTTGGATCCATGAcc", "none": "N"})
    write_fasta("b.fa", {"t": "GGGGACGUUGCAAGGGATCGATGAGG"})
    assert cells(pairwise("b.fa", "--cigar", "--gap-open", 2, "--gap-extend", 1)) == [
        ["query", "target", "score", "query_start", "query_end", "target_start", "target_end",
         "identity", "cigar"],
        ["q", "t", "30", "3", "25", "5", "24", repr(19 / 23), "10=3I5=1X4="],
        ["none", "t", "0", "0", "0", "0", "0", "0", "*"],
    ]  # fmt: skip


@pytest.mark.parametrize("ranks", [1, 3])
def test_distances_are_one_less_the_identities(ranks):
    names = list(write_family(is_dna=False))
    expected = pairwise("--mode", "global", "--cigar", "-t", 1)
    pairwise("--mode", "global", "--cigar", "-o", "out.tsv", "--distances", "d.npy", ranks=ranks)
    pairwise("--mode", "global", "--distances", "d.csv", "--memory", "1M", ranks=ranks)
    assert Path("out.tsv").read_text() == expected
    square = pd.read_csv("d.csv", engine="pyarrow")
    assert list(square) == names
    upper = np.zeros(square.shape)
    upper[np.triu_indices(len(names), 1)] = [1 - float(row[7]) for row in cells(expected)[1:]]
    np.testing.assert_array_equal(square, upper + upper.T)
    np.testing.assert_array_equal(square, np.load("d.npy"))


def test_the_letters_pick_the_scores_and_a_doubtful_choice_is_warned_of():
    write_family(is_dna=True, count=3)
    assert "2/-3 with gaps of 5 + 2 L" in whorl("pairwise", "a.fa").stderr
    assert "look like DNA" in whorl("pairwise", "a.fa", "--matrix", "pam30").stderr
    write_family(is_dna=False, count=3)
    assert "BLOSUM62 with gaps of 11 + 1 L" in whorl("pairwise", "a.fa").stderr
    assert "don't look like DNA" in whorl("pairwise", "a.fa", "--match", 1).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("b.fa --distances d.csv", "leave out B"),
        ("--matrix BLOSUM62 --match 1", "either a matrix"),
        ("--mismatch -3", "from 0 to 100"),
        ("--gap-open 0 --gap-extend 0", "must cost something"),
        ("-o out.npy", ".npy"),
    ],
)
def test_options_that_do_not_fit_are_named(flags, cause):
    write_family(is_dna=True, count=3)
    assert cause in failure("pairwise", "a.fa", "-q", *flags.split(), status=2)


def test_bad_input_leaves_no_output():
    Path("a.fa").write_text(">a\nMKV\n>b\nMK\nerror: 7\n")
    assert "a.fa: line 5" in failure("pairwise", "a.fa", "-o", "out.tsv", "--distances", "d.csv")
    assert [path.name for path in Path().iterdir()] == ["a.fa"]


@pytest.mark.parametrize("stray", [".....", "Job finished"])
def test_a_few_other_letters_do_not_make_dna_a_protein(stray):
    dna = bases(random.Random(0), 60)
    Path("a.fa").write_text(f">a\n{dna}\n>b\n{dna}\n{stray}\n")
    assert "a.fa: line 5" in failure("pairwise", "a.fa")
    assert "holds DNA" in failure("search", "a.fa", "a.fa", "--task", "blastp")


def test_words_among_residues_get_a_warning_and_blocks_of_ten_none():
    Path("a.fa").write_text(">a\nmkvlaagiwh edrst\n>b\nMKVLAAGIWHEDRST\nJob finished\n")
    assert "line 5 looks like words" in whorl("pairwise", "a.fa").stderr


def test_ranks_map_one_packed_copy_of_a_large_file():
    letters = "MKVLAAGIWDEFHNPQRSTY" * 500
    write_fasta("b.fa", {f"t{at}": letters[at % 20 :] for at in range(1700)})
    write_fasta("a.fa", {"q": "WIGAAL"})
    alone = whorl("pairwise", "a.fa", "b.fa").stdout
    assert not Path("b.fa.whorl-packed").exists()
    assert whorl("pairwise", "a.fa", "b.fa", ranks=3).stdout == alone
    assert Path("b.fa.whorl-packed").stat().st_size > 16 << 20
