"""Saved models of every kind."""

from whorl import _core
from whorl._gtm import GTM
from whorl._kmeans import KMeans
from whorl._lda import LDA
from whorl._mds import MDS
from whorl._mf import MF
from whorl._session import FilePath
from whorl._tables import existing

Model = KMeans | LDA | MF | MDS | GTM
KINDS: dict[str, type[Model]] = {"lda": LDA, "mf": MF, "mds": MDS, "gtm": GTM}


def load(path: FilePath) -> Model:
    """Reads a model that `save` or `--model` wrote."""
    saved = _core.read_model(existing(path))
    return KINDS.get(saved.kind, KMeans)._load(saved)
