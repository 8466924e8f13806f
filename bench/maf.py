"""whorl maf beside bcftools view -Ou, which only decodes the same file, on simulated cohorts.

Times are of the whole process. Exits with 1 if a frequency is further than 1e-5 from that of a
bisection in NumPy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from simulated_cohorts import cohort, worst_errors, write_vcf
from support.arguments import conclude, parser_for, with_cases
from support.running import WHORL, print_row, race

CASES = {
    "10000x2": (1000, 10_000, 2, "{},{},{}", "PL"),
    "10000x20": (500, 10_000, 20, "./.:20:{},{},{}", "GT:DP:PL"),
    "200x4": (50_000, 200, 4, "{},{},{}", "PL"),
}
FORMATS = {"vcf": "v", "vcf.gz": "z", "bcf": "b", "plain.bcf": "u"}
CHECKED_SITES = 200


def compare(case: str, folder: Path, options: argparse.Namespace) -> bool:
    count, people, depth, cell, keys = CASES[case]
    sites = cohort(count, people, depth, options.seed)
    write_vcf(folder / "source.vcf", sites, cell, keys)
    is_sound = True
    for ending, kind in FORMATS.items():
        path, threads = folder / f"cohort.{ending}", options.threads
        with path.open("wb") as file:
            subprocess.run(
                ["bcftools", "view", f"-O{kind}", folder / "source.vcf"], stdout=file, check=True
            )
        commands: list[list[object]] = [
            ["bcftools", "view", "-Ou", "--threads", threads - 1, "-o", os.devnull, path],
            [WHORL, "maf", path, "-t", threads],
        ]
        theirs, ours = race(commands, [folder / "log", folder / "rows.tsv"], options.repeats)
        rows = (folder / "rows.tsv").read_text().splitlines()[1:]
        error = worst_errors(rows[:CHECKED_SITES], sites[:CHECKED_SITES])[0]
        is_sound &= error <= 1e-5 and len(rows) == count
        seconds = [f"{theirs[0]:.3f}", f"{ours[0]:.3f}", f"{ours[0] / theirs[0]:.2f}×"]
        print_row(case, ending, *seconds, f"{theirs[1]:.0f}", f"{ours[1]:.0f}", f"{error:.0e}")
    spectrum = [WHORL, "maf", folder / "cohort.bcf", "-t", threads, "--sfs", folder / "sfs.tsv"]
    ((taken, megabytes),) = race([spectrum], [folder / "rows.tsv"], 0)
    print_row(case, "--sfs", "", f"{taken:.3f}", "", "", f"{megabytes:.0f}", "")
    return is_sound


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=5, seed=1), CASES)
    print_row("case", "file", "bcftools", "Whorl", "time", "its MB", "Whorl's", "error")
    with tempfile.TemporaryDirectory() as name:
        verdicts = [compare(case, Path(name), options) for case in options.cases]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
