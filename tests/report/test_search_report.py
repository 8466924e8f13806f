"""whorl search --report."""

import re
from pathlib import Path

import pytest
from browser import NAMES, in_browser
from dna import cells, make_family, search, write_fasta


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(width):
    genes, _ = make_family(copies=8)
    names = [name.replace(" ", "_") for name in NAMES]
    write_fasta("query.fa", dict(zip(names, genes.values(), strict=False)))
    search("--report", "report.html")
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    for text in [*names[:3], "Hits along the query", "Dot plot against chr", "small extension"]:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])


def test_each_hit_is_drawn_and_those_of_the_best_subject_twice():
    make_family(copies=8)
    rows = cells(search("--report", "report.html"))
    best = {row[0]: row[1] for row in reversed(rows)}
    strokes = re.findall(r"M[\d. ]+L[\d. ]+h", Path("report.html").read_text())
    assert len(strokes) == len(rows) + sum(best[row[0]] == row[1] for row in rows)
