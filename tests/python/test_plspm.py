"""whorl.PLSPM."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import programs
import pyarrow as pa
import pyarrow.parquet
import pytest
from pls_oracle import BOTH, PLAIN, Fit, survey
from pls_runs import assert_agree, command
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import whorl

pytestmark = pytest.mark.release


@pytest.mark.parametrize("form", ["path", "pandas", "polars", "arrow", "table"])
def test_every_form_of_data_gives_the_command_s_table(form):
    data = survey(3000, gaps=0.02).fillna(-99).assign(g=np.arange(3000) % 2)
    options = [
        "--bootstrap",
        20,
        "--group",
        "g",
        "--permutations",
        9,
        "--missing-value",
        -99,
        "--seed",
        3,
    ]
    programs.whorl(*command(data, BOTH), *options, "-o", "out.parquet", "--scores", "scores.npy")
    noted = data.iloc[:, ::-1].assign(note="text")
    given = {
        "path": Path("data.csv"),
        "pandas": noted,
        "polars": pl.from_pandas(noted),
        "arrow": pa.table(noted),
        "table": whorl.read_table("data.csv"),
    }[form]
    model = whorl.PLSPM(
        "spec.txt",
        tol=1e-10,
        bootstrap=20,
        group="g",
        permutations=9,
        missing_value=-99,
        random_state=3,
    )
    assert np.array_equal(model.fit_transform(given), np.load("scores.npy"))
    assert model.table_.equals(pyarrow.parquet.read_table("out.parquet"))
    assert model.n_samples_ == 3000


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_arrays_have_numbered_columns(dtype):
    data = survey(200, gaps=0.05).astype(dtype)
    model = whorl.PLSPM("A =~ c2 + c0; B <~ c4 + c5; B ~ A", missing="drop").fit(data.to_numpy())
    named = whorl.PLSPM("A =~ a3 + a1; B <~ b1 + b2; B ~ A", missing="drop").fit(data)
    assert model.estimates("path") == named.estimates("path")
    assert np.array_equal(np.isnan(model.transform(data.to_numpy())[:, 1]), data.a1.isna())


def test_as_an_estimator():
    data, other = survey(200), survey(50, seed=1)
    model = whorl.PLSPM(str(PLAIN), tol=1e-10)
    with pytest.raises(NotFittedError):
        model.transform(data)
    fitted = pickle.loads(pickle.dumps(clone(model).fit(data)))
    scores = fitted.set_output(transform="pandas").transform(other)
    np.testing.assert_allclose(scores["D"], Fit(data, PLAIN).score("D", other), atol=1e-8)
    assert make_pipeline(model, LinearRegression()).fit(data, data.c1).score(data, data.c1) > 0.999
    assert f"{fitted.estimates('r2')['E', '']:.3f}" in fitted.summary()
    fitted.save_report("report.html")
    assert "Path diagram" in Path("report.html").read_text()


def test_forms_of_parameters_and_files():
    data = survey(200, gaps=0.05)
    expected = whorl.PLSPM(str(PLAIN), dominant=["a1", "d1"]).fit(data)
    assert np.array_equal(expected.transform(data.to_numpy()), expected.transform(data))
    coded = data.fillna({"a1": -99, "a4": -98})
    for codes in [{-99, -98}, "-99,-98", np.array([-99.0, -98.0])]:
        model = whorl.PLSPM(str(PLAIN), missing_value=codes, dominant="a1,d1")
        assert model.fit(coded).table_.equals(expected.table_)
    with pytest.raises(TypeError):
        model.set_params(missing_value={"a1": -99}).fit(coded)
    data.assign(größe=1).to_csv("data.csv", index=False, encoding="cp1252")
    Path("wave=1.txt").write_text(str(PLAIN))
    table = whorl.read_table("data.csv", encoding="cp1252", keep_missing=True)
    assert whorl.PLSPM("wave=1.txt").fit(table).table_.equals(expected.table_)


def test_covariances():
    data = survey(200)
    model = whorl.PLSPM(str(PLAIN), tol=1e-10).fit_covariance(data.cov(), 200)
    found = model.table_.to_pandas().set_index(["kind", "lhs", "rhs"]).estimate
    assert_agree(found, Fit(data, PLAIN).estimates())
    with pytest.raises(ValueError, match="scores need"):
        model.transform(data)


def test_errors_and_warnings():
    data = survey(200)
    for parameters, message in [
        ({"spec": "A =~ a1; B =~ bb1; B ~ A"}, "line 1 of the spec has it; the nearest is 'b1'"),
        ({"scheme": "paths"}, "scheme takes path or centroid or factorial"),
        ({"bootstrap": -1}, "bootstrap takes a whole number"),
        ({"group": "sex"}, "no column is named 'sex'"),
    ]:
        with pytest.raises(ValueError, match=message):
            whorl.PLSPM(**{"spec": str(PLAIN)} | parameters).fit(data)
    with pytest.raises(ValueError, match="'c1' has an infinite value"):
        whorl.PLSPM("A =~ c0; B =~ c1; B ~ A").fit([[1, 2], [2, np.inf], [4, 1]])
    with pytest.raises(FileNotFoundError):
        whorl.PLSPM("absent.txt").fit(data)
    with pytest.warns(UserWarning, match="negative loadings"):
        whorl.PLSPM(str(PLAIN)).fit(data.assign(a1=-data.a1))


def test_ranks_pass_their_own_rows():
    data = survey(5000, gaps=0.02).assign(g=np.arange(5000) % 2)
    data.to_pickle("data.pickle")
    model = whorl.PLSPM(str(BOTH), bootstrap=30, group="g", permutations=5)
    script = f"""
import sys
sys.modules["sklearn"] = None
import pandas as pd, whorl
rank = whorl.world().rank
rows = pd.read_pickle("data.pickle")[[0, 100, 100][rank] : [100, 100, None][rank]]
model = whorl.PLSPM({str(BOTH)!r}, bootstrap=30, group="g", permutations=5)
model.fit(rows.iloc[:, :: 1 - rank or 1]).table_.to_pandas().to_pickle(f"{{rank}}.pickle")
"""
    launch = [programs.ROOT / "tests/support/launch", "3", sys.executable, "-c", script]
    subprocess.run(launch, timeout=120, check=True)
    expected = model.fit(data).table_.to_pandas()
    assert all(pd.read_pickle(f"{rank}.pickle").equals(expected) for rank in range(3))
