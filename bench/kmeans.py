"""whorl kmeans beside faiss, scikit-learn and scikit-learn-intelex.

All start from the same random rows and run the same iterations, on float32 data. A time is the best
of the repeats, and leaves out reading the data. Exits with 1 if two results disagree.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import fashion_mnist
import numpy as np
from support.arguments import conclude, parser_for, with_cases
from support.kmeans_peers import PEERS, Matrix, inertia_of, time_peer
from support.running import WhorlRun, print_row, run_whorl

INERTIA_TOLERANCE = 3e-4


def fashion() -> Matrix:
    return fashion_mnist.images().astype(np.float32)


def noise(rows: int, columns: int, seed: int = 1) -> Matrix:
    return np.random.default_rng(seed).standard_normal((rows, columns), np.float32)


def blobs(rows: int, columns: int) -> Matrix:
    """Fifty Gaussians that overlap."""
    means = 2 * noise(50, columns, seed=2)
    return noise(rows, columns) + means[np.random.default_rng(3).integers(len(means), size=rows)]


COMPARISONS: dict[str, tuple[Callable[[], Matrix], list[int]]] = {
    "fashion": (fashion, [10, 256, 1024]),
    "blobs-3": (lambda: blobs(1_000_000, 3), [8, 100, 1000]),
    "blobs-16": (lambda: blobs(1_000_000, 16), [8, 100]),
    "noise-768": (lambda: noise(50_000, 768), [10, 256]),
}


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.options = options
        self.data_file = folder / "data.npy"
        self.all_agree = True

    def whorl(
        self,
        start: Matrix,
        iterations: int,
        threads: int,
        ranks: int = 1,
        more: Sequence[object] = (),
    ) -> WhorlRun:
        np.save(self.folder / "start.npy", start)
        arguments = ["kmeans", self.data_file, "-k", len(start), "--max-iter", iterations]
        arguments += ["--tol", 0, "--init", self.folder / "start.npy"]
        arguments += ["-o", self.folder / "labels.npy", "--centers", self.folder / "centers.npy"]
        return run_whorl([*arguments, *more], self.folder, threads, ranks)

    def best_whorl(self, start: Matrix, iterations: int, threads: int, ranks: int = 1) -> WhorlRun:
        runs = [self.whorl(start, iterations, threads, ranks) for _ in range(self.options.repeats)]
        return min(runs, key=lambda run: run.compute_seconds)

    def compare(self, name: str) -> None:
        make_data, cluster_counts = COMPARISONS[name]
        data = make_data()
        np.save(self.data_file, data)
        threads, repeats = self.options.threads, self.options.repeats
        for clusters in cluster_counts:
            start = random_rows(data, clusters)
            run = self.best_whorl(start, self.options.iterations, threads)
            inertia = inertia_of(data, np.load(self.folder / "centers.npy"))
            gaps = [abs(run.summary["inertia"] / inertia - 1)]
            times = []
            for peer in PEERS:
                iterations = run.summary["iterations"]
                seconds, centers = time_peer(
                    peer, self.data_file, start, iterations, threads, repeats
                )
                times.append(seconds)
                gaps.append(abs(inertia_of(data, centers) / inertia - 1))
            self.all_agree &= max(gaps) <= INERTIA_TOLERANCE
            print_row(
                name,
                clusters,
                f"{run.compute_seconds:.3f}",
                *(f"{seconds:.2f}" for seconds in times),
                f"{min(times) / run.compute_seconds:.1f}×",
                f"{max(gaps):.0e}",
                f"{run.peak_megabytes:.0f} ({2 * data.nbytes / 1e6 + 150:.0f})",
            )

    def ranks(self) -> None:
        data = fashion()
        np.save(self.data_file, data)
        print("\nFashion-MNIST to convergence: 2 ranks of 1 thread over 1 rank of 2 threads")
        for clusters in (256, 1024):
            start = random_rows(data, clusters)
            threaded = self.best_whorl(start, 300, threads=2)
            ranked = self.best_whorl(start, 300, threads=1, ranks=2)
            self.all_agree &= threaded.summary["inertia"] == ranked.summary["inertia"]
            print(
                f"k = {clusters}: compute {ranked.compute_seconds:.2f} s"
                f" / {threaded.compute_seconds:.2f} s"
                f" = {ranked.compute_seconds / threaded.compute_seconds:.2f};"
                f" whole process {ranked.process_seconds:.2f} s / {threaded.process_seconds:.2f} s"
                f" = {ranked.process_seconds / threaded.process_seconds:.2f}"
            )

    def huge(self) -> None:
        rows, columns = 100_000, 2048
        data = noise(rows, columns)
        np.save(self.data_file, data)
        run = self.whorl(noise(rows, columns, seed=2), 1, self.options.threads)
        centers = np.load(self.folder / "centers.npy", mmap_mode="r")
        labels = np.load(self.folder / "labels.npy")
        for row in range(0, rows, rows // 4):
            distances = np.linalg.norm(centers - data[row], axis=1)
            self.all_agree &= bool(distances.argmin() == labels[row, 0])
        print(
            f"\n{rows:,} × {columns:,} with {rows:,} centers, one iteration and the final labels:"
            f" {run.compute_seconds:.0f} s, {run.peak_megabytes / 1000:.1f} GB"
        )

    def python(self) -> None:
        # Not at the top: the peers' processes would get the system's oneTBB, too old for Intel's.
        import whorl

        data = fashion()
        np.save(self.data_file, data)
        threads = self.options.threads
        print("\nFashion-MNIST to convergence: KMeans.fit over the C++ call, best of 9 in turns")
        for clusters in (10, 256):
            start = random_rows(data, clusters)
            model = whorl.KMeans(clusters, init=start, tol=0, n_threads=threads)
            ours, theirs = [], []
            for _ in range(9):
                run = self.whorl(start, 300, threads)
                theirs.append(run.compute_seconds)
                began = time.perf_counter()
                model.fit(data)
                ours.append(time.perf_counter() - began)
                self.all_agree &= model.inertia_ == run.summary["inertia"]
            ratio = min(ours) / min(theirs)
            print(f"k = {clusters}: {min(ours):.3f} s / {min(theirs):.3f} s = {ratio:.3f}")

    def streaming(self) -> None:
        data = np.tile(fashion(), (6, 1)) + noise(360_000, 784)
        np.save(self.data_file, data)
        start, threads = random_rows(data, 256), self.options.threads
        print(f"\n{data.nbytes / 1e6:.0f} MB of noisy Fashion-MNIST, k = 256, 20 iterations")
        results = set()
        for more in ([], ["--memory", data.nbytes // 4]):
            run = self.whorl(start, 20, threads, more=more)
            results.add((self.folder / "labels.npy").read_bytes())
            where = "a budget of a quarter of that" if more else "in memory"
            print(f"{where}: {run.process_seconds:.1f} s, {run.peak_megabytes:.0f} MB")
        self.all_agree &= len(results) == 1

    def checkpoint(self) -> None:
        data = noise(300_000, 768)
        np.save(self.data_file, data)
        start, threads = random_rows(data, 4096), self.options.threads
        plain = self.whorl(start, 100, threads)
        saved = self.whorl(start, 100, threads, more=["--checkpoint", self.folder / "saved"])
        self.all_agree &= plain.summary["inertia"] == saved.summary["inertia"]
        print(
            f"\n300,000 × 768 noise, k = 4,096: {plain.compute_seconds:.1f} s without checkpoints,"
            f" {saved.compute_seconds:.1f} s with; {saved.summary['checkpoint_seconds']:.2f} s of"
            " that is the data's checksum and the saving"
        )

    def rate(self) -> None:
        size, columns = 20_000, 2048
        np.save(self.data_file, noise(size, columns))
        run = self.best_whorl(noise(size, columns, seed=2), 0, self.options.threads)
        rate = size * size * columns / run.compute_seconds / self.options.threads
        print(f"\nOne pass without pruning: {rate / 1e9:.0f} billion multiply-adds a second a core")


def random_rows(data: Matrix, count: int) -> Matrix:
    return data[np.random.default_rng(0).choice(len(data), count, replace=False)]


def main() -> int:
    usual = [*COMPARISONS, "ranks", "python", "streaming", "rate"]
    slow = ["checkpoint", "huge"]
    options = with_cases(parser_for(__doc__, iterations=20, repeats=2), usual, slow)
    cases = options.cases

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        if compared := [name for name in cases if name in COMPARISONS]:
            print(f"Seconds for {options.iterations} iterations on {options.threads} threads")
            print_row("data", "k", "whorl", *PEERS, "speed-up", "inertia gap", "MB (limit)")
        for name in compared:
            bench.compare(name)
        for name in cases:
            if name not in compared:
                getattr(bench, name)()
    return conclude(bench.all_agree)


if __name__ == "__main__":
    sys.exit(main())
