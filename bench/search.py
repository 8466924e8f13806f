"""whorl search beside BLAST+, on 57 million bases of human and bacterial DNA.

Times are of the whole process with the database prepared, and the median of runs that take turns.
Exits with 1 if the hits are not close to BLAST's, or one's score is not that of its letters.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from blast_agreement import Agreement
from support.arguments import conclude, parser_for, with_cases
from support.genomes import letters_of, prepare
from support.running import WHORL, print_row, race, timed

QUERIES = ["coli-2kb", "coli-100kb", "bacterial-genes", "human-2kb", "human-100kb", "human-genes"]
# Doubled: a match, a mismatch, a gap, and each letter of a gap.
SCORES = {"megablast": (2, -4, 0, -5), "blastn": (4, -6, -10, -4)}


def count_invented(rows: Path, task: str, queries: dict[str, str], database: dict[str, str]) -> int:
    """Of rows with score, qseq and sseq, those whose letters are not there, or score otherwise."""
    match, mismatch, gap, gap_letter = SCORES[task]
    complement = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")
    invented = 0
    with rows.open() as file:
        for line in file:
            query, subject, first, last, start, end, score, upper, lower = line.split()
            low, high = sorted([int(start), int(end)])
            there = database[subject][low - 1 : high]
            there = there if low == int(start) else there.translate(complement)[::-1]
            is_real = upper.replace("-", "") == queries[query][int(first) - 1 : int(last)]
            is_real &= lower.replace("-", "") == there
            if set(upper + lower) <= set("ACGT-"):
                same, gaps = sum(map(str.__eq__, upper, lower)), (upper + lower).count("-")
                runs = len([*filter(None, f"{upper}A{lower}".split("-"))]) - 1
                total = (
                    same * match
                    + (len(upper) - same - gaps) * mismatch
                    + runs * gap
                    + gaps * gap_letter
                )
                is_real &= total // 2 == int(score)
            invented += not is_real
    return invented


def compare(query: Path, database: Path, task: str, options: argparse.Namespace) -> bool:
    flags: list[object] = [
        "-task",
        task,
        "-query",
        query,
        "-db",
        database,
        "-num_threads",
        options.threads,
    ]
    commands: list[list[object]] = [
        [*program, *flags, "-outfmt", 6] for program in (["blastn"], [WHORL, "search"])
    ]
    outputs = [query.with_suffix(".blast"), query.with_suffix(".whorl")]
    (blast, blast_megabytes), (own, own_megabytes) = race(commands, outputs, options.repeats)
    rows = outputs[0].read_text()
    agreement = Agreement.of(outputs[1].read_text(), rows)
    timed(
        [
            WHORL,
            "search",
            *flags,
            "-outfmt",
            "6 qseqid sseqid qstart qend sstart send score qseq sseq",
        ],
        outputs[1],
    )
    invented = count_invented(outputs[1], task, letters_of(query), letters_of(database))
    shares = [agreement.strong_found, agreement.found, agreement.strong_same, agreement.rows]
    print_row(
        f"{task:9}", f"{query.stem:15}", f"{blast:.3f}", f"{own:.3f}", f"{blast / own:.1f}×",
        f"{blast_megabytes:.0f}", f"{own_megabytes:.0f}", f"{len(rows.splitlines()):,}",
        *(f"{100 * share:.2f}%" for share in shares), agreement.misprinted, invented,
    )  # fmt: skip
    return agreement.is_close() and invented == 0


def main() -> int:
    parser = parser_for(__doc__, repeats=21)
    parser.add_argument("--task", choices=list(SCORES), help="default: both")
    options = with_cases(parser, QUERIES)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database = prepare(folder)
        blast = timed(["makeblastdb", "-in", database, "-dbtype", "nucl"], folder / "log")
        own = timed([WHORL, "search", folder / "coli-2kb.fa", database], folder / "log")
        print(f"makeblastdb takes {blast:.2f} s, and a first search, which packs, {own:.2f} s.\n")
        print_row(
            "task", f"{'query':15}", "BLAST+ s", "Whorl s", "ratio", "BLAST+ MB", "Whorl MB",
            "its rows", "strong", "all", "the same", "rows", "misprints", "invented",
        )  # fmt: skip
        verdicts = [
            compare(folder / f"{query}.fa", database, task, options)
            for task in ([options.task] if options.task else SCORES)
            for query in options.cases
        ]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
