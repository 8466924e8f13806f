"""whorl mf, and whorl predict and whorl recommend with its models."""

import shutil
from pathlib import Path

import mf_oracle
import numpy as np
import pandas as pd
import pytest
from learning import planted_ratings, predictions, table
from programs import ROOT, failure, read_json, whorl

ALL = planted_ratings()
KNOWN, HELD = ALL[:8000], ALL[8000:]
FIT = ["mf", "r.csv", "--model", "m.whorl", "--summary", "s.json"]
SMALL = "user,item,rating\nann,007,4\nann,7,1\nNA,007,5\nNA,9007199254740993,2.5\n"


@pytest.fixture(autouse=True)
def ratings(in_an_empty_folder):
    KNOWN.to_csv("r.csv", index=False)


def rmse(predicted, rows):
    return np.sqrt(np.mean((predicted - rows["rating"].to_numpy()) ** 2))


def test_ratings_match_numpy():
    pairs, values = KNOWN[["user", "item"]].to_numpy(), KNOWN["rating"].to_numpy()
    oracle = mf_oracle.explicit(pairs, values, (200, 120), 3, 0.05, 100)
    expected = oracle(HELD["user"].to_numpy(), HELD["item"].to_numpy())
    whorl(*FIT, "--rank", 3, "--lambda", 0.05, "--iterations", 100)
    assert predictions("m.whorl", HELD, ranks=2) == pytest.approx(expected, abs=2e-3)
    trained = rmse(predictions("m.whorl", KNOWN), KNOWN)
    assert read_json("s.json")["train_rmse"] == pytest.approx(trained, rel=1e-5)
    whorl(*FIT, "--rank", 3, "--lambda", 0.05, "--method", "sgd")
    assert rmse(predictions("m.whorl", HELD), HELD) < 1.02 * rmse(expected, HELD)


def test_implicit_feedback_matches_numpy_and_repeats_add_up():
    random = np.random.default_rng(0)
    counts = random.poisson(4 * random.beta(0.3, 0.8, (40, 2)) @ random.beta(0.3, 0.8, (2, 30)))
    counts[:, 0] += 1
    counts[0] += 1
    pairs = pd.DataFrame(np.indices(counts.shape).reshape(2, -1).T, columns=["user", "item"])
    pairs.loc[pairs.index.repeat(counts.ravel())].assign(plays=1).to_csv("r.csv", index=False)
    whorl(*FIT, "--implicit", "--rank", 2, "--lambda", 2, "--iterations", 300)
    expected = mf_oracle.implicit(counts, 2, 2, 300).ravel()
    assert predictions("m.whorl", pairs) == pytest.approx(expected, abs=2e-3)


def test_sgd_takes_values_of_any_scale():
    plays = KNOWN.assign(rating=np.exp(2 * KNOWN["rating"]).round())
    plays.to_csv("r.csv", index=False)
    whorl(*FIT, "--rank", 8, "--method", "sgd")
    assert read_json("s.json")["train_rmse"] < plays["rating"].std()


@pytest.mark.parametrize("method", ["als", "sgd"])
def test_validation_stops_early_and_keeps_the_best_iteration(method):
    fit = [*FIT, "--rank", 20, "--lambda", 0.002, "--method", method, "--validation", 0.2]
    whorl(*fit, "--iterations", 500)
    summary, model = read_json("s.json"), Path("m.whorl").read_bytes()
    assert summary["iterations"] == summary["best_iteration"] + 3 < 500
    whorl(*fit, "--iterations", summary["best_iteration"], ranks=3)
    assert Path("m.whorl").read_bytes() == model
    assert summary["validation_rmse"] == pytest.approx(
        rmse(predictions("m.whorl", HELD), HELD), rel=0.2
    )


@pytest.mark.parametrize("flags", [[], ["--method", "sgd"], ["--solver", "cg"], ["--lambda", 0]])
def test_ids_are_labels_and_strangers_count_as_zeros(flags):
    Path("r.csv").write_text(SMALL)
    whorl(*FIT, "--rank", 40, *flags)
    assert (read_json("s.json")["users"], read_json("s.json")["items"]) == (2, 3)
    asked = pd.DataFrame({"item": ["007", "7", "9007199254740992"], "user": ["ann", "ann", "bo"]})
    high, low, stranger = predictions("m.whorl", asked)
    assert high > low
    assert stranger == 3.125


