"""Files that NumPy, pandas and pyarrow write or read."""

import gzip
import json
import os
import pty
import subprocess
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from programs import BIN, command_line
from pyarrow import feather

PROGRAM = BIN / "copy_table"
VALUES = np.array([[1, 0, 3], [4, 5, 0]])
TEXT = "1\t0\t3\n4\t5\t0\n"


def run(path: Path | str, *options: str, ranks: int = 1, stdin: bytes = b"") -> tuple[str, str]:
    command = command_line("copy_table", path, *options, ranks=ranks)
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
    assert done.returncode == (1 if b"error:" in done.stderr else 0), done.stderr
    return done.stdout.decode(), done.stderr.decode()


def save_arrow(table: Any, path: Path, rows: int = 1000) -> Path:
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=rows)
    elif path.suffix == ".feather":
        feather.write_feather(table, path, chunksize=rows)
    else:
        with pa.ipc.new_stream(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=rows)
    return path


@pytest.fixture(params=["parquet", "feather", "ipc"])
def arrow_path(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    return tmp_path / f"t.{request.param}"


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    "dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", "g", "i1", ">i2", "<u4", ">i8", "<u8"]
)
def test_npy_types(tmp_path: Path, dtype: str, order: Any) -> None:
    path = tmp_path / "t.npy"
    np.save(path, VALUES.astype(dtype, order=order))
    assert run(path)[0] == "c0\tc1\tc2\n" + TEXT
    assert run(path, "columns=c2,c0", "id=c1")[0] == "c1\tc2\tc0\n0\t3\t1\n5\t0\t4\n"


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tmp_path: Path, version: tuple[int, int]) -> None:
    with (tmp_path / "t.NPY").open("wb") as file:
        np.lib.format.write_array(file, np.array([True, False]), version=version)
    assert run(tmp_path / "t.NPY")[0] == "c0\n1\n0\n"


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(2, complex), "complex numbers"),
        (np.array([None]), "Python objects"),
        (np.zeros(2, [("a", "f4")]), "structured"),
        (np.zeros((2, 3, 4)), "3 dimensions"),
        (np.zeros((0, 3)), "no rows"),
        (np.array([[1, 2], [3, np.nan]], "f4"), "row 2, column 'c1': the value is missing"),
        (np.array([[1, -np.inf]]), "row 1, column 'c1': -inf is infinite"),
    ],
)
def test_npy_refusals(tmp_path: Path, array: Any, message: str) -> None:
    np.save(tmp_path / "t.npy", array)
    assert message in run(tmp_path / "t.npy")[1]


def test_npy_header_that_promises_too_much(tmp_path: Path) -> None:
    with (tmp_path / "t.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (2**61, 8)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "truncated" in run(tmp_path / "t.npy")[1]


def test_float32_npy_on_several_ranks(tmp_path: Path) -> None:
    values = np.random.default_rng(0).normal(size=(5001, 50)).astype("f4")
    values[4000, 7] = np.nan
    np.save(tmp_path / "t.npy", values)
    run(tmp_path / "t.npy", "missing=drop", f"to={tmp_path}/out.npy", ranks=3)
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.delete(values, 4000, axis=0))


def test_arrow_types(arrow_path: Path) -> None:
    table = pa.table(
        {
            "id": [2**60 + 1, 7],
            "flag": [True, False],
            "price": [Decimal("1.10"), Decimal("-1234567.89")],
            "code": pa.array([5, 6]).dictionary_encode(),
            "half": np.array([0.5, 2], "f2"),
            "v": [[1, 2], [3, 4]],
            "w": pa.array([[5], [6]], pa.list_(pa.float32(), 1)),
        }
    )
    assert run(save_arrow(table, arrow_path), "id=id")[0].splitlines() == [
        "id\tflag\tprice\tcode\thalf\tv_0\tv_1\tw_0",
        "1152921504606846977\t1\t1.1\t5\t0.5\t1\t2\t5",
        "7\t0\t-1234567.89\t6\t2\t3\t4\t6",
    ]
    assert run(arrow_path, "columns=v")[0] == "v_0\tv_1\n1\t2\n3\t4\n"


def test_arrow_faults(arrow_path: Path) -> None:
    table = pa.table(
        {"s": ["a", "b", "c"], "x": [1, None, 3], "v": [None, [1], [2, 3]], "p": [{"a": 1}] * 3}
    )
    save_arrow(table.select(["p", "s", "x", "v"]), arrow_path, rows=2)
    assert "column 's' holds values of type 'string'" in run(arrow_path, "columns=s")[1]
    assert "row 2, column 'x': the value is missing" in run(arrow_path, "columns=x")[1]
    assert "row 1, column 'v_0'" in run(arrow_path, "columns=v")[1]
    assert "row 3, column 'v': 2 values, not 1" in run(arrow_path, "columns=v", "missing=drop")[1]
    assert run(arrow_path, "columns=x", "id=s", "missing=drop")[0] == "s\tx\na\t1\nc\t3\n"
    arrow_path.write_bytes(arrow_path.read_bytes()[:-8])
    assert "truncated" in run(arrow_path)[1]


