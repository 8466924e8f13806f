"""Short reads on a reference."""

import os
from pathlib import Path

from whorl import _core
from whorl._paths import encoded, refuse_to_replace
from whorl._session import (
    FilePath,
    Resources,
    Unpack,
    real_number,
    seed_from,
    session,
    session_with,
    whole_number,
)


def index(
    ref: FilePath,
    *,
    output: FilePath | None = None,
    wide: bool = False,
    n_threads: int | None = None,
    memory: int | str | None = None,
    distributed: bool = True,
    verbose: bool = False,
) -> Path | str:
    """Builds the index of a FASTA file, unless it is up to date, and returns its path or URL."""
    with session(n_threads, memory, verbose=verbose, distributed=distributed) as opened:
        name = _core.index(opened, encoded(ref), encoded(output), bool(wide))
    return os.fsdecode(name) if _core.is_url(name) else Path(os.fsdecode(name))


def align(
    ref: FilePath,
    reads: FilePath,
    reads2: FilePath | None = None,
    *,
    output: FilePath,
    interleaved: bool = False,
    phred: int | None = None,
    index: FilePath | None = None,
    read_group: str | None = None,
    sort: bool = False,
    mark_duplicates: bool = False,
    format: str | None = None,
    compression: int | None = None,
    soft_clip: bool = False,
    mark_secondary: bool = False,
    min_score: int = 30,
    insert_size: tuple[float, float] | None = None,
    random_state: int | None = None,
    **resources: Unpack[Resources],
) -> dict[str, float]:
    """Writes the SAM, BAM or CRAM of `whorl align`, and returns the counts of its summary.

    The parameters are the command's options. `insert_size` is a mean and a deviation. Under mpirun
    all ranks make the same call and write one file, unless `distributed` is false.

    `resources` are n_threads, memory, checkpoint and the like, as for `KMeans`.
    """
    refuse_to_replace(output, [ref, reads, reads2, index])
    if insert_size is not None:
        mean, deviation = (real_number("insert_size", part) for part in insert_size)
        insert_size = mean, deviation
    job = _core.AlignJob()
    offset = 0 if phred is None else whole_number("phred", phred, 33, 64)
    job.set_reads(encoded(reads), encoded(reads2), bool(interleaved), offset)
    job.set_options(whole_number("min_score", min_score, 0), seed_from(random_state), insert_size)
    job.set_layout(
        encoded(ref),
        encoded(output),
        format or "",
        None if compression is None else whole_number("compression", compression, 0, 9),
        read_group or "",
        *map(bool, (sort, mark_duplicates, soft_clip, mark_secondary)),
    )
    with session_with(resources) as opened:
        return _core.align(opened, job, encoded(index), encoded(output))
