"""whorl kmeans against scikit-learn, and against itself at other scales."""

from pathlib import Path

import fashion_mnist
import numpy as np
import pandas as pd
import pytest
from programs import blobs, failure, read_json, whorl
from sklearn.cluster import KMeans


def fit(data, *options, **run_options):
    np.save("data.npy", data)
    outputs = ["-o", "rows.npy", "--centers", "centers.npy", "--summary", "summary.json"]
    whorl("kmeans", "data.npy", *outputs, *options, **run_options)
    return np.load("rows.npy"), np.load("centers.npy"), read_json("summary.json")


def fit_from(data, start, *options):
    np.save("start.npy", start)
    return fit(data, "-k", len(start), "--init", "start.npy", *options)


@pytest.mark.parametrize(("columns", "clusters"), [(2, 7), (20, 30), (130, 50)])
@pytest.mark.parametrize(("tolerance", "iterations"), [(0, 300), (1e-3, 300), (0, 3)])
def test_lloyd_matches_scikit_learn(columns, clusters, tolerance, iterations):
    data = blobs(3000, columns)
    start = data[:clusters]
    rows, centers, summary = fit_from(data, start, "--tol", tolerance, "--max-iter", iterations)
    peer = KMeans(clusters, init=start, tol=tolerance, max_iter=iterations).fit(data)
    assert np.array_equal(rows[:, 0], peer.labels_)
    assert summary["iterations"] == peer.n_iter_
    assert summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-12)
    np.testing.assert_allclose(centers, peer.cluster_centers_, atol=1e-12)
    np.testing.assert_allclose(rows[:, 1], peer.transform(data).min(axis=1), atol=1e-6)


def test_weights_match_scikit_learn():
    data = blobs(2000, 5)
    weights = np.random.default_rng(1).exponential(size=len(data))
    table = np.column_stack([data, weights])
    rows, centers, summary = fit_from(table, data[:9], "--weights", "c5", "--tol", 0)
    peer = KMeans(9, init=data[:9], tol=0).fit(data, sample_weight=weights)
    assert np.array_equal(rows[:, 0], peer.labels_)
    assert summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-12)
    np.testing.assert_allclose(centers, peer.cluster_centers_, atol=1e-12)


def test_cosine_ignores_length():
    data = blobs(2000, 64)
    rows, centers, _ = fit(data * np.arange(1, 2001)[:, None], "-k", 12, "--metric", "cosine")
    cosines = data / np.linalg.norm(data, axis=1, keepdims=True) @ centers.T
    assert np.array_equal(rows[:, 0], cosines.argmax(axis=1))
    np.testing.assert_allclose(rows[:, 1], 1 - cosines.max(axis=1), atol=1e-12)


@pytest.mark.parametrize("columns", [3, 100])
def test_an_offset_changes_no_label(columns):
    data = np.round(blobs(2000, columns) * 64) / 64
    near, _, _ = fit_from(data, data[:20], "--tol", 0)
    far, _, _ = fit_from(data + 1.7e9, data[:20] + 1.7e9, "--tol", 0)
    assert np.array_equal(near[:, 0], far[:, 0])
    np.testing.assert_allclose(near[:, 1], far[:, 1], atol=1e-5)


@pytest.mark.parametrize("outlier", [3.4028235e38, 1e99, 1e-300])
def test_a_value_of_another_size_spoils_no_other_center(outlier):
    data = np.array([[1e-6], [2e-6], [2e-5], [2.1e-5], [outlier]])
    _, centers, _ = fit_from(data, data[[0, 2, 4]], "--max-iter", 1)
    assert centers[:, 0] == pytest.approx([1.5e-6, 2.05e-5, outlier], rel=1e-15, abs=0)


def test_centers_that_pandas_numbered_match_by_position():
    Path("data.csv").write_text("a,b\n0,1\n10,11\n")
    pd.DataFrame([[10.5, 11], [0.5, 1]]).to_csv("start.csv")
    done = whorl("kmeans", "data.csv", "-k", 2, "--init", "start.csv", "--max-iter", 0)
    assert done.stdout.split()[2:] == ["1", "0.5", "0", "0.5"]


