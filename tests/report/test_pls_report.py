"""whorl pls --report."""

import re
from pathlib import Path

import numpy as np
import pytest
from browser import NAMES, in_browser
from pls_oracle import BOTH, PLAIN, Model, blocks_of, survey
from pls_runs import fit


def report(data, model, *options):
    table = fit(data, model, "--report", "report.html", *options)
    return table, Path("report.html").read_text()


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(width):
    data = survey(200).rename(columns={"a1": NAMES[0]}).assign(g=NAMES[1:3] * 100)
    spec = (
        str(BOTH)
        .replace("B", f"`{NAMES[2]}`")
        .replace("E", NAMES[3])
        .replace("a1", f"`{NAMES[0]}`")
    )
    report(data, spec, "--bootstrap", 50, "--group", "g", "--predict-folds", 5)
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    for text in [*NAMES[:3], "w" * 80 + "…", "Fornell-Larcker", "MICOM", "Prediction"]:
        assert text in page["text"]
    assert [page[key] for key in ["requests", "scrolls", "overflowing", "collisions"]] == [
        0,
        False,
        0,
        0,
    ]
    assert page["lowest_tick"] > 8


def test_the_diagram_and_the_marks_follow_the_estimates():
    data = survey(90).assign(a4=np.arange(90) % 7)
    table, page = report(data, PLAIN, "--bootstrap", 200)
    table = table.sort_index()
    diagram = re.findall(">([^<]+)</text>", page)
    for row in table.loc["path"].itertuples():
        assert (
            f"{row.estimate:.3f}" + "*" * sum(row.p < level for level in [0.05, 0.01, 0.001])
            in diagram
        )
    assert page.count('stroke-dasharray="4 5"') == (table.p["path"] >= 0.05).sum() > 0
    assert f"R² = {table.estimate['r2', 'E', '']:.3f}" in diagram
    assert f"a4</td><td><mark>{table.estimate['loading', 'A', 'a4']:.3f}" in page
    assert f"a1</td><td>{table.estimate['loading', 'A', 'a1']:.3f}" in page


def test_a_large_model_makes_a_small_page():
    names = [f"K{at}x" for at in range(30)]
    paths = {name: names[max(at - 4, 0) : at] for at, name in enumerate(names) if at}
    model = Model(blocks_of(**dict.fromkeys(names, 8)), paths)
    data = survey(1200, model).assign(g=np.arange(1200) % 12)
    table, page = report(data, model, "--group", "g", "--permutations", 0)
    assert len(page.encode()) < 2e6
    assert "Further groups" in page
    assert "more than 5000 specific indirect effects" in table.attrs["messages"]