@pytest.mark.parametrize(
    "text",
    [
        SMALL.replace(",", "::"),
        "".join(line + "::978300760\n" for line in SMALL.replace(",", "::").splitlines()[1:]),
        "\ufeffRatings of 2020\r\n\r\n"
        + SMALL.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        SMALL.replace(",", "\t").split("\n", 1)[1],
        SMALL.replace(",", ", "),
    ],
    ids=lambda text: text[:12],
)
def test_text_as_people_save_it(text):
    asked = pd.DataFrame({"user": ["ann", "NA", "NA"], "item": ["007", "7", "9007199254740993"]})
    results = []
    for content in (SMALL, text):
        Path("r.csv").write_text(content, newline="")
        whorl(*FIT, "--rank", 2)
        results.append(list(predictions("m.whorl", asked)))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "header",
    [
        "id,user_id,recipe_id,rating",
        "user_id,recipe_id,timestamp,rating",
        "recipe_id,user_id,rating",
        "timestamp,user_id,recipe_id,stars",
    ],
)
def test_one_known_name_is_enough(header):
    whorl(*FIT, "--rank", 2)
    expected = list(predictions("m.whorl", HELD))
    rows = KNOWN.set_axis(["user_id", "recipe_id", "rating"], axis=1)
    rows = rows.assign(id=range(8000), timestamp=1_600_000_000, stars=rows["rating"])
    rows[header.split(",")].to_csv("r.csv", index=False)
    whorl(*FIT, "--rank", 2)
    assert list(predictions("m.whorl", HELD)) == expected


@pytest.mark.parametrize("header", ["", "user,item\n", "who,what\n", "user,item,timestamp\n"])
def test_implicit_pairs_count_once_each(header):
    KNOWN.assign(rating=1).to_csv("r.csv", index=False)
    whorl(*FIT, "--rank", 2, "--implicit")
    expected = list(predictions("m.whorl", HELD))
    rows = KNOWN if "timestamp" in header else KNOWN[["user", "item"]]
    Path("r.csv").write_text(header + rows.to_csv(index=False, header=False))
    whorl(*FIT, "--rank", 2, "--implicit", ranks=2)
    assert list(predictions("m.whorl", HELD)) == expected


def test_pairs_as_people_ask_for_them():
    whorl(*FIT, "--rank", 2)
    expected = list(predictions("m.whorl", HELD))
    with_ids = table(whorl("predict", "m.whorl", "asked.csv", "--id", "user").stdout)
    assert with_ids.to_dict("list") == {"user": list(HELD["user"]), "prediction": expected}
    assert list(predictions("m.whorl", HELD.astype(float))) == expected
    assert (
        list(predictions("m.whorl", HELD.iloc[:, :2].set_axis(["who", "what"], axis=1))) == expected
    )
    assert "such as 'bo'" in whorl("predict", "m.whorl", "-", input="1,2\nbo,2\n").stderr


def test_row_numbers_for_users_get_a_warning():
    KNOWN.to_csv("r.csv", header=False)
    assert "no user has two ratings" in whorl(*FIT, "--rank", 2).stderr


def test_recommendations_leave_out_what_was_seen():
    whorl(*FIT, "--rank", 3)
    advice = table(whorl("recommend", "m.whorl", "--top", 5, ranks=2).stdout)
    assert list(advice["rank"]) == [1, 2, 3, 4, 5] * 200
    assert advice.merge(KNOWN).empty
    assert list(predictions("m.whorl", advice[["user", "item"]])) == list(advice["score"])
    scores = predictions("m.whorl", pd.DataFrame({"user": 7, "item": range(120)}))
    kept = whorl("recommend", "m.whorl", "-", "--keep-seen", input="user\n7\n").stdout
    assert list(table(kept)["item"]) == list(np.argsort(-scores)[:10])


def test_the_stored_samples_open():
    asked = pd.DataFrame({"user": ["ann", "NA", "bo"], "item": ["7", "007", "8"]})
    stored = predictions(ROOT / "tests/samples/fuzz_model/mf-1.whorl", asked)
    Path("r.csv").write_text(SMALL)
    for method in ["sgd", "als"]:
        shutil.copytree(ROOT / f"tests/samples/checkpoint-{method}-1", method)
        fit = [*FIT, "--rank", 2, "--method", method]
        whorl(*fit, "--checkpoint", method, environment={"WHORL_SIMD": "baseline"})
        assert read_json("s.json")["resumed_from"] > 0
        resumed = predictions("m.whorl", asked)
        whorl(*fit)
        assert resumed == pytest.approx(predictions("m.whorl", asked), abs=1e-3)
    assert stored == pytest.approx(resumed, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "words", "status", "message"),
    [
        (SMALL + "bo,8,good\n", "", 1, "line 6"),
        (SMALL + "bo,8,\n", "", 1, "line 6"),
        (SMALL + ",8,1\n", "", 1, "line 6"),
        (SMALL + "bo,8,-1\n", "--implicit", 1, "negative"),
        ('a\t"x\t1\nb\ty\t2\nc\t5" z\t3\nd\ty\t1\n', "", 1, "line 1: a quote opens"),
        ("user,item\n1,2\n", "", 1, "the value"),
        (SMALL, "--method sgd --learning-rate 1e9", 1, "learning rate"),
        (SMALL, "--method sgd --implicit", 2, "needs the method als"),
        (SMALL, "--validation 1", 2, "validation share"),
    ],
)
def test_mistakes_are_named(text, words, status, message):
    Path("r.csv").write_text(text)
    assert message in failure(*FIT, "--rank", 2, "-q", *words.split(), status=status)
    assert not Path("m.whorl").exists()
