"""Documents from whatever holds them in Python."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from whorl import _core
from whorl._session import from_all_ranks, together
from whorl._tables import existing, is_one_file_for_all


@dataclass
class Documents:
    corpus: _core.Corpus
    columns: int | None = None
    """Of a matrix of counts. Texts have words instead."""
    are_tokens: bool = False
    names: list[str] | None = None
    """Of the columns, if the counts are a table."""


@dataclass
class Reading:
    """The settings of `_core.CorpusOptions`."""

    pretokenized: bool = False
    text: str | None = None
    stop_words: str | os.PathLike[str] | Iterable[str] | None = "none"
    cut_offs: tuple[int, int, float, int] = (1, 1, 1.0, 0)

    def options(self, are_tokens: bool = False) -> tuple[_core.CorpusOptions, list[str]]:
        named = self.stop_words
        listed: list[str] = []
        if named is not None and not isinstance(named, str | os.PathLike):
            named, listed = "none", list(named)
        source = "" if named is None else os.fspath(named)
        tokens = self.pretokenized or are_tokens
        return _core.CorpusOptions(tokens, self.text or "", source, *self.cut_offs), listed


def documents_of(opened: _core.Session, given: Any, reading: Reading) -> Documents:
    """Collective."""
    is_shared = is_one_file_for_all(opened, given)
    with together(opened):
        if isinstance(given, str | os.PathLike):
            name = existing(given)
            if not is_shared:
                raise ValueError("under mpirun, all ranks pass one path, or their own documents")
        else:
            texts, are_tokens = _as_texts(given, reading.text)
            own = None if texts is not None else _from_counts(given)
    if is_shared:
        return Documents(_core.read_corpus(opened, name, *reading.options()))
    kinds = from_all_ranks(opened, [own and own.columns, are_tokens])
    if len({columns for columns, _ in kinds}) > 1:
        raise ValueError("all ranks must pass texts, or counts with as many columns")
    if own is not None:
        if reading.options()[1] or reading.stop_words not in (None, "none"):
            raise ValueError("a matrix of counts has no words to match stop_words with")
        if reading.cut_offs != Reading.cut_offs:
            raise ValueError("the cut-offs are for texts; drop a matrix's columns instead")
        return own
    are_tokens = any(tokens for _, tokens in kinds)
    corpus = _core.corpus_of_texts(opened, texts or [], *reading.options(are_tokens))
    return Documents(corpus, are_tokens=are_tokens)


def _as_texts(given: Any, column: str | None) -> tuple[list[str] | None, bool]:
    """The texts, or None if these are counts; and whether they were lists of tokens."""
    if column is not None:
        given = given[column]
    if hasattr(given, "tocsr") or len(getattr(given, "shape", "1")) != 1:
        return None, False
    if hasattr(given, "__array__") and not isinstance(given, Iterable):
        return None, False
    rows = given.to_pylist() if hasattr(given, "to_pylist") else list(given)
    if all(isinstance(row, str) or _is_missing(row) for row in rows):
        return [row if isinstance(row, str) else "" for row in rows], False
    if not all(isinstance(row, Iterable) and not isinstance(row, str | bytes) for row in rows):
        raise ValueError(
            "documents are texts, lists of tokens, or rows of counts. Reshape your data, as with"
            " reshape(1, -1) for one row"
        )
    if not all(isinstance(token, str) for row in rows for token in row):
        return None, False
    for token in {token for row in rows for token in row}:
        if token.encode().split() != [token.encode()]:
            raise ValueError(f"the token {token!r} is empty or has white space; use _ for that")
    return [" ".join(row) for row in rows], True


def _is_missing(cell: object) -> bool:
    return (
        cell is None
        or type(cell).__name__ == "NAType"
        or (isinstance(cell, float) and cell != cell)
    )


def _from_counts(given: Any) -> Documents:
    if hasattr(given, "tocsr"):
        matrix = given.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        shape, starts, words, counts = matrix.shape, matrix.indptr, matrix.indices, matrix.data
    else:
        dense = np.asarray(given)
        if dense.ndim != 2 or dense.dtype.kind not in "biuf":
            raise ValueError(
                "counts are a matrix of numbers; for a table of texts, name the column with text"
            )
        rows, words = np.nonzero(dense)
        shape, counts = dense.shape, dense[rows, words]
        starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    if (
        counts.dtype.kind == "c"
        or not np.all((counts >= 0) & (counts < 2**31))
        or np.any(counts % 1)
    ):
        raise ValueError(
            "a topic model needs whole counts from 0 to 2^31 - 1, not weights such as tf-idf"
        )
    if shape[1] >= 2**32:
        raise ValueError(f"{shape[1]} columns are past the limit of words")
    pairs = np.column_stack([words, counts]).astype(np.uint32)
    names = list(
        getattr(given, "column_names" if hasattr(type(given), "column_names") else "columns", [])
    )
    corpus = _core.corpus_of_counts(starts.astype(np.int64), pairs)
    are_words = names and all(isinstance(name, str) for name in names)
    return Documents(corpus, shape[1], names=names if are_words else None)
