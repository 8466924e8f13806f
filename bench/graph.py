"""whorl graph beside NetworKit, and from text to a result beside pyarrow with SciPy.

Algorithms are timed on a graph that is already in memory, and the least of some turns counts. Exits
with 1 if the results differ.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkit as nk
import numpy as np
from support import graphs
from support.arguments import conclude, parser_for, with_cases
from support.running import WHORL, print_row, race, run_whorl

CASES: dict[str, Callable[[], graphs.Edges]] = {
    "kronecker": lambda: graphs.kronecker(20),
    "lattice": lambda: graphs.lattice(2000),
}
ITERATIONS = {"pagerank": 20, "cdlp": 10}


def peer_graph(edges: graphs.Edges, weighted: bool) -> Any:
    """Simple, and with the ids numbered in their order."""
    _, ends = np.unique(np.stack(edges[:2]), return_inverse=True)
    count = int(ends.max()) + 1
    low, high = np.sort(ends.reshape(2, -1), axis=0)
    lightest_first = np.argsort(edges[2], kind="stable")
    _, firsts = np.unique((low * count + high)[lightest_first], return_index=True)
    kept = lightest_first[firsts]
    kept = kept[low[kept] != high[kept]]
    pairs = (low[kept].astype(np.uint64), high[kept].astype(np.uint64))
    graph = nk.Graph(count, weighted=weighted)
    graph.addEdges((edges[2][kept].astype(float), pairs) if weighted else pairs)
    return graph


def peer_for(algorithm: str, graph: Any, source: int) -> Any:
    if algorithm == "pagerank":
        sinks = nk.centrality.SinkHandling.DistributeSinks
        peer = nk.centrality.PageRank(graph, tol=0, distributeSinks=sinks)
        peer.maxIterations = ITERATIONS[algorithm]
        return peer
    makers: dict[str, Callable[[], Any]] = {
        "bfs": lambda: nk.distance.BFS(graph, source, storePaths=False),
        "sssp": lambda: nk.distance.Dijkstra(graph, source, storePaths=False),
        "wcc": lambda: nk.components.ConnectedComponents(graph),
        "cdlp": lambda: nk.community.PLP(graph, maxIterations=ITERATIONS["cdlp"]),
        "lcc": lambda: nk.centrality.LocalClusteringCoefficient(graph, turbo=True),
        "kcore": lambda: nk.centrality.CoreDecomposition(graph),
    }
    return makers[algorithm]()


def agree(algorithm: str, peer: Any, values: Any) -> bool:
    if algorithm in ("bfs", "sssp"):
        distances = np.array(peer.getDistances())
        return np.array_equal(
            np.where(distances > 1e300, -1, distances), np.where(np.isinf(values), -1, values)
        )
    if algorithm == "wcc":
        pairs = np.stack([values, peer.getPartition().getVector()])
        return bool(
            len(np.unique(values)) == peer.numberOfComponents() == np.unique(pairs, axis=1).shape[1]
        )
    # PLP changes labels in place and in no fixed order, so it has no result to compare.
    return algorithm == "cdlp" or np.allclose(values, peer.scores(), rtol=1e-9, atol=0)


def compare_algorithms(
    case: str, edges: graphs.Edges, folder: Path, options: argparse.Namespace
) -> bool:
    graphs.write(folder / "weighted.txt", *edges)
    source = int(edges[0][len(edges[0]) // 2])
    place = int(np.searchsorted(np.unique(np.concatenate(edges[:2])), source))
    plain = peer_graph(edges, False)
    verdicts = []
    for algorithm in ["bfs", "sssp", "pagerank", "wcc", "cdlp", "lcc", "kcore"]:
        graph = peer_graph(edges, True) if algorithm == "sssp" else plain
        flags: list[object] = ["--source", source] if algorithm in ("bfs", "sssp") else []
        flags += ["--max-iter", ITERATIONS[algorithm]] if algorithm in ITERATIONS else []
        flags += ["--tol", 0] if algorithm == "pagerank" else []
        command = [
            "graph",
            algorithm,
            folder / "weighted.txt",
            "--undirected",
            *flags,
            "-o",
            folder / "out.npy",
        ]
        theirs: list[float] = []
        ours = []
        while len(theirs) < options.repeats and sum(theirs) < 10:
            start = time.perf_counter()
            peer = peer_for(algorithm, graph, place)
            peer.run()
            theirs.append(
                (time.perf_counter() - start)
                / (peer.numberOfIterations() if algorithm in ITERATIONS else 1)
            )
            run = run_whorl(command, folder, options.threads)
            ours.append(run.compute_seconds / run.summary.get("iterations", 1))
        verdicts.append(agree(algorithm, peer, np.load(folder / "out.npy")[:, 1]))
        print_row(
            case,
            algorithm,
            f"{min(theirs):.4f}",
            f"{min(ours):.4f}",
            f"{min(theirs) / min(ours):.1f}×",
            "",
            f"{run.peak_megabytes:.0f}",
        )
    return all(verdicts)


def compare_whole_runs(
    case: str, edges: graphs.Edges, folder: Path, options: argparse.Namespace
) -> bool:
    text, theirs, ours = folder / "edges.txt", folder / "scipy.csv", folder / "whorl.csv"
    graphs.write(text, *edges[:2])
    peer = [
        sys.executable,
        Path(__file__).parent / "support/scipy_components.py",
        text,
        theirs,
        options.threads,
    ]
    own = [WHORL, "graph", "wcc", text, "-o", ours, "-t", options.threads]
    (seconds, megabytes), (own_seconds, own_megabytes) = race(
        [peer, own], [folder / "log"] * 2, options.repeats
    )
    print_row(
        case,
        "from text",
        f"{seconds:.2f}",
        f"{own_seconds:.2f}",
        f"{seconds / own_seconds:.1f}×",
        f"{megabytes:.0f}",
        f"{own_megabytes:.0f}",
    )
    return theirs.read_text().split()[1:] == ours.read_text().split()[1:]


def main() -> int:
    options = with_cases(parser_for(__doc__, repeats=3), CASES)
    nk.setNumberOfThreads(options.threads)
    print_row("graph", "algorithm", "peer s", "Whorl s", "ratio", "peer MB", "Whorl MB")
    verdicts = []
    with tempfile.TemporaryDirectory() as name:
        for case in options.cases:
            edges = CASES[case]()
            verdicts += [
                compare(case, edges, Path(name), options)
                for compare in (compare_whole_runs, compare_algorithms)
            ]
    return conclude(all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
