"""whorl.KMeans in one process."""

import _thread
import contextlib
import pickle
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import programs
import pyarrow as pa
import pytest
import sklearn.cluster
from programs import blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import whorl

pytestmark = pytest.mark.release
DATA = blobs(600, 3)
FRAME = pd.DataFrame(DATA, columns=["a", "b", "c"])


def as_in_scikit_learn(_):
    reason = "a weight of 2 draws another start than two equal rows do"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.filterwarnings("ignore:only . of the")
@parametrize_with_checks([whorl.KMeans()], expected_failed_checks=as_in_scikit_learn)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_methods_match_scikit_learn():
    weights = np.linspace(0.5, 2, len(DATA))
    ours = whorl.KMeans(5, init=DATA[:5]).fit(DATA, sample_weight=weights)
    peer = sklearn.cluster.KMeans(5, init=DATA[:5]).fit(DATA, sample_weight=weights)
    new = blobs(600, 3, seed=1)
    assert np.array_equal(ours.labels_, peer.labels_)
    assert np.array_equal(ours.predict(new), peer.predict(new))
    assert (ours.n_iter_, ours.inertia_) == (peer.n_iter_, pytest.approx(peer.inertia_))
    assert ours.score(new, None, weights) == pytest.approx(peer.score(new, None, weights))
    np.testing.assert_allclose(ours.transform(new), peer.transform(new))


def test_pipeline_search_and_pickle():
    pipeline = make_pipeline(StandardScaler(), whorl.KMeans(), LogisticRegression())
    pipeline.set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"kmeans__n_clusters": [1, 9]}, n_jobs=2, cv=2)
    search.fit(FRAME, DATA[:, 0] > 0)
    assert search.best_params_ == {"kmeans__n_clusters": 9}
    assert list(search.best_estimator_[-1].feature_names_in_[:2]) == ["kmeans0", "kmeans1"]
    assert b"whorl._" not in pickle.dumps(search)
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(FRAME), search.predict(FRAME))


def test_every_form_of_table_gives_the_command_lines_model():
    FRAME.to_csv("data.csv", index=False)
    programs.whorl(
        "kmeans", "data.csv", "-k", 5, "--seed", 3, "-o", "rows.npy", "--model", "cli.whorl"
    )
    labels = np.load("rows.npy")[:, 0]
    shuffled = FRAME.set_axis(np.arange(600)[::-1] * 3)
    for table in [
        shuffled,
        pl.DataFrame(FRAME),
        pa.table(FRAME),
        "data.csv",
        Path("data.csv"),
        whorl.read_table("data.csv"),
    ]:
        model = whorl.KMeans(5, random_state=3).fit(table)
        model.save("python.whorl")
        assert Path("python.whorl").read_bytes() == Path("cli.whorl").read_bytes()
        assert np.array_equal(whorl.load("cli.whorl").predict(table), labels)
    for array in [
        DATA,
        np.asfortranarray(DATA),
        DATA.tolist(),
        DATA.astype(">f8"),
        pd.DataFrame(DATA),
    ]:
        model = whorl.KMeans(5, random_state=3).fit(array)
        assert np.array_equal(model.labels_, labels)
        assert not hasattr(model, "feature_names_in_")


def test_columns_are_matched_by_name():
    model = whorl.KMeans(5, init=FRAME[["c", "b", "a"]][:5]).fit(FRAME)
    assert np.array_equal(model.labels_, whorl.KMeans(5, init=DATA[:5]).fit_predict(DATA))
    other = FRAME.assign(note=["x", 1] * 300)[["note", "c", "a", "b"]]
    assert np.array_equal(model.predict(other), model.labels_)
    assert np.array_equal(model.predict(whorl.Table(DATA[:, ::-1], ["c", "b", "a"])), model.labels_)
    with pytest.raises(ValueError, match="no column is named 'b'"):
        model.predict(other.drop(columns="b"))


def test_fit_transform_reads_a_stream_once():
    distances = whorl.KMeans(5).fit_transform(pa.table(FRAME).to_reader())
    assert np.array_equal(distances, whorl.KMeans(5).fit(DATA).transform(DATA))


