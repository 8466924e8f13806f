"""whorl align --report."""

from pathlib import Path

import pytest
from browser import in_browser
from programs import read_json, whorl
from reads import make_sample


@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser(width):
    files, _ = make_sample(2000)
    files[0] = Path(files[0]).rename("<img src=x>.gz")
    whorl("align", "ref.fa", *files, "--report", "report.html", "--summary", "s.json")
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    confident = f"{read_json('s.json')['mapq_30'] / 40:.2f}%"
    for text in ["<img src=x>", confident, "Insert sizes", "Mismatches, second mates"]:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])
