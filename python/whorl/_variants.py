"""Variants and allele frequencies."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whorl import _core
from whorl._paths import encoded, refuse_to_replace
from whorl._sequences import table_of
from whorl._session import (
    FilePath,
    Resources,
    Unpack,
    real_number,
    seed_from,
    session_with,
    whole_number,
)

Paths = FilePath | Iterable[FilePath]


@dataclass(frozen=True)
class Frequencies:
    sites: pa.Table
    """The table of `whorl maf`."""
    spectrum: NDArray[np.float64] | None
    """With `sfs`, how many sites are expected to have 0, 1, 2 … copies of the other allele."""
    counts: dict[str, int]


def call(
    ref: FilePath,
    alignments: Paths = (),
    *,
    output: FilePath,
    reads: Paths = (),
    interleaved: bool = False,
    mark_duplicates: bool = False,
    phred: int | None = None,
    index: FilePath | None = None,
    sample: str | None = None,
    region: str | Iterable[str] = (),
    targets: FilePath | None = None,
    ploidy: int = 2,
    min_mapq: int = 0,
    min_base_quality: int = 1,
    recalibrate: bool = True,
    heterozygosity: float = 1e-3,
    indel_heterozygosity: float = 1e-4,
    ti_tv: float = 2,
    known_sites: FilePath | None = None,
    min_qual: float = 15,
    gvcf: bool = False,
    format: str | None = None,
    random_state: int | None = None,
    **resources: Unpack[Resources],
) -> dict[str, int]:
    """Writes the VCF or BCF of `whorl call`, and returns the counts of its summary.

    Give `alignments`, or one or two files of `reads`. The other parameters are the command's
    options. Under mpirun all ranks make the same call and write one file, unless `distributed` is
    false.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    aligned, unaligned = _listed(alignments), _listed(reads)
    if len(unaligned) > 2:
        raise ValueError("reads takes one file, or two of mates")
    refuse_to_replace(output, [ref, *aligned, *unaligned, index, targets, known_sites])
    job = _core.CallJob(
        encoded(ref),
        [encoded(path) for path in aligned],
        sample or "",
        _regions(region, targets),
        encoded(known_sites),
        format or "",
        encoded(output),
    )
    first, second, *_ = [*map(encoded, unaligned), b"", b""]
    offset = 0 if phred is None else whole_number("phred", phred, 33, 64)
    seed = seed_from(random_state)
    job.set_reads(
        first, second, bool(interleaved), offset, encoded(index), seed, bool(mark_duplicates)
    )
    job.set_options(
        whole_number("ploidy", ploidy, 1, 2),
        _weighing(min_mapq, min_base_quality, recalibrate, heterozygosity),
        real_number("indel_heterozygosity", indel_heterozygosity),
        real_number("ti_tv", ti_tv),
        real_number("min_qual", min_qual),
        bool(gvcf),
    )
    with session_with(resources) as opened:
        return _core.call(opened, job, encoded(output))


def maf(
    inputs: Paths,
    *,
    reference: FilePath | None = None,
    region: str | Iterable[str] = (),
    targets: FilePath | None = None,
    ploidy: int = 2,
    min_lrt: float = 0,
    min_maf: float = 0,
    all_sites: bool = False,
    sfs: bool = False,
    fold: bool = False,
    min_mapq: int = 0,
    min_base_quality: int = 1,
    recalibrate: bool = True,
    heterozygosity: float = 1e-3,
    **resources: Unpack[Resources],
) -> Frequencies:
    """The results of `whorl maf`, from one VCF or BCF, or from some BAM or CRAM files.

    The parameters are the command's options. Under mpirun all ranks make the same call and get the
    same results, unless `distributed` is false.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    if sfs not in (True, False):
        raise ValueError(f"sfs takes True or False, not {sfs!r}")
    job = _core.FrequencyJob(
        [encoded(path) for path in _listed(inputs)],
        _regions(region, targets),
        encoded(reference),
        _weighing(min_mapq, min_base_quality, recalibrate, heterozygosity),
        bool(all_sites),
    )
    limits = real_number("min_lrt", min_lrt), real_number("min_maf", min_maf)
    job.set_options(whole_number("ploidy", ploidy, 1, 2), *limits, bool(sfs), bool(fold))
    with session_with(resources) as opened:
        columns, spectrum, counts = _core.maf(opened, job)
    return Frequencies(table_of(columns), spectrum if sfs else None, counts)


def _listed(paths: Paths) -> list[FilePath]:
    return [paths] if isinstance(paths, str | bytes | os.PathLike) else list(paths)


def _regions(region: str | Iterable[str], targets: FilePath | None) -> _core.Regions:
    return _core.Regions([region] if isinstance(region, str) else list(region), encoded(targets))


def _weighing(mapq: int, quality: int, recalibrate: bool, heterozygosity: float) -> _core.Weighing:
    return _core.Weighing(
        whole_number("min_mapq", mapq, 0),
        whole_number("min_base_quality", quality, 0),
        bool(recalibrate),
        real_number("heterozygosity", heterozygosity),
    )
