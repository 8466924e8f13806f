"""Edges from whatever holds them in Python."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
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
    opened: _core.Session,
    given: Any,
    columns: Sequence[str],
    options: _core.ReadOptions,
    weighted: bool,
) -> Edges:
    if hasattr(given, "is_multigraph"):
        return _from_networkx(given, [columns] if isinstance(columns, str) else columns, weighted)
    if hasattr(given, "__arrow_c_stream__"):
        table = pa.table(given)
        picked = _core.edge_columns(opened, table.column_names, options, weighted)
        return Edges(*(table.column(column) for column in picked))
    if len(columns) > 0:
        raise ValueError("columns is for a file, a table or a NetworkX graph")
    if hasattr(given, "tocsr"):
        if given.ndim != 2 or given.shape[0] != given.shape[1]:
            raise ValueError(f"a graph's matrix is square, and this one is {given.shape}")
        entries = given.tocsr().tocoo()
        return Edges(entries.row, entries.col, entries.data, np.arange(given.shape[0]))
    if isinstance(given, Mapping):
        raise ValueError("a mapping holds no edges; pass pairs, or a pandas.DataFrame of columns")
    parts = _parts_of(given)
    if len(parts) not in (2, 3):
        raise ValueError("edges have a source, a target and perhaps a weight")
    return Edges(*parts)


def _parts_of(given: Any) -> list[Any]:
    """The sources, the targets and what else there is."""
    if isinstance(given, tuple) and given and not isinstance(given[0], tuple):
        return list(given)
    if isinstance(given, np.ndarray) and given.ndim != 2:
        return []
    rows = given if isinstance(given, np.ndarray) else list(given)
    if isinstance(given, np.ndarray | tuple) and len(rows) in (2, 3):
        if len(rows[0]) > 3:
            return list(rows)
        if len(rows[0]) == 3:
            warnings.warn(
                f"took these for {len(rows)} edges with weights; to be plain, pass a list of "
                "edges, or a tuple of lists of sources and targets",
                stacklevel=4,
            )
    if isinstance(rows, np.ndarray):
        return list(rows.T)
    are_rows = all(hasattr(row, "__len__") and not isinstance(row, str) for row in rows)
    if not are_rows or len({len(row) for row in rows}) > 1:
        raise ValueError("the edges must all be pairs, or all be triples")
    return list(zip(*rows, strict=True)) or [(), ()]


def _from_networkx(graph: Any, attributes: Sequence[str], weighted: bool) -> Edges:
    if len(attributes) > 1:
        raise ValueError("for a NetworkX graph, columns names only the attribute of the weights")
    nodes = list(graph)
    triples = list(graph.edges(data=attributes[0] if attributes else "weight"))
    sources, targets, weights = zip(*triples, strict=True) if triples else ((), (), ())
    if attributes and any(weight is None for weight in weights):
        raise ValueError(f"some edges have no attribute {attributes[0]!r}")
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


def _weights(given: Any) -> NDArray[np.float64]:
    advice = "weighted=False leaves them unread"
    if np.iscomplexobj(given):
        raise ValueError(f"weights can't be complex; {advice}")
    try:
        weights = np.ascontiguousarray(given, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"some weights are not numbers; {advice}") from None
    if not np.all(weights >= 0):
        raise ValueError(f"some weights are negative or missing; {advice}")
    return weights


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
            weights = np.ones(len(ids[0])) if edges.weights is None else _weights(edges.weights)
    vertices = np.concatenate(ids[2:])
    return _core.make_graph(opened, ids[0], ids[1], weights, vertices, texts, edges.directed)
