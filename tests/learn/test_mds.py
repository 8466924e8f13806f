"""whorl mds, and whorl predict with its models."""

import io
import shutil
from pathlib import Path

import map_oracles
import numpy as np
import pandas as pd
import pytest
from learning import table
from programs import ROOT, blobs, failure, read_json, whorl
from scipy.spatial.distance import cdist
from sklearn.manifold import ClassicalMDS, smacof

SMALL = "a,b,c,d\n0,3,4,6\n3,0,5,4\n4,5,0,3\n6,4,3,0\n"


def mds(data, *flags, **options):
    if not isinstance(data, str):
        np.save("data.npy", data)
    name = data if isinstance(data, str) else "data.npy"
    whorl("mds", name, *flags, "-o", "out.npy", "--summary", "s.json", **options)
    return np.load("out.npy")


def start_for(rows, dims=2):
    np.save("start.npy", np.random.default_rng(1).normal(size=(rows, dims)))
    return np.load("start.npy")


@pytest.mark.parametrize(
    ("rows", "dims", "close"), [(60, 2, 1e-9), (700, 2, 1e-3), (600, 3, 1e-3), (530, 5, 1e-3)]
)
@pytest.mark.parametrize("flags", [[], ["--distances"]])
def test_iterations_are_scikit_learns(rows, dims, close, flags):
    data = blobs(rows, 6) + 1e6
    data[1] = data[0]
    distances = cdist(data, data)
    expected, stress, iterations = smacof(
        distances,
        init=start_for(rows, dims),
        n_init=1,
        eps=1e-4,
        return_n_iter=True,
        normalized_stress=False,
    )
    found = mds(
        distances if flags else data, *flags, "--dims", dims, "--init", "start.npy", "--tol", 1e-4
    )
    summary = read_json("s.json")
    assert summary["iterations"] == iterations
    assert summary["stress"] == pytest.approx(stress, rel=close / 100)
    assert found == pytest.approx(expected, abs=close)


@pytest.mark.parametrize("rows", [40, 600])
def test_the_start_is_classical_scaling(rows):
    distances = cdist(*[blobs(rows, 6)] * 2, "cityblock")
    expected = ClassicalMDS(3, metric="precomputed").fit_transform(distances)
    assert mds(distances, "--distances", "--dims", 3, "--max-iter", 0) == pytest.approx(
        expected, abs=1e-2
    )


@pytest.mark.parametrize(("rows", "close"), [(50, 1e-6), (560, 1e-2)])
@pytest.mark.parametrize("kind", ["weights", "gaps", "sammon"])
def test_weighted_scaling_matches_exact_solves(kind, rows, close):
    distances = cdist(*[blobs(rows, 5)] * 2)
    chance = np.triu(np.random.default_rng(0).random((rows, rows)), 1)
    chance += chance.T
    weights, flags = np.ones_like(distances), []
    if kind == "weights":
        weights, flags = np.maximum(50 * chance - 10, 0), ["--weights", "w.npy"]
        np.save("w.npy", weights)
    elif kind == "gaps":
        distances[chance > 0.6] = np.nan
    else:
        weights, flags = 1 / (distances + np.diag(np.full(rows, np.inf))), ["--sammon"]
    expected = map_oracles.smacof(distances, weights, start_for(rows), 8)
    found = mds(distances, "--distances", *flags, "--init", "start.npy", "--max-iter", 8, ranks=2)
    assert np.sqrt(np.mean((found - expected) ** 2)) < 10 * close
    summary = read_json("s.json")
    assert summary["stress"] == pytest.approx(
        map_oracles.stress(distances, found, weights), rel=1e-5
    )
    total = map_oracles.stress(distances, 0 * found, weights)
    assert summary["normalized_stress"] == pytest.approx(summary["stress"] / total, rel=1e-5)


def test_short_distances_alone_give_the_true_map():
    distances = cdist(*[np.random.default_rng(0).random((300, 2))] * 2)
    found = mds(np.where(distances < 0.25, distances, np.nan), "--distances", ranks=2)
    assert cdist(found, found) == pytest.approx(distances, abs=0.01)
    distances[:9, 9:] = distances[9:, :9] = np.nan
    np.save("apart.npy", distances)
    assert "no distance between them" in whorl("mds", "apart.npy", "--distances").stderr


def test_an_outlier_leaves_the_others_their_shape():
    rows = np.random.default_rng(0).normal(size=(600, 2))
    rows[0] = 99_999
    found = mds(rows)
    assert cdist(found, found) == pytest.approx(cdist(rows, rows), abs=1e-3)


