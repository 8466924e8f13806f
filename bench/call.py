"""whorl call beside bcftools, from bwa's BAM and from FASTQ, on reads simulated from real genomes.

bcftools gets a part of the genome for each thread. Its F1 is the best with or without BAQ, at any
of several limits on QUAL; Whorl's is that of its PASS records. Exits with 1 if that is lower by
0.002 from BAM, or from FASTQ by 0.005 for SNPs or 0.01 for indels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from simulated_reads import Library, Truth
from support.arguments import conclude, parser_for, with_cases
from support.genomes import CHROMOSOME_X, FLY, letters_of, read, write
from support.running import WHORL, print_row, race

CASES: dict[str, tuple[Callable[[], str], Library]] = {
    "human": (lambda: read(CHROMOSOME_X)[0][1][20_000_000:26_000_000], Library(500_000)),
    "hard": (
        lambda: read(CHROMOSOME_X)[0][1][61_700_000:63_700_000],
        Library(250_000, 100, error=0.01, insert=300),
    ),
    "fly": (lambda: "".join(letters_of(FLY).values())[:3_000_000], Library(250_000)),
}
ALIGNING = (
    "bwa mem -t {0} ref.fa r1.fq.gz r2.fq.gz | samtools sort -@ {0} -l 1 --write-index -o {1}"
)


def calling(bam: str, bases: int, threads: int, more: str = "") -> str:
    edges = [bases * part // threads for part in range(threads + 1)]
    parts = "".join(
        f"bcftools mpileup -Ou {more} -f ref.fa -r chr:{edges[part] + 1}-{edges[part + 1]} {bam}"
        f" | bcftools call -mv -Ou >part{part}.bcf & "
        for part in range(threads)
    )
    return f"{parts}wait; bcftools concat" + "".join(f" part{part}.bcf" for part in range(threads))


def compare(case: str, options: argparse.Namespace) -> bool:
    load, library = CASES[case]
    letters, threads, reference = load(), options.threads, Path("ref.fa")
    write(reference, [("chr", letters)])
    truth = Truth(library.write(letters.encode(), Path(), options.seed), reference)
    setup = f"bwa index ref.fa; {WHORL} index ref.fa; {ALIGNING.format(threads, 'fast.bam')}"
    setup += "; samtools view --write-index -o bwa.bam fast.bam"
    subprocess.run(["bash", "-ec", setup], check=True, capture_output=True)
    whorl: list[object] = [WHORL, "call", "-t", threads, reference]
    from_reads = (
        f"{ALIGNING.format(threads, 'fast.bam')}; {calling('fast.bam', len(letters), threads)}"
    )
    commands: dict[str, list[object]] = {
        "bcftools": ["bash", "-ec", calling("bwa.bam", len(letters), threads)],
        "no BAQ": ["bash", "-ec", calling("bwa.bam", len(letters), threads, "-B")],
        "Whorl": [*whorl, "bwa.bam"],
        "pipeline": ["bash", "-ec", from_reads],
        "--reads": [*whorl, "--reads", "r1.fq.gz", "r2.fq.gz"],
    }
    outputs = {name: Path(f"{at}.vcf") for at, name in enumerate(commands)}
    figures = dict(
        zip(
            commands,
            race(list(commands.values()), list(outputs.values()), options.repeats),
            strict=True,
        )
    )
    scores = {}
    for name, (seconds, megabytes) in figures.items():
        limits = [0] if commands[name][0] == WHORL else [0, 5, 10, 15, 20, 30, 50]
        found = [truth.f1(outputs[name].read_bytes(), limit) for limit in limits]
        scores[name] = [max(kind) for kind in zip(*found, strict=True)]
        peer = figures["pipeline" if name in ("pipeline", "--reads") else "bcftools"][0]
        speed = [f"{seconds:.2f}", f"{peer / seconds:.1f}×", f"{megabytes:.0f}"]
        print_row(case, name, *speed, *(f"{score:.4f}" for score in scores[name]))
    return all(
        scores["Whorl"][kind] >= max(scores["bcftools"][kind], scores["no BAQ"][kind]) - 0.002
        and scores["--reads"][kind] >= scores["pipeline"][kind] - slack
        for kind, slack in enumerate([0.005, 0.01])
    )


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=0, seed=1), CASES)
    print_row("case", "program", "seconds", "speed", "MB", "SNP F1", "indel F1")
    verdicts = []
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            verdicts.append(compare(case, options))
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
