"""The four topologies of the search pipeline, on a 2 kb and a 100 kb query, with blastn's seeds.

The runs are shuffled within each round. A time is the summary's for computing, and the median of
several searches, since one is too short to measure. Exits with 1 if the hits differ.
"""

import argparse
import itertools
import os
import random
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from support.arguments import conclude
from support.genomes import prepare
from support.running import print_row, run_whorl

TOPOLOGIES = ["unified", "mixed", "separate", "auto"]
SEARCHES = {"coli-2kb": 21, "coli-100kb": 5}


def print_means(logs: NDArray[np.float64]) -> None:
    runs = logs.shape[2]
    means = logs.mean(axis=2)
    margins = stats.t.ppf(0.95, runs - 1) * logs.std(axis=2, ddof=1) / np.sqrt(runs)
    print_row(f"{'query':10}", "topology", "ms", f"{'90% interval':>14}", "of best")
    for (row, query), (column, topology) in itertools.product(
        enumerate(SEARCHES), enumerate(TOPOLOGIES)
    ):
        low, middle, high = 1e3 * np.exp(
            means[row, column] + margins[row, column] * np.arange(-1, 2)
        )
        ratio = np.exp(means[row, column] - means[row].min())
        print_row(
            f"{query:10}",
            topology,
            f"{middle:.1f}",
            f"{f'{low:.1f} to {high:.1f}':>14}",
            f"{ratio:.2f}×",
        )
    for query, row in zip(SEARCHES, means, strict=True):
        best, share = TOPOLOGIES[row.argmin()], np.exp(row[-1] - row.min())
        print(f"On {query}, {best} is fastest, and auto takes {share:.2f}× its time.")


def print_variance(logs: NDArray[np.float64]) -> None:
    """The two-factor analysis of a balanced design."""
    queries, topologies, runs = logs.shape
    centered = logs - logs.mean()
    cells = centered.mean(axis=2, keepdims=True)
    by_query, by_topology = cells.mean(axis=1, keepdims=True), cells.mean(axis=0, keepdims=True)
    error, error_freedom = np.square(centered - cells).sum(), queries * topologies * (runs - 1)
    print_row(f"{'source':11}", "freedom", "squares", "F", "p")
    for name, effect, freedom in [
        ("query", by_query, queries - 1),
        ("topology", by_topology, topologies - 1),
        ("interaction", cells - by_query - by_topology, (queries - 1) * (topologies - 1)),
    ]:
        squares = np.square(np.broadcast_to(effect, logs.shape)).sum()
        ratio = squares / freedom / (error / error_freedom)
        print_row(
            f"{name:11}",
            freedom,
            f"{squares:.4f}",
            f"{ratio:.1f}",
            f"{stats.f.sf(ratio, freedom, error_freedom):.2g}",
        )
    print_row(f"{'error':11}", error_freedom, f"{error:.4f}", "", "")


def main() -> int:
    parser = argparse.ArgumentParser("./dev bench topology", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, choices=range(2, 101), metavar="N")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    logs = np.zeros((len(SEARCHES), len(TOPOLOGIES), options.runs))
    results = defaultdict(set)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database, hits = prepare(folder), folder / "hits.tsv"
        for run, (row, query) in itertools.product(range(options.runs), enumerate(SEARCHES)):
            seconds = defaultdict(list)
            for topology in random.Random(run).sample(
                TOPOLOGIES * SEARCHES[query], 4 * SEARCHES[query]
            ):
                arguments = [
                    "search",
                    folder / f"{query}.fa",
                    database,
                    "--task",
                    "blastn",
                    "-o",
                    hits,
                ]
                done = run_whorl([*arguments, "--topology", topology], folder, options.threads)
                seconds[topology].append(done.compute_seconds)
                results[query].add(hits.read_text())
            logs[row, :, run] = np.log([statistics.median(seconds[one]) for one in TOPOLOGIES])
    print_means(logs)
    print("\nAnalysis of variance of the log times:")
    print_variance(logs)
    all_agree = all(len(texts) == 1 for texts in results.values())
    return conclude(all_agree)


if __name__ == "__main__":
    sys.exit(main())
