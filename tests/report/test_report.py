"""--report, as a file and in a browser."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import NAMES, in_browser
from programs import blobs, whorl


def report(data, *options, **run_options):
    pd.DataFrame(data).rename(columns=str).to_parquet("data.parquet")
    whorl(
        "kmeans",
        "data.parquet",
        "-o",
        "rows.csv",
        "--report",
        "report.html",
        *options,
        **run_options,
    )
    return Path("report.html").read_text()


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(width):
    report(
        pd.DataFrame(blobs(3000, 4) + 2000, columns=NAMES), "-k", 14, "--centers", "it's <b>.csv"
    )
    page = in_browser(width)
    assert not {"script", "img", "b", "a", "link"} & set(page["tags"])
    for text in [*NAMES[:3], "w" * 80 + "…", "-k 14 --centers 'it'\\''s <b>.csv'"]:
        assert text in page["text"]
    assert (page["requests"], page["scrolls"], page["overflowing"], page["collisions"]) == (
        0,
        False,
        0,
        0,
    )
    assert len(page["plots"]) == 4
    assert min(page["plots"]) > 150
    assert page["lowest_tick"] > 10


@pytest.mark.parametrize("ranks", [1, 3])
def test_sizes_and_marks_are_those_of_the_result(ranks):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 6))).add_prefix("x")
    frame.loc[:199, "x4"] -= 30
    page = report(frame, "-k", 2, "--partition-centers", ranks=ranks)
    label = pd.read_csv("rows.csv")["cluster"][0]
    card = re.search(f"Cluster {label}</h3>(.*?)</table>", page)[1]
    cells = re.sub("<[^>]*>", " ", card).split()
    center, mean = frame["x4"][:200].mean(), frame["x4"].mean()
    deviations = (center - mean) / frame["x4"].std(ddof=0)
    assert cells[:3] == ["200", "rows,", "22.2%"]
    assert cells[7:11] == ["x4", f"{center:.3g}", f"{mean:.3g}", f"{deviations:+.1f}"]
    share = np.linalg.eigvalsh(frame.cov())[-1] / frame.var().sum()
    assert f"component 1 ({share:.1%} of the variance)" in page


@pytest.mark.parametrize("columns", [4, 300])
def test_components_of_nearly_equal_variance(columns):
    data = np.random.default_rng(0).normal(size=(1000, columns))
    variances = np.linalg.eigvalsh(np.cov(data.T))[::-1]
    page = report(data, "-k", 2)
    for index in range(2):
        assert f"component {index + 1} ({variances[index] / variances.sum():.1%} of" in page


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (np.ones((1, 1)), ["-k", 1]),
        (np.ones((5, 3)), ["-k", 2]),
        (blobs(50, 2) * 1e98, ["-k", 3, "--max-iter", 0]),
        (blobs(50, 5) * 1e-90, ["-k", 50]),
        (blobs(500, 5), ["-k", 3, "--metric", "cosine"]),
    ],
)
def test_odd_data_draws_only_numbers(data, options):
    assert not re.search(r"\b(nan|inf)\b", report(data, *options))


def test_the_size_is_bounded():
    names = [f"{column}" + "<" * 5000 for column in range(8)]
    assert (
        len(
            report(
                pd.DataFrame(blobs(100_000, 8), columns=names), "-k", 3000, "--max-iter", 2
            ).encode()
        )
        < 1e6
    )
