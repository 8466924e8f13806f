"""whorl pairwise beside the fastest of parasail's routines, on all pairs of real sequences.

Times are of the whole process, and the median of runs that take turns. A routine counts if its
scores are right, and each is first timed on a part of the input. Exits with 1 if the scores differ.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import parasail_scores
from support.arguments import conclude, parser_for, with_cases
from support.genomes import PROTEINS, Records, bacterium, pieces, read, write
from support.running import WHORL, print_row, race, timed


def proteins() -> Records:
    """Without U, which parasail takes for a stop."""
    return [record for record in read(PROTEINS / "DB.fasta.gz") if "U" not in record[1]][:1000]


def dna(count: int, shortest: int, longest: int) -> Records:
    return pieces([bacterium("E.Coli", "MG1655-K12")[0][1]], count, shortest, longest)


CASES: dict[str, tuple[str, Callable[[], Records]]] = {
    "local-protein": ("local", proteins),
    "global-protein": ("global", proteins),
    "semiglobal-protein": ("semiglobal", proteins),
    "local-dna": ("local", lambda: dna(300, 800, 1600)),
    "global-dna": ("global", lambda: dna(300, 800, 1600)),
    "global-dna-short": ("global", lambda: dna(1500, 150, 300)),
    "global-dna-long": ("global", lambda: dna(8, 25_000, 35_000)),
}
ROUTINES = [
    f"{layout}_{width}"
    for layout in ["striped", "striped_profile", "scan", "scan_profile", "diag"]
    for width in ["sat", "16", "32"]
]


def compare(case: str, folder: Path, options: argparse.Namespace) -> bool:
    mode, load = CASES[case]
    sequences, theirs, ours = folder / "in.fa", folder / "parasail.csv", folder / "whorl.tsv"
    own = [WHORL, "pairwise", sequences, "--mode", mode, "-t", options.threads, "-o", ours]

    def peer(routine: str) -> list[str]:
        name = f"{parasail_scores.PREFIXES[mode]}_{routine}"
        return parasail_scores.command(name, sequences, theirs, options.threads, "dna" in case)

    def agree() -> bool:
        scores = [int(line.split()[2]) for line in ours.read_text().splitlines()[1:]]
        return scores == parasail_scores.read_scores(theirs)

    def trial(routine: str) -> float:
        try:
            seconds = timed(peer(routine), folder / "log")
        except subprocess.CalledProcessError:
            return float("inf")
        return seconds if agree() else float("inf")

    records = load()
    write(sequences, records[: max(3, len(records) // 4)])
    timed(own, folder / "log")
    finalists = sorted(ROUTINES, key=trial)[:3]
    write(sequences, records)
    timed(own, folder / "log")
    fastest = min(finalists, key=trial)
    logs = [folder / "parasail.log", folder / "whorl.log"]
    (seconds, megabytes), (own_seconds, own_megabytes) = race(
        [peer(fastest), own], logs, options.repeats
    )
    lengths = [len(letters) for _, letters in records]
    cells = (sum(lengths) ** 2 - sum(length**2 for length in lengths)) / 2
    print_row(
        f"{case:18}",
        f"{fastest:19}",
        f"{seconds:.2f}",
        f"{own_seconds:.2f}",
        f"{seconds / own_seconds:.1f}×",
        f"{cells / own_seconds / 1e9:.1f}",
        f"{megabytes:.0f}",
        f"{own_megabytes:.0f}",
    )
    return agree()


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=3), CASES)
    print_row(
        f"{'case':18}",
        f"{'routine':19}",
        "parasail s",
        "Whorl s",
        "ratio",
        "Gcells/s",
        "parasail MB",
        "Whorl MB",
    )
    with tempfile.TemporaryDirectory() as name:
        verdicts = [compare(case, Path(name), options) for case in options.cases]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
