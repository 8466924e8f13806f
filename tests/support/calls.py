"""Alignments made to order, and the records of whorl call and whorl maf."""

import random
import subprocess
from pathlib import Path
from typing import NamedTuple

from dna import bases, write_fasta
from programs import whorl
from reads import samtools


class Call(NamedTuple):
    contig: str
    position: int
    alleles: list
    quality: float
    filter: str
    info: dict
    samples: list

    @property
    def brief(self):
        return (self.position, *self.alleles, *(sample["GT"] for sample in self.samples))


def parse_calls(text):
    return [
        Call(
            cells[0],
            int(cells[1]),
            [cells[3], *cells[4].split(",")],
            0 if cells[5] == "." else float(cells[5]),
            cells[6],
            dict(item.partition("=")[::2] for item in cells[7].split(";")),
            [dict(zip(cells[8].split(":"), own.split(":"), strict=True)) for own in cells[9:]],
        )
        for cells in (line.split("\t") for line in text.splitlines() if line[0] != "#")
    ]


def called(*arguments, **options):
    return parse_calls(whorl("call", "ref.fa", *arguments, **options).stdout)


def briefs(*arguments):
    return [call.brief for call in called(*arguments)]


def estimated(*arguments, **options):
    lines = whorl("maf", *arguments, **options).stdout.splitlines()
    assert lines[0] == "chrom\tpos\tmajor\tminor\tmaf\tlrt\tsamples"
    kinds = [str, int, str, str, float, float, int]
    return [
        tuple(kind(cell) for kind, cell in zip(kinds, line.split("\t"), strict=True))
        for line in lines[1:]
    ]


def bcftools(*arguments):
    done = subprocess.run(["bcftools", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


class Sheet:
    """A reference, as ref.fa, with A at 101, ten of T from 201, and eight of CA from 301."""

    def __init__(self, length=600):
        letters = bases(random.Random(5), length)
        for at, own in [(98, "GCATC"), (198, "AG" + "T" * 10 + "CG"), (299, "G" + "CA" * 8 + "GT")]:
            letters = letters[:at] + own + letters[at + len(own) :]
        self.letters, self.lines = letters, []
        write_fasta("ref.fa", {"c": letters})

    def add(self, count, at, change=None, *, flag=None, mapq=60, quality="I", tag="", pair=False):
        """Reads around `at`, from 1. `change` is the bases that go and those that come."""
        gone, new = change or (0, "")
        for _ in range(count):
            number = len(self.lines)
            before, after = min(25 + number % 23, at - 1), 45 - number % 17
            start, end = at - 1 - before, at - 1 + gone
            read = self.letters[start : at - 1] + new + self.letters[end : end + after]
            gap = f"{gone}D" * bool(gone) + f"{len(new)}I" * bool(new)
            cigar = f"{len(read)}M" if gone == len(new) else f"{before}M{gap}{after}M"
            for own in [99, 147] if pair else [16 * (number % 2) if flag is None else flag]:
                self.put(f"r{number}", own, start + 1, mapq, cigar, read, quality, tag)
        return self

    def put(self, name, flag, position, mapq, cigar, read, quality="I", tag=""):
        qualities = quality if quality == "*" else quality * len(read)
        cells = [name, flag, "c", position, mapq, cigar, "*", 0, 0, read, qualities]
        self.lines.append((position, "\t".join(map(str, cells + [tag] * bool(tag)))))

    def save(self, name="a.sam", header=""):
        lines = "".join(f"{line}\n" for _, line in sorted(self.lines))
        text = f"@SQ\tSN:c\tLN:{len(self.letters)}\n{header}{lines}"
        Path(name).with_suffix(".sam").write_text(text)
        if not name.endswith(".sam"):
            samtools("view", "--no-PG", "-T", "ref.fa", "-o", name, Path(name).with_suffix(".sam"))
        self.lines = []
        return name
