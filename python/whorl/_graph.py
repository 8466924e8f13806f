"""Paths, ranks, components and communities of a graph."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._edges import build, edges_of
from whorl._session import FilePath, real_number, session, together, whole_number
from whorl._tables import existing, read_options


class Graph:
    """A simple graph, for the algorithms of `whorl graph`. Each gives an array in the order of
    `vertices`, which ascend.

    `edges` is a path; a SciPy sparse matrix; a NetworkX graph; a pandas, Polars or Arrow table; an
    array or list with an edge in each row; or a tuple of sources, targets and perhaps weights.
    `directed=None` is true, unless the file or the NetworkX graph says otherwise. `weighted=False`
    leaves any weights unread. `vertices` adds some: a path for a path, and otherwise ids. For
    NetworkX, `columns` may name the attribute that holds the weights.

    Under mpirun all ranks make the same calls. They name one file, or each passes any of the edges.
    Each gets the results for its own `vertices`.
    """

    vertices: NDArray[Any]
    n_vertices: int
    n_edges: int
    directed: bool

    def __init__(
        self,
        edges: Any,
        *,
        directed: bool | None = None,
        vertices: Any = None,
        weighted: bool = True,
        text_ids: bool = False,
        columns: Sequence[str] = (),
        header: bool | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        n_threads: int | None = None,
        memory: int | str | None = None,
        distributed: bool = True,
        verbose: bool = False,
    ) -> None:
        self._resources = (n_threads, memory, verbose, distributed)
        self._nodes: list[Hashable] = []
        options = read_options(columns, header, delimiter, decimal, encoding)
        with self._session() as opened:
            if isinstance(edges, str | os.PathLike):
                with together(opened):
                    paths = existing(edges), b"" if vertices is None else existing(vertices)
                self._graph = _core.read_graph(
                    opened,
                    *paths,
                    directed is None or bool(directed),
                    bool(weighted),
                    bool(text_ids),
                    options,
                )
            else:
                with together(opened):
                    listed = edges_of(opened, edges, columns, options, bool(weighted))
                    if isinstance(vertices, str | os.PathLike) or (
                        listed.nodes and vertices is not None
                    ):
                        raise ValueError(
                            "vertices takes ids here, for a graph that has numbers or texts"
                        )
                listed.directed &= directed is None or bool(directed)
                listed.weights = listed.weights if weighted else None
                self._nodes = listed.nodes
                self._graph = build(opened, listed, () if vertices is None else vertices, text_ids)
            self.n_vertices, self.n_edges, self.directed = self._graph.counts
            if directed and not self.directed:
                raise ValueError("these edges have no directions")
            self.vertices = self._spelled(self._graph.vertices(opened))

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<whorl.Graph of {self.n_vertices:,} vertices and {self.n_edges:,} {kind} edges>"

    def bfs(
        self, source: Hashable, *, device: str = "auto", gpu_memory: int | str | None = None
    ) -> NDArray[np.int32]:
        """How many edges lead from `source` to each vertex, or -1."""
        with self._session(device, gpu_memory) as opened:
            return self._graph.bfs(opened, self._ids(opened, [source], "source")[0], False)[0]

    def bfs_parents(
        self, source: Hashable, *, device: str = "auto", gpu_memory: int | str | None = None
    ) -> NDArray[Any]:
        """The smallest neighbour that is one step nearer; -1 or None where there is no path."""
        with self._session(device, gpu_memory) as opened:
            start = self._ids(opened, [source], "source")[0]
            return self._spelled(self._graph.bfs(opened, start, True)[1])

    def sssp(
        self, source: Hashable, *, device: str = "auto", gpu_memory: int | str | None = None
    ) -> NDArray[np.float64]:
        """The least weight of a path from `source`, or infinity."""
        with self._session(device, gpu_memory) as opened:
            return self._graph.sssp(opened, self._ids(opened, [source], "source")[0])

    def pagerank(
        self,
        *,
        damping: float = 0.85,
        max_iter: int = 1000,
        tol: float = 1e-8,
        weighted: bool = False,
        personalization: Mapping[Any, float] | None = None,
        device: str = "auto",
        gpu_memory: int | str | None = None,
        checkpoint: FilePath | None = None,
        checkpoint_every: float = 60,
    ) -> NDArray[np.float64]:
        """Ranks that add up to 1. `personalization` weighs the vertices where a walk restarts."""
        numbers = (
            real_number("damping", damping),
            whole_number("max_iter", max_iter, 0),
            real_number("tol", tol),
        )
        given = {} if personalization is None else dict(personalization)
        if personalization is not None and not given:
            raise ValueError("the personalization names no vertex")
        with self._session(device, gpu_memory, checkpoint, checkpoint_every) as opened:
            ids = self._ids(opened, given, "personalization's")
            starts = dict(zip(ids, map(float, given.values()), strict=True))
            return self._graph.pagerank(opened, *numbers, bool(weighted), starts)

    def wcc(self, *, device: str = "auto", gpu_memory: int | str | None = None) -> NDArray[Any]:
        """The first vertex of each one's component, whatever the directions."""
        with self._session(device, gpu_memory) as opened:
            return self._spelled(self._graph.wcc(opened))

    def cdlp(
        self,
        *,
        max_iter: int = 10,
        checkpoint: FilePath | None = None,
        checkpoint_every: float = 60,
    ) -> NDArray[Any]:
        """The label of each vertex's community, which is a vertex."""
        iterations = whole_number("max_iter", max_iter, 0)
        with self._session("auto", None, checkpoint, checkpoint_every) as opened:
            return self._spelled(self._graph.cdlp(opened, iterations))

    def lcc(self) -> NDArray[np.float64]:
        """The share of the possible edges between each vertex's neighbours."""
        with self._session() as opened:
            return self._graph.lcc(opened)

    def kcore(self) -> NDArray[np.int64]:
        """The highest core that each vertex is in, whatever the directions."""
        with self._session() as opened:
            return self._graph.kcore(opened)

    def _session(
        self,
        device: str = "auto",
        gpu_memory: int | str | None = None,
        checkpoint: FilePath | None = None,
        checkpoint_every: float = 60,
    ) -> AbstractContextManager[_core.Session]:
        threads, memory, verbose, distributed = self._resources
        return session(
            threads, memory, checkpoint, checkpoint_every, verbose, distributed, device, gpu_memory
        )

    def _ids(self, opened: _core.Session, vertices: Iterable[Hashable], role: str) -> list[int]:
        if not self._nodes:
            return self._graph.ids_of(opened, [str(vertex) for vertex in vertices], role)
        places = {node: place for place, node in enumerate(self._nodes)}
        try:
            return [places[vertex] for vertex in vertices]
        except KeyError as error:
            raise ValueError(f"the {role} {error} is not a vertex of the graph") from None

    def _spelled(self, ids: NDArray[np.int64] | list[str | None]) -> NDArray[Any]:
        if isinstance(ids, list):
            return np.array(ids, object)
        return np.fromiter([*self._nodes, None], object)[ids] if self._nodes else ids
