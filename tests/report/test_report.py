"""--report, as a file and in a browser."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from programs import blobs, whorl

NAMES = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "{0} &amp; ü", "w" * 300]

# The report forbids scripts, so a page around it does the measuring.
PROBE = """<iframe src="report.html" style="border:0;width:%dpx;height:900px"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document;
  const all = selector => [...page.querySelectorAll(selector)];
  const boxes = selector => all(selector).map(e => e.getBoundingClientRect());
  const overflows = e => {
    const [inner, card] = [e, e.closest(".card")].map(e => e.getBoundingClientRect());
    return inner.left < card.left || inner.right > card.right;
  };
  const collide = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const ticks = boxes("text:not(.tag)");
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    tags: [...new Set(all("*").map(e => e.localName))],
    requests: frames[0].performance.getEntriesByType("resource").length,
    scrolls: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    overflowing: all(".card :is(text, table, path)").filter(overflows).length,
    collisions: ticks.filter(a => ticks.some(b => a !== b && collide(a, b))).length,
    plots: boxes(".plot").map(box => Math.min(box.width, box.height)),
    lowest_tick: Math.min(...ticks.map(box => box.height)),
  });
};
</script>"""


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


def in_browser(width):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    Path("probe.html").write_text(PROBE % width)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--allow-file-access-from-files",
        *offline,
    ]
    command = [
        "chromium",
        *options,
        "--user-data-dir=profile",
        "--dump-dom",
        Path("probe.html").absolute().as_uri(),
    ]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", page, re.DOTALL)[1]))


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
