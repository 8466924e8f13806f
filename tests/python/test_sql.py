import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from programs import run

import whorl

pytestmark = pytest.mark.release


def test_frames_of_all_kinds_and_files_are_tables():
    Path("notes.csv").write_text("k,note\n1,one\n2,two\n")
    result = whorl.sql(
        "select k, kind, x * y as z, note from a join b using (k) join memory using (k)"
        " join notes using (k) order by k",
        {"memory": {"k": [2, 1], "y": [10, 20]}},
        a=pd.DataFrame({"k": [1, 2], "kind": pd.Categorical(["u", None])}).set_index("k"),
        b=pl.DataFrame({"k": [1, 2], "x": [0.5, None]}),
        notes=Path("notes.csv"),
    )
    assert result == pa.table(
        {"k": [1, 2], "kind": ["u", None], "z": [10.0, None], "note": ["one", "two"]}
    )


def test_an_empty_result_has_its_types():
    assert whorl.sql("select 1 as n, 'a' as s where false").schema == pa.schema(
        {"n": pa.int32(), "s": pa.string()}
    )


def test_errors_and_plans():
    with pytest.raises(ValueError, match="division by zero"):
        whorl.sql("select 1 / x from t", t={"x": [0]})
    with pytest.raises(TypeError, match="t is a int"):
        whorl.sql("select 1", t=3)
    assert "; 2 in " in whorl.explain(
        "select x from t where x > 1", t={"x": [1, 2, 3]}, analyze=True
    )


def test_ranks_share_a_query_and_refuse_different_frames():
    script = """
import pytest, whorl
query = "select sum(x) as s from t"
assert whorl.sql(query, t={"x": range(300_000)}, distributed=True)["s"][0].as_py() == 44_999_850_000
with pytest.raises(ValueError, match="the same tables"):
    whorl.sql(query, t={"x": [whorl.world().rank]}, distributed=True)
"""
    run(sys.executable, "-c", script, ranks=2)