def test_a_result_serves_as_a_start_unless_it_was_sorted():
    Path("d.csv").write_text(SMALL.replace("a,b,c,d", "4,3,2,1"))
    whorl("mds", "d.csv", "--distances", "--names", "-o", "map.csv")
    again = mds("d.csv", "--distances", "--init", "map.csv", "--max-iter", 0, ranks=2)
    assert again == pytest.approx(pd.read_csv("map.csv").to_numpy()[:, 1:])
    pd.read_csv("map.csv").sort_values("name").to_csv("map.csv", index=False)
    for flags in ["--init map.csv", "--report r.html --color x0 --color-file map.csv"]:
        assert "map.csv: its rows must" in failure("mds", "d.csv", "--distances", *flags.split())


def test_annealing_escapes_poor_starts():
    def stresses(*flags):
        for seed in range(6):
            mds(blobs(120, 8), "--init", "random", "--seed", seed, *flags)
            yield read_json("s.json")["stress"]

    assert np.mean(list(stresses("--anneal"))) < np.mean(list(stresses()))


def test_a_sample_is_nearly_as_good_and_predict_places_alike():
    data = blobs(2500, 10)
    distances = cdist(data, data)
    whole = map_oracles.stress(distances, mds(data))
    sampled = mds(data, "--sample", 600, "--model", "m.whorl")
    assert map_oracles.stress(distances, sampled) < 1.05 * whole
    assert np.array_equal(table(whorl("predict", "m.whorl", "data.npy", ranks=2).stdout), sampled)
    assert mds(distances, "--distances", "--sample", 600) == pytest.approx(sampled, abs=0.05)


@pytest.mark.parametrize("flags", [[], ["--sammon"], ["--neighbors", 20], ["--distances"]])
def test_placing_ends_where_plain_majorization_does(flags):
    data, new = np.split(blobs(240, 3), [200])
    distances = cdist(new, data)
    weights = 1 / distances if "--sammon" in flags else np.ones_like(distances)
    if "--neighbors" in flags:
        weights *= distances <= np.sort(distances)[:, [19]]
    if "--distances" in flags:
        weights[:, :50] = 0
        data, new = cdist(data, data), np.where(weights > 0, distances, np.nan)
    fitted = mds(data, *flags, "--model", "m.whorl")
    np.save("new.npy", new)
    found = table(whorl("predict", "m.whorl", "new.npy").stdout).to_numpy()
    expected = map_oracles.place(np.where(weights > 0, distances, 1e9), weights, fitted)
    assert np.quantile(np.abs(found - expected), 0.95) < 0.01


@pytest.mark.parametrize(
    "flags", [["--sample", 800], ["--sammon"], ["--distances", "--sample", 800]]
)
def test_the_same_bytes_on_any_threads_ranks_and_memory(flags):
    data = blobs(1100, 7)
    data = cdist(data, data) if "--distances" in flags else data
    flags = [*flags, "--max-iter", 5, "--model", "m.whorl"]
    expected = mds(data, *flags, "-t", 1).tobytes(), Path("m.whorl").read_bytes()
    for more, ranks in [(["-t", 3, "--memory", "2M"], 1), ([], 3)]:
        assert (
            mds(data, *flags, *more, ranks=ranks).tobytes(),
            Path("m.whorl").read_bytes(),
        ) == expected


@pytest.mark.parametrize(
    "text",
    [
        SMALL.split("\n", 1)[1],
        ",a,b,c,d\na,0,3,4,6\nb,3,0,5,4\nc,4,5,0,3\nd,6,4,3,0\n",
        "town;a;b;c;d\na;0;3,0;4;6\nb;3;0;5;4\nc;4;5;0;3\nd;6;4;3;0\n",
        '"a" "b" "c" "d"\n"a" 0 3 4 6\n"b" 3 0 5 4\n"c" 4 5 0 3\n"d" 6 4 3 0\n',
        "a\t0\t3\t4\t6\nb\t3\t0\t5\t4\nc\t4\t5\t0\t3\nd\t6\t4\t3\t0\n",
        ",0,1,2,3\n0,0,3,4,6\n1,3,0,5,4\n2,4,5,0,3\n3,6,4,3,0\n",
        ",a,b,c,d\na,0,,,\nb,3,0,,\nc,4,5,0,\nd,6,4,3,0\n",
        ",1,2,3,4\n1,0,3,4,6\n2,3,0,5,4\n3,4,5,0,3\n4,6,4,3,0\n",
        '"","101","7","33","001"\n"101",0,,,\n"7",3,0,,\n"33",4,5,0,\n"001",6,4,3,0\n',
        "site,9,8,7,6\n9,0,3,4,6\n8,3,0,5,4\n7,4,5,0,3\n6,6,4,3,0\n",
        SMALL.replace("a,b,c,d", "1,2,10,007"),
        ",3,4,6\n3,,5,4\n4,5,,3\n6,4,3,\n".replace("3", "3.0"),
        "    4\nant   0 3 4 6\nbee   3 0 5 4\ncat   4 5 0 3\ndog   6 4 3 0\n",
        "a,b,c,d\n0\n3,0\n4,5,0\n6,4,3,0\n",
        "Kilometres\n\n,a,b,c,d\na,,3,4,6\nb,,,5,4\nc,,,,3\nd,,,,\n",
    ],
    ids=lambda text: text[:16],
)
def test_a_matrix_as_people_save_it(text):
    Path("clean.csv").write_text(SMALL)
    Path("d.csv").write_text(text)
    assert np.array_equal(mds("d.csv", "--distances", ranks=2), mds("clean.csv", "--distances"))


