"""Data that is larger than --memory."""

import resource
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from programs import blobs, failure, read_json, whorl
from pyarrow import csv, feather


def save(name, values):
    if name.endswith("npy"):
        return np.save(name, values)
    table = pa.table({f"c{column}": values[:, column] for column in range(values.shape[1])})
    table = table.append_column(
        "id", pa.array([f"r{row}" for row in range(len(values))]).dictionary_encode()
    )
    writers = {"csv": csv.write_csv, "parquet": pq.write_table, "arrow": feather.write_feather}
    writers[name.split(".")[1]](table, name)


def result(*arguments, **options):
    whorl(*arguments, "-o", "out.parquet", "--summary", "summary.json", "-t", 2, **options)
    return Path("out.parquet").read_bytes()


def peak():
    return read_json("summary.json")["peak_memory_bytes"]


@pytest.mark.parametrize(
    ("name", "columns", "options"),
    [
        ("data.npy", 3, ["-k", 200]),
        ("data.npy", 50, ["-k", 30, "--metric", "cosine", "--restarts", 2]),
        ("data.csv", 12, ["-k", 9, "--id", "id", "--weights", "c0"]),
        ("data.parquet", 40, ["-k", 9, "--id", "id"]),
        ("data.arrow", 40, ["-k", 9, "--id", "id", "--partition-centers"]),
    ],
)
def test_a_tiny_budget_changes_no_byte(name, columns, options):
    values = np.abs(blobs(70_000, columns))
    values[:50_000] = values[:50_000].astype(np.float32)
    save(name, values)
    command = ["kmeans", name, "--max-iter", 5, *options]
    expected = result(*command)
    assert result(*command, "--memory", "1M") == expected
    assert result(*command, "--memory", "1M", ranks=3) == expected


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "columns", "clusters"),
    [
        ("data.npy", 256, 100),
        pytest.param("data.npy", 4, 30, marks=pytest.mark.long),
        pytest.param("data.parquet", 128, 100, marks=pytest.mark.long),
        pytest.param("data.csv", 128, 100, marks=pytest.mark.long),
    ],
)
def test_data_of_four_times_the_budget(name, columns, clusters):
    budget = 64 << 20
    save(name, blobs(budget // columns, columns).astype(np.float32))
    table = [name] if name.endswith("npy") else [name, "--id", "id"]
    command = ["kmeans", *table, "-k", clusters, "--max-iter", 5, "--model", "m.whorl"]
    expected = result(*command)
    assert peak() > 4 * budget
    assert result(*command, "--memory", budget, "--report", "report.html") == expected
    assert peak() < budget
    assert result("predict", "m.whorl", *table, "--memory", budget) == expected
    assert peak() < budget


@pytest.mark.release
def test_prediction_takes_no_more_memory_for_more_rows():
    values = blobs(400_000, 8).astype(np.float32)
    save("data.npy", values)
    result("kmeans", "data.npy", "-k", 5, "--model", "m.whorl")
    result("predict", "m.whorl", "data.npy")
    for_few_rows = peak()
    save("data.npy", np.tile(values, (16, 1)))
    result("predict", "m.whorl", "data.npy")
    assert peak() < for_few_rows + (16 << 20)


def test_no_room_to_spill_is_an_error_and_leaves_nothing():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    save("data.npy", blobs(50_000, 8).astype(np.float16))
    command = ["kmeans", "data.npy", "-k", 2, "--memory", "1M", "-q"]
    assert "set TMPDIR" in failure(
        *command, environment={"TMPDIR": "."}, preexec_fn=limit_file_size
    )
    assert "can't be kept in absent" in failure(*command, environment={"TMPDIR": "absent"})
    assert [path.name for path in Path().iterdir()] == ["data.npy"]
