"""whorl lda, and whorl predict with its models."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from learning import planted_texts, table, write_lines
from programs import ROOT, failure, read_json, whorl
from scipy.special import gammaln

FIT = ["lda", "c.txt", "--summary", "s.json"]
TEXTS = planted_texts()


@pytest.fixture(autouse=True)
def corpus(in_an_empty_folder):
    write_lines("c.txt", TEXTS)


def evidence(counts, prior):
    whole = counts.shape[1] * prior
    rows = gammaln(whole) - gammaln(counts.sum(axis=1) + whole)
    return rows.sum() + (gammaln(counts + prior) - gammaln(prior)).sum()


@pytest.mark.parametrize("k", [5, 300])
def test_all_figures_follow_from_the_last_assignment(k):
    write_lines("c.txt", [*TEXTS, ""])
    flags = ["-k", k, "--iterations", 7, "--alpha", 0.3, "--beta", 0.2, "--topics", "t.csv"]
    shares = table(whorl(*FIT, *flags).stdout)
    assert list(shares) == [f"topic_{topic}" for topic in range(k)]
    assert shares.iloc[-1].to_numpy() == pytest.approx(1 / k)
    of_documents = shares.to_numpy()[:-1] * (40 + k * 0.3) - 0.3
    assert of_documents == pytest.approx(of_documents.round(), abs=1e-9)
    rows = pd.read_csv("t.csv").pivot(index="topic", columns="word", values="count")
    of_topics = rows.reindex(range(k)).fillna(0).to_numpy()
    assert of_topics.sum(axis=1) == pytest.approx(of_documents.sum(axis=0), abs=1e-6)
    summary = read_json("s.json")
    assert (summary["tokens"], summary["vocabulary"]) == (12_000, 60)
    joint = evidence(of_documents, 0.3) + evidence(of_topics, 0.2)
    assert summary["log_likelihood"] == pytest.approx(joint / 12_000, rel=1e-9)


def test_coherence_is_the_npmi_of_the_top_words():
    whorl(*FIT, "-k", 4, "--iterations", 20, "--topics", "t.csv")
    bags = [set(text.split()) for text in TEXTS]

    def share(*words):
        return np.mean([bag.issuperset(words) for bag in bags])

    def npmi(a, b):
        return np.log(share(a, b) / share(a) / share(b)) / -np.log(share(a, b))

    tops = [list(rows["word"][:10]) for _, rows in pd.read_csv("t.csv").groupby("topic")]
    expected = np.mean([npmi(a, b) for top in tops for a in top for b in top if a < b])
    assert read_json("s.json")["coherence"] == pytest.approx(expected)


def test_held_out_perplexity_nears_that_of_the_truth():
    write_lines("new.txt", planted_texts(seed=1))
    whorl(*FIT, "-k", 1, "--held-out", "new.txt")
    assert read_json("s.json")["perplexity"] == pytest.approx(60, rel=0.02)
    whorl(*FIT, "-k", 6, "--held-out", "new.txt", ranks=2)
    # Four in five documents have 24 words, and the others 12.
    assert 24**0.8 * 12**0.2 < read_json("s.json")["perplexity"] < 24


def test_a_new_document_has_the_same_answer_alone_and_among_others():
    whorl(*FIT, "-k", 6, "--model", "m.whorl", "--topics", "t.csv")
    write_lines("new.txt", [*TEXTS[:30], "CW1, cw2 cw3 cw4 zebra cw5 cw6", "zebra"])
    shares = table(whorl("predict", "m.whorl", "new.txt", ranks=2).stdout).to_numpy()
    alone = table(whorl("predict", "m.whorl", "-", input="cw6 cw5 cw4 cw3 cw2 cw1").stdout)
    assert np.array_equal(alone.to_numpy()[0], shares[30])
    assert shares[31] == pytest.approx(1 / 6)
    firsts = pd.read_csv("t.csv").groupby("topic")["word"].first()
    assert shares[30, firsts.index[firsts.str.startswith("c")]].sum() > 0.85


@pytest.mark.parametrize("sync", ["rotate", "local-global"])
def test_four_ranks_each_hold_a_quarter_and_send_ever_less(sync):
    write_lines("c.txt", planted_texts(2000, 100, 400))
    fit = [*FIT, "-k", 50, "--iterations", 40, "--sync", sync]
    expected = whorl(*fit, "--model", "one.whorl").stdout
    whole = read_json("s.json")["model_bytes"]
    assert whorl(*fit, "--model", "four.whorl", "-t", 1, ranks=4).stdout == expected
    assert Path("one.whorl").read_bytes() == Path("four.whorl").read_bytes()
    summary = read_json("s.json")
    assert summary["sent_bytes"]["last_sweep"] < 0.6 * summary["sent_bytes"]["first_sweep"]
    if sync == "rotate":
        assert summary["model_bytes"] == pytest.approx(whole / 4, rel=0.1)


def test_a_small_budget_changes_nothing():
    write_lines("c.txt", planted_texts(4000, 100, 400))
    fit = [*FIT, "-k", 300, "--iterations", 3, "-o"]
    whorl(*fit, "plain.npy")
    whorl(*fit, "spilled.npy", "--memory", "2M")
    assert Path("plain.npy").read_bytes() == Path("spilled.npy").read_bytes()


def test_the_stored_samples_open():
    model = ROOT / "tests/samples/fuzz_model/lda-1.whorl"
    shares = table(whorl("predict", model, "-", input="Cats and dogs\nsun, moon").stdout).to_numpy()
    assert sorted(shares.argmax(axis=1)) == [0, 1]
    assert shares.max(axis=1) == pytest.approx(2.1 / 2.2, abs=0.02)
    shutil.copytree(ROOT / "tests/samples/checkpoint-lda-1", "saved")
    write_lines("c.txt", ["cats dogs cats dogs", "sun moon moon sun"] * 3)
    fit = [*FIT, "-k", 2, "--iterations", 30]
    assert whorl(*fit).stdout == whorl(*fit, "--checkpoint", "saved").stdout
    assert read_json("s.json")["resumed_from"] > 0


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("c.txt -k 70000", 2, "from 1 to 65,535"),
        ("c.txt -k 2 --alpha 0", 2, "alpha must be"),
        ("c.txt -k 2 --burn-in 5", 2, "--optimize-every"),
        ("c.txt -k 2 --min-count 99999", 1, "no word is left"),
        ("c.txt -k 2 --id name", 2, "--text"),
        ("c.txt -k 2 --topics c.txt", 2, "is the input"),
        ("none.txt -k 2", 1, "none.txt: cannot open"),
    ],
)
def test_mistakes_are_named(words, status, message):
    assert message in failure("lda", *words.split(), "-q", "-o", "o.csv", status=status)
    assert not Path("o.csv").exists()
