"""Edge lists as people save them."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from containers import read_sections, write_sections
from graphs import ALGORITHMS, graph, random_edges, values, write_edges
from programs import ROOT, failure, read_json, whorl

EXPECTED = "vertex\tdistance\n1\t0\n2\t0.5\n30\t2.5\n100000\t2.75\n"
FRAME = pd.DataFrame({"source": [1, 2, 30], "target": [2, 30, 100000], "weight": [0.5, 2, 0.25]})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# a\r\n1 2 .5\r\n\r\n% b\r\n  2\t\t30   2 \r\n30 100000 25e-2",
        "1 2 0.5\r2 30 2\r30 100000 0.25\r",
        "1,2,0.5\n2 30 2\n30, 100000, 0.25\n,,\n",
        "1 2\t0.5\n2 30\t2 # why\n30 100000\t0.25\n",
        "Roads of 2020\n\nFrom;To;km\n1;2;0,5\n2;30;2\n30;100000;0,25\n",
        "Roads,,\na,b,c\n1,2,0.5\n2,30,2\n30,100000,0.25\n",
        "sep=;\n1;2;0.5\n2;30;2\n30;100000;0.25\n",
        ",source,target,weight\n0,1,2,0.5\n1,2,30,2\n2,30,100000,0.25\n",
        ",0,1,2\n0,1,2,0.5\n1,2,30,2\n2,30,100000,0.25\n",
        '"V1" "V2" "V3"\n"1" 1 2 0.5\n"2" 2 30 2\n"3" 30 1e+05 0.25\n',
        "Weight,Type,Target,Source\n0.5,x,2,1\n2,x,30,2\n0.25,x,100000,30\n",
        "1.000000000000000000e+00 2.0 0.5\n2.0 3.000000000000000000e+01 2\n30 100000.0 0.25\n",
        '"1","2","0.5"\n"2","30","2"\n"30","100000","0.25"\n',
        "1|2|0.5|99\n2|30|2|99\n30|100000|0.25|99\n",
        "id,u,v,key,name,length\n7,1,2,0,x,0.5\n8,2,30,0,y,2\n9,30,100000,0,z,0.25\n",
        "index,node1,node2,km\n7,1,2,0.5\n8,2,30,2\n9,30,100000,0.25\n",
        "# long\n" * 50_000 + "1 2 0.5\n2 30 2\n30 100000 0.25\n",
    ],
    ids=lambda text: text[:20],
)
def test_text_as_people_save_it(text):
    Path("e.txt").write_text(text, newline="")
    assert graph("sssp", "e.txt", source=1) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 1\n3\n4 5 1\n", "line 2: it has 1 field"),
        ("1 2\n2 3\n3 4 0.5\n", "line 3: it has 3 fields"),
        ("1 2\n2 3 4 5\n3 4\n", "line 2: it has 4 fields"),
        ("4 3\n1 2 1\n2 3 1\n3 4 1\n", "line 1 has 2 fields"),
        ("1 2\n2 9223372036854775808\n", "line 2: the id '9223372036854775808' is above"),
        ("1 2\n2 -3\n", "is negative"),
        ("1 2\n2 3.5\n", "not a whole number"),
        ("1 2\n2 1.23457E+14\n", "rounded"),
        ("1 2\n2 3\nx 4\n", "line 3: the id 'x' is not a number"),
        ("1 x\n2 3\n3 4\n", "line 1: the id 'x'"),
        ("1,2,1\n2,,1\n3,4,1\n", "line 2: an id is missing"),
        ("1 2 1\n2 3 nan\n", "line 2: the weight 'nan'"),
        ("1 2 1\n2 3 -1\n", "line 2: the weight '-1' is negative"),
        ("1 2 {'weight': 3}\n", "write_weighted_edgelist"),
        ("gene1,gene2\nA,B\nB,C\n", "--header yes or no"),
        ("a b\n#tag b\nb a\n", "line 2: '#tag' may be a comment or an id"),
        ("1\t2\t1\n2\t\t5\n3\t4\t1\n", "line 2: an id is missing"),
        ("1,2,1\n2,3,\n3,4,1\n", "line 2: the weight is missing"),
        ("a,b,\nb,c,1\nc,d,1\n", "line 1 has 2 fields"),
        ("1;2;1.500\n2;3;2\n", "decimal or between thousands"),
        ("1\t2\n2\t3\n4\t1,005\n", "line 3: the id '1,005'"),
        ("1 -> 2\n2 -> 3\n", "'->' may be a vertex or a kind of edge"),
        ("A pp B\nB pd C\nA pp D\n", "'pd' may be a vertex or a kind of edge"),
        ("a 1 2 803\na 2 3 4\n", "'a' may be a vertex or a kind of edge"),
        ("p sp 3 2\na 1 2 1\n", "truncated"),
        ("p edge 3 2\ne 1 2\nn 1 5\n", "line 3: an edge's line starts with e"),
        ("# nothing\n", "no edges"),
        ("%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n", "truncated"),
        (
            "%%MatrixMarket matrix coordinate real general\n3 3 1\n1 4 1\n",
            "line 3: 4 is not from 1 to 3",
        ),
        ("%%MatrixMarket matrix coordinate real general\n3 4 1\n1 2 1\n", "square"),
        ("%%MatrixMarket matrix coordinate real general\n9999999999 9999999999 0\n", "at most"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, message):
    Path("e.txt").write_text(text)
    error = failure(
        "graph",
        "sssp",
        "e.txt",
        "--source",
        1,
        "--text-ids" if "#tag" in text else "-q",
        "-o",
        "o.csv",
    )
    assert "e.txt" in error
    assert message in error
    assert not Path("o.csv").exists()


def test_weights_that_are_not_used_need_make_no_sense():
    Path("e.txt").write_text("1 2 -1\n2 3\n3 4 x\n5 6 {'weight': 2}\n")
    assert values(graph("wcc", "e.txt"), int) == {"1": 1, "2": 1, "3": 1, "4": 1, "5": 5, "6": 5}


@pytest.mark.parametrize("sound_lines", [2, 3000])
@pytest.mark.parametrize("line", ["2\t\t5", "\t2\t5"])
def test_a_weight_never_stands_in_for_a_missing_id(line, sound_lines):
    for delimiter in "\t ":
        Path("e.txt").write_text(f"1{delimiter}2\t1\n" * sound_lines + line + "\n3\t4\t1\n")
        assert f"line {sound_lines + 1}: " in failure("graph", "wcc", "e.txt")


def test_dimacs():
    Path("e.gr").write_text("c Roads\nc\np sp 4 2\nc arcs\na 2 1 3\n\nc more\na 1 3 .5\n")
    assert values(graph("sssp", "e.gr", source=1)) == {"1": 0, "2": np.inf, "3": 0.5, "4": np.inf}
    Path("e.col").write_text("p edge 4 4\ne 2 1\ne 3 2\n")
    assert values(graph("bfs", "e.col", source=1, ranks=2)) == {"1": 0, "2": 1, "3": 2, "4": -1}


def test_the_numbers_that_pandas_puts_above_text_ids_are_no_edge():
    pd.DataFrame([("a", "b"), ("b", "c")]).to_csv("e.csv", index=False)
    assert values(graph("bfs", "e.csv", source="a")) == {"a": 0, "b": 1, "c": 2}


def test_a_personalization_may_name_a_vertex_with_a_space():
    Path("e.csv").write_text("from,to\nNew York,Rome\nRome,San José\n")
    Path("bare.txt").write_text("New York\nSan José\n")
    Path("full.csv").write_text("New York,1\nSan José,1\n")
    bare, full = (
        graph("pagerank", "e.csv", "--personalization", n) for n in ["bare.txt", "full.csv"]
    )
    assert bare == full != graph("pagerank", "e.csv")


@pytest.mark.parametrize("flags", [["--columns", "a,b"], ["--text-ids"]])
def test_choices_that_a_format_cannot_follow_are_refused(flags):
    Path("e.mtx").write_text("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n")
    whorl("graph", "convert", "e.mtx", "-o", "e.wg")
    for name in ["e.mtx", "e.wg"]:
        assert "leave out " + flags[0] in failure("graph", "wcc", name, *flags)


def test_matrix_market_has_all_its_vertices_and_may_be_symmetric():
    Path("e.mtx").write_text(
        "%%MatrixMarket matrix coordinate pattern symmetric\n%\n4 4 2\n2 1\n3 2\n"
    )
    assert values(graph("sssp", "e.mtx", source=1, ranks=2)) == {
        "1": 0,
        "2": 1,
        "3": 2,
        "4": np.inf,
    }


@pytest.mark.parametrize("name", ["e.parquet", "e.feather", "e.npy", "side.npy", "e.csv.gz"])
def test_tables(name):
    if name.endswith("npy"):
        rows = np.concatenate([FRAME.to_numpy()] * 2)
        np.save(name, rows if name == "e.npy" else rows.T.astype(">f4"))
    elif name.endswith("gz"):
        FRAME.to_csv(name)
    else:
        getattr(FRAME.iloc[::-1, ::-1].reset_index(drop=True), "to_" + name[2:])(name)
    assert graph("sssp", name, source=1, ranks=2) == EXPECTED


def test_large_ids_stay_exact_in_every_format():
    ids = np.array([[2**63 - 1, 2**53 + 1], [2**53 + 1, 2**53]])
    write_edges("e.txt", ids.tolist())
    np.save("e.npy", ids)
    pd.DataFrame(ids, columns=["a", "b"]).to_parquet("e.parquet")
    for name in ["e.txt", "e.npy", "e.parquet"]:
        assert values(graph("bfs", name, source=2**63 - 1)) == {
            str(2**53): 2,
            str(2**53 + 1): 1,
            str(2**63 - 1): 0,
        }
    assert "would round" in failure("graph", "wcc", "e.txt", "-o", "o.npy")
    assert not Path("o.npy").exists()
    np.save("e.npy", ids.astype(float))
    assert "row 1" in failure("graph", "wcc", "e.npy")


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_large_file_is_the_same_in_pieces_and_through_a_pipe(ranks):
    edges = random_edges(5000, 90_000)
    write_edges("e.txt", edges, head="# many\n")
    text = Path("e.txt").read_bytes().replace(b"\n", b"\r\n")
    Path("e.txt").write_bytes(text)
    Path("e.gz").write_bytes(gzip.compress(text, 1))
    expected = graph("sssp", "e.txt", "--summary", "s.json", ranks=ranks)
    summary = read_json("s.json")
    assert summary["edges"] == len({edge[:2] for edge in edges if edge[0] != edge[1]})
    assert summary["edges"] + summary["dropped_repeats"] + summary["dropped_self_loops"] == len(
        edges
    )
    assert graph("sssp", "e.gz", ranks=ranks) == expected == graph("sssp", "-", input=text.decode())
    Path("e.txt").write_bytes(text + b"1\n" + text + b"x\n")
    Path("e.gz").write_bytes(gzip.compress(Path("e.txt").read_bytes(), 1))
    for name in ["e.txt", "e.gz"]:
        assert f"{name}: line 90002:" in failure("graph", "wcc", name, ranks=ranks)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_text_ids_sort_by_bytes(algorithm):
    edges = random_edges()
    write_edges("numbers.txt", edges)
    named = [(f'"é, {a:04}"', f'"é, {b:04}"', weight) for a, b, weight in edges]
    write_edges("e.csv", named, ",", "who,whom,weight\n")
    result = graph(algorithm, "e.csv", source="é, 0000", ranks=3 if algorithm < "l" else 1)
    cells = [line.split("\t") for line in result.splitlines()]
    plain = [
        [str(int(cell[3:])) if cell.startswith("é") else cell or "-1" for cell in row]
        for row in cells
    ]
    assert plain == [line.split("\t") for line in graph(algorithm, "numbers.txt").splitlines()]


def test_further_vertices_and_chosen_columns():
    Path("e.tsv").write_text("year\tb\ta\n2020\tNew York\tRome\n")
    Path("v.txt").write_text("name\nSan José\nRome\n")
    result = graph("bfs", "e.tsv", "--columns", "a,b", "--vertices", "v.txt", source="Rome")
    assert values(result) == {"New York": 1, "Rome": 0, "San José": -1}
    Path("e.txt").write_text("007 7\n")
    assert list(values(graph("wcc", "e.txt", "--text-ids", "--header", "no"))) == ["007", "7"]


@pytest.mark.parametrize("flags", [[], ["--undirected"], ["--text-ids"]])
def test_a_stored_graph_has_the_same_bytes_from_any_ranks(flags):
    write_edges("e.txt", random_edges(3000, 20_000))
    whorl("graph", "convert", "e.txt", *flags, "-o", "one.wg")
    whorl("graph", "convert", "e.txt", *flags, "-o", "three.wg", ranks=3)
    whorl("graph", "convert", "one.wg", "-o", "again.wg")
    assert Path("one.wg").read_bytes() == Path("three.wg").read_bytes()
    expected = graph("sssp", "e.txt", *flags)
    assert graph("sssp", "three.wg") == graph("sssp", "again.wg", ranks=2) == expected


def test_the_stored_sample_opens():
    result = graph("sssp", ROOT / "tests/samples/fuzz_graph/graph-1.wg", source="a")
    assert values(result) == {"a": 0, "b": 0.5, "c": 2.5, "d": np.inf}


def test_a_damaged_or_newer_graph_is_refused():
    sample = ROOT / "tests/samples/fuzz_graph/graph-1.wg"
    sections = read_sections(sample)
    Path("e.wg").write_bytes(sample.read_bytes()[:-9])
    assert "truncated or damaged" in failure("graph", "wcc", "e.wg")
    write_sections("e.wg", sections | {"outedges": struct.pack("<I", 9) + sections["outedges"][4:]})
    assert "damaged" in failure("graph", "wcc", "e.wg")
    write_sections("e.wg", sections | {"wg-facts": struct.pack("<Q", 2)})
    assert "later version" in failure("graph", "wcc", "e.wg")
