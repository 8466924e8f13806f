"""--device cuda from the command line and Python: played by the host, and on hardware if any."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dna import make_family
from graphs import random_edges, write_edges
from learning import planted_ratings, planted_texts, predictions, write_lines
from pls_oracle import survey
from pls_runs import command, read_result
from programs import BIN, ROOT, blobs, command_line, read_json, run, whorl
from proteins import make_proteins
from reads import aligned, make_sample, parse
from simulated_cohorts import cohort, write_vcf

pytestmark = pytest.mark.skipif(not (BIN / "host_gpu_whorl").exists(), reason="no CUDA code")
FIT = ["kmeans", "data.npy", "-k", 20, "--tol", 0, "--max-iter", 6, "--summary", "s.json"]
CUDA = ["--device", "cuda"]


@pytest.fixture(params=["host_gpu_whorl", "whorl"])
def program(request):
    if "gpus     none" in run(request.param, "info").stdout:
        pytest.skip("no GPU")
    np.save("data.npy", blobs(1500, 10).astype(np.float32))
    return request.param


@pytest.mark.parametrize(("ranks", "budget"), [(1, []), (1, ["--gpu-memory", "200K"]), (3, [])])
def test_fit_and_predict_have_the_cpus_bytes(program, ranks, budget):
    expected = whorl(*FIT, "--model", "cpu.whorl").stdout
    assert run(program, *FIT, *CUDA, *budget, "--model", "m.whorl", ranks=ranks).stdout == expected
    assert Path("m.whorl").read_bytes() == Path("cpu.whorl").read_bytes()
    summary = read_json("s.json")
    assert summary["device"] == "cuda"
    assert summary["gpu"] in run(program, "info").stdout
    assert 0 < summary["peak_gpu_memory_bytes"] <= (200 << 10 if budget else 1 << 20)
    predict = ["predict", "m.whorl", "data.npy", *CUDA, *budget, "--summary", "s.json"]
    assert run(program, *predict, ranks=ranks).stdout == expected
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


@pytest.mark.parametrize("words", ["sssp --source 0", "pagerank --max-iter 4 --tol 0"])
def test_a_graph_has_the_cpus_bytes_on_one_rank_and_is_refused_on_more(program, words):
    write_edges("e.txt", random_edges())
    flags = ["graph", *words.split(), "e.txt", "--summary", "s.json"]
    assert whorl(*flags).stdout == run(program, *flags, *CUDA).stdout
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0
    assert "one GPU" in run(program, *flags, *CUDA, ranks=2, status=2).stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_search_has_the_cpus_bytes(program, ranks):
    make_family(copies=6)
    flags = ["search", "query.fa", "db.fa", "--task", "blastn", "-t", 3, "--summary", "s.json"]
    assert whorl(*flags).stdout == run(program, *flags, *CUDA, ranks=ranks).stdout
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


@pytest.mark.parametrize(
    "words", ["search query.fa db.fa --task blastp", "pairwise query.fa --distances d.csv"]
)
def test_proteins_have_the_cpus_bytes(program, words):
    make_proteins(copies=8)
    flags = [*words.split(), "-t", 3, "--summary", "s.json"]
    assert whorl(*flags).stdout == run(program, *flags, *CUDA, ranks=2).stdout
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


def test_align_has_the_cpus_records(program):
    files, _ = make_sample(300, 20_000)
    done = run(program, "align", "ref.fa", *files, "--summary", "s.json", *CUDA, ranks=2)
    assert parse(done.stdout) == aligned(*files)
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


def test_call_and_maf_have_the_cpus_bytes(program):
    files, _ = make_sample(400, 6000)
    write_vcf(Path("c.vcf"), cohort(20, 50, 2))
    for arguments in [["call", "ref.fa", "--reads", *files], ["maf", "c.vcf"]]:
        done = run(program, *arguments, "--summary", "s.json", *CUDA, ranks=2)
        assert done.stdout == whorl(*arguments).stdout
        assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


@pytest.mark.parametrize(("rows", "ranks"), [(300, 1), (100_100, 2)])
def test_pls_has_the_cpus_result(program, rows, ranks):
    data = survey(rows, gaps=0.01).assign(g=np.arange(rows) % 2)
    pls = [*command(data, "A =~ a2 + a3; B =~ b1; B ~ A"), "--group", "g", "--permutations", 9]
    whorl(*pls, "--bootstrap", 9, "-o", "cpu.csv")
    run(program, *pls, "--bootstrap", 9, *CUDA, "-o", "out.csv", "--summary", "s.json", ranks=ranks)
    pd.testing.assert_frame_equal(read_result(), read_result("cpu.csv"), rtol=1e-9)
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0


def test_lda_has_the_bytes_of_the_cpus_frozen_sweeps(program):
    write_lines("c.txt", planted_texts(500, 20))
    fit = ["lda", "c.txt", "-k", 4, "--iterations", 2, "--summary", "s.json"]
    assert whorl(*fit, "--sync", "frozen").stdout == run(program, *fit, *CUDA, ranks=2).stdout
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0
    assert "frozen" in run(program, *fit, *CUDA, "--sync", "rotate", status=2).stderr


def test_als_has_the_cpus_predictions(program):
    ratings = planted_ratings(40, 30, 600)
    ratings.to_csv("r.csv", index=False)
    fit = ["mf", "r.csv", "--rank", 3, "--iterations", 2, "--summary", "s.json", "--model"]
    whorl(*fit, "cpu.whorl")
    run(program, *fit, "m.whorl", *CUDA, ranks=2)
    assert read_json("s.json")["peak_gpu_memory_bytes"] > 0
    expected = predictions("cpu.whorl", ratings)
    assert predictions("m.whorl", ratings) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("words", ["mds --sample 90", "gtm --grid 4x4"])
def test_a_map_is_near_the_cpus(program, words):
    fit = [*words.split(), "data.npy", "--max-iter", 2, "--summary", "s.json", "--model", "m.whorl"]
    whorl(*fit, "-o", "cpu.npy")
    for line in (fit, ["predict", "m.whorl", "data.npy", "--summary", "s.json"]):
        run(program, *line, *CUDA, "-o", "out.npy", ranks=2)
        assert read_json("s.json")["peak_gpu_memory_bytes"] > 0
        assert np.quantile(np.abs(np.load("out.npy") - np.load("cpu.npy")), 0.99) < 0.01


def test_a_checkpoint_goes_from_device_to_device(program):
    fit = [*FIT, "--restarts", 6]
    expected = whorl(*fit).stdout
    fit += ["--checkpoint", "saved", "--checkpoint-every", 0]
    for saves, device in [(23, "cuda"), (50, "cpu"), (76, "cuda")]:
        line = command_line(program, *fit, "--device", device)
        with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not any(
                int(path.stem.split("-")[1]) >= saves for path in Path().glob("saved/check*.whorl")
            ):
                time.sleep(0.001)
            process.kill()
        assert process.returncode in {0, -signal.SIGKILL}
    assert run(program, *fit, *CUDA).stdout == expected
    assert read_json("s.json")["resumed_from"] > 0


def test_a_budget_that_is_too_small_leaves_no_file(program):
    done = run(program, *FIT, *CUDA, "--gpu-memory", "20K", "-o", "o.csv", status=1, ranks=2)
    assert done.stderr.count("the GPU has no room") == 1
    assert [path.name for path in Path().iterdir()] == ["data.npy"]


@pytest.mark.release
def test_python(program):
    use_host_gpu = f"""
