"""Made-up corpora and ratings, and runs of whorl lda and whorl mf."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from programs import whorl


def planted_texts(documents=300, length=40, span=12, seed=0):
    """Each has two of five topics. A word's first letter is its topic's."""
    random = np.random.default_rng(seed)
    words = np.array([[f"{topic}w{number}" for number in range(span)] for topic in "abcde"])
    return [
        " ".join(
            words[random.choice(random.choice(5, 2), length), random.integers(span, size=length)]
        )
        for _ in range(documents)
    ]


def write_lines(name, lines):
    Path(name).write_text("".join(line + "\n" for line in lines))


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


def word_counts(*arguments, **options):
    """What whorl lda made of a corpus: each word's count, and the number of documents."""
    shares = whorl(
        "lda", *arguments, "-k", 1, "--iterations", 0, "--topics", "t.parquet", **options
    )
    rows = pd.read_parquet("t.parquet")
    return dict(zip(rows["word"], rows["count"], strict=True)), len(shares.stdout.splitlines()) - 1


def planted_ratings(users=200, items=120, count=9000, seed=0):
    """Of rank 3, with biases, and noise of deviation 0.3."""
    random = np.random.default_rng(seed)
    user, item = np.divmod(random.choice(users * items, count, replace=False), items)
    left, right = random.normal(0, 0.7, (users, 4)), random.normal(0, 0.7, (items, 4))
    values = 3 + left[user, 3] + right[item, 3] + (left[user, :3] * right[item, :3]).sum(axis=1)
    values = (values + random.normal(0, 0.3, count)).round(2)
    return pd.DataFrame({"user": user, "item": item, "rating": values})


def predictions(model, pairs, **options):
    pairs.to_csv("asked.csv", index=False)
    return table(whorl("predict", model, "asked.csv", **options).stdout)["prediction"].to_numpy()