def test_arrow_groups_across_ranks(arrow_path: Path) -> None:
    save_arrow(pa.table({"v": [[row, -row] for row in range(1000)]}), arrow_path, rows=150)
    expected = "v_0\tv_1\n" + "".join(f"{row}\t{-row}\n" for row in range(1000))
    assert run(arrow_path, ranks=3)[0] == expected


def test_pandas_index_is_no_feature(arrow_path: Path) -> None:
    frame = pd.DataFrame(VALUES, columns=["a", "b", "c"], index=pd.Index([70, 30], name="key"))
    output, notes = run(save_arrow(pa.Table.from_pandas(frame), arrow_path))
    assert output == "a\tb\tc\n" + TEXT
    assert "'key' as pandas' index" in notes
    assert run(arrow_path, "id=key", "columns=a")[0] == "key\ta\n70\t1\n30\t4\n"


def test_text_from_pandas_and_numpy(tmp_path: Path) -> None:
    path = tmp_path / "t.csv"
    pd.DataFrame(VALUES * 1.0).to_csv(path, sep=";", decimal=",")
    assert run(path)[0] == "0\t1\t2\n" + TEXT
    np.savetxt(path, VALUES, header="a b c")
    assert run(path)[0] == "a\tb\tc\n" + TEXT
    pd.DataFrame(VALUES, columns=["å", "b", "c"]).to_csv(path, index=False, encoding="utf-16")
    assert "--encoding" in run(path)[1]
    assert run(path, "encoding=utf-16", ranks=2)[0] == "å\tb\tc\n" + TEXT


def test_standard_input() -> None:
    members = gzip.compress(b"a,b,c\n1,0,") + gzip.compress(b"3\n4,5,0\n")
    assert run("-", stdin=members, ranks=3)[0] == "a\tb\tc\n" + TEXT
    assert "standard input: line 3" in run("-", stdin=b"a,b\n1,2\n3,x\n", ranks=2)[1]


def test_a_cut_gzip_file_fails_alike_on_any_ranks(tmp_path: Path) -> None:
    path = tmp_path / "t.csv.gz"
    rows = [f"{row},1\n" for row in range(100_000)]
    path.write_bytes(gzip.compress("".join(rows).encode(), 1)[:-1000])
    assert "truncated" in run(path)[1]
    assert run(path, ranks=2) == run(path)
    rows[70_000] = "x,1\n"
    path.write_bytes(gzip.compress("".join(rows).encode(), 1)[:-1000])
    assert "line 70001" in run(path, ranks=2)[1]


@pytest.mark.parametrize("name", ["out.csv.gz", "out.parquet", "out.feather"])
def test_pandas_reads_our_files(tmp_path: Path, name: str) -> None:
    frame = pd.DataFrame({"id": ["a,b", 'c"\n'] * 20_000, "x": np.arange(40_000) / 8})
    frame.to_csv(tmp_path / "t.csv", index=False)
    run(tmp_path / "t.csv", "id=id", f"to={tmp_path / name}")
    read = getattr(pd, "read_" + name.split(".")[1])
    pd.testing.assert_frame_equal(read(tmp_path / name), frame)


def test_small_integers_are_held_as_float32(tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text("0.5,16777216\n")
    assert json.loads(run(tmp_path / "t.csv", "to=figures")[0])["bits"] == 32
    (tmp_path / "t.csv").write_text("0.5,16777217\n")
    assert json.loads(run(tmp_path / "t.csv", "to=figures")[0])["bits"] == 64


def test_limits(tmp_path: Path) -> None:
    (tmp_path / "t.csv").write_text("1," * 2**20 + "1\n")
    assert "more than 1048576 columns" in run(tmp_path / "t.csv")[1]
    assert "limit of 64 MiB" in run("-", stdin=b"1" * (65 << 20))[1]


def test_a_terminal_gets_aligned_columns() -> None:
    ours, theirs = pty.openpty()
    subprocess.run([PROGRAM, "-"], input="å,b\n1.25,2\n".encode(), stdout=theirs, check=True)
    assert os.read(ours, 100).decode().splitlines() == ["å     b", "1.25  2"]
    os.close(ours)
    os.close(theirs)


def test_redirected_standard_output_is_written_in_place(tmp_path: Path) -> None:
    log = tmp_path / "log"
    log.write_text("before\n")
    with log.open("a") as file:
        subprocess.run([PROGRAM, "-", "to=/dev/stdout"], input=b"a\n1\n", stdout=file, check=True)
    assert log.read_text() == "before\na\n1\n"
