"""whorl.Graph."""

import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from graphs import graph, random_edges, values, write_edges
from programs import ROOT

import whorl

pytestmark = pytest.mark.release
EDGES = random_edges()
FRAME = pd.DataFrame(EDGES, columns=["source", "target", "weight"])


def test_every_algorithm_has_the_commands_values():
    write_edges("e.txt", EDGES)
    own = whorl.Graph("e.txt")
    results = {
        "bfs": own.bfs(0),
        "sssp": own.sssp(0),
        "pagerank --weighted": own.pagerank(weighted=True),
    }
    results |= {name: getattr(own, name)() for name in ["wcc", "cdlp", "lcc", "kcore"]}
    for name, result in results.items():
        assert dict(zip(map(str, own.vertices), result, strict=True)) == values(
            graph(name, "e.txt")
        )


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        np.array(EDGES),
        np.array(EDGES).T,
        tuple(FRAME[name] for name in FRAME),
        tuple(zip(*EDGES, strict=True)),
        FRAME.iloc[::-1, ::-1],
        pl.from_pandas(FRAME),
        nx.MultiDiGraph([(a, b, {"weight": weight}) for a, b, weight in EDGES]),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_edges_in_any_form(edges):
    write_edges("e.txt", EDGES)
    assert list(whorl.Graph(edges).sssp(0)) == list(values(graph("sssp", "e.txt")).values())


def test_a_sparse_matrix_has_all_its_rows():
    matrix = scipy.sparse.random_array((200, 200), density=0.01, random_state=0, format="csc")
    for directed in (True, False):
        own = whorl.Graph(matrix, directed=directed)
        assert np.array_equal(own.vertices, np.arange(200))
        assert np.array_equal(own.sssp(3), scipy.sparse.csgraph.dijkstra(matrix, directed, 3))


@pytest.mark.parametrize("peer", [nx.les_miserables_graph(), nx.grid_2d_graph(4, 5)])
def test_networkx_nodes_of_any_kind(peer):
    own, first = whorl.Graph(peer), next(iter(peer))
    assert (own.n_vertices, own.n_edges, own.directed) == (len(peer), peer.size(), False)
    ranks = own.pagerank(weighted=True, personalization={first: 2}, tol=1e-13)
    expected = nx.pagerank(peer, personalization={first: 2}, tol=1e-15, max_iter=1000)
    assert dict(zip(own.vertices, ranks, strict=True)) == pytest.approx(expected, rel=1e-8)
    parents = dict(zip(own.vertices, own.bfs_parents(first), strict=True))
    assert parents.pop(first) == first
    assert all(peer.has_edge(*pair) for pair in parents.items())


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(1, -2)], "negative"),
        ([(1, 2.5)], "whole numbers"),
        ([(1, 2, -1)], "negative.*weighted=False"),
        ([(1, 2, {"weight": 1})], "not numbers; weighted=False"),
        ({1: [2, 3]}, "a mapping"),
        ([1, 2], "all be pairs"),
        ([(1, 2), (3, None)], "missing"),
        ([(1, 2), (3, 4, 5)], "all be pairs"),
        (([1, 2], [3]), "as many"),
        (np.ones((5, 5)), "a source, a target"),
        (np.array([[2.0**60, 1]]), "rounded"),
        (scipy.sparse.eye_array(2, 3), "square"),
    ],
)
def test_bad_edges_raise(edges, message):
    with pytest.raises(ValueError, match=message):
        whorl.Graph(edges)


def test_columns_are_followed_or_refused():
    peer = nx.DiGraph([(0, 1, {"weight": 1, "length": 7})])
    assert list(whorl.Graph(peer, columns=["length"]).sssp(0)) == [0, 7]
    with pytest.raises(ValueError, match="no attribute 'km'"):
        whorl.Graph(peer, columns=["km"])
    with pytest.raises(ValueError, match="columns is for"):
        whorl.Graph(np.array(EDGES), columns=["x2", "x1"])


def test_an_array_that_could_be_on_its_side_gets_a_warning():
    with pytest.warns(UserWarning, match="2 edges with weights"):
        assert whorl.Graph(np.array([[0, 1, 2], [1, 2, 3]])).n_edges == 2


def test_ranks_each_bring_some_edges_and_get_their_vertices():
    script = """
import whorl
rank, _ = whorl.world()
own = whorl.Graph([[("b", "a"), ("d", "e")], [], [("c", "b")]][rank])
open(f"{rank}.txt", "w").write("".join(map(str.__add__, own.vertices, own.wcc())))
"""
    subprocess.run(
        [ROOT / "tests/support/launch", "3", sys.executable, "-c", script], check=True, timeout=120
    )
    assert "".join(Path(f"{rank}.txt").read_text() for rank in range(3)) == "aabacadded"
