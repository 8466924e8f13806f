"""whorl mds beside scikit-learn's SMACOF, and whorl gtm beside ugtm, on real and made-up points.

Times are from an array in memory. Exits with 1 if Whorl's maps are not as good as the peers'.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fashion_mnist
import map_oracles
import numpy as np
import ugtm
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import smacof, trustworthiness
from support.arguments import parser_for, with_cases
from support.running import measured, print_row, run_whorl
from threadpoolctl import threadpool_limits

import whorl


def clothes(rows: int) -> Any:
    """The 50 leading principal components of Fashion-MNIST."""
    return PCA(50, random_state=0).fit_transform(fashion_mnist.images()[:rows].astype(float))


def ball(rows: int) -> Any:
    points = np.random.default_rng(0).normal(size=(rows, 3))
    points[:, 2] = np.abs(points[:, 2])
    return points / np.linalg.norm(points, axis=1, keepdims=True) * [1, 0.8, 0.6]


def timed(work: Callable[[], Any], turns: int = 1) -> tuple[float, str, Any]:
    """Median seconds, the megabytes that the first turn added, and a result."""
    seconds, megabytes, results = zip(*(measured(work) for _ in range(turns)), strict=True)
    return float(np.median(seconds)), f"{megabytes[0]:.0f}", results[0]


def compare_smacof(threads: int) -> bool:
    print_row("points", "its s", "Whorl s", "ratio", "its MB", "Whorl MB", "stress off")
    is_sound = True
    for rows in (2500, 5000):
        points = clothes(rows)
        distances = cdist(points, points)
        start = np.random.default_rng(0).normal(size=(rows, 2))
        settings = {"init": start, "max_iter": 100}
        theirs, its_memory, (_, stress) = timed(
            partial(smacof, distances, n_init=1, eps=0, normalized_stress=False, **settings)
        )
        model = whorl.MDS(metric="precomputed", tol=0, n_threads=threads).set_params(**settings)
        ours, memory, _ = timed(partial(model.fit, distances), 3)
        off = map_oracles.stress(distances, model.embedding_) / stress - 1
        times = [f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.0f}×"]
        print_row(rows, *times, its_memory, memory, f"{off:+.1e}")
        is_sound &= abs(off) < 1e-4 and model.n_iter_ == 100
    return is_sound


def compare_gtm(threads: int) -> bool:
    print_row("points", "its s", "Whorl s", "ratio", "its MB", "Whorl MB", "its trust", "Whorl's")
    is_sound = True
    for name, points in [("clothes", clothes(5000)), ("ball", ball(5000))]:
        # ugtm's penalty is in the data's units.
        points = (points - points.mean(axis=0)) / np.sqrt(points.var(axis=0).mean())
        theirs, its_memory, peer = timed(partial(ugtm.runGTM, points, k=20))
        ours, memory, means = timed(
            partial(whorl.GTM(20, n_threads=threads).fit_transform, points), 3
        )
        goal, trust = (
            trustworthiness(points, found, n_neighbors=12) for found in (peer.matMeans, means)
        )
        print_row(
            name,
            f"{theirs:.2f}",
            f"{ours:.3f}",
            f"{theirs / ours:.0f}×",
            its_memory,
            memory,
            f"{goal:.4f}",
            f"{trust:.4f}",
        )
        is_sound &= bool(trust > goal - 0.005)
    return is_sound


def compare_samples(threads: int) -> bool:
    points = clothes(8000)
    distances = cdist(points, points)
    print_row("sample", "neighbors", "seconds", "stress", "to the full")
    stresses = []
    for sample, neighbours in [(None, None), (2000, None), (500, None), (2000, 50)]:
        model = whorl.MDS(sample=sample, n_neighbors=neighbours, n_threads=threads)
        seconds, _, found = timed(partial(model.fit_transform, points))
        stresses.append(map_oracles.stress(distances, found) / ((distances**2).sum() / 2))
        figures = [
            f"{seconds:.2f}",
            f"{stresses[-1]:.5f}",
            f"{stresses[-1] / stresses[0] - 1:+.1%}",
        ]
        print_row(sample or "all", neighbours or "all", *figures)
    return bool(max(stresses[:3]) < 1.05 * stresses[0])


def map_a_million(threads: int) -> bool:
    random = np.random.default_rng(0)
    real = clothes(60_000)
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        np.save(
            folder / "points.npy", random.choice(real, 10**6) + random.normal(0, 40, (10**6, 50))
        )
        print_row("a million", "seconds", "MB")
        peaks = []
        for command in ("mds", "gtm"):
            words = [command, folder / "points.npy", "--sample", 10_000, "-o", folder / "map.npy"]
            run = run_whorl(words, folder, threads)
            print_row(command, f"{run.process_seconds:.1f}", f"{run.peak_megabytes:.0f}")
            peaks.append(run.peak_megabytes)
    return max(peaks) < 1000


CASES = {
    "smacof": compare_smacof,
    "gtm": compare_gtm,
    "sample": compare_samples,
    "million": map_a_million,
}


def main() -> int:
    arguments = with_cases(parser_for(__doc__), CASES)
    with threadpool_limits(arguments.threads):
        verdicts = [CASES[name](arguments.threads) for name in arguments.cases]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
