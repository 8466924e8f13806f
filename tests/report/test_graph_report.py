"""whorl graph --report."""

import pandas as pd
import pytest
from browser import NAMES, in_browser
from graphs import graph, random_edges


@pytest.mark.parametrize(
    ("algorithm", "width", "texts"),
    [
        ("pagerank", 360, ["The top vertices by rank", "L1 change"]),
        ("bfs", 1280, ["Vertices by depth", "frontier"]),
        ("cdlp", 1280, ["The largest", "communities"]),
    ],
)
def test_in_a_browser(algorithm, width, texts):
    frame = pd.DataFrame(random_edges(), columns=["source", "target", "weight"]).astype(str)
    frame.replace(dict(zip(["0", "7", "14", "21"], NAMES, strict=True))).to_parquet("e.parquet")
    graph(algorithm, "e.parquet", "--report", "report.html", source=NAMES[0], ranks=2)
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    for text in [*NAMES[:3], "Vertices by in-degree", *texts]:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])
