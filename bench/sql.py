"""Times whorl sql beside DuckDB's own program on queries derived from TPC-H, from Parquet.

Each time is that of the whole process, and the best of some runs that take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.parquet as pq
import tpch

WHORL = Path(__file__).parents[1] / "build/release/bin/whorl"
DATA = Path(__file__).parents[1] / "build/bench"


def duckdb_program() -> Path:
    """The compiled program, without the Python script that the package starts it by."""
    import duckdb_cli

    return Path(duckdb_cli.__file__).with_name("duckdb")


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of memory in MB. GNU time keeps this process's own out of that."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(done.stderr)
    return seconds, int(done.stderr.split()[-1]) / 1024


def commands(
    query: str, files: dict[str, Path], results: list[Path], options: argparse.Namespace
) -> list[list[str]]:
    ours = [str(WHORL), "sql", query, "-q", "-t", str(options.threads), "-o", str(results[0])]
    settings = f"set threads = {options.threads};"
    if options.memory:
        ours += ["--memory", options.memory]
        settings += f"set memory_limit = '{options.memory}iB';"
    # Views would have DuckDB read each footer twice, so it gets the files in the query.
    tables = []
    for name, path in files.items():
        ours += ["--table", f"{name}={path}"]
        tables.append(f"{name} as not materialized (select * from '{path}')")
    text = f"with {', '.join(tables)} select * from ({query})"
    return [ours, [str(duckdb_program()), "-c", f"{settings} copy ({text}) to '{results[1]}'"]]


def rows_of(path: Path) -> list[tuple[object, ...]]:
    return list(zip(*(column.to_pylist() for column in pq.read_table(path).columns), strict=True))


def rewritten(files: dict[str, Path]) -> dict[str, Path]:
    """As pyarrow writes them, with large row groups and decimals as bytes."""
    copies = {name: path.with_suffix(".pyarrow.parquet") for name, path in files.items()}
    for name, copy in copies.items():
        if not copy.exists():
            pq.write_table(pq.read_table(files[name]), copy)
    return copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", help="such as q01 (default: all 22)")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0, help="draws the queries' parameters")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--memory", help="a budget for both, such as 2G")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--writer", choices=["tpchgen", "pyarrow"], default="tpchgen")
    options = parser.parse_args()
    files = tpch.generate(DATA / f"tpch-{options.scale:g}", options.scale)
    if options.writer == "pyarrow":
        files = rewritten(files)

    print("query  whorl s     MB  DuckDB s     MB  time ratio")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        results = [Path(folder, f"{name}.parquet") for name in ("whorl", "duckdb")]
        for name, query in tpch.queries(options.seed, options.scale).items():
            if options.queries and name not in options.queries:
                continue
            both = commands(query, files, results, options)
            runs = [[timed(command) for command in both] for _ in range(options.repeats)]
            (ours, our_peak), (theirs, their_peak) = map(min, zip(*runs, strict=True))
            if difference := tpch.first_difference(*map(rows_of, results)):
                sys.exit(f"{name}: {difference}")
            ratios.append(ours / theirs)
            figures = f"{ours:9.3f} {our_peak:6.0f} {theirs:9.3f} {their_peak:6.0f}"
            print(f"{name:5}{figures} {ratios[-1]:11.2f}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
