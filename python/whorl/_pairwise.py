"""Optimal alignments of pairs of sequences."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whorl import _core
from whorl._sequences import Sequences, set_given, sources_of, table_of
from whorl._session import Resources, Unpack, session_with


def pairwise(
    a: Sequences,
    b: Sequences | None = None,
    *,
    mode: str = "local",
    matrix: str | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    cigar: bool = False,
    **resources: Unpack[Resources],
) -> pa.Table:
    """The table of `whorl pairwise`: each of `a` with each of `b`, or with each later one of `a`.

    Both are the path of a FASTA file, or a mapping from names to sequences. The other parameters
    are the command's options. Under mpirun all ranks make the same call and get the same table,
    unless `distributed` is false.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    if cigar not in (True, False):
        raise ValueError(f"cigar takes True or False, not {cigar!r}")
    options = _options(mode, matrix, match, mismatch, gap_open, gap_extend)
    with session_with(resources) as opened:
        queries, *targets = sources_of(opened, *([a] if b is None else [a, b]))
        return table_of(
            _core.pairwise(opened, queries, targets[0] if targets else None, options, bool(cigar))
        )


def pairwise_distances(
    sequences: Sequences,
    *,
    mode: str = "local",
    matrix: str | None = None,
    match: int | None = None,
    mismatch: int | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    **resources: Unpack[Resources],
) -> NDArray[np.float64]:
    """The square matrix of 1 - identity, in the order of the sequences. See `pairwise`.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    options = _options(mode, matrix, match, mismatch, gap_open, gap_extend)
    with session_with(resources) as opened:
        return _core.pairwise_distances(opened, sources_of(opened, sequences)[0], options)


def _options(
    mode: str,
    matrix: str | None,
    match: int | None,
    mismatch: int | None,
    gap_open: int | None,
    gap_extend: int | None,
) -> _core.PairwiseOptions:
    options = _core.PairwiseOptions(str(mode), "" if matrix is None else str(matrix))
    set_given(
        options,
        match=(match, 1, 100),
        mismatch=(mismatch, 0, 100),
        gap_open=(gap_open, 0, 1000),
        gap_extend=(gap_extend, 0, 1000),
    )
    return options
