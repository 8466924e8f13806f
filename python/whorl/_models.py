"""Saved models of every kind."""

from whorl import _core
from whorl._kmeans import KMeans
from whorl._lda import LDA
from whorl._mf import MF
from whorl._session import FilePath
from whorl._tables import existing


def load(path: FilePath) -> KMeans | LDA | MF:
    """Reads a model that `save` or `--model` wrote."""
    saved = _core.read_model(existing(path))
    if saved.kind == "lda":
        return LDA._load(saved)
    if saved.kind == "mf":
        return MF._load(saved)
    return KMeans._load(saved)
