"""whorl call --report and whorl maf --report."""

from pathlib import Path

import pytest
from browser import in_browser
from programs import read_json, whorl
from reads import make_sample
from simulated_cohorts import cohort, write_vcf


def check(width, texts):
    page = in_browser(width)
    assert not {"script", "img", "a", "link"} & set(page["tags"])
    for text in ["<img src=x>", *texts]:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])


@pytest.mark.parametrize("width", [360, 1280])
def test_call_in_a_browser(width):
    files, _ = make_sample(5000, 60_000)
    files[0] = Path(files[0]).rename("<img src=x>.gz")
    whorl("call", "ref.fa", "--reads", *files, "--report", "report.html", "--summary", "s.json")
    summary = read_json("s.json")
    ratio = f"{summary['transitions'] / summary['transversions']:.2f}"
    check(width, [ratio, "Depth", "Quality", "Indel lengths"])


@pytest.mark.parametrize("width", [360, 1280])
def test_maf_in_a_browser(width):
    write_vcf(Path("<img src=x>"), cohort(500, 80, 3))
    whorl("maf", "<img src=x>", "--sfs", "sfs.tsv", "--report", "report.html")
    check(width, ["copies of the other allele", "Minor allele frequencies"])
