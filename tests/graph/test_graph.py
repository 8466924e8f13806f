"""whorl graph, beside NetworkX and across ranks."""

import shutil
import subprocess
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from graphs import ALGORITHMS, graph, random_edges, values, write_edges
from programs import ROOT, command_line, failure, read_json, run, whorl

EDGES = random_edges()


@pytest.fixture(autouse=True)
def edge_file(in_an_empty_folder):
    write_edges("e.txt", EDGES)


def simple(kind):
    peer = kind()
    peer.add_weighted_edges_from(
        (str(a), str(b), weight) for a, b, weight in sorted(EDGES, key=lambda edge: -edge[2])
    )
    peer.remove_edges_from(list(nx.selfloop_edges(peer)))
    return peer


@pytest.mark.parametrize("flags", [[], ["--undirected"]])
def test_results_are_those_of_networkx(flags):
    peer = simple(nx.Graph if flags else nx.DiGraph)
    depths = nx.single_source_shortest_path_length(peer, "0")
    assert values(graph("bfs", "e.txt", *flags)) == dict.fromkeys(peer, -1) | depths
    distances = nx.single_source_dijkstra_path_length(peer, "0")
    assert values(graph("sssp", "e.txt", *flags)) == dict.fromkeys(peer, np.inf) | distances
    assert values(graph("kcore", "e.txt", *flags)) == nx.core_number(simple(nx.Graph))
    Path("starts.csv").write_text("vertex,weight\n7,3\n14,1\n")
    for words, options in [
        ("", {"weight": None}),
        ("--weighted --damping 0.6", {"alpha": 0.6}),
        ("--personalization starts.csv", {"weight": None, "personalization": {"7": 3, "14": 1}}),
    ]:
        expected = nx.pagerank(peer, tol=1e-16, max_iter=1000, **options)
        ranks = values(graph(f"pagerank --tol 1e-14 {words}", "e.txt", *flags))
        assert ranks == pytest.approx(expected, rel=1e-9, abs=1e-13)
    if flags:
        assert values(graph("lcc", "e.txt", *flags)) == pytest.approx(
            nx.clustering(peer), rel=1e-12
        )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_same_bytes_on_any_ranks_and_from_a_stored_graph(algorithm):
    expected = graph(algorithm, "e.txt", "-t", 1)
    whorl("graph", "convert", "e.txt", "-o", "e.wg")
    assert graph(algorithm, "e.wg", "-t", 3) == expected
    assert graph(algorithm, "e.wg", "--group-size", 2, ranks=4) == expected
    assert graph(algorithm, "e.wg", "--undirected") == graph(algorithm, "e.txt", "--undirected")


def test_the_summary_counts_what_was_dropped():
    write_edges("e.txt", [(1, 2), (2, 1), (1, 2), (3, 3)])
    done = whorl("graph", "wcc", "e.txt", "--undirected", "--summary", "s.json")
    assert done.stdout == "vertex\tcomponent\n1\t1\n2\t1\n3\t3\n"
    assert "dropped 1 self-loop and 2 repeated edges" in done.stderr
    expected = {"vertices": 3, "edges": 1, "components": 2, "dropped_repeats": 2}
    assert expected.items() <= read_json("s.json").items()


def test_mirrors_and_groups_show_in_the_counters():
    write_edges("e.txt", random_edges(40_000, 900_000))

    def counters(*flags):
        graph(
            "pagerank --max-iter 1 --tol 0",
            "e.txt",
            "--summary",
            "s.json",
            "-t",
            1,
            *flags,
            ranks=4,
        )
        return read_json("s.json")["engine"]

    plain, mirrored, grouped = counters("--hub-degree", 0), counters(), counters("--group-size", 2)
    assert plain["hubs"] == plain["hub_messages"] == 0
    assert mirrored["edge_messages"] + mirrored["hub_messages"] < plain["edge_messages"] / 2
    assert (mirrored["peers"], grouped["peers"]) == (3, 2)
    assert mirrored["relayed_bytes"] == 0 < grouped["relayed_bytes"]
    assert plain["binned_updates"] == plain["edge_messages"]
    assert 0 < plain["overlapped_waves"] < plain["waves"]


