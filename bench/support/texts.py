"""Real documents from Debian's packages, as lists of tokens."""

import gzip
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import scipy.sparse

Documents = list[list[str]]


def tokens_of(texts: Iterable[str]) -> Documents:
    """Without the 50 commonest words, those that occur under five times, and empty documents."""
    documents = [re.findall("[a-z]{3,}", text.lower()) for text in texts]
    counts = Counter(word for document in documents for word in document)
    kept = {word for word, count in counts.most_common()[50:] if count >= 5}
    documents = [[word for word in document if word in kept] for document in documents]
    return [document for document in documents if document]


def linux() -> Documents:
    paths = sorted(Path("/usr/share/doc/linux-doc-6.1/html/_sources").rglob("*.rst.txt"))
    return tokens_of(path.read_text() for path in paths)


def foldoc() -> Documents:
    text = gzip.decompress(Path("/usr/share/dictd/foldoc.dict.dz").read_bytes()).decode()
    return tokens_of(re.split(r"\n\n(?=\S)", text))


CORPORA: dict[str, Callable[[], Documents]] = {"linux": linux, "foldoc": foldoc}


def counts_of(documents: Documents) -> scipy.sparse.csr_matrix:
    _, words = np.unique(np.concatenate(documents), return_inverse=True)
    rows = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    return scipy.sparse.csr_matrix((np.ones(len(words), np.float32), (rows, words)))
