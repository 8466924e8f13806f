"""Sequence search."""

from collections.abc import Sequence

import pyarrow as pa

from whorl import _core
from whorl._sequences import Sequences, set_given, sources_of, table_of
from whorl._session import Resources, Unpack, real_number, session_with, whole_number


def search(
    query: Sequences,
    db: Sequences,
    *,
    task: str = "megablast",
    columns: str | Sequence[str] = "std",
    evalue: float = 10,
    perc_identity: float = 0,
    qcov_hsp_perc: float = 0,
    max_target_seqs: int = 500,
    max_hsps: int | None = None,
    strand: str = "both",
    dust: bool | None = None,
    word_size: int | None = None,
    reward: int | None = None,
    penalty: int | None = None,
    gap_open: int | None = None,
    gap_extend: int | None = None,
    matrix: str | None = None,
    comp_based_stats: int | None = None,
    threshold: int | None = None,
    window_size: int | None = None,
    seg: bool | None = None,
    soft_masking: bool | None = None,
    topology: str = "auto",
    cache: bool = True,
    **resources: Unpack[Resources],
) -> pa.Table:
    """The hits of `whorl search`, with their numbers unrounded.

    `query` and `db` are each the path of a FASTA or .2bit file, or a mapping from names to
    sequences, such as {"primer": "ACGT…"}. `columns` are BLAST's, as in "std qlen". The other
    parameters are the command's options, and None leaves one as the task has it. Under mpirun all
    ranks make the same call and get the same table, unless `distributed` is false.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    options = _core.SearchOptions(task, strand, topology)
    options.evalue = real_number("evalue", evalue)
    for name, switch in [("dust", dust), ("seg", seg), ("soft_masking", soft_masking)]:
        if switch not in (None, True, False):
            raise ValueError(f"{name} takes True, False or None, not {switch!r}")
        if switch is not None:
            setattr(options, name, bool(switch))
    set_given(
        options,
        word_size=(word_size, 2, 1000),
        reward=(reward, 1, 30),
        penalty=(penalty, -30, -1),
        gap_open=(gap_open, 0, 1000),
        gap_extend=(gap_extend, 0, 1000),
        threshold=(threshold, 1, 100),
        window_size=(window_size, 0, 1000),
    )
    options.matrix = "" if matrix is None else str(matrix)
    if comp_based_stats is not None:
        options.adjust(whole_number("comp_based_stats", comp_based_stats, 0, 3))
    options.min_identity = real_number("perc_identity", perc_identity)
    options.min_coverage = real_number("qcov_hsp_perc", qcov_hsp_perc)
    options.max_subjects = whole_number("max_target_seqs", max_target_seqs, 1, 2**53)
    if max_hsps is not None:
        options.max_hits_per_subject = whole_number("max_hsps", max_hsps, 1, 2**53)
    names = columns if isinstance(columns, str) else " ".join(columns)

    with session_with(resources) as opened:
        queries, database = sources_of(opened, query, db)
        return table_of(_core.search(opened, queries, database, bool(cache), options, names))
