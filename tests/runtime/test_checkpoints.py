"""Real runs that are killed, signalled, or starved of disk."""

import hashlib
import json
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from containers import read_sections, write_sections
from dna import search, write_fasta
from faults import checkpoints, kill_after, listens, ranks_of, saves, start, wait_until
from learning import planted_ratings, planted_texts, write_lines
from programs import ROOT, command_line, failure, read_json, run, whorl
from proteins import ACIDS, make_proteins

OUTPUTS = ["-o", "rows.npy", "--model", "m.whorl", "--summary", "summary.json"]
FIT = ["kmeans", "data.npy", "-k", 40, "--tol", 0, "--max-iter", 60, "--restarts", 3, *OUTPUTS]
SAVING = [*FIT, "--checkpoint", "saved", "--checkpoint-every", 0]
STEPS = 180


def take_result():
    summary = read_json("summary.json")
    files = [Path("rows.npy"), Path("m.whorl")]
    result = [*(file.read_bytes() for file in files), summary["inertia"], summary["iterations"]]
    for file in files:
        file.unlink()
    return result


@pytest.fixture
def expected():
    np.save("data.npy", np.random.default_rng(0).normal(size=(20_000, 30)).astype(np.float32))
    whorl(*FIT)
    return take_result()


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 9))]
)
def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bytes(expected, seed):
    choices = random.Random(seed)
    kills = 0
    for ranks in [1, 1, 3, 1, 1, 2, 1, 1, 1, 1, 1, 1]:
        options = [
            "-t",
            choices.choice([1, 2, 5]),
            *choices.choice([[], ["--partition-centers"], ["--memory", "2M"]]),
        ]
        if not kill_after(
            saves() + choices.randint(1, 12), choices, *SAVING, *options, ranks=ranks
        ):
            assert take_result() == expected
            break
        kills += 1
        for path in checkpoints():
            assert "checkpoint" in read_sections(path)
    assert kills >= 4
    done = saves()
    whorl(*SAVING, ranks=2)
    assert read_json("summary.json")["resumed_from"] == done
    assert take_result() == expected
    assert len(checkpoints()) == 2


@pytest.mark.parametrize(
    ("number", "ranks"),
    [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGUSR1, 1), (signal.SIGUSR1, 2)],
)
def test_a_signal_saves_and_exits(number, ranks):
    np.save("data.npy", np.random.default_rng(0).normal(size=(60_000, 30)).astype(np.float32))
    whorl(*FIT)
    expected = take_result()
    process = start(*FIT, "--checkpoint", "saved", ranks=ranks)
    wait_until(lambda: Path("saved").exists(), process)
    pids = ranks_of(process)
    wait_until(lambda: all(map(listens, pids)), process)
    time.sleep(0.1)
    process.send_signal(number)
    messages = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert messages.count(f"stopped by {number.name}; the same command resumes") == 1
    assert not Path("rows.npy").exists()
    assert "resuming" in whorl(*FIT, "--checkpoint", "saved").stderr
    assert take_result() == expected


def test_a_stop_while_choosing_centers_keeps_those_chosen():
    np.save("data.npy", np.random.default_rng(0).normal(size=(9000, 60)))
    fit = ["kmeans", "data.npy", "-k", 1500, "--max-iter", 1, *OUTPUTS]
    whorl(*fit)
    expected = take_result()
    process = start(*fit, "--checkpoint", "saved", "-t", 1)
    wait_until(lambda: listens(process.pid), process)
    time.sleep(0.05)
    process.terminate()
    process.communicate(timeout=60)
    assert "rows/choosing centers" in read_sections(checkpoints()[-1])
    shutil.copytree("saved", "copy")
    whorl(*fit, "--checkpoint", "saved")
    assert take_result() == expected
    whorl(*fit, "--checkpoint", "copy", "--partition-centers", ranks=3)
    assert take_result() == expected


@pytest.mark.parametrize("damaged", [1, 2])
def test_damaged_checkpoints_are_passed_over(expected, damaged):
    assert kill_after(70, random.Random(0), *SAVING)
    done = saves()
    for path in checkpoints()[:-2]:
        path.unlink()
    newest, older = checkpoints()[::-1]
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    if damaged == 2:
        older.write_bytes(older.read_bytes()[:100])
    assert whorl(*SAVING).stderr.count("truncated or damaged") == damaged
    assert read_json("summary.json")["resumed_from"] == (done - 1 if damaged == 1 else 0)
    assert take_result() == expected


