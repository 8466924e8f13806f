"""--model and whorl predict."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from containers import read_sections, write_sections
from programs import ROOT, blobs, failure, run, whorl


@pytest.fixture
def frame():
    frame = pd.DataFrame(blobs(500, 3), columns=["a", "b", "c"])
    frame.to_csv("data.csv", index=False)
    whorl("kmeans", "data.csv", "-k", 6, "-o", "fit.tsv", "--model", "m.whorl")
    return frame


@pytest.mark.parametrize(("columns", "metric"), [(2, "euclidean"), (40, "cosine")])
def test_predict_repeats_the_fit_in_any_format_and_at_any_scale(columns, metric):
    np.save("data.npy", blobs(1_500_000 // columns, columns))
    fit = ["kmeans", "data.npy", "-k", 20, "--metric", metric, "--max-iter", 3]
    whorl(*fit, "-o", "fit.parquet", "--model", "m.whorl")
    whorl(*fit, "-o", "fit.npy", "--model", "ranks.whorl", "--partition-centers", ranks=3)
    assert Path("ranks.whorl").read_bytes() == Path("m.whorl").read_bytes()
    for name, threads, ranks in [("parquet", 1, 1), ("npy", 3, 1), ("parquet", 1, 3)]:
        whorl("predict", "m.whorl", "data.npy", "-o", f"new.{name}", "-t", threads, ranks=ranks)
        assert Path(f"new.{name}").read_bytes() == Path(f"fit.{name}").read_bytes()


def test_columns_are_matched_by_name(frame):
    frame.assign(name="007", note="x")[["c", "note", "a", "name", "b"]].to_csv("new.csv")
    done = whorl("predict", "m.whorl", "new.csv", "--id", "name")
    expected = Path("fit.tsv").read_text().splitlines()
    assert done.stdout.splitlines() == [
        "name\t" + expected[0],
        *(f"007\t{row}" for row in expected[1:]),
    ]
    assert "ignored 'note'" in done.stderr
    frame.rename(columns={"b": "x"}).to_csv("new.csv", index=False)
    assert "new.csv: no column is named 'b'" in failure("predict", "m.whorl", "new.csv")
    assert (
        whorl("predict", "m.whorl", "new.csv", "--columns", "a,x,c").stdout.splitlines() == expected
    )


@pytest.mark.parametrize("names", ["cd4,CD4", "cd4,cd4"])
def test_one_column_never_stands_for_two_features(names):
    whorl("kmeans", "-", "-k", 1, "--model", "m.whorl", input=f"{names}\n1,2\n")
    message = failure("predict", "m.whorl", "-", input="cd4,cd8\n1,2\n")
    assert "one column, 'cd4', can't stand for both" in message


def test_ids_never_share_a_name_with_a_result(frame):
    done = whorl("predict", "m.whorl", "-", "--id", "Cluster", input="a,b,c,Cluster\n1,2,3,x\n")
    assert done.stdout.split()[:4] == ["input_Cluster", "cluster", "distance", "x"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_pipe_without_names_is_matched_by_position(frame, ranks):
    done = whorl(
        "predict", "m.whorl", "-", input=frame.to_csv(header=False, index=False), ranks=ranks
    )
    assert done.stdout.splitlines() == Path("fit.tsv").read_text().splitlines()
    assert "by position" in done.stderr
    assert "the model has 3 features" in failure(
        "predict", "m.whorl", "-", input="1,2\n", ranks=ranks
    )


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_late_fault_leaves_no_prediction(frame, ranks):
    Path("new.csv").write_text("a,b,c\n" + "1,2,3\n" * 900_000 + "1,2,1e200\n")
    message = failure("predict", "m.whorl", "new.csv", "-o", "new.tsv", ranks=ranks)
    assert "new.csv: row 900001, column 3" in message
    assert not Path("new.tsv").exists()


def test_the_file_is_as_documented(frame):
    whorl("kmeans", "data.csv", "-k", 6, "--centers", "centers.npy")
    sections = read_sections("m.whorl")
    header = json.loads(sections["model"])
    assert (header["kind"], header["columns"]) == ("kmeans", ["a", "b", "c"])
    assert header["arrays"] == {"centers": {"type": "float64", "rows": 6, "columns": 3}}
    assert sections["array/centers"] == np.load("centers.npy").tobytes()


def test_any_damage_is_refused(frame):
    whole = Path("m.whorl").read_bytes()
    for place in range(0, len(whole), 13):
        flipped = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        for content in (flipped, whole[:place]):
            Path("bad.whorl").write_bytes(content)
            assert "damaged" in failure("predict", "bad.whorl", "data.csv")
    assert "data.csv: it is not a Whorl model" in failure("predict", "data.csv", "m.whorl")


@pytest.mark.parametrize(
    ("version", "changes", "message"),
    [
        (2, {}, "newer version"),
        (1, {"version": 2}, "newer version"),
        (1, {"kind": "oracle"}, "newer version"),
        (1, {"settings": {"metric": "taxi"}}, "newer version"),
        (1, {"columns": ["a"]}, "make no sense"),
        (1, {"arrays": {}}, "is missing"),
        (1, {"arrays": {"centers": {"type": "float64", "rows": 2**61, "columns": 3}}}, "header"),
    ],
)
def test_newer_and_senseless_models_are_refused(frame, version, changes, message):
    sections = read_sections("m.whorl")
    sections["model"] = json.dumps(json.loads(sections["model"]) | changes).encode()
    write_sections("m.whorl", sections, version)
    assert message in failure("predict", "m.whorl", "data.csv")


def test_the_stored_sample_opens():
    done = whorl("predict", ROOT / "tests/samples/kmeans-1.whorl", "-", input="y,x\n4,4\n0,14\n")
    assert done.stdout == "cluster\tdistance\n0\t5\n1\t3\n"


def test_the_example_saves_the_same_model(frame):
    run("cluster_table", "data.csv", 6, "example.whorl", ranks=2)
    assert Path("example.whorl").read_bytes() == Path("m.whorl").read_bytes()
