"""Nucleotide search."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from whorl import _core
from whorl._session import FilePath, from_all_ranks, real_number, session, together, whole_number
from whorl._tables import existing

Sequences = FilePath | Mapping[str, object]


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
    topology: str = "auto",
    cache: bool = True,
    n_threads: int | None = None,
    memory: int | str | None = None,
    device: str = "auto",
    gpu_memory: int | str | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: float = 60,
    distributed: bool = True,
    verbose: bool = False,
) -> pa.Table:
    """The hits of `whorl search`, with their numbers unrounded.

    `query` and `db` are each the path of a FASTA or .2bit file, or a mapping from names to
    sequences, such as {"primer": "ACGT…"}. `columns` are BLAST's, as in "std qlen". The other
    parameters are the command's options, and None leaves one as the task has it. Under mpirun all
    ranks make the same call and get the same table, unless `distributed` is false.
    """
    options = _core.SearchOptions(task, strand, topology)
    options.evalue = real_number("evalue", evalue)
    if dust not in (None, True, False):
        raise ValueError(f"dust takes True, False or None, not {dust!r}")
    if dust is not None:
        options.dust = bool(dust)
    for name, value, least, most in [
        ("word_size", word_size, 4, 1000),
        ("reward", reward, 1, 30),
        ("penalty", penalty, -30, -1),
        ("gap_open", gap_open, 0, 1000),
        ("gap_extend", gap_extend, 0, 1000),
    ]:
        if value is not None:
            setattr(options, name, whole_number(name, value, least, most))
    options.min_identity = real_number("perc_identity", perc_identity)
    options.min_coverage = real_number("qcov_hsp_perc", qcov_hsp_perc)
    options.max_subjects = whole_number("max_target_seqs", max_target_seqs, 1, 2**53)
    if max_hsps is not None:
        options.max_hits_per_subject = whole_number("max_hsps", max_hsps, 1, 2**53)
    names = columns if isinstance(columns, str) else " ".join(columns)

    with session(
        n_threads, memory, checkpoint, checkpoint_every, verbose, distributed, device, gpu_memory
    ) as opened:
        with together(opened):
            queries, database = _source(query), _source(db)
        digests = [hashlib.blake2b(source).hexdigest() for source, _ in (queries, database)]
        if any(other != digests for other in from_all_ranks(opened, digests)):
            raise ValueError("ranks pass different sequences; for that, set distributed=False")
        found = _core.search(opened, queries, database, bool(cache), options, names)
    return pa.table(
        {
            name: pa.array(cells, pa.string() if isinstance(cells, list) else None)
            for name, cells in found.items()
        }
    )


def _source(sequences: Sequences) -> tuple[bytes, bool]:
    """A path or FASTA text, and whether it is text."""
    if isinstance(sequences, str) and re.fullmatch(
        r"[ACGTUN]{12,}|>.*\n.*", sequences, re.I | re.S
    ):
        raise ValueError('a string is a path; pass a sequence as {"name": "ACGT…"}')
    if isinstance(sequences, str | os.PathLike):
        return existing(sequences), False
    if not isinstance(sequences, Mapping):
        raise TypeError(f"{type(sequences).__name__} is not a path, or a mapping of sequences")
    return b"".join(_record(str(name), letters) for name, letters in sequences.items()), True


def _record(name: str, sequence: object) -> bytes:
    letters = getattr(sequence, "seq", sequence)  # As Biopython's records have them.
    if not hasattr(letters, "upper"):
        raise TypeError(f"the sequence {name!r} is {type(letters).__name__}, not text")
    text = bytes(letters) if isinstance(letters, bytes | bytearray) else str(letters).encode()
    if re.search(r"[\r\n]", name):
        raise ValueError(f"the name {name!r} has a line break")
    if mark := re.search(rb"[>;#]", text):
        raise ValueError(f"{mark[0].decode()!r} in the sequence {name!r} is no letter of DNA")
    return b">%s\n%s\n" % (name.encode(), text)