def limit_files_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_full_disk_spares_the_last_checkpoint(expected):
    assert kill_after(10, random.Random(0), *SAVING)
    before = {path: path.read_bytes() for path in Path("saved").iterdir()}
    assert (
        "cannot write saved/checkpoint"
        in whorl(*SAVING, status=1, preexec_fn=limit_files_to(5000)).stderr
    )
    assert {path: path.read_bytes() for path in Path("saved").iterdir()} == before
    whorl(*SAVING)
    assert take_result() == expected


def test_a_result_that_finds_no_room_is_not_computed_again(expected):
    command = [*FIT, "--checkpoint", "saved"]
    assert "cannot write rows.npy" in failure(*command, preexec_fn=limit_files_to(100_000))
    whorl(*command)
    assert read_json("summary.json")["resumed_from"] == STEPS
    assert take_result() == expected


def test_a_checkpoint_of_another_run_is_refused_and_kept():
    data = np.random.default_rng(0).integers(99, size=(300, 3))
    np.save("data.npy", data)
    fit = ["kmeans", "data.npy", "--checkpoint", "saved"]
    first = whorl(*fit, "-k", 4)
    before = {path: path.read_bytes() for path in checkpoints()}
    assert "k was 4 and is now 5, seed was 0 and is now 7" in failure(
        *fit, "-k", 5, "--seed", 7, ranks=2
    )
    np.save("start.npy", data[:4])
    assert "init was not given" in failure(*fit, "-k", 4, "--init", "start.npy")
    np.save("data.npy", data[[1, 0, *range(2, 300)]])
    assert "the data was 300 x 3 with checksum" in failure(*fit, "-k", 4)
    assert "the analysis was kmeans" in run("logistic_regression", "saved", status=1).stderr
    assert {path: path.read_bytes() for path in checkpoints()} == before
    np.savetxt("same.csv", data, delimiter=";")
    assert whorl("kmeans", "same.csv", "--checkpoint", "saved", "-k", 4).stdout == first.stdout


def test_a_newer_checkpoint_is_refused(expected):
    whorl(*FIT, "--checkpoint", "saved")
    sections = read_sections(checkpoints()[-1])
    write_sections(checkpoints()[-1], sections, version=2)
    assert "newer version" in failure(*SAVING)
    sections["checkpoint"] = json.dumps({"version": 2}).encode()
    write_sections(checkpoints()[-1], sections)
    assert "newer version" in failure(*SAVING)


def test_a_folder_that_cannot_be_used_is_refused_at_once():
    Path("saved").write_text("")
    assert "cannot keep checkpoints in saved" in failure(*SAVING)
    assert "requires --checkpoint" in failure(*FIT, "--checkpoint-every", 5, status=2)
    assert "--checkpoint" in failure("predict", "a", "b", "--checkpoint", "saved", status=2)


def test_a_job_of_your_own_resumes_too():
    expected = run("logistic_regression").stdout
    process = start("saved", program="logistic_regression")
    wait_until(lambda: listens(process.pid), process)
    time.sleep(0.02)
    process.terminate()
    process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM
    assert run("logistic_regression", "saved", ranks=3).stdout == expected


def test_the_stored_sample_resumes():
    shutil.copytree(ROOT / "tests/samples/checkpoint-1", "saved")
    data = "x\n" + "".join(f"{row * row % 101}\n" for row in range(200))
    fit = ["kmeans", "-", "-k", 7, "--tol", 0, "--restarts", 2, "--summary", "summary.json"]
    expected = whorl(*fit, input=data).stdout
    assert whorl(*fit, "--checkpoint", "saved", input=data).stdout == expected
    assert read_json("summary.json")["resumed_from"] > 0


def test_the_stored_sample_of_search_resumes():
    shutil.copytree(ROOT / "tests/samples/checkpoint-search-1", "saved")
    letters = "".join("ACGT"[byte % 4] for byte in hashlib.shake_128().digest(70_000))
    write_fasta("db.fa", {"s": letters})
    write_fasta("query.fa", {"q": letters[100:200] + letters[202:300] + letters[60_000:60_100]})
    expected = search("--outfmt", 0)
    assert expected.count("Score =") == 2
    assert search("--outfmt", 0, "--checkpoint", "saved", "--summary", "summary.json") == expected
    assert read_json("summary.json")["resumed_from"] == 3


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("blastp", "search a.fa a.fa --task blastp --outfmt 0"),
        ("pairwise", "pairwise a.fa --cigar"),
    ],
)
def test_the_stored_samples_for_proteins_resume(name, words):
    shutil.copytree(ROOT / f"tests/samples/checkpoint-{name}-1", "saved")
    letters = "".join(ACIDS[byte % 20] for byte in hashlib.shake_128().digest(120))
    write_fasta("a.fa", {"a": letters, "b": letters[:50] + letters[53:]})
    saving = [*words.split(), "--checkpoint", "saved", "--summary", "summary.json"]
    assert whorl(*saving).stdout == whorl(*words.split()).stdout
    assert read_json("summary.json")["resumed_from"] == 1
    assert "the scores" in failure(*saving, "-q", "--matrix", "PAM30")


