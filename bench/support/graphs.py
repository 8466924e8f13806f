"""The benchmark's graphs, as arrays of sources, targets and whole weights."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

Edges = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]


def kronecker(scale: int, edge_factor: int = 16, seed: int = 1) -> Edges:
    """As in Graph 500, with its loops and repeats."""
    random = np.random.default_rng(seed)
    count = edge_factor << scale
    sources, targets = np.zeros(count, np.int32), np.zeros(count, np.int32)
    for _ in range(scale):
        draws = random.random(count, np.float32)
        sources = 2 * sources + (draws >= 0.76)
        targets = 2 * targets + ((draws >= 0.57) ^ (draws >= 0.76) ^ (draws >= 0.95))
    ids = random.permutation(1 << scale)
    return ids[sources], ids[targets], random.integers(1, 256, count)


def lattice(side: int, seed: int = 1) -> Edges:
    """A square grid that keeps three edges in four, numbered row by row."""
    random = np.random.default_rng(seed)
    ids = np.arange(side * side).reshape(side, side)
    sources = np.concatenate([ids[:, :-1].ravel(), ids[:-1].ravel()])
    targets = np.concatenate([ids[:, 1:].ravel(), ids[1:].ravel()])
    order = np.argsort(sources, kind="stable")
    kept = order[random.random(len(order)) < 0.75]
    return sources[kept], targets[kept], random.integers(1, 256, len(kept))


def write(path: Path, *columns: NDArray[np.int64]) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ")
    pyarrow.csv.write_csv(pa.table(columns, names=list("abc")[: len(columns)]), path, options)
