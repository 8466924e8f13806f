"""whorl pls against a row-wise implementation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pls_oracle import (
    BOTH,
    HIGHER,
    MODERATED,
    PLAIN,
    Draws,
    Fit,
    Model,
    blocks_of,
    contrast,
    cross_validate,
    survey,
)
from pls_runs import assert_agree, fit
from programs import read_json
from scipy import stats

MODELS = pytest.mark.parametrize(
    "model", [PLAIN, MODERATED, HIGHER, BOTH], ids=["plain", "moderated", "higher", "both"]
)
SMALL = Model(blocks_of(A=2, B=1, C=2), {"C": ["A", "B", "A:B"]})
STREAMED_ROWS = 100_500


@MODELS
@pytest.mark.parametrize("scheme", ["path", "centroid", "factorial"])
def test_every_estimate(model, scheme):
    data = survey(300, gaps=0.05)
    assert_agree(
        fit(data, model, "--scheme", scheme).estimate, Fit(data, model, scheme).estimates()
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_models(seed):
    random = np.random.default_rng(seed)
    names = [*"ABCDEFG"][: random.integers(2, 8)]
    blocks = blocks_of(**{name: random.integers(1, 9) for name in names})
    paths = {
        name: sorted(set(random.choice(names[:at], 3).tolist()))
        for at, name in enumerate(names)
        if at
    }
    model = Model(blocks, paths, {name for name in names if random.random() < 0.4})
    data = survey(random.integers(80, 5000), model, seed, gaps=seed % 2 * 0.1)
    scheme, procedure = (
        ["path", "centroid", "factorial"][seed % 3],
        ["lohmoller", "wold"][seed // 6],
    )
    expected = Fit(data, model, scheme, wold=procedure == "wold")
    found = fit(data, model, "--scheme", scheme, "--procedure", procedure, "--summary", "s.json")
    assert_agree(found.estimate, expected.estimates())
    assert read_json("s.json")["iterations"] == expected.iterations


def test_a_wide_block_of_mode_a_may_have_more_items_than_there_are_rows():
    model = Model(blocks_of(A=128, B=3), {"B": ["A"]})
    data = survey(40, model)
    assert_agree(fit(data, model).estimate, Fit(data, model).estimates())


def test_consistent_pls_recovers_a_factor_model():
    loadings = np.kron(np.eye(3), [[0.9], [0.7], [0.5]])
    inner = np.array([[1, 0.3, 0.55], [0.3, 1, 0.62], [0.55, 0.62, 1]])
    matrix = loadings @ inner @ loadings.T
    np.fill_diagonal(matrix, 1)
    model = Model(blocks_of(A=3, B=3, C=3), {"C": ["A", "B"]})
    frame = pd.DataFrame(
        matrix, columns=[item for items in model.blocks.values() for item in items]
    )
    found = fit(frame, model, "--covariance", "--consistent").estimate.sort_index()
    assert found["path"].tolist() == pytest.approx([0.4, 0.5])
    assert found["loading"].tolist() == pytest.approx([0.9, 0.7, 0.5] * 3)
    assert found["srmr", "", ""] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("missing", ["mean", "drop"])
@pytest.mark.parametrize("ranks", [1, 3])
def test_scores(missing, ranks):
    data = survey(9000, gaps=0.02).rename(lambda row: f"{row:05}")
    kept = data.dropna() if missing == "drop" else data
    options = ["--missing", missing, "--scores", "scores.csv", "--id", "index"]
    fit(data.reset_index(), BOTH, *options, ranks=ranks)
    scores = pd.read_csv("scores.csv", dtype={"index": str}).set_index("index")
    expected = pd.DataFrame(Fit(kept, BOTH).scores, kept.index)[[*BOTH.blocks]]
    pd.testing.assert_frame_equal(scores, expected, atol=1e-8, check_names=False)


def expect_bootstrap(data, model, count, group=""):
    draws = Draws(f"bootstrap of '{group}'", len(data))
    return pd.DataFrame(
        Fit(data.iloc[draws.resample(at)], model).estimates() for at in range(count)
    )


@pytest.mark.parametrize(
    ("model", "rows", "count"), [(PLAIN, 150, 50), (BOTH, 150, 30), (SMALL, STREAMED_ROWS, 5)]
)
def test_weights_give_what_copied_rows_give(model, rows, count):
    data = survey(rows, model, gaps=0.05)
    found = fit(data, model, "--bootstrap", count)
    resamples = expect_bootstrap(data, model, count)
    assert_agree(found.se, resamples.std(), 1e-7)
    assert_agree(found.ci_low, resamples.quantile(0.025), 1e-7)
    assert_agree(found.ci_high, resamples.quantile(0.975), 1e-7)
    is_tested = (resamples.std()[found.index] > 1e-12).to_numpy() & (
        found.index.get_level_values("kind") != "htmt"
    )
    assert found[~is_tested][["t", "p"]].isna().all(axis=None)
    tested = found[is_tested]
    np.testing.assert_allclose(tested.t, tested.estimate / tested.se)
    np.testing.assert_allclose(tested.p, 2 * stats.t.sf(abs(tested.t), count - 1), 1e-9)


def test_bias_corrected_intervals():
    data = survey(150, SMALL)
    found = fit(data, SMALL, "--bootstrap", 60, "--interval", "bias-corrected", "--confidence", 0.8)
    resamples = expect_bootstrap(data, SMALL, 60)
    for key, row in found[found.se > 0].iterrows():
        bias = stats.norm.ppf((resamples[key] < row.estimate).mean())
        shares = stats.norm.cdf(2 * bias + stats.norm.ppf([0.1, 0.9]))
        assert [row.ci_low, row.ci_high] == pytest.approx(np.quantile(resamples[key], shares))


def test_streamed_resamples_have_the_error_that_theory_gives():
    data = survey(STREAMED_ROWS, SMALL)
    path = fit(data, "A =~ a1; B =~ b1; B ~ A", "--bootstrap", 1000).loc["path", "B", "A"]
    assert path.se == pytest.approx((1 - path.estimate**2) / STREAMED_ROWS**0.5, rel=0.08)


@pytest.mark.parametrize(
    ("model", "rows", "count"), [(PLAIN, 120, 30), (BOTH, 120, 7), (SMALL, STREAMED_ROWS, 3)]
)
def test_prediction(model, rows, count):
    data = survey(rows, model, gaps=0.05)
    folds = Draws("cross-validation of ''", rows).folds(count)
    assert rows > 1000 or np.ptp(np.bincount(folds)) <= 1
    found = fit(data, model, "--predict-folds", count).estimate
    is_prediction = found.index.get_level_values("kind").str.startswith("predict")
    assert_agree(found[is_prediction], cross_validate(data, model, folds))


@pytest.mark.parametrize(("model", "rows", "count"), [(BOTH, 240, 19), (SMALL, STREAMED_ROWS, 3)])
def test_groups(model, rows, count):
    data = survey(rows, model)
    is_first = np.arange(rows) % 3 == 1
    data.loc[is_first, "a1"] += 0.5
    options = ["--group", "sex", "--permutations", count]
    found = fit(data.assign(sex=np.where(is_first, "f", "m")), model, *options)
    for group, own in [("", data), ("f", data[is_first]), ("m", data[~is_first])]:
        assert_agree(found[found.group == group].estimate, Fit(own, model).estimates())
    found = found[found.group == "f vs m"]
    observed = pd.Series(contrast(data, model, is_first))
    assert_agree(found.estimate, observed)
    draws = Draws("comparison of 'f vs m'", rows)
    by_chance = pd.DataFrame(
        contrast(data, model, draws.permutation(at, is_first.sum())) for at in range(count)
    )
    for key, row in found.iterrows():
        if key[0] == "micom_correlation":
            extreme, low = by_chance[key] <= observed[key] + 1e-11, 0.05
        else:
            extreme, low = abs(by_chance[key]) >= abs(observed[key]) - 1e-11, 0.025
        assert row.p == pytest.approx((extreme.sum() + 1) / (count + 1)), key
        assert row.null_low == pytest.approx(by_chance[key].quantile(low), abs=1e-8)


def test_each_group_is_resampled_from_its_own_rows():
    data = survey(300, SMALL)
    options = ["--group", "g", "--permutations", 0, "--bootstrap", 10]
    found = fit(data.assign(g=np.arange(300) % 3 * 5), SMALL, *options)
    assert found.group.unique().tolist() == ["", "0", "5", "10"]
    assert_agree(found[found.group == "5"].se, expect_bootstrap(data[1::3], SMALL, 10, "5").std())


@pytest.mark.parametrize("form", ["covariances", "lower triangle", "labelled"])
def test_a_matrix_gives_what_its_rows_give(form):
    data = survey(200).assign(unused=np.arange(200))
    matrix = data.corr() if form == "lower triangle" else data.cov().iloc[::-1, ::-1]
    if form == "lower triangle":
        matrix = matrix.where(np.tri(len(matrix), dtype=bool))
    matrix.to_csv("matrix.csv", index=form == "labelled")
    found = fit("matrix.csv", HIGHER, "--covariance", "--rows", 200, ranks=2)
    assert_agree(found.estimate, Fit(data, HIGHER).estimates())


@pytest.mark.parametrize("trap", ["none", "gaps first", "outlier first"])
def test_timestamps_and_odd_units_lose_no_digits(trap):
    data = (survey(3000) * 64).round()
    data.loc[: 299 if trap == "gaps first" else -1, "a1"] = np.nan
    data.loc[0, "a2"] += 1e5 * (trap == "outlier first")
    moved = data.assign(
        a1=data.a1 + 1.7e15, a2=data.a2 - 1e12, b1=data.b1 * 1e-90, b2=data.b2 * 1e90
    )
    assert_agree(fit(moved).estimate, Fit(data, PLAIN).estimates(), 1e-9)


def test_a_dominant_indicator_turns_its_construct_in_every_resample():
    data = survey(100).assign(e2=lambda data: -data.e2)
    free = fit(data, PLAIN, "--bootstrap", 200, "--summary", "s.json")
    assert "'E' has negative loadings" in free.attrs["messages"]
    flipped = read_json("s.json")["flipped_resamples"]
    assert f"the other way in {flipped} of 200 resamples" in free.attrs["messages"]
    for item, other in [("e1", "e2"), ("e2", "e1")]:
        found = fit(data, PLAIN, "--bootstrap", 200, "--dominant", f"{item},b1")
        assert found.ci_high["loading", "E", other] < 0 < found.ci_low["loading", "E", item]
        assert "'E' in " not in found.attrs["messages"]


@pytest.mark.parametrize("rows", [5000, STREAMED_ROWS])
def test_the_same_bytes_on_any_threads_ranks_and_format(rows):
    data = survey(rows, SMALL, gaps=0.01).assign(g=np.arange(rows) % 5 // 3)
    options = [
        "--bootstrap",
        30,
        "--group",
        "g",
        "--permutations",
        13,
        "--predict-folds",
        3,
        "--scores",
        "scores.npy",
    ]

    def result(source, *more, **run_options):
        fit(source, SMALL, *options, *more, **run_options)
        return Path("out.csv").read_bytes(), Path("scores.npy").read_bytes()

    expected = result(data, "-t", 1)
    data.to_parquet("data.parquet", row_group_size=777)
    lines = Path("data.csv").read_text().splitlines()
    Path("blanks.csv").write_text("\n".join([*lines[:1500], ",,,,,", "", *lines[1500:]]))
    assert result("data.csv", "-t", 5, "--memory", "8M") == expected
    assert result("data.parquet", ranks=2) == expected
    assert result("blanks.csv", "-t", 2, ranks=3) == expected
    assert result("-", input=Path("data.csv").read_text()) == expected
    assert result("data.csv", "--seed", 1) != expected