@pytest.mark.parametrize(
    "words",
    ["search db.fa db.fa --task blastp --max-target-seqs 3", "pairwise db.fa --distances d.npy"],
)
def test_a_killed_run_on_proteins_resumes_to_the_same_bytes(words):
    make_proteins(copies=150)
    saving = [
        *words.split(),
        "-q",
        "-o",
        "out.tsv",
        "--checkpoint",
        "saved",
        "--checkpoint-every",
        0,
    ]
    with subprocess.Popen(command_line("whorl", *saving, "-t", 1)) as process:
        while process.poll() is None and not list(Path("saved").glob("*.whorl")):
            time.sleep(0.001)
        process.kill()
    assert not Path("out.tsv").exists()
    whorl(*saving, "--summary", "summary.json", ranks=2)
    assert read_json("summary.json")["resumed_from"] > 0
    resumed = [path.read_bytes() for path in Path().glob("d.npy")]
    assert Path("out.tsv").read_text() == whorl(*words.split()).stdout
    assert resumed == [path.read_bytes() for path in Path().glob("d.npy")]


def test_the_stored_sample_of_pls_resumes():
    shutil.copytree(ROOT / "tests/samples/checkpoint-pls-1", "saved")
    Path("spec.txt").write_text("A =~ x + y; B =~ z; B ~ A")
    rows = [f"{row % 7},{row % 7 + row % 3},{row % 7 + row % 5},{row % 2}" for row in range(60)]
    Path("data.csv").write_text("\n".join(["x,y,z,g", *rows]))
    fit = ["pls", "data.csv", "--spec", "spec.txt", "--summary", "summary.json", "--group", "g"]
    fit += ["--bootstrap", 3, "--permutations", 3, "--predict-folds", 2]
    expected = whorl(*fit).stdout
    assert whorl(*fit, "--checkpoint", "saved").stdout == expected
    assert read_json("summary.json")["resumed_from"] == 7


@pytest.mark.parametrize(
    "words",
    [
        "lda c.txt -k 20 --optimize-every 4 --burn-in 4",
        "lda c.txt -k 300 --sync local-global",
        "lda c.txt -k 300",
        "mf r.csv --rank 30 --implicit",
        "mf r.csv --rank 30 --method sgd --validation 0.1 --patience 99",
    ],
)
def test_killed_training_resumes_on_other_ranks_to_the_same_bytes(words):
    write_lines("c.txt", planted_texts(1000, 80, 100))
    planted_ratings(900, 400, 70_000).abs().to_csv("r.csv", index=False)
    fit = [*words.split(), "--iterations", 60, "--model", "m.whorl", "--summary", "summary.json"]
    expected = whorl(*fit).stdout, Path("m.whorl").read_bytes()
    saving = [*fit, "--checkpoint", "saved", "--checkpoint-every", 0]
    assert kill_after(5, random.Random(0), *saving)
    kill_after(saves() + 5, random.Random(0), *saving, ranks=2)
    assert (whorl(*saving, ranks=3).stdout, Path("m.whorl").read_bytes()) == expected
    assert read_json("summary.json")["resumed_from"] >= 10
    assert "seed was 0 and is now 1" in failure(*saving, "-q", "--seed", 1)


@pytest.mark.parametrize(
    ("words", "rows", "steps"),
    [
        ("mds --sample 900 --anneal --max-iter 60", 1000, [150, 215]),
        ("mds --sample 4000 --max-iter 2", 150_000, [3]),
        ("gtm --max-iter 60", 9000, [5, 20]),
    ],
)
def test_a_killed_map_resumes_on_other_ranks_to_the_same_bytes(words, rows, steps):
    np.save("data.npy", np.random.default_rng(0).normal(size=(rows, 6)))
    fit = [*words.split(), "data.npy", "--tol", 0, *OUTPUTS]
    whorl(*fit)
    expected = Path("rows.npy").read_bytes(), Path("m.whorl").read_bytes()
    saving = [*fit, "--checkpoint", "saved", "--checkpoint-every", 0]
    for count in steps:
        assert kill_after(count, random.Random(0), *saving, "-t", 1)
    whorl(*saving, ranks=3)
    assert (Path("rows.npy").read_bytes(), Path("m.whorl").read_bytes()) == expected
    assert read_json("summary.json")["resumed_from"] >= steps[-1] - 1
