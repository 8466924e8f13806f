"""What every command shares: usage, exit status, summaries and outputs."""

import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from programs import BIN, blobs, command_line, failure, read_json, run, whorl


@pytest.fixture(autouse=True)
def data(in_an_empty_folder):
    np.savetxt("data.csv", blobs(3000, 2), delimiter=",", header="x,y", comments="")


def files():
    return sorted(path.name for path in Path().iterdir())


def test_version_info_and_help():
    assert whorl("--version").stdout.startswith("whorl 0.")
    assert "Open MPI" in whorl("info").stdout
    assert whorl("info", ranks=3).stdout.count("ranks    3") == 1
    assert "Sequences:\n  search" in whorl("--help").stdout
    assert "whorl kmeans cells.csv" in whorl("kmeans", "--help").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--clusters is required"),
        (["-k", "0"], "-k takes a whole number"),
        (["-k", "2.5"], "-k takes a whole number"),
        (["-k", "2", "--tol", "nan"], "--tol takes a number"),
        (["-k", "2", "--seed", "-1"], "--seed takes"),
        (["-k", "2", "--memory", "lots"], "--memory takes a size"),
        (["-k", "2", "--gpu-memory", "0"], "--gpu-memory takes a size"),
        (["-k", "2", "--shuffle"], "--shuffle"),
        (["-k", "2", "-o", "result.xlsx"], "which format"),
        (["-k", "2", "-o", "data.csv"], "is the input"),
        (["-k", "2", "-o", "a.csv", "--centers", "./a.csv"], "two outputs"),
        (["-k", "3000", "--init", "data.csv", "--restarts", "2"], "restarts make no sense"),
    ],
)
def test_bad_usage(options, message):
    assert message in failure("kmeans", "data.csv", *options, status=2)
    assert files() == ["data.csv"]


def test_bad_usage_is_said_once_under_mpi():
    assert "no command 'kmean'" in failure("kmean", status=2, ranks=3)


@pytest.mark.parametrize("ranks", [1, 2])
def test_cuda_is_never_a_silent_cpu_run(ranks):
    options = {"ranks": ranks, "environment": {"CUDA_VISIBLE_DEVICES": ""}}
    reason = whorl("info", **options).stdout.split("none (")[1].split(")")[0]
    message = failure("kmeans", "data.csv", "-k", 2, "--device", "cuda", **options)
    assert message.endswith(f"can't use the device cuda: {reason}")
    assert "needs the device cuda" in failure(
        "kmeans", "data.csv", "-k", 2, "--gpu-memory", "1G", status=2, **options
    )


def test_summary():
    whorl("kmeans", "data.csv", "-k", 2, "-t", 3, "--summary", "s.json", ranks=2)
    summary = read_json("s.json")
    assert (summary["threads"], summary["ranks"], summary["device"]) == (3, 2, "cpu")
    assert summary["seconds"].keys() == {"read", "compute", "write"}
    assert {"version", "simd", "peak_memory_bytes", "inertia", "iterations"} <= summary.keys()


def test_quiet_prints_nothing_but_the_result():
    done = whorl("kmeans", "data.csv", "-k", 2, "-q")
    assert done.stderr == ""
    assert done.stdout.startswith("cluster\tdistance\n")
    assert done.stdout.count("\n") == 3001


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_late_fault_is_one_message_and_spares_the_older_output(ranks):
    with Path("data.csv").open("a") as file:
        file.write("1,12 g\n2,oops\n")
    Path("out.csv").write_text("older")
    message = failure("kmeans", "data.csv", "-k", 2, "-o", "out.csv", ranks=ranks)
    assert "data.csv: line 3002, column 'y': '12 g' is not a number" in message
    assert Path("out.csv").read_text() == "older"
    assert files() == ["data.csv", "out.csv"]


def test_an_output_that_does_not_fit_leaves_no_output_at_all():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    outputs = ["-o", "out.csv", "--centers", "centers.csv", "--summary", "s.json"]
    message = failure("kmeans", "data.csv", "-k", 2, *outputs, preexec_fn=limit_file_size)
    assert "cannot write out.csv" in message
    assert files() == ["data.csv"]


def test_a_full_disk_is_an_error():
    assert "No space left" in failure("kmeans", "data.csv", "-k", 2, "-o", "/dev/full", ranks=2)
    with Path("/dev/full").open("w") as full:
        assert "No space left" in failure("kmeans", "data.csv", "-k", 2, stdout=full)


def test_a_launcher_of_another_mpi_is_refused():
    environment = {"PMI_SIZE": "4", "OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_btl": "self"}
    assert "started 4 processes but MPI sees 1" in failure("info", environment=environment)


def test_a_closed_pipe_ends_quietly_and_keeps_the_other_outputs():
    np.save("data.npy", blobs(300_000, 2))
    for command in (
        ["kmeans", "data.npy", "-k", 2, "--model", "m.whorl"],
        ["predict", "m.whorl", "data.npy"],
    ):
        with subprocess.Popen(
            command_line("whorl", *command), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            assert process.stdout.readline() == b"cluster\tdistance\n"
            process.stdout.close()
            assert process.stderr.read() == (
                b"whorl: wrote the model to m.whorl\n" if "-k" in command else b""
            )
        assert process.returncode == 0


def test_a_terminal_gets_a_bar_and_a_log_gets_plain_lines():
    np.save("data.npy", np.random.default_rng(0).normal(size=(300_000, 20)))
    command = ["kmeans", "data.npy", "-k", 100, "--tol", 0, "-o", "out.npy", "-t", 1]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        command_line("whorl", *command), stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while not re.search(
            rb"\riterating \[[#-]+\] \d+/300 iterations, .* left", shown.replace(b"\x1b[K", b"")
        ):
            shown += os.read(ours, 1000)
        process.kill()
    os.close(ours)
    lines = whorl("kmeans", "data.csv", "-k", 2, "-o", "out.npy").stderr.splitlines()
    assert lines[0].startswith("whorl: 3000 rows of 2 columns in 2 clusters")
    assert lines[1:] == ["whorl: wrote the result to out.npy"]


def test_ranks_that_find_different_files_under_one_name_are_refused():
    for rank in "01":
        Path(rank).mkdir()
        Path(rank, "data.csv").write_text("x\n1\n2\n" + "3\n" * int(rank))
    in_own_folder = 'cd "$OMPI_COMM_WORLD_RANK" && exec "$0" kmeans data.csv -k 2'
    done = run("/bin/sh", "-c", in_own_folder, BIN / "whorl", ranks=2, status=1)
    assert done.stderr.count("the ranks find different files under this name") == 1
