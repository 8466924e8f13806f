"""--report of whorl lda and whorl mf."""

import pandas as pd
import pytest
from browser import NAMES, in_browser
from learning import planted_ratings, planted_texts
from programs import whorl


def check(width, texts):
    page = in_browser(width)
    assert not {"script", "img", "link"} & set(page["tags"])
    for text in texts:
        assert text in page["text"]
    assert not any(page[key] for key in ["requests", "scrolls", "overflowing", "collisions"])


@pytest.mark.parametrize("width", [360, 1280])
def test_topics(width):
    tokens = " ".join(name.replace(" ", "/") for name in NAMES * 8)
    texts = [f"{tokens} {text}" for text in planted_texts()]
    pd.DataFrame({"id": NAMES * 75, "text": texts}).to_parquet("c.parquet")
    flags = ["--text", "text", "--id", "id", "--pretokenized", "-k", 5, "--iterations", 60]
    whorl("lda", "c.parquet", *flags, "--report", "report.html", ranks=2)
    check(width, ["{0}/&amp;/ü", "aw1", "log-likelihood"])


@pytest.mark.parametrize(("width", "flags"), [(360, []), (1280, ["--implicit"])])
def test_factors(width, flags):
    planted_ratings().abs().to_csv("r.csv", index=False)
    fit = ["mf", "r.csv", "--rank", 3, "--validation", 0.1, "--model", "m.whorl", *flags]
    whorl(*fit, "--report", "report.html", ranks=2)
    check(width, ["9,000", "iteration"])
