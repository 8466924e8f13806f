"""Programs that are written against the engine."""

from collections import Counter
from pathlib import Path

import pytest
from programs import ROOT, run


@pytest.mark.parametrize("ranks", [1, 3])
def test_word_count(ranks):
    text = (ROOT / "LICENSE").read_text() * 30
    Path("text").write_text(text)
    commonest = sorted(Counter(text.split()).items(), key=lambda entry: (-entry[1], entry[0]))
    expected = "".join(f"{word}\t{count}\n" for word, count in commonest[:10])
    assert run("word_count", "text", ranks=ranks).stdout == expected


def test_logistic_regression():
    alone = run("logistic_regression").stdout
    assert [float(weight) for weight in alone.split()] == pytest.approx([-0.5, 2, -1], abs=0.05)
    assert run("logistic_regression", ranks=3).stdout == alone


@pytest.mark.parametrize("example", ["word_count", "logistic_regression", "widest_paths"])
def test_examples_are_short(example):
    assert len((ROOT / f"examples/{example}.cpp").read_text().splitlines()) < 80


@pytest.mark.parametrize("failing", [[0], [2], [1, 2], [0, 1, 2]])
def test_an_error_on_any_rank_ends_all_with_one_message(failing):
    errors = run("failing_program", *failing, ranks=3, status=1).stderr
    assert errors.count("error: on rank") == 1
    assert f"failing: error: on rank {failing[0]}\n" in errors


@pytest.mark.long
def test_collectives_carry_more_than_2_gib():
    assert "PASSED" in run("large_test", ranks=2, timeout=900).stdout


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_pipeline_example_counts_twin_primes(ranks):
    assert run("twin_primes", 7, ranks=ranks).stdout.startswith("2 pairs")
    assert run("twin_primes", 10**7, ranks=ranks).stdout.startswith("58980 pairs")


def test_all_four_ways_learn_and_are_the_same_on_ranks():
    alone, on_ranks = (
        [line.split("\t")[:3] for line in run("four_ways", ranks=ranks).stdout.splitlines()]
        for ranks in (1, 3)
    )
    assert alone == on_ranks
    assert len({way for way, sweep, error in alone if sweep == "10" and float(error) < 0.2}) == 4
