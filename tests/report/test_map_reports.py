"""--report of whorl mds and whorl gtm, and the tutorial that ends in one."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import NAMES, in_browser
from programs import BIN, ROOT, blobs, failure, whorl
from sklearn.metrics import adjusted_rand_score

# Points at the first dot, and then zooms in.
USE = """(() => {
  const map = page.getElementById("map"), box = map.getBoundingClientRect();
  const [u, v] = map.dataset.dots.split(" ", 2).map(Number);
  const unit = .94 * Math.min(map.clientWidth, map.clientHeight), before = map.toDataURL();
  map.dispatchEvent(new PointerEvent("pointermove", {
    clientX: box.left + box.width / 2 + (u - .5) * unit,
    clientY: box.top + box.height / 2 + (v - .5) * unit}));
  const tip = page.getElementById("tip").textContent;
  page.querySelector("button").click();
  return {tip, zooms: map.toDataURL() != before, density: map.dataset.density.length};
})()"""


def look(width):
    page = in_browser(width, USE)
    assert not {"img", "a", "link"} & set(page["tags"])
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])
    assert page["more"]["zooms"]
    return page


@pytest.mark.parametrize("width", [360, 1280])
def test_hovering_shows_a_rows_id_and_colour_as_text(width):
    frame = pd.DataFrame(blobs(60, 3), columns=list("abc")).assign(
        id=NAMES * 15, kind=NAMES[::-1] * 15
    )
    frame.loc[0, ["a", "kind"]] = 40, NAMES[1]
    frame.loc[5, "b"] = np.nan
    frame.to_csv("d.csv", index=False)
    flags = ["--id", "id", "--color", "kind", "--drop-missing", "--report", "report.html"]
    whorl("mds", "-", *flags, input=Path("d.csv").read_text(), ranks=2)
    page = look(width)
    assert page["more"]["tip"] == f"{NAMES[0]}: {NAMES[1]}"
    assert page["more"]["density"] == 0
    for text in [*NAMES[:3], "Shepard plot"]:
        assert text in page["text"]


def test_many_rows_become_a_density_on_any_ranks():
    frame = pd.DataFrame(blobs(50_000, 3), columns=list("abc"))
    frame.assign(age=frame["a"].round(2)).to_parquet("d.parquet")
    pages = []
    for ranks in (1, 3):
        fit = ["gtm", "d.parquet", "--sample", 500, "--color", "age", "-o", "o.npy"]
        whorl(*fit, "--report", "report.html", ranks=ranks)
        pages.append(Path("report.html").read_text().replace("mpirun -n 3 ", ""))
    assert pages[0] == pages[1]
    assert len(pages[0]) < 1.5e6
    page = look(1280)
    assert page["more"]["density"] > 0
    assert "density of all 50,000 rows" in page["text"]


def test_colours_of_other_rows_are_refused():
    np.save("d.npy", blobs(9, 3))
    Path("c.csv").write_text("kind\n1\n2\n")
    flags = ["--report", "r.html", "--color", "kind", "--color-file", "c.csv"]
    assert "c.csv: it has 2 rows, and the map has 9" in failure("mds", "d.npy", *flags)


def test_the_tutorial():
    commands = re.findall("```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    subprocess.run(
        ["bash", "-ec", "".join(commands)], env=os.environ | path, check=True, timeout=600
    )
    families = pd.read_csv("families.csv")
    kinds = families["name"].str.extract("^(HBA|HBB|MYG)")[0]
    assert adjusted_rand_score(kinds.dropna(), families["cluster"][kinds.notna()]) > 0.9
    Path("globins.html").rename("report.html")
    assert "Coloured by cluster" in look(1280)["text"]
