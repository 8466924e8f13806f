"""whorl.LDA and whorl.MF."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import programs
import pytest
import scipy.sparse
from learning import planted_ratings, planted_texts, predictions, table, write_lines
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from test_mpi import mpirun

import whorl

pytestmark = pytest.mark.release
TEXTS = planted_texts()
COUNTS = CountVectorizer().fit_transform(TEXTS)
RATINGS = planted_ratings()
PAIRS = RATINGS[["user", "item"]]


@pytest.mark.parametrize(
    "documents",
    ["c.txt", TEXTS, pd.Series(TEXTS), [text.split() for text in TEXTS], COUNTS, COUNTS.toarray()],
    ids=lambda documents: type(documents).__name__,
)
def test_documents_in_any_form_give_the_commands_shares(documents):
    write_lines("c.txt", TEXTS)
    expected = table(programs.whorl("lda", "c.txt", "-k", 4, "--iterations", 9).stdout)
    shares = whorl.LDA(4, max_iter=9).fit_transform(documents)
    assert shares == pytest.approx(expected.to_numpy(), rel=1e-14)


def test_a_topic_model_is_the_commands_and_survives_storage():
    write_lines("c.txt", TEXTS)
    programs.whorl("lda", "c.txt", "-k", 6, "--model", "command.whorl")
    model = whorl.LDA(6).fit(TEXTS)
    model.save("own.whorl")
    assert Path("own.whorl").read_bytes() == Path("command.whorl").read_bytes()
    expected = table(programs.whorl("predict", "own.whorl", "c.txt").stdout).to_numpy()
    for copy in [model, whorl.load("own.whorl"), pickle.loads(pickle.dumps(model))]:
        assert np.array_equal(copy.transform(TEXTS), expected)
    assert (model.components_ - model.beta_).sum() == pytest.approx(12_000)
    assert {words[0][0] for words in model.top_words()} == set("abcde")


def test_a_grid_search_finds_enough_topics():
    pipeline = make_pipeline(CountVectorizer(), whorl.LDA(max_iter=50))
    search = GridSearchCV(pipeline, {"lda__n_components": [1, 2, 6]}, cv=2).fit(TEXTS)
    assert search.best_params_ == {"lda__n_components": 6}


@pytest.mark.parametrize(
    ("documents", "message"),
    [(COUNTS * 0.5, "tf-idf"), (-COUNTS, "whole counts"), ([["a b"]], "white space"), ([""], "no")],
)
def test_bad_documents_raise(documents, message):
    with pytest.raises(ValueError, match=message):
        whorl.LDA(2).fit(documents)


@pytest.mark.parametrize(
    "given",
    [
        ("r.csv",),
        (RATINGS,),
        (pl.from_pandas(RATINGS),),
        (RATINGS.to_numpy(),),
        (PAIRS, RATINGS["rating"]),
    ],
    ids=lambda given: type(given[0]).__name__,
)
def test_ratings_in_any_form_give_the_commands_predictions(given):
    RATINGS.to_csv("r.csv", index=False)
    programs.whorl("mf", "r.csv", "--rank", 3, "--model", "m.whorl")
    assert list(whorl.MF(3).fit(*given).predict(PAIRS)) == list(predictions("m.whorl", PAIRS))


def test_a_sparse_matrix_keeps_its_rows_and_columns():
    matrix = scipy.sparse.coo_array((RATINGS["rating"], PAIRS.to_numpy().T), (201, 120))
    model = whorl.MF(3, regularization=0.02).fit(matrix)
    assert list(model.users_) == list(range(201))
    assert not model.user_factors_[200].any()
    scores = model.user_factors_ @ model.item_factors_.T + model.item_biases_
    scores += model.user_biases_[:, None] + model.mean_
    assert model.predict(matrix) == pytest.approx(scores[matrix.row, matrix.col], abs=1e-5)
    assert model.score(PAIRS, RATINGS["rating"]) > 0.9
    scores[matrix.row, matrix.col] = -np.inf
    model.save("m.whorl")
    for copy in [model, whorl.load("m.whorl"), pickle.loads(pickle.dumps(model))]:
        assert list(map(int, copy.recommend(5, 4)[0])) == list(np.argsort(-scores[5])[:4])


def test_a_search_scores_ratings_without_y():
    search = GridSearchCV(whorl.MF(3), {"regularization": [5, 0.05]}, cv=2).fit(RATINGS)
    assert search.best_params_ == {"regularization": 0.05}


def test_implicit_pairs_need_no_values():
    models = [whorl.MF(2, implicit=True).fit(rows) for rows in (PAIRS, PAIRS.assign(plays=1))]
    assert np.array_equal(models[0].item_factors_, models[1].item_factors_)


def test_a_table_of_counts_keeps_its_words():
    frame = pd.DataFrame(
        COUNTS.toarray(), columns=CountVectorizer().fit(TEXTS).get_feature_names_out()
    )
    model = whorl.LDA(3, max_iter=5).fit(frame)
    assert np.array_equal(model.transform(frame), model.transform(TEXTS))
    with pytest.raises(ValueError, match="in that order"):
        model.transform(frame.iloc[:, ::-1])
    with pytest.warns(UserWarning, match="no word"):
        model.transform(["zebra"])


def test_ranks_each_bring_some_rows():
    write_lines("c.txt", TEXTS)
    RATINGS.to_csv("r.csv", index=False)
    script = """
texts = np.split(np.array(open("c.txt").readlines()), [100, 100])[rank].tolist()
whorl.LDA(4, max_iter=9).fit(texts).save(f"lda-{rank}.whorl")
ratings = np.split(np.loadtxt("r.csv", delimiter=",", skiprows=1), [100, 100])[rank]
whorl.MF(3, method="sgd").fit(ratings).save(f"mf-{rank}.whorl")
"""
    done = mpirun(script)
    assert done.returncode == 0, done.stderr
    whorl.LDA(4, max_iter=9).fit(TEXTS).save("lda-alone.whorl")
    whorl.MF(3, method="sgd").fit(RATINGS.to_numpy()).save("mf-alone.whorl")
    for kind in ["lda", "mf"]:
        contents = [path.read_bytes() for path in Path().glob(f"{kind}-*.whorl")]
        assert contents == contents[:1] * 4
