"""Genotype likelihoods of low-depth cohorts, and a plain solver for their allele frequencies."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

HEADER = """##fileformat=VCFv4.2
##contig=<ID=c,length=100000000>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
##FORMAT=<ID=PL,Number=G,Type=Integer,Description="Likelihoods">
##FORMAT=<ID=GL,Number=G,Type=Float,Description="Likelihoods">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"""


def header(people: int) -> str:
    return HEADER + "".join(f"\ts{person}" for person in range(people)) + "\n"


def costs_at(frequency: float, people: int, depth: float, random: np.random.Generator) -> Any:
    """Each person's PL, from reads of mixed qualities."""
    copies = random.binomial(2, frequency, people)
    owners = np.repeat(np.arange(people), random.poisson(depth, people))
    errors = 10 ** (-random.integers(10, 41, len(owners)) / 10)
    is_other = random.random(len(owners)) < copies[owners] / 2
    is_other ^= random.random(len(owners)) < errors / 3
    chances = np.where(is_other, [errors / 3, 1 - errors], [1 - errors, errors / 3])
    by_read = -10 * np.log10([chances[0], chances.mean(axis=0), chances[1]])
    costs = np.array([np.bincount(owners, row, people) for row in by_read]).T
    return np.rint(costs - costs.min(axis=1, keepdims=True)).astype(int)


def cohort(sites: int, people: int, depth: float, seed: int = 0) -> list[Any]:
    """A fifth of the sites don't vary, and most of the rest are rare."""
    random = np.random.default_rng(seed)
    frequencies = (2 * people) ** -random.random(sites) * (random.random(sites) > 0.2)
    return [costs_at(frequency, people, depth, random) for frequency in frequencies]


def write_vcf(path: Path, sites: Sequence[Any], cell: str = "{},{},{}", keys: str = "PL") -> None:
    with path.open("w") as file:
        file.write(header(len(sites[0])))
        for number, costs in enumerate(sites, 1):
            cells = "\t".join(cell.format(*own) for own in costs.tolist())
            file.write(f"c\t{10 * number}\t.\tA\tG\t.\t.\t.\t{keys}\t{cells}\n")


def solved(costs: Any) -> tuple[float, float, int]:
    """The frequency of ALT by bisection of the slope, the likelihood ratio, and the informed."""
    costs = costs[np.ptp(costs, axis=1) > 0]
    logs = (costs.min(axis=1, keepdims=True) - costs).astype(np.longdouble) * np.log(10) / 10
    none, one, two = np.exp(logs).T

    def chances(at: float) -> Any:
        return none * (1 - at) ** 2 + 2 * one * at * (1 - at) + two * at**2

    low, high = 0.0, 1.0
    for _ in range(40):
        at = (low + high) / 2
        slope = (((one - none) * (1 - at) + (two - one) * at) / chances(at)).sum()
        low, high = (at, high) if slope > 0 else (low, at)
    ratio = 2 * (np.log(chances(at)).sum() - logs[:, 2 if at > 0.5 else 0].sum())
    return at, max(float(ratio), 0), len(costs)


def worst_errors(lines: Iterable[str], sites: Sequence[Any]) -> tuple[float, float]:
    """Of the rows of whorl maf: in the frequency, and relatively in the likelihood ratio."""
    errors = []
    for line, costs in zip(lines, sites, strict=True):
        _, _, major, _, minor_frequency, ratio, people = line.split("\t")
        frequency, true_ratio, informed = solved(costs)
        found = float(minor_frequency) if major == "A" else 1 - float(minor_frequency)
        off = abs(found - frequency) if int(people) == informed else 1
        errors.append((off, abs(float(ratio) - true_ratio) / max(true_ratio, 1)))
    return max(error[0] for error in errors), max(error[1] for error in errors)
