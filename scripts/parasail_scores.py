"""parasail_aligner, for the tests and the benchmark."""

from pathlib import Path

PREFIXES = {"local": "sw", "global": "nw", "semiglobal": "sg"}


def command(routine: str, sequences: Path, output: Path, threads: int, is_dna: bool) -> list[str]:
    """All pairs of a file, with Whorl's default scores."""
    # Its cost of opening a gap includes the first letter.
    scores = "-d -M 2 -X 3 -o 7 -e 2" if is_dna else "-m blosum62 -o 12 -e 1"
    words = ["-x", "-a", routine, *scores.split(), "-t", threads, "-f", sequences, "-g", output]
    # It takes an open standard input for a second file.
    return ["sh", "-c", 'exec parasail_aligner "$@" <&-', "sh", *map(str, words)]


def read_scores(output: Path) -> list[int]:
    """In Whorl's order."""
    rows = sorted(tuple(map(int, line.split(",")[:5])) for line in output.read_text().splitlines())
    return [row[4] for row in rows]
