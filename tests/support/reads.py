"""References and reads for whorl align, and its records."""

import random
import subprocess
from pathlib import Path
from typing import NamedTuple

from dna import bases, write_fasta
from programs import whorl
from simulated_reads import Library


class Record(NamedTuple):
    name: str
    flag: int
    contig: str
    position: int
    quality: int
    cigar: str
    mate_contig: str
    mate_position: int
    size: int
    letters: str
    qualities: str
    tags: dict


def parse(text):
    return [
        Record(
            *(int(cell) if at in (1, 3, 4, 7, 8) else cell for at, cell in enumerate(cells[:11])),
            {tag[:2]: int(tag[5:]) if tag[3] == "i" else tag[5:] for tag in cells[11:]},
        )
        for cells in (line.split("\t") for line in text.splitlines() if line[0] != "@")
    ]


def aligned(*arguments, **options):
    return parse(whorl("align", "ref.fa", *arguments, **options).stdout)


def samtools(*arguments):
    done = subprocess.run(["samtools", *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def stored(path, *more):
    return parse(samtools("view", "-T", "ref.fa", path, *more))


def flipped(letters):
    return letters[::-1].translate(str.maketrans("ACGT", "TGCA"))


def fastq(reads, quality="I"):
    pairs = reads.items() if isinstance(reads, dict) else reads
    return "".join(f"@{name}\n{read}\n+\n{quality * len(read)}\n" for name, read in pairs)


def write_pairs(pairs):
    for mate in (0, 1):
        Path(f"{mate + 1}.fq").write_text(fastq({name: two[mate] for name, two in pairs.items()}))
    return "1.fq", "2.fq"


def make_reference():
    """Two random contigs, as ref.fa."""
    one, two = (bases(random.Random(seed), 3000) for seed in (1, 2))
    write_fasta("ref.fa", {"one first": one, "two": two})
    return one, two


def make_sample(pairs=6000, bases_in_all=100_000, **library):
    """A contig with young and old repeats, as ref.fa. Returns its reads' files and its variants."""
    choices = random.Random(0)
    families = [bases(choices, length) for length in (300, 300, 1500)] + ["CA" * 30, "A" * 25]
    letters = "N" * 40
    while len(letters) < bases_in_all:
        rate = choices.choice([0, 0.005, 0.02, 0.1])
        copy = "".join(
            choices.choice("ACGT") if choices.random() < rate else letter
            for letter in choices.choice(families)
        )
        letters += choices.choice([copy, flipped(copy)]) + bases(choices, choices.randrange(2000))
    write_fasta("ref.fa", {"chr": letters})
    return ["r1.fq.gz", "r2.fq.gz"], Library(pairs, **library).write(letters.encode(), Path())