def test_names_and_a_forgotten_flag():
    pd.read_csv(io.StringIO(SMALL)).set_axis(list("abcd")).to_parquet("d.parquet")
    assert list(table(whorl("mds", "d.parquet", "--distances", "--names").stdout)["name"]) == list(
        "abcd"
    )
    assert "pass --distances" in whorl("mds", "d.parquet").stderr


@pytest.mark.parametrize("rows", [np.zeros((5, 3)), np.eye(2), np.arange(600.0)[:, None] * 1e-60])
def test_flat_data_is_mapped_exactly(rows):
    found = mds(rows, "--dims", 3)
    assert cdist(found, found) == pytest.approx(cdist(rows, rows), rel=1e-3, abs=0)


@pytest.mark.parametrize(
    ("text", "words", "status", "message"),
    [
        (
            SMALL.replace("4,5,0", "4,7,0"),
            "--distances",
            1,
            "row 'b', column 'c': the distance 5 faces 7",
        ),
        (
            SMALL.replace("5", "-5"),
            "--distances",
            1,
            "row 'b', column 'c': the distance -5 is negative",
        ),
        (SMALL.replace("0", "9"), "--distances", 1, "similarities"),
        ("a,b,c\n0,1,\n1,0,\n,,0\n", "--distances", 1, "row 'c' has no distance"),
        (SMALL.replace("a,b,c,d", "0,12,13,14"), "--distances", 1, "--header yes"),
        ("a,b,c\n0,,\n1,0,\n2,2,0\n", "--distances --sample 2", 1, "both sides"),
        (SMALL, "--init d.csv", 1, "needs 4 of 2"),
        (SMALL, "--dims 33", 2, "from 1 to 32"),
        (SMALL, "--weights d.csv", 2, "--distances"),
        ("a,b\n1,2\n", "", 1, "two rows"),
    ],
)
def test_mistakes_are_named(text, words, status, message):
    Path("d.csv").write_text(text)
    error = whorl("mds", "d.csv", *words.split(), "-o", "o.csv", status=status).stderr
    assert message in error
    assert not Path("o.csv").exists()


def test_too_many_rows_are_refused_with_their_memory():
    np.save("data.npy", np.zeros((300_000, 1)))
    assert "168 GiB" in failure("mds", "data.npy")


@pytest.mark.parametrize("words", ["mds --sample 8 --anneal", "gtm --grid 3x3 --modes"])
def test_the_stored_samples_open(words):
    kind = words.split()[0]
    shutil.copytree(ROOT / f"tests/samples/checkpoint-{kind}-1", "saved")
    Path("d.csv").write_text(
        "x,y,z\n" + "".join(f"{row},{row * row % 7},{row % 3}\n" for row in range(12))
    )
    expected = table(whorl(*words.split(), "d.csv").stdout).to_numpy()
    resumed = whorl(*words.split(), "d.csv", "--checkpoint", "saved", "--summary", "s.json")
    assert read_json("s.json")["resumed_from"] > 0
    stored = whorl("predict", ROOT / f"tests/samples/fuzz_model/{kind}-1.whorl", "d.csv")
    for run in (resumed, stored):
        assert table(run.stdout).to_numpy() == pytest.approx(expected, abs=0.01)


@pytest.mark.long
@pytest.mark.release
def test_a_million_points_take_under_a_gigabyte():
    found = mds(blobs(1_000_000, 50), "--sample", 10_000, timeout=900)
    assert np.isfinite(found).all()
    assert read_json("s.json")["peak_memory_bytes"] < 1e9
