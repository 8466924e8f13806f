"""Small graphs, and whorl graph run on them."""

from pathlib import Path

import numpy as np
from programs import whorl

ALGORITHMS = ["bfs --parents", "sssp", "pagerank --weighted", "wcc", "cdlp", "lcc", "kcore"]


def random_edges(vertices=300, count=2000, seed=0):
    """Triples, with hubs, loops and repeats. Vertex 0 is the busiest."""
    random = np.random.default_rng(seed)
    ends = (vertices * random.random((2, count)) ** 3).astype(int) * 7
    return list(zip(*ends.tolist(), (random.integers(1, 40, count) / 8).tolist(), strict=True))


def write_edges(path, edges, separator=" ", head=""):
    Path(path).write_text(head + "".join(separator.join(map(str, edge)) + "\n" for edge in edges))


def graph(algorithm, *arguments, source=0, **options):
    """The result as text."""
    words = algorithm.split()
    start = ["--source", source] if words[0] in ("bfs", "sssp") else []
    return whorl("graph", *words, *arguments, *start, **options).stdout


def values(text, kind=float):
    return {row.split("\t")[0]: kind(row.split("\t")[1]) for row in text.splitlines()[1:]}
