"""whorl search --task blastp beside BLAST+ and DIAMOND, on 20,000 proteins from UniProtKB.

Times are of the whole process with the database prepared. Exits with 1 if the hits are not close to
BLAST's, or one's letters are not those of its sequences.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from blast_agreement import STRONG, PairAgreement
from support.arguments import conclude, parser_for, with_cases
from support.genomes import PROTEINS, letters_of, read, write
from support.running import WHORL, print_row, race, timed

# The queries, and flags that all three programs take.
CASES = {
    "500-queries": (slice(None), "-evalue 1e-3"),
    "1-query": (slice(1), "-evalue 1e-3"),
    "evalue-10": (slice(None, None, 5), "-evalue 10"),
    "blosum45": (slice(1, None, 5), "-evalue 1e-3 -matrix BLOSUM45 -gapopen 15 -gapextend 2"),
    "blosum80": (slice(2, None, 5), "-evalue 1e-3 -matrix BLOSUM80 -gapopen 10 -gapextend 1"),
}


def find_doubtful(rows: str, blast_rows: str, letters: dict[str, str]) -> list[str]:
    """The queries of rows with wrong letters, and of strong pairs that BLAST+ oddly lacks."""
    subjects: dict[str, set[str]] = {}
    for line in blast_rows.splitlines():
        subjects.setdefault(line.split()[0], set()).add(line.split()[1])
    doubtful = []
    for line in rows.splitlines():
        query, subject, *_, first, last, start, end, evalue, _, upper, lower = line.split()
        known = subjects.get(query, set())
        if (
            upper.replace("-", "") != letters[query][int(first) - 1 : int(last)]
            or lower.replace("-", "") != letters[subject][int(start) - 1 : int(end)]
            or (float(evalue) <= STRONG and subject not in known and len(known) < 500)
        ):
            doubtful.append(query)
    return doubtful


def compare(case: str, folder: Path, options: argparse.Namespace) -> bool:
    picked, flags = CASES[case]
    query, database = folder / "query.fa", folder / "db.fa"
    write(query, read(PROTEINS / "QUERY.fasta.gz")[picked])
    as_blast = ["-query", query, "-db", database, "-num_threads", options.threads, *flags.split()]
    own = [WHORL, "search", "-task", "blastp", *as_blast]
    as_diamond = [f"-{word}" if word.startswith("-") else word for word in flags.split()]
    as_diamond += ["--very-sensitive", "-k", "500", "-p", str(options.threads)]
    commands = {
        "BLAST+": ["blastp", *as_blast, "-outfmt", 6],
        "Whorl": own,
        "DIAMOND": ["diamond", "blastp", "-q", query, "-d", f"{database}.dmnd", *as_diamond],
    }
    outputs = [folder / f"{name}.tsv" for name in commands]
    figures = race(list(commands.values()), outputs, options.repeats)
    texts = [output.read_text() for output in outputs]
    agreements = [PairAgreement.of(text, texts[0]) for text in texts]
    for name, (seconds, megabytes), text, agreement in zip(
        commands, figures, texts, agreements, strict=True
    ):
        same = len(set(text.splitlines()) & set(texts[0].splitlines())) / texts[0].count("\n")
        shares = [*vars(agreement).values(), same]
        print_row(
            f"{case:11}",
            name,
            f"{seconds:.3f}",
            f"{figures[0][0] / seconds:.1f}×",
            f"{megabytes:.0f}",
            f"{len(text.splitlines()):,}",
            *(f"{100 * share:.2f}%" for share in shares),
        )
    timed([*own, "-outfmt", "6 std qseq sseq"], outputs[1])
    rows, letters = outputs[1].read_text(), letters_of(query) | letters_of(database)
    doubtful = find_doubtful(rows, texts[0], letters)
    invented = len(doubtful)
    if doubtful:
        # BLAST+ now and then loses a strong pair to its first cut, or when it adjusts the matrix.
        write(query, [(name, letters[name]) for name in sorted(set(doubtful))])
        looser = [10 if word == "1e-3" else word for word in commands["BLAST+"]]
        timed([*looser, "-comp_based_stats", 0], outputs[0])
        invented = len(find_doubtful(rows, texts[0] + outputs[0].read_text(), letters))
        print(
            f"BLAST+ finds {len(doubtful) - invented} of the strong pairs only in a looser search."
        )
    if invented:
        print(f"{invented} of Whorl's rows are invented.")
    return agreements[1].is_close() and invented == 0


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=9), CASES)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        database = folder / "db.fa"
        write(database, read(PROTEINS / "DB.fasta.gz"))
        timed(["makeblastdb", "-in", database, "-dbtype", "prot"], folder / "log")
        timed(["diamond", "makedb", "--in", database, "--db", f"{database}.dmnd"], folder / "log")
        timed([WHORL, "search", os.devnull, database, "--task", "blastp"], folder / "log")
        print_row(
            f"{'case':11}",
            "program",
            "seconds",
            "speed",
            "MB",
            "rows",
            "strong",
            "all",
            "within 1%",
            "strong rows",
            "same text",
        )
        verdicts = [compare(case, folder, options) for case in options.cases]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