def test_starts_are_as_good_as_those_of_scikit_learn():
    data = blobs(4000, 10)
    ours = [fit(data, "-k", 40, "--seed", seed)[2]["inertia"] for seed in range(5)]
    theirs = [KMeans(40, random_state=seed).fit(data).inertia_ for seed in range(5)]
    assert len(set(ours)) == 5
    assert np.mean(ours) < 1.01 * np.mean(theirs)


@pytest.mark.parametrize("columns", [4, 70])
def test_the_same_bytes_on_any_threads_and_ranks(columns):
    frame = pd.DataFrame(blobs(9000, columns)).add_prefix("x")
    frame.assign(name=[f"row {row}" for row in frame.index]).to_csv("data.csv", index=False)

    def result(*options, **run_options):
        files = ["-o", "rows.csv", "--centers", "centers.parquet", "--summary", "summary.json"]
        settings = ["-k", 40, "--id", "name", "--restarts", 2]
        whorl("kmeans", "data.csv", *settings, *files, *options, **run_options)
        inertia = read_json("summary.json")["inertia"]
        return Path("rows.csv").read_bytes(), Path("centers.parquet").read_bytes(), inertia

    expected = result("-t", 1)
    assert result("-t", 2) == expected
    assert result("-t", 5) == expected
    assert result("-t", 2, ranks=2) == expected
    assert result("-t", 1, ranks=3) == expected
    assert result("--partition-centers", ranks=3) == expected
    assert result(environment={"WHORL_SIMD": "baseline"}) == expected


def test_centers_that_were_written_start_a_run_that_stays_put():
    pd.DataFrame(blobs(500, 3), columns=["a", "b", "c"]).to_csv("data.csv", index=False)
    first = whorl("kmeans", "data.csv", "-k", 5, "--tol", 0, "--centers", "centers.csv")
    pd.read_csv("centers.csv", dtype=str)[["c", "a", "b"]].to_csv("start.csv", index=False)
    assert whorl("kmeans", "data.csv", "-k", 5, "--init", "start.csv").stdout == first.stdout


def test_fewer_distinct_rows_than_clusters_is_a_warning():
    done = whorl("kmeans", "-", "-k", 3, "-q", input="x\n1\n1\n5\n5\n")
    assert "only 2 of the 3 clusters" in done.stderr
    assert [line.split("\t")[1] for line in done.stdout.splitlines()[1:]] == ["0"] * 4


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_fault_names_the_file_that_has_it(ranks):
    Path("data.csv").write_text("x,initial\n1,2\n3,4\n0,0\n")
    Path("start.csv").write_text("x,initial\n1,2\n1e200,4\n")
    command = ["kmeans", "data.csv", "-k"]
    assert "data.csv: 4 clusters" in failure(*command, 4, ranks=ranks)
    assert "data.csv: row 3" in failure(*command, 2, "--metric", "cosine", ranks=ranks)
    assert "start.csv: row 2" in failure(*command, 2, "--init", "start.csv", ranks=ranks)
    assert "start.csv: " in failure(*command, 3, "--init", "start.csv", ranks=ranks)


@pytest.mark.long
def test_fashion_mnist_matches_scikit_learn_within_the_memory_limit():
    data = fashion_mnist.images()
    # Whole numbers make exact ties, which scikit-learn breaks by its rounding errors.
    start = data[:256] + np.random.default_rng(0).random(data[:256].shape)
    rows, _, summary = fit_from(data, start, "--tol", 0, "--max-iter", 20)
    peer = KMeans(256, init=start, tol=0, max_iter=20).fit(data.astype(float))
    assert np.mean(rows[:, 0] == peer.labels_) > 0.999
    assert summary["inertia"] == pytest.approx(peer.inertia_, rel=1e-5)
    assert summary["peak_memory_bytes"] < 2 * 4 * data.size + 150e6
