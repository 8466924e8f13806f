"""whorl pls beside NumPy and plspm, and over rows, block sizes, ranks and file formats.

Whorl's times are of the whole process, and the best of the repeats. The files are cached.
Exits with 1 if two results disagree.
"""

import argparse
import csv
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray
from support.arguments import conclude, parser_for, with_cases
from support.pls_peers import Blocks, Paths, install_old_pandas, time_peer
from support.running import WhorlRun, print_row, run_whorl

Estimates = dict[tuple[str, str, str], dict[str, str]]
CHAIN = {"B": ["A"], "C": ["A", "B"], "D": ["B", "C"]}
SURVEY_SIZES = [5, 3, 7, 2, 3, 1, 3]
SURVEY_PATHS = {"B": ["A"], "C": ["B"], "D": ["B", "C"], "E": [*"ABCD"], "F": ["E"], "G": [*"AEF"]}


def blocks_of(sizes: list[int]) -> Blocks:
    columns = (f"c{index}" for index in range(sum(sizes)))
    return {
        chr(ord("A") + at): [next(columns) for _ in range(size)] for at, size in enumerate(sizes)
    }


def simulate(rows: int, blocks: Blocks, paths: Paths) -> NDArray[np.float64]:
    random = np.random.default_rng(0)
    data = random.standard_normal((rows, sum(map(len, blocks.values()))))
    factors: dict[str, NDArray[np.float64]] = {}
    for name, items in blocks.items():
        factor = random.standard_normal(rows) + 0.4 * sum(
            factors[one] for one in paths.get(name, [])
        )
        factors[name] = factor / factor.std()
        data[:, int(items[0][1:]) : int(items[-1][1:]) + 1] += 1.2 * factors[name][:, None]
    return data


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder = folder
        self.threads: int = options.threads
        self.repeats: int = options.repeats
        self.most_rows: int = options.rows
        self.spec = folder / "spec.txt"
        self.result = folder / "result.csv"
        self.all_agree = True

    def prepare(self, rows: int, block_size: int = 4) -> Path:
        """Four Mode B blocks in a .npy file."""
        blocks = blocks_of([block_size] * 4)
        self.write_spec(blocks, CHAIN, "<~")
        np.save(self.folder / "data.npy", simulate(rows, blocks, CHAIN))
        os.sync()
        return self.folder / "data.npy"

    def write_spec(self, blocks: Blocks, paths: Paths, mode: str) -> None:
        lines = [f"{name} {mode} {' + '.join(items)}" for name, items in blocks.items()]
        lines += [f"{name} ~ {' + '.join(predictors)}" for name, predictors in paths.items()]
        self.spec.write_text("\n".join(lines))

    def whorl(
        self, data: Path, *more: object, threads: int = 0, ranks: int = 1, repeats: int = 0
    ) -> WhorlRun:
        arguments = ["pls", data, "--spec", self.spec, "-o", self.result, *more]
        runs = [
            run_whorl(arguments, self.folder, threads or self.threads, ranks)
            for _ in range(repeats or self.repeats)
        ]
        return min(runs, key=lambda run: run.process_seconds)

    def estimates(self) -> Estimates:
        with self.result.open() as file:
            return {(row["kind"], row["lhs"], row["rhs"]): row for row in csv.DictReader(file)}

    def beside_numpy(self, rows: int, block_size: int) -> None:
        data = self.prepare(rows, block_size)
        run = self.whorl(data)
        found = self.estimates()
        peers = [time_peer("numpy_product", self.threads, data) for _ in range(self.repeats)]
        seconds = min(peer["seconds"] for peer in peers)
        np.save(self.folder / "covariances.npy", peers[0]["covariances"])
        self.whorl(self.folder / "covariances.npy", "--covariance", "--rows", rows, repeats=1)
        gap = max(
            abs(float(row["estimate"]) - float(found[key]["estimate"]))
            for key, row in self.estimates().items()
        )
        self.all_agree &= gap < 1e-8
        ratio = run.process_seconds / seconds
        print_row(
            f"{rows:,}",
            block_size,
            f"{run.process_seconds:.3f}",
            f"{seconds:.3f}",
            f"{ratio:.2f}",
            f"{run.peak_megabytes:.0f}",
            f"{gap:.0e}",
        )

    def rows(self) -> None:
        print("\nFour Mode B blocks from .npy, beside np.load and X.T @ X")
        print_row("rows", "block", "whorl s", "NumPy s", "ratio", "MB", "gap")
        for rows in (self.most_rows // 100, self.most_rows // 10, self.most_rows):
            self.beside_numpy(rows, 4)

    def blocks(self) -> None:
        print("\nThe same by block size")
        print_row("rows", "block", "whorl s", "NumPy s", "ratio", "MB", "gap")
        for block_size in (2, 8, 32, 128):
            self.beside_numpy(self.most_rows * 2 // block_size, block_size)

    def ranks(self) -> None:
        data = self.prepare(self.most_rows)
        print(f"\n{self.most_rows:,} rows: seconds in the analysis, without MPI's start")
        print_row("ranks", "threads", "fit", "+ 240 resamples")
        results = set()
        counts = [count for count in (2, 4, 8, 16, 32, 64) if count <= self.threads]
        for ranks, threads in [(1, 1), *((1, n) for n in counts), *((n, 1) for n in counts)]:
            plain = self.whorl(data, threads=threads, ranks=ranks)
            full = self.whorl(data, "--bootstrap", 240, threads=threads, ranks=ranks, repeats=1)
            results.add(self.result.read_bytes())
            print_row(ranks, threads, f"{plain.compute_seconds:.3f}", f"{full.compute_seconds:.1f}")
        self.all_agree &= len(results) == 1

    def formats(self) -> None:
        print("\nThe same table in other formats")
        print_row("rows", "format", "file MB", "seconds", "MB")
        for rows in (self.most_rows // 10, self.most_rows):
            data = self.prepare(rows)
            self.whorl(data, repeats=1)
            expected = self.result.read_bytes()
            table = pa.table({f"c{at}": column for at, column in enumerate(np.load(data).T)})
            for suffix, write in [
                (".parquet", pyarrow.parquet.write_table),
                (".csv", pyarrow.csv.write_csv),
            ]:
                file = data.with_suffix(suffix)
                write(table, file)
                os.sync()
                run = self.whorl(file, repeats=2)
                self.all_agree &= self.result.read_bytes() == expected
                size = f"{file.stat().st_size / 1e6:.0f}"
                print_row(
                    f"{rows:,}",
                    suffix,
                    size,
                    f"{run.process_seconds:.2f}",
                    f"{run.peak_megabytes:.0f}",
                )
                file.unlink()

    def bootstrap(self) -> None:
        resamples, theirs = 10_000, 100 * self.threads
        blocks, data = blocks_of(SURVEY_SIZES), self.folder / "survey.csv"
        answers = np.clip(np.round(simulate(250, blocks, SURVEY_PATHS) + 6), 1, 10)
        np.savetxt(
            data, answers, "%d", ",", header=",".join(f"c{at}" for at in range(24)), comments=""
        )
        self.write_spec(blocks, SURVEY_PATHS, "=~")
        run = self.whorl(data, "--bootstrap", resamples)
        found = self.estimates()
        install_old_pandas()
        peer = time_peer("plspm_fit", 1, data, blocks, SURVEY_PATHS, theirs, self.threads)
        for outcome, predictor, estimate, error in peer["paths"]:
            own = found["path", outcome, predictor]
            self.all_agree &= abs(float(own["estimate"]) - estimate) < 1e-4
            self.all_agree &= abs(float(own["se"]) / error - 1) < 0.3
        projected = peer["seconds"] * resamples / theirs
        print(
            f"\n{resamples:,} resamples of a 250 × 24 survey: {run.process_seconds:.2f} s."
            f" plspm takes {peer['seconds']:.1f} s for {theirs} in {self.threads} processes, so"
            f" {projected:.0f} s for as many: {100 * run.process_seconds / projected:.3f}% of it"
        )


def main() -> int:
    known = ["rows", "blocks", "ranks", "formats", "bootstrap"]
    options = with_cases(parser_for(__doc__, rows=10_000_000, repeats=5), known)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        for name in options.cases:
            getattr(bench, name)()
    return conclude(bench.all_agree)


if __name__ == "__main__":
    sys.exit(main())
