"""Jobs on two elastic workers beside two MPI ranks, each with one thread unless told otherwise.

Times are of the whole command, and the median of runs that take turns. Each run has new workers
with an empty cache, a folder as its store, and Redis with its append-only file. Exits with 1 if the
bytes differ.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import fashion_mnist
import numpy as np
from fleet import Fleet
from support.arguments import conclude, parser_for, with_cases
from support.genomes import PROTEINS, bacterium, pieces, read, write
from support.running import WHORL, print_row, run_whorl


def noise(folder: Path) -> list[object]:
    np.save(
        folder / "data.npy", np.random.default_rng(0).standard_normal((600_000, 128), np.float32)
    )
    return ["kmeans", folder / "data.npy", "-k", 4096, "--max-iter", 10]


def images(folder: Path) -> list[object]:
    np.save(folder / "data.npy", fashion_mnist.images())
    return ["kmeans", folder / "data.npy", "-k", 256]


def map_of_points(folder: Path) -> list[object]:
    np.save(folder / "data.npy", np.random.default_rng(0).standard_normal((50_000, 20), np.float32))
    return ["mds", folder / "data.npy", "--max-iter", 15, "--init", "random"]


def pairs(folder: Path) -> list[object]:
    write(folder / "in.fa", pieces([bacterium("E.Coli", "MG1655-K12")[0][1]], 8, 80_000, 100_000))
    return ["pairwise", folder / "in.fa", "--mode", "global"]


def proteins(folder: Path) -> list[object]:
    records = read(PROTEINS / "DB.fasta.gz")
    write(folder / "query.fa", records[:600])
    write(folder / "db.fa", records)
    return ["search", folder / "query.fa", folder / "db.fa", "--task", "blastp"]


CASES: dict[str, Callable[[Path], list[object]]] = {
    "kmeans-noise": noise,
    "kmeans-images": images,
    "mds": map_of_points,
    "pairwise": pairs,
    "blastp": proteins,
}


def compare(case: str, folder: Path, options: argparse.Namespace) -> bool:
    command = CASES[case](folder)
    ending = "npy" if command[0] in ("kmeans", "mds") else "tsv"
    theirs, ours = folder / f"ranks.{ending}", folder / f"workers.{ending}"
    on_ranks, on_workers = [], []
    for _ in range(options.repeats):
        on_ranks.append(run_whorl([*command, "-o", theirs], folder, options.threads, ranks=2))
        with tempfile.TemporaryDirectory() as name, Fleet(WHORL, Path(name)) as fleet:
            fleet.add_worker("-t", options.threads)
            fleet.add_worker("-t", options.threads)
            on_workers.append(
                run_whorl([*command, "-o", ours, *fleet.options], folder, 2 * options.threads)
            )
    ranks, workers = (
        statistics.median(run.process_seconds for run in runs) for runs in (on_ranks, on_workers)
    )
    counts = [run.summary["queue"] for run in on_workers]
    known = sum(one["tasks_on_known_data"] for one in counts)
    cached = sum(one["tasks_on_cached_data"] for one in counts)
    print_row(
        f"{case:14}",
        counts[0]["tasks"],
        f"{2 * workers / counts[0]['tasks']:.2f}",
        f"{ranks:.2f}",
        f"{workers:.2f}",
        f"{workers / ranks:.2f}×",
        f"{cached / known:.0%}" if known else "",
    )
    return theirs.read_bytes() == ours.read_bytes()


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=3, threads=1), CASES)
    print_row(f"{'case':14}", "tasks", "s a task", "ranks s", "workers s", "ratio", "cached")
    with tempfile.TemporaryDirectory() as name:
        verdicts = [compare(case, Path(name), options) for case in options.cases]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
