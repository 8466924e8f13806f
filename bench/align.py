"""whorl index and whorl align beside bwa and minimap2, on reads simulated from real genomes.

Times are of the whole process, from gzip to SAM, with the index built. Exits with 1 if Whorl's
records fall short of bwa's: by 0.2 points placed right, 1 point at MAPQ 30, or with more than 1 in
10,000 of those wrong; or if bcftools' F1 from them is lower by 0.005, or by 0.01 for indels.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from simulated_reads import Library, Placement, f1_of_calls, placement
from support.arguments import conclude, parser_for, with_cases
from support.genomes import CHROMOSOME_X, FLY, letters_of, read, write
from support.running import WHORL, print_row, race


def human(begin: int, end: int) -> Callable[[], str]:
    return lambda: read(CHROMOSOME_X)[0][1][begin:end]


FIRST_HALF = human(0, 35_000_000)
CASES = {
    "human": (FIRST_HALF, Library(300_000)),
    "centromere": (human(35_000_000, 70_000_000), Library(200_000, error=0.01)),
    "fly": (lambda: "".join(letters_of(FLY).values()), Library(200_000)),
    "human-36": (FIRST_HALF, Library(300_000, 36, insert=200, short_share=0)),
    "human-300": (FIRST_HALF, Library(100_000, 300, error=0.01, insert=550)),
    "calls": (human(10_000_000, 13_000_000), Library(250_000)),
}


def holds_up(ours: Placement, theirs: Placement) -> bool:
    return (
        ours.reads == theirs.reads
        and ours.right >= theirs.right - 0.002 * ours.reads
        and ours.confident >= theirs.confident - 0.01 * ours.reads
        and ours.confident_wrong <= 1e-4 * ours.confident
    )


def build_indexes(reference: Path, bases: int, threads: int) -> None:
    commands: dict[str, list[object]] = {
        "bwa": ["bwa", "index", reference],
        "Whorl": [WHORL, "index", reference, "-t", threads],
    }
    figures = race(list(commands.values()), [reference.parent / "log"] * 2, 0)
    for name, (seconds, megabytes) in zip(commands, figures, strict=True):
        files = reference.parent.glob("ref.fa.whorl*" if name == "Whorl" else "ref.fa.[abps]*")
        stored = sum(file.stat().st_size for file in files)
        print(
            f"{name} indexes {bases:,} bases in {seconds:.1f} s and {1e6 * megabytes / bases:.2f}"
            f" bytes a base, and stores {stored / bases:.2f}."
        )
    sketch = ["minimap2", "-x", "sr", "-d", f"{reference}.mmi", str(reference)]
    subprocess.run(sketch, check=True, capture_output=True)


def compare(case: str, folder: Path, options: argparse.Namespace) -> bool:
    load, library = CASES[case]
    letters, reference = load(), folder / "ref.fa"
    if not reference.exists():
        write(reference, [("chr", letters)])
        build_indexes(reference, len(letters), options.threads)
    variants = library.write(letters.encode(), folder, options.seed)
    rest = ["-t", options.threads], [folder / "r1.fq.gz", folder / "r2.fq.gz"]
    commands = {
        "bwa mem": ["bwa", "mem", *rest[0], reference, *rest[1]],
        "minimap2": ["minimap2", "-ax", "sr", *rest[0], f"{reference}.mmi", *rest[1]],
        "Whorl": [WHORL, "align", *rest[0], reference, *rest[1]],
    }
    outputs = {name: folder / f"{name}.sam" for name in commands}
    figures = race(list(commands.values()), list(outputs.values()), options.repeats)
    found = {}
    for name, (seconds, megabytes) in zip(commands, figures, strict=True):
        with outputs[name].open() as lines:
            found[name] = own = placement(lines)
        shares = [f"{count / own.reads:.3%}" for count in (own.right, own.confident)]
        speed = [f"{seconds:.2f}", f"{figures[0][0] / seconds:.1f}×", f"{megabytes:.0f}"]
        print_row(f"{case:10}", name, *speed, *shares, own.confident_wrong)
    is_sound = holds_up(found["Whorl"], found["bwa mem"])
    if case != "calls":
        return is_sound
    scores = []
    for name in ("bwa mem", "Whorl"):
        subprocess.run(
            ["samtools", "sort", "-l1", "-o", folder / "sorted.bam", outputs[name]], check=True
        )
        scores.append(f1_of_calls(folder / "sorted.bam", reference, variants))
        snps, indels = scores[-1]
        print(f"From {name}, bcftools' F1 is {snps:.4f} for SNPs and {indels:.4f} for indels.")
    theirs, ours = scores
    return is_sound and ours[0] >= theirs[0] - 0.005 and ours[1] >= theirs[1] - 0.01


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=1, seed=1), CASES)
    print_row("case      ", "program", "seconds", "speed", "MB", "right", "MAPQ 30", "wrong")
    verdicts = []
    with tempfile.TemporaryDirectory() as name:
        for case in options.cases:
            folder = Path(name, str(id(CASES[case][0])))
            folder.mkdir(exist_ok=True)
            verdicts.append(compare(case, folder, options))
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
