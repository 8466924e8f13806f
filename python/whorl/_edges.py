"""Edges from whatever holds them in Python."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whorl import _core
from whorl._session import from_all_ranks, together


@dataclass
class Edges:
    """Each column is anything that pyarrow makes an array of."""

    sources: Any
    targets: Any
    weights: Any = None
    vertices: Any = ()
    directed: bool = True
    nodes: list[Hashable] = field(default_factory=list)
    """What the ids stand for, if they are places in a NetworkX graph."""


def edges_of(
    opened: _core.Session, given: Any, options: _core.ReadOptions, weighted: bool
) -> Edges:
    if hasattr(given, "is_multigraph"):
        return _from_networkx(given, weighted)
    if hasattr(given, "tocsr"):
        if given.ndim != 2 or given.shape[0] != given.shape[1]:
            raise ValueError(f"a graph's matrix is square, and this one is {given.shape}")
        entries = given.tocsr().tocoo()
        return Edges(entries.row, entries.col, entries.data, np.arange(given.shape[0]))
    if hasattr(given, "__arrow_c_stream__"):
        table = pa.table(given)
        picked = _core.edge_columns(opened, table.column_names, options, weighted)
        return Edges(*(table.column(column) for column in picked))
    if isinstance(given, np.ndarray):
        is_on_its_side = given.ndim == 2 and len(given) in (2, 3) and given.shape[1] > 3
        columns = [] if given.ndim != 2 else list(given if is_on_its_side else given.T)
    elif isinstance(given, tuple) and given and not isinstance(given[0], tuple):
        columns = list(given)
    else:
        rows = list(given)
        if len({len(row) for row in rows}) > 1 or any(isinstance(row, str) for row in rows):
            raise ValueError("the edges must all be pairs, or all be triples")
        columns = list(zip(*rows, strict=True)) or [(), ()]
    if len(columns) not in (2, 3):
        raise ValueError("edges have a source, a target and perhaps a weight")
    return Edges(*columns)


def _from_networkx(graph: Any, weighted: bool) -> Edges:
    nodes = list(graph)
    triples = list(graph.edges(data="weight"))
    sources, targets, weights = zip(*triples, strict=True) if triples else ((), (), ())
    edges = Edges(sources, targets, None, nodes, graph.is_directed())
    if weighted and any(weight is not None for weight in weights):
        edges.weights = [1 if weight is None else weight for weight in weights]
    are_ids = all(isinstance(node, int | np.integer) and 0 <= node < 2**63 for node in nodes)
    if are_ids or all(isinstance(node, str) for node in nodes):
        return edges
    places = {node: place for place, node in enumerate(nodes)}
    edges.sources = [places[node] for node in sources]
    edges.targets = [places[node] for node in targets]
    edges.vertices, edges.nodes = range(len(nodes)), nodes
    return edges


def _column(values: Any, what: str) -> Any:
    try:
        array = values if isinstance(values, pa.ChunkedArray) else pa.array(values)
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"the {what} must be numbers below 2^63 or texts: {error}") from None
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.null_count > 0:
        raise ValueError(f"some {what} are missing")
    return array


def _is_text(array: Any) -> bool:
    return array.type in (pa.string(), pa.large_string(), pa.string_view())


def _whole_numbers(array: Any) -> NDArray[np.int64]:
    numbers = array.to_numpy(zero_copy_only=False)
    if numbers.dtype.kind == "f":
        most = 2 ** (np.finfo(numbers.dtype).nmant + 1) - 1
        is_whole = bool(np.all((numbers == np.floor(numbers)) & (np.abs(numbers) <= most)))
    else:
        is_whole = len(numbers) == 0 or (numbers.dtype.kind in "iu" and numbers.max() < 2**63)
    if not is_whole:
        raise ValueError(
            "ids are whole numbers from 0 to 2^63 - 1 that no float has rounded, or texts"
        )
    return np.ascontiguousarray(numbers, np.int64)


def build(opened: _core.Session, edges: Edges, more_vertices: Any, text_ids: bool) -> _core.Graph:
    """Collective."""
    with together(opened):
        ends = [_column(edges.sources, "sources"), _column(edges.targets, "targets")]
        lists = [*ends, _column(edges.vertices, "vertices"), _column(more_vertices, "vertices")]
    own = [text_ids or any(map(_is_text, lists)), edges.weights is not None]
    has_texts, has_weights = map(any, zip(*from_all_ranks(opened, own), strict=True))
    with together(opened):
        texts, weights = None, None
        if has_texts:
            coded = pa.concat_arrays(
                [ids.cast(pa.large_string()) for ids in lists]
            ).dictionary_encode()
            texts = coded.dictionary.to_pylist()
            starts = np.cumsum([len(ids) for ids in lists[:-1]])
            ids = np.split(coded.indices.to_numpy().astype(np.int64), starts)
        else:
            ids = [_whole_numbers(column) for column in lists]
        if has_weights:
            given = np.ones(len(ids[0])) if edges.weights is None else edges.weights
            if np.iscomplexobj(given):
                raise ValueError("weights can't be complex")
            weights = np.ascontiguousarray(given, np.float64)
    vertices = np.concatenate(ids[2:])
    return _core.make_graph(opened, ids[0], ids[1], weights, vertices, texts, edges.directed)
