"""whorl.MDS and whorl.GTM."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import programs
import pytest
from learning import table
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_mpi import mpirun

import whorl

pytestmark = pytest.mark.release
FRAME = pd.DataFrame(programs.blobs(300, 4), columns=list("abcd"))


@parametrize_with_checks([whorl.MDS(max_iter=5), whorl.GTM(5, max_iter=5)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("kind", "model"), [("mds", whorl.MDS(sample=99)), ("gtm", whorl.GTM(sample=99))]
)
def test_a_map_is_the_commands_and_survives_storage(kind, model):
    FRAME.to_parquet("d.parquet")
    expected = table(programs.whorl(kind, "d.parquet", "--sample", 99, "--model", "m.whorl").stdout)
    assert np.array_equal(model.fit_transform(FRAME), expected)
    model.save("own.whorl")
    assert Path("own.whorl").read_bytes() == Path("m.whorl").read_bytes()
    for copy in [model, whorl.load("m.whorl"), pickle.loads(pickle.dumps(model))]:
        assert np.array_equal(copy.transform(FRAME.iloc[:, ::-1]), expected)


def test_a_weight_of_zero_is_a_missing_distance():
    distances = cdist(FRAME, FRAME)
    is_far = distances > np.quantile(distances, 0.8)
    model = whorl.MDS(metric="precomputed", max_iter=5)
    weighted = model.fit_transform(distances, weights=~is_far)
    assert model.fit_transform(np.where(is_far, np.nan, distances)) == pytest.approx(
        weighted, abs=1e-5
    )
    assert np.array_equal(model.transform(distances[:3]), model.embedding_[:3])


def test_weights_in_another_order_are_refused():
    distances = pd.DataFrame(1 - np.eye(3), columns=list("abc"))
    with pytest.raises(ValueError, match="in their order"):
        whorl.MDS(metric="precomputed").fit(distances, weights=distances.iloc[::-1, ::-1])


def test_the_parts_of_a_gtm_give_its_scores():
    model = whorl.GTM((5, 8), max_iter=9).fit(FRAME)
    logs = -cdist(FRAME, model.centers_, "sqeuclidean") / (2 * model.noise_variance_)
    expected = logsumexp(logs, axis=1) - np.log(40) - 2 * np.log(2 * np.pi * model.noise_variance_)
    assert model.score_samples(FRAME) == pytest.approx(expected, abs=1e-4)
    assert model.modes(FRAME) == pytest.approx(model.nodes_[logs.argmax(axis=1)])
    assert model.score(FRAME) == pytest.approx(model.log_likelihood_)


def test_ranks_each_bring_some_rows():
    script = """
maps = [kind(sample=900, max_iter=5).fit_transform(rows) for kind in (whorl.MDS, whorl.GTM)]
np.save(f"{rank}.npy", np.hstack(maps))
"""
    done = mpirun(script)
    assert done.returncode == 0, done.stderr
    maps = [
        kind(sample=900, max_iter=5).fit_transform("data.npy") for kind in (whorl.MDS, whorl.GTM)
    ]
    assert np.array_equal(np.vstack([np.load(f"{rank}.npy") for rank in range(3)]), np.hstack(maps))