import importlib.util
spec = importlib.util.spec_from_file_location("whorl._core", "{BIN}/host_gpu_core.so")
sys.modules["whorl._core"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["whorl._core"])
"""
    script = """
import numpy as np, pytest, whorl
expected = whorl.KMeans(9, max_iter=4).fit("data.npy")
model = whorl.KMeans(9, max_iter=4, device="cuda", gpu_memory="200K").fit("data.npy")
assert np.array_equal(model.cluster_centers_, expected.cluster_centers_)
assert np.array_equal(model.predict("data.npy"), expected.labels_)
model.gpu_memory = "20K"
for method in [model.fit, model.predict]:
    with pytest.raises(Exception, match="the GPU has no room"):
        method("data.npy")

def work():
    values = np.load("data.npy")
    found = [whorl.exact_sum(values), whorl.exact_dot(values, values)]
    for bits in [106, 212, 300]:
        x = np.sqrt(abs(whorl.precision.array(values[:40], bits))) / 3
        found += [one.to_strings() for one in (x.sum(), x.max(0), x.cumsum(1), np.sort(x, 0))]
    return found, np.exp(whorl.precision.array(values)).to_strings()

on_cpu = work()
with whorl.precision.using(device="cuda", gpu_memory="300K"):
    assert work() == on_cpu
"""
    start = "import sys; sys.modules['sklearn'] = None\n" + (program != "whorl") * use_host_gpu
    subprocess.run([sys.executable, "-c", start + script], check=True, timeout=120)


def test_the_benchmark_checks_out_on_the_host():
    assert "the whole fit, 2 iterations" in run("host_gpu_bench", ".", "small").stdout
    assert read_json("kmeans.json")["columns"] * 4000 * 4 == Path("points.float32").stat().st_size


@pytest.mark.release
def test_the_bundle_starts_elsewhere_and_without_a_gpu_passes_nothing():
    subprocess.run([ROOT / "scripts/gpu_bundle.sh", BIN.parent, "made"], check=True)
    shutil.move("made", "another folder")
    libraries = " ".join(path.name for path in Path("another folder/lib").iterdir())
    assert "libtbb" in libraries
    assert not any(name in libraries for name in ["arrow", "mpi", "libcuda"])
    environment = {"PATH": "/usr/bin:/bin", "CUDA_VISIBLE_DEVICES": "", "LOGS": "logs"}
    done = subprocess.run(["another folder/run"], capture_output=True, text=True, env=environment)
    assert done.returncode == 77
    assert done.stdout.count("skipped: ") == done.stdout.count("NVIDIA driver") == 3


def test_the_program_needs_no_cuda_library():
    needed = subprocess.check_output(["readelf", "--dynamic", BIN / "whorl"], text=True)
    assert "libtbb" in needed
    assert "libcu" not in needed