def test_read_table_takes_the_command_lines_options():
    Path("data.csv").write_bytes("id;x;ü\n007;1,5;2\n8;;3\n".encode("latin-1"))
    table = whorl.read_table(
        "data.csv", id="id", drop_missing=True, encoding="latin1", delimiter=";"
    )
    assert (table.values.tolist(), table.columns, table.ids) == ([[1.5, 2]], ["x", "ü"], ["007"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_is_not_copied(dtype):
    data = blobs(20_000, 50).astype(dtype)
    data.flags.writeable = False
    tracemalloc.start()
    whorl.KMeans(3, max_iter=1).fit(data).predict(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 10


def test_faults_are_ordinary_exceptions():
    Path("data.csv").write_text("a,b\n1,2\n3,x\n")
    with pytest.raises(ValueError) as caught:
        whorl.KMeans(1).fit("data.csv")
    assert f"whorl: error: {caught.value}" == programs.failure("kmeans", "data.csv", "-k", 1)
    with pytest.raises(ValueError, match="row 2, column 'a': the value is missing"):
        whorl.KMeans(1).fit(pd.DataFrame({"a": [1, None]}))
    with pytest.raises(ValueError, match="not a Whorl model"):
        whorl.load("data.csv")
    with pytest.raises(FileNotFoundError):
        whorl.KMeans(1).fit("absent.csv")
    with pytest.raises(OSError, match="its folder does not exist"):
        whorl.KMeans(1).fit(DATA).save("absent/m.whorl")
    for no_table in [None, {"a": [1, 2]}]:
        with pytest.raises(TypeError, match="is not an array"):
            whorl.KMeans(1).fit(no_table)
    with pytest.raises(ValueError, match="negative"):
        whorl.KMeans(1).fit(DATA).score(DATA, sample_weight=-1)
    with pytest.raises(ValueError, match="header takes True"):
        whorl.read_table("data.csv", header="no")
    with pytest.warns(UserWarning, match="only 1 of the 2 clusters"):
        whorl.KMeans(2).fit([[1], [1]])


@pytest.mark.parametrize(
    "params",
    [
        {"n_clusters": 2.5},
        {"n_init": 0},
        {"tol": -1},
        {"metric": "taxi"},
        {"memory": "lots"},
        {"memory": 64},
        {"device": "tpu"},
        {"gpu_memory": "1G"},
        {"init": "random"},
        {"init": "kmeans++"},
        {"n_threads": 0},
    ],
)
def test_bad_parameters(params):
    with pytest.raises(ValueError):
        whorl.KMeans(**params).fit(DATA)


def test_other_threads_run_and_an_interrupt_stops_a_fit():
    # With the GIL held, the timer could never interrupt these countless restarts.
    model = whorl.KMeans(20, n_init=2**30)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA)
    assert not hasattr(model, "cluster_centers_")


def test_a_checkpoint_resumes():
    first = whorl.KMeans(9, checkpoint="saved").fit(DATA)
    again = whorl.KMeans(9, checkpoint=Path("saved"), memory="1M").fit(DATA)
    assert (first.resumed_from_, again.resumed_from_) == (0, first.n_iter_)
    assert np.array_equal(again.cluster_centers_, first.cluster_centers_)
    with pytest.raises(ValueError, match="k was 9 and is now 8"):
        whorl.KMeans(8, checkpoint="saved").fit(DATA)


def test_ctrl_c_saves_the_checkpoint():
    script = """
import os, signal, threading, numpy, whorl
data = numpy.random.default_rng(0).normal(size=(5000, 20))
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    whorl.KMeans(20, n_init=2**30, checkpoint="saved").fit(data)
except KeyboardInterrupt:
    print(len(os.listdir("saved")) > 0)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True\n"


@pytest.mark.parametrize("rows", [0, 2_000_000])
def test_ctrl_c_ends_the_wait_for_a_pipe(rows):
    script = """
import os, signal, threading, whorl
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    whorl.KMeans(2).fit("-")
except KeyboardInterrupt:
    os._exit(7)
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, bufsize=0
    ) as child:
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(b"1,2\n" * rows)
        assert child.wait(60) == 7


def test_scikit_learn_is_optional():
    script = """
import sys
sys.modules["sklearn"] = None
import whorl
model = whorl.KMeans().set_params(n_clusters=2)
print(model.get_params()["n_clusters"], model.fit([[0], [2], [9]]).inertia_)
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"2 2.0\n"
