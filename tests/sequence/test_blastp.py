"""whorl search --task blastp. BLAST+ is the oracle."""

import random
import re
from pathlib import Path

import pytest
from blast_agreement import PairAgreement
from dna import bases, beside_blast, cells, search, write_fasta
from programs import failure, read_json, whorl
from proteins import make_proteins, protein

BLASTP = ["-task", "blastp"]


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-comp_based_stats 0",
        "-comp_based_stats 1",
        "-comp_based_stats 3",
        "-seg yes",
        "-seg yes -soft_masking true",
        "-gapopen 9 -gapextend 2",
        "-word_size 2 -threshold 9",
        "-window_size 0",
        *(f"-matrix BLOSUM{number}" for number in [45, 50, 80, 90]),
        *(f"-matrix PAM{number}" for number in [30, 70, 250]),
    ],
)
def test_it_has_blasts_hits_and_scores(flags):
    make_proteins()
    own, blast = beside_blast(*BLASTP, "-outfmt", 6, *flags.split())
    assert blast.count("\n") > 150
    agreement = PairAgreement.of(own, blast)
    assert agreement.is_close(), agreement
    assert agreement.found > 0.95
    assert PairAgreement.of(blast, own).strong_found == 1


def test_the_measure_of_agreement_sees_what_is_wrong():
    make_proteins()
    own, blast = beside_blast(*BLASTP, "-outfmt", 6)
    assert not PairAgreement.of(own[: own.index("p5")], blast).is_close()
    assert not PairAgreement.of(search(*BLASTP, "--comp-based-stats", 0), blast).is_close()


@pytest.mark.parametrize("adjustment", [0, 1, 2])
@pytest.mark.parametrize(
    "layout", ["0", "7 std score nident positive ppos gaps qseq sseq btop frames sstrand qcovs"]
)
def test_the_text_is_blasts(layout, adjustment):
    make_proteins(seed=1, copies=12, farthest=0.3)
    flags = ["-outfmt", layout, "-evalue", 1e-4, "-comp_based_stats", adjustment]
    own, blast = (
        re.sub(r"BLASTP .*\n|(?s:Reference.*?\n\n\n+)|Posted date: .*", "", text)
        for text in beside_blast(*BLASTP, *flags)
    )
    assert blast.count("\n") > 30
    assert own == blast


def test_seg_masks_what_blast_does():
    choices = random.Random(2)
    records = {}
    for case in range(80):
        dull = choices.choices(choices.choices("QPSGEKA", k=4), k=choices.randint(5, 30))
        records[f"q{case}"] = protein(choices, 70) + "".join(dull) + protein(choices, 70)
    write_fasta("query.fa", records)
    write_fasta("db.fa", records)
    flags = [*BLASTP, "-comp_based_stats", 0, "-evalue", 1e-30, "-outfmt", "6 qseqid score"]
    own, blast = beside_blast(*flags, "-seg", "yes")
    assert len(set(blast.splitlines()) - set(search(*flags).splitlines())) > 50
    assert own == blast


def test_resources_and_a_stricter_e_value_change_no_row():
    make_proteins()
    expected = search(*BLASTP)
    assert Path("db.fa.whorl-packed").exists()
    assert search(*BLASTP, "-t", 5, "--memory", "1M", "--no-cache") == expected
    assert search(*BLASTP, "-t", 1, "--summary", "s.json", ranks=3) == expected
    assert read_json("s.json")["stages"][3]["name"] == "two-hit extension"
    for evalue in [1e-3, 1e-30]:
        assert cells(search(*BLASTP, "--evalue", evalue)) == [
            row for row in cells(expected) if float(row[10]) <= evalue
        ]


def test_spellings_of_a_protein_file():
    queries, _ = make_proteins(copies=20)
    write_fasta("query.fa", {title: f"{letters}*" for title, letters in queries.items()})
    expected = search(*BLASTP)
    text = "".join(
        f">{title}\r\n{letters[:9]} -\r\n\r\n{letters[9:].lower()}.\r\n"
        for title, letters in queries.items()
    )
    Path("query.fa").write_text("\ufeff" + text)
    assert search(*BLASTP) == expected != ""


def test_dna_and_proteins_are_not_taken_for_each_other():
    make_proteins(copies=5)
    write_fasta("dna.fa", {"d": bases(random.Random(0), 500)})
    write_fasta("peptide.fa", {"g": "GATTACAGA"})
    assert "dna.fa: it holds DNA" in failure("search", "dna.fa", "db.fa", "-q", *BLASTP)
    whorl("search", "peptide.fa", "db.fa", *BLASTP)
    # Each finds the other's packed copy.
    assert "takes the task blastp" in failure("search", "dna.fa", "db.fa", "-q")
    whorl("search", "dna.fa", "dna.fa")
    assert "dna.fa: it holds DNA" in failure("search", "query.fa", "dna.fa", "-q", *BLASTP)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-task blastp -matrix BLOSUM63", "BLOSUM45"),
        ("-task blastp -gapopen 3", "11/1"),
        ("-task blastp -strand plus", "only for DNA"),
        ("-task blastp -word_size 11", "from 2 to 7"),
        ("-task blastp-fast", "blastp-fast"),
        ("-matrix BLOSUM62", "only for blastp"),
    ],
)
def test_options_that_do_not_fit_are_named(flags, cause):
    assert cause in failure("search", "q", "d", *flags.split(), status=2)


def test_a_protein_past_the_limit_is_refused():
    make_proteins(copies=1)
    write_fasta("db.fa", {"long": "MKLE" * 250_001})
    assert "the limit is 1,000,000" in failure("search", "query.fa", "db.fa", "-q", *BLASTP)
