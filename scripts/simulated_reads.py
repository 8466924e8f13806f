"""Paired reads with a known truth, and how well an aligner's records and calls recover it."""

import gzip
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BASES = np.frombuffer(b"ACGT", np.uint8)
COMPLEMENT = np.frombuffer(bytes.maketrans(b"ACGT", b"TGCA"), np.uint8)
ADAPTERS = [
    b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATTACTCGATCTCGTATGCCGTCTTCTGCTTGAAAAAAAAAA",
    b"AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGTAGGCTATAGTGTAGATCTCGGTGGTCGCCGTATCATTAAAAAA",
]
Variant = tuple[int, bytes, bytes, tuple[int, int]]
"""Where it begins, from 0; the reference's bases and its own; and which haplotypes have it."""


def make_variants(reference: bytes, random: np.random.Generator) -> list[Variant]:
    """A SNP in 1,000 bases and an indel in 7,000. Half the indels change a short repeat."""
    letters = np.frombuffer(reference, np.uint8)
    repeats = {
        unit: np.flatnonzero(
            np.convolve(letters[unit:] == letters[:-unit], np.ones(6, np.int8), "valid") == 6
        )
        for unit in (1, 2, 3, 4)
    }
    drawn = [(at, 0, False) for at in random.integers(len(letters), size=len(letters) // 1000)]
    for _ in range(len(letters) // 14_000):
        length = min(int(random.geometric(0.3 if random.random() < 0.9 else 0.06)), 45)
        unit = int(random.choice([1, 1, 1, 2, 2, 3, 4]))
        drawn.append((random.integers(len(letters)), length, False))
        drawn.append((random.choice(repeats[unit]) - 1, unit * int(random.integers(1, 3)), True))
    variants: list[Variant] = []
    free = 1
    for at, length, is_in_repeat in sorted(drawn):
        here = reference[at : at + length + 1]
        if at < free or len(here) <= length or here.strip(b"ACGT"):
            continue
        if length == 0:
            change = here, bytes([random.choice(BASES[here[0] != BASES])])
        elif random.random() < 0.5:
            change = here, here[:1]
        else:
            added = here[1:] if is_in_repeat else random.choice(BASES, length).tobytes()
            change = here[:1], here[:1] + added
        variants.append((int(at), *change, [(0, 1), (1, 0), (1, 1)][random.integers(3)]))
        free = at + length + 3
    return variants


def haplotype(reference: bytes, variants: list[Variant], side: int) -> tuple[Any, Any]:
    """Its letters, and where each is in the reference."""
    pieces, places, done = [], [], 0
    for at, old, new, carriers in variants:
        if carriers[side]:
            pieces += [reference[done:at], new]
            places += [np.arange(done, at, dtype=np.int32), np.full(len(new), at, np.int32)]
            done = at + len(old)
    places.append(np.arange(done, len(reference), dtype=np.int32))
    return np.frombuffer(b"".join([*pieces, reference[done:]]), np.uint8), np.concatenate(places)


def sequenced(letters: Any, error: float, random: np.random.Generator) -> tuple[Any, Any]:
    """Errors grow along a read and vary between reads, as their qualities say."""
    ramp = np.linspace(0.4, 1.6, letters.shape[1], dtype=np.float32)
    poor = random.random(letters.shape, np.float32) < (
        12 * error * ramp * random.gamma(2, 0.5, (len(letters), 1))
    )
    qualities = np.where(
        poor, random.integers(8, 16, letters.shape), random.integers(34, 41, letters.shape)
    )
    wrong = random.random(letters.shape, np.float32) < (10 ** (-np.arange(42) / 10))[qualities]
    codes = np.searchsorted(BASES, letters[wrong]) + random.integers(1, 4, wrong.sum())
    letters[wrong] = BASES[codes % 4]
    return letters, (qualities + 33).astype(np.uint8)


@dataclass(frozen=True)
class Library:
    pairs: int
    length: int = 150
    error: float = 0.005
    insert: int = 400
    short_share: float = 0.03
    """Of fragments that are shorter than the reads, which then run into the adapter."""

    def records(
        self, letters: Any, places: Any, first: int, count: int, random: np.random.Generator
    ) -> Iterator[bytes]:
        """The FASTQ of each mate. A name has the number, and where each mate begins and ends."""
        sizes = np.maximum(random.normal(self.insert, self.insert / 6, count), 40).astype(int)
        is_short = random.random(count) < self.short_share
        sizes[is_short] = random.integers(min(50, self.length - 1), self.length, is_short.sum())
        starts = np.empty(0, int)
        while len(starts) < count:
            drawn = random.integers(len(letters) - sizes.max(), size=count)
            is_known = np.isin(letters[drawn[:, None] + np.arange(0, sizes.max(), 50)], BASES)
            starts = np.concatenate([starts, drawn[is_known.all(axis=1)]])[:count]
        ends, steps = starts + sizes - 1, np.arange(self.length)
        is_flipped = random.random(count) < 0.5
        covered = np.minimum(sizes, self.length) - 1
        spans = np.array([starts, starts + covered, ends - covered, ends])
        spans = places[np.where(is_flipped, spans[[2, 3, 0, 1]], spans)].T
        names = [b"@%d_%d_%d_%d_%d" % (first + at, *span) for at, span in enumerate(spans.tolist())]
        forward = letters.take(starts[:, None] + steps, mode="clip")
        backward = COMPLEMENT[letters.take(ends[:, None] - steps, mode="clip")]
        beyond = steps - sizes[:, None]
        for mate, adapter in enumerate(ADAPTERS):
            reads = np.where((is_flipped != mate)[:, None], backward, forward)
            tail = np.frombuffer(adapter + b"G" * self.length, np.uint8)
            reads[beyond >= 0] = tail[beyond[beyond >= 0]]
            yield b"".join(
                b"%s/%d\n%s\n+\n%s\n" % (name, mate + 1, bases.tobytes(), qualities.tobytes())
                for name, bases, qualities in zip(
                    names, *sequenced(reads, self.error, random), strict=True
                )
            )

    def write(self, reference: bytes, folder: Path, seed: int = 0) -> list[Variant]:
        """Writes r1.fq.gz and r2.fq.gz of a diploid sample."""
        random = np.random.default_rng(seed)
        variants = make_variants(reference, random)
        sides = [haplotype(reference, variants, side) for side in (0, 1)]
        step = min(10_000, max(self.pairs // 2, 1))
        with (
            gzip.open(folder / "r1.fq.gz", "wb", 1) as one,
            gzip.open(folder / "r2.fq.gz", "wb", 1) as two,
        ):
            for turn, first in enumerate(range(0, self.pairs, step)):
                texts = self.records(*sides[turn % 2], first, min(step, self.pairs - first), random)
                for file, text in zip((one, two), texts, strict=True):
                    file.write(text)
        return variants


@dataclass
class Placement:
    reads: int = 0
    right: int = 0
    confident: int = 0
    """At MAPQ 30 or more."""
    confident_wrong: int = 0


def placement(lines: Iterable[str]) -> Placement:
    """A primary record is right if it begins within the bases that its read came from, or just
    before them."""
    found = Placement()
    for line in lines:
        if line.startswith("@"):
            continue
        name, flags, _, position, quality, _ = line.split("\t", 5)
        if (flag := int(flags)) & 0x900:
            continue
        begin, end = name.split("_")[3:] if flag & 128 else name.split("_")[1:3]
        is_right = not flag & 4 and int(begin) - 50 <= int(position) <= int(end)
        found.reads += 1
        found.right += is_right
        found.confident += int(quality) >= 30
        found.confident_wrong += int(quality) >= 30 and not is_right
    return found


class Truth:
    """The variants of a reference's first contig, to score calls by."""

    def __init__(self, variants: list[Variant], reference: Path) -> None:
        self.reference = reference
        contig = reference.read_bytes()[1:200].split()[0]
        header = (
            b"##fileformat=VCFv4.2\n##contig=<ID=%s>\n"
            b'##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
            b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ts\n"
        )
        rows = (
            b"%s\t%d\t.\t%s\t%s\t0\t.\t.\tGT\t%d/%d\n" % (contig, at + 1, old, new, *carriers)
            for at, old, new, carriers in variants
        )
        self.calls = self.normalised(header % contig + b"".join(rows), 0)

    def normalised(self, vcf: bytes, least_quality: float) -> set[tuple[str, ...]]:
        command = ["bcftools", "norm", "-m", "-any", "-f", str(self.reference)]
        done = subprocess.run(command, input=vcf, capture_output=True, check=True)
        rows = (line.split("\t") for line in done.stdout.decode().splitlines() if line[0] != "#")
        return {
            (row[1], row[3], row[4], str(row[9][:3].count("1")))
            for row in rows
            if row[6] in (".", "PASS") and float(row[5]) >= least_quality
        }

    def f1(self, vcf: bytes, least_quality: float = 0) -> tuple[float, float]:
        """For SNPs and for indels, of the records that no filter marks. Genotypes must be right."""
        calls = self.normalised(vcf, least_quality)

        def f1(is_snp: bool) -> float:
            found, true = (
                {call for call in some if (len(call[1]) == len(call[2])) == is_snp}
                for some in (calls, self.calls)
            )
            return 2 * len(found & true) / (len(found) + len(true))

        return f1(True), f1(False)


def f1_of_calls(bam: Path, reference: Path, variants: list[Variant]) -> tuple[float, float]:
    """Of bcftools' calls from a sorted BAM."""
    script = 'bcftools mpileup -Ou -f "$0" "$1" | bcftools call -mv'
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", script, reference, bam], capture_output=True, check=True
    )
    return Truth(variants, reference).f1(done.stdout)
