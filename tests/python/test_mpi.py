"""Python under mpirun."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from programs import ROOT, blobs

import whorl

pytestmark = pytest.mark.release
START = """
import sys
sys.modules["sklearn"] = None  # It is slow to import.
{before}
import numpy as np, whorl
rank, size = whorl.world()
{after}
rows = np.split(np.load("data.npy"), [700, 700])[rank]
"""


def mpirun(script, before="", after=""):
    np.save("data.npy", blobs(2000, 5))
    program = START.format(before=before, after=after) + script
    command = [ROOT / "tests/support/launch", "3", sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "imports", [{}, {"before": "from mpi4py import MPI"}, {"after": "from mpi4py import MPI"}]
)
def test_all_ranks_get_the_model_of_all_rows(imports):
    script = """
model = whorl.KMeans(7).fit(rows)
model.save(f"{rank}.whorl")
np.save(f"{rank}.npy", model.labels_)
assert whorl.KMeans(7).fit("data.npy").inertia_ == model.inertia_
if rank == 0:
    assert len(whorl.KMeans(2, distributed=False).fit(rows).predict(rows)) == 700
if "MPI" in globals():
    assert MPI.COMM_WORLD.allreduce(len(model.labels_)) == 2000
"""
    done = mpirun(script, **imports)
    assert done.returncode == 0, done.stderr
    alone = whorl.KMeans(7).fit("data.npy")
    alone.save("alone.whorl")
    assert {Path(f"{rank}.whorl").read_bytes() for rank in range(3)} == {
        Path("alone.whorl").read_bytes()
    }
    assert np.array_equal(
        np.concatenate([np.load(f"{rank}.npy") for rank in range(3)]), alone.labels_
    )


def test_one_ranks_bad_rows_raise_on_all():
    script = """
for bad in (rows * np.nan, rows[:, 0]):
    try:
        whorl.KMeans(7).fit(bad if rank == 2 else rows)
    except ValueError as error:
        open(f"{rank}.txt", "a").write(f"{error}\\n")
"""
    assert mpirun(script).returncode == 0
    (messages,) = {Path(f"{rank}.txt").read_text() for rank in range(3)}
    assert "row 701, column 1" in messages
    assert "Reshape your data" in messages


@pytest.mark.parametrize(
    ("fault", "before"), [("1 / 0", ""), ("1 / 0", "from mpi4py import MPI"), ("sys.exit(3)", "")]
)
def test_a_rank_that_dies_ends_the_job(fault, before):
    assert mpirun(f"if rank == 1: {fault}\nwhorl.KMeans(7).fit(rows)", before).returncode != 0


def test_ranks_may_pass_files_and_columns_in_any_order():
    script = """
import pyarrow as pa, pyarrow.csv
names = list("abcde")
table = pa.table(list(rows.T), names=names).select(names[rank:] + names[:rank])
pyarrow.csv.write_csv(table, f"{rank}.csv")
for form, data in enumerate([table, f"{rank}.csv", [f"{rank}.csv", table, rows][rank]]):
    whorl.KMeans(7).fit(data).save(f"{form}-{rank}.whorl")
assert len(whorl.read_table(f"{rank}.csv").values) == len(rows)
for bad in (table.rename_columns([*"abcd", f"e{rank}"]), f"{rank // 2 * 2}.csv"):
    try:
        whorl.KMeans(7).fit(bad)
    except ValueError as error:
        open(f"{rank}.txt", "a").write(f"{error}\\n")
"""
    done = mpirun(script)
    assert done.returncode == 0, done.stderr
    whorl.KMeans(7).fit(whorl.Table(np.load("data.npy"), list("abcde"))).save("alone.whorl")
    models = [path.read_bytes() for path in Path().glob("?-?.whorl")]
    assert models == [Path("alone.whorl").read_bytes()] * 9
    (messages,) = {Path(f"{rank}.txt").read_text() for rank in range(3)}
    assert "ranks 0 and 1 differ in ['e0', 'e1']" in messages
    assert "some ranks pass the same file" in messages


def test_exact_sums_take_the_values_of_all_ranks():
    script = """
everything = np.load("data.npy")
assert whorl.exact_sum(rows, distributed=True) == whorl.exact_sum(everything)
assert whorl.exact_dot(rows, rows, distributed=True) == whorl.exact_dot(everything, everything)
"""
    done = mpirun(script)
    assert done.returncode == 0, done.stderr