def test_pagerank_warns_when_it_stops_short():
    assert "limit of 2 iterations" in whorl("graph", "pagerank", "e.txt", "--max-iter", 2).stderr
    assert not whorl("graph", "pagerank", "e.txt", "--max-iter", 2, "--tol", 0, "-q").stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("bfs e.txt --source 5", 1, "source 5 is not a vertex"),
        ("bfs e.txt --source x", 1, "source 'x' is not a vertex"),
        ("bfs e.txt", 2, "--source is required"),
        ("wcc e.txt --checkpoint saved", 2, "--checkpoint"),
        ("wcc e.txt -o e.txt", 2, "is the input"),
        ("wcc none.txt", 1, "none.txt: cannot open"),
        ("pagerank e.txt --damping 1.5", 2, "from 0 to 1"),
        ("pagerank e.txt --personalization e.txt", 1, "twice"),
        ("convert e.txt -o e.csv", 2, "ends in .wg"),
        ("graph500 --scale 40", 1, "memory budget"),
        ("rank e.txt", 2, "whorl graph --help"),
    ],
)
def test_mistakes_are_named(words, status, message):
    assert message in failure("graph", *words.split(), "-q", status=status)


@pytest.mark.parametrize(
    "algorithm", ["pagerank --tol 0 --damping 0.999 --max-iter 300", "cdlp --max-iter 300"]
)
def test_a_killed_run_resumes_on_other_ranks(algorithm):
    # The labels of a lone edge swap for ever.
    write_edges("e.txt", [*EDGES, (1, 2, 1), (2, 1, 1), (3, 1, 1), (4, 5, 1)])
    saving = ["e.txt", "-q", "--checkpoint", "saved"]
    with subprocess.Popen(
        command_line(
            "whorl", "graph", *algorithm.split(), *saving, "--checkpoint-every", 0, "-o", "o.tsv"
        )
    ) as process:
        while process.poll() is None and not list(Path("saved").glob("*.whorl")):
            time.sleep(0.001)
        process.kill()
    assert graph(algorithm, *saving, "--summary", "s.json", ranks=3) == graph(algorithm, "e.txt")
    assert read_json("s.json")["resumed_from"] > 0
    write_edges("e.txt", [*EDGES, (1, 2, 1), (2, 1, 1), (3, 2, 1), (4, 5, 1)])
    assert "the graph was" in failure("graph", *algorithm.split(), *saving)


@pytest.mark.parametrize("algorithm", ["pagerank", "cdlp"])
def test_the_stored_checkpoints_resume(algorithm):
    shutil.copytree(ROOT / f"tests/samples/checkpoint-{algorithm}-1", "saved")
    write_edges("e.txt", [(1, 2), (2, 3), (3, 1), (3, 4)])
    words = f"{algorithm} --max-iter 3 --summary s.json"
    assert graph(words, "e.txt") == graph(words, "e.txt", "--checkpoint", "saved")
    assert read_json("s.json")["resumed_from"] > 0


def test_graph500_gives_the_harmonic_mean_of_64_searches():
    rows = whorl("graph", "graph500", "--scale", 10, "--summary", "s.json", ranks=2).stdout
    table = np.loadtxt(rows.splitlines()[1:])
    assert len(set(table[:, 0])) == 64
    assert read_json("s.json")["harmonic_mean_teps"] == pytest.approx(
        64 / sum(table[:, 2] / table[:, 1])
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_example_finds_widest_paths(ranks):
    peer = simple(nx.DiGraph)
    widths = dict.fromkeys(peer, 0.0) | {"0": np.inf}
    for width in sorted({edge[2] for edge in EDGES}):
        wide = nx.subgraph_view(
            peer, filter_edge=lambda a, b, least=width: peer[a][b]["weight"] >= least
        )
        widths |= dict.fromkeys(nx.descendants(wide, "0"), width)
    assert values(run("widest_paths", "e.txt", 0, ranks=ranks).stdout) == widths


@pytest.mark.long
@pytest.mark.release
def test_250_million_edges_take_16_bytes_each_at_most():
    count = 250_000_000
    edges = np.lib.format.open_memmap("e.npy", "w+", np.uint32, (count, 2))
    random = np.random.default_rng(0)
    for part in np.array_split(edges, 50):
        part[:] = (16_000_000 * random.random(part.shape) ** 2).astype(np.uint32)
    del edges
    for algorithm in ["pagerank --max-iter 2 --tol 0", "wcc"]:
        graph(algorithm, "e.npy", "-o", "out.npy", "--summary", "s.json", timeout=900)
        summary = read_json("s.json")
        assert (
            summary["edges"] + summary["dropped_repeats"] + summary["dropped_self_loops"] == count
        )
        assert summary["peak_memory_bytes"] <= 16 * count
