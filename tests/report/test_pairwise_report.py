"""whorl pairwise --report."""

import pytest
from browser import NAMES, in_browser
from dna import cells, write_fasta
from programs import whorl
from proteins import make_proteins


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(width):
    _, database = make_proteins(copies=12)
    names = [name.replace(" ", "_") for name in NAMES]
    write_fasta("a.fa", dict(zip(names, database.values(), strict=False)))
    rows = cells(whorl("pairwise", "a.fa", "--cigar", "--report", "report.html").stdout)[1:]
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    for text in [*names[:3], "Pairs by % identity", str(max(int(row[2]) for row in rows))]:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])
