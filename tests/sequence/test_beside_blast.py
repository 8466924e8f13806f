"""BLAST+ is the oracle."""

import random
import re

import pytest
from blast_agreement import Agreement
from dna import bases, beside_blast, cells, make_family, write_fasta


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-task blastn",
        "-task blastn-short",
        "-task blastn -dust no -strand minus",
        "-strand plus -word_size 16",
        "-word_size 64",
        "-task blastn -word_size 7 -evalue 100",
        "-reward 2 -penalty -3 -gapopen 0 -gapextend 0",
        "-task blastn -reward 1 -penalty -1 -gapopen 2 -gapextend 1",
        "-task blastn -reward 4 -penalty -5 -gapopen 12 -gapextend 8",
        "-task blastn -reward 2 -penalty -3 -gapopen 8 -gapextend 6",
        "-task blastn -reward 2 -penalty -4 -gapopen 4 -gapextend 4",
        "-task blastn -reward 2 -penalty -4 -gapopen 6 -gapextend 6",
        "-task blastn -perc_identity 85 -qcov_hsp_perc 92",
    ],
)
def test_it_has_blasts_hits(flags):
    make_family()
    own, blast = beside_blast("-outfmt", 6, *flags.split())
    assert blast.count("\n") > 20
    agreement = Agreement.of(own, blast)
    assert agreement.is_close(), agreement
    # BLAST's first look at a seed is rough, and loses a few.
    assert agreement.strong_extra <= 2
    assert agreement.misprinted == 0


def test_with_affine_gaps_megablast_scores_no_worse_than_blasts_greedy_extension():
    make_family()
    own, blast = beside_blast("-outfmt", "6 std score", "-gapopen", 2, "-gapextend", 1)
    assert Agreement.of(own, blast).strong_found == 1
    scores = {(*row[:2], *row[6:10]): int(row[12]) for row in cells(own)}
    gains = [
        scores[key] - int(row[12])
        for row in cells(blast)
        if (key := (*row[:2], *row[6:10])) in scores
    ]
    assert len(gains) > 50
    assert min(gains) == 0


def test_the_measure_of_agreement_sees_what_is_wrong():
    make_family()
    own, blast = beside_blast("-outfmt", 6)
    assert not Agreement.of(own[: own.index("gene3")], blast).is_close()
    assert Agreement.of(own.replace("chr1", "chr9"), blast).strong_extra > 0
    assert Agreement.of(own.replace("e-", "E-"), blast).misprinted > 0


COLUMNS = (
    "std qseqid sseqid qacc sacc sallseqid score qlen slen nident gaps positive ppos qseq sseq btop"
    " sstrand frames qframe sframe stitle salltitles qcovs qcovhsp"
)


@pytest.mark.parametrize("task", ["megablast", "blastn"])
@pytest.mark.parametrize("layout", ["0", "6", f"7 {COLUMNS}", "10 std qlen", "6 sseqid score std"])
def test_the_text_is_blasts(task, layout):
    make_family(seed=1, copies=3, farthest=0.06)
    own, blast = (
        re.sub(r"BLASTN .*\n|(?s:Reference: .*?\n\n\n\n)|Posted date: .*", "", text)
        for text in beside_blast("-task", task, "-outfmt", layout, "-evalue", 1e-4)
    )
    assert blast.count("chr") > 12
    assert own == blast


def test_megablast_keeps_a_short_flank_beside_a_long_gap():
    choices = random.Random(3)
    queries, subjects = {}, {}
    for case in range(200):
        flanks = [bases(choices, 150), bases(choices, choices.randrange(40, 60))]
        choices.shuffle(flanks)
        pair = ["".join(flanks), bases(choices, choices.randrange(12, 30)).join(flanks)]
        choices.shuffle(pair)
        queries[f"q{case}"], subjects[f"s{case}"] = pair
    write_fasta("query.fa", queries)
    write_fasta("db.fa", subjects)
    own, blast = beside_blast("-outfmt", 6)
    assert blast.count("\n") > 230
    assert Agreement.of(own, blast).strong_found == 1


def test_a_degenerate_primer_is_found_on_both_strands():
    choices = random.Random(4)
    site = "GTGCCAGCAGCCGCGGTAA"
    write_fasta("query.fa", {"f": "GTGYCAGCMGCCGCGGTAA", "r": "TTACCGCGGCKGCTGRCAC"})
    write_fasta("db.fa", {"s": bases(choices, 900_000) + site + bases(choices, 900_000)})
    own, blast = (
        [row[:10] for row in cells(text) if row[3] == "19"]
        for text in beside_blast("-task", "blastn-short", "-outfmt", 6)
    )
    assert [row[8] for row in blast] == ["900001", "900019"]
    assert own == blast


def test_positions_and_e_values_of_format_0_line_up_as_in_blast():
    choices = random.Random(5)
    gene = bases(choices, 1000)
    write_fasta("query.fa", {"q": gene})
    write_fasta("db.fa", {"whole": gene, "third": gene[:300], "bit": gene[:100]})
    own, blast = (
        text[text.index("Query=") : text.index("Lambda")] for text in beside_blast("-outfmt", 0)
    )
    assert own == blast
