"""Heavy analyses, fast, with the same bytes on any number of threads or ranks."""

# This loads the Arrow libraries that the engine shares, wherever pyarrow is installed.
import pyarrow.lib as _arrow  # noqa: F401

from whorl import precision
from whorl._align import align, index
from whorl._core import version as __version__
from whorl._exact import exact_dot, exact_sum
from whorl._graph import Graph
from whorl._gtm import GTM
from whorl._kmeans import KMeans
from whorl._lda import LDA
from whorl._mds import MDS
from whorl._mf import MF
from whorl._models import load
from whorl._pairwise import pairwise, pairwise_distances
from whorl._pls import PLSPM
from whorl._search import search
from whorl._session import World, world
from whorl._sql import explain, sql
from whorl._tables import Table, read_table
from whorl._variants import Frequencies, call, maf

__all__ = [
    "GTM",
    "LDA",
    "MDS",
    "MF",
    "PLSPM",
    "Frequencies",
    "Graph",
    "KMeans",
    "Table",
    "World",
    "__version__",
    "align",
    "call",
    "exact_dot",
    "exact_sum",
    "explain",
    "index",
    "load",
    "maf",
    "pairwise",
    "pairwise_distances",
    "precision",
    "read_table",
    "search",
    "sql",
    "world",
]

# Pickles and reprs name the public place, so that the private modules are free to change.
for _public in (Frequencies, Graph, GTM, KMeans, LDA, MDS, MF, PLSPM, Table, World):
    _public.__module__ = __name__
