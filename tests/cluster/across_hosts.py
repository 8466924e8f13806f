"""./dev test-cluster: four hosts, as network namespaces that share only files and a bridge."""

import os
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tpch
from dna import make_family
from programs import BIN, blobs, read_json, whorl
from queries import table_options

ENTER = Path(__file__).with_name("enter_host")
NETWORK = "10.77.0"


def ip(words):
    return subprocess.check_output(["ip", *words.split()], text=True)


def kill_all_on(host):
    for process in ip(f"netns pids {host}").split():
        subprocess.run(["kill", "-KILL", process], capture_output=True)


@pytest.fixture
def hosts():
    switch, *names = [f"whorl{os.getpid()}h{number}" for number in range(5)]
    try:
        ip(f"netns add {switch}")
        ip(f"-n {switch} link add bridge0 up type bridge")
        for number, host in enumerate(names, 1):
            ip(f"netns add {host}")
            ip(f"-n {switch} link add port{number} type veth peer name eth0 netns {host}")
            ip(f"-n {switch} link set port{number} master bridge0 up")
            ip(f"-n {host} address add {NETWORK}.{number}/24 dev eth0")
            ip(f"-n {host} link set eth0 up")
            ip(f"-n {host} link set lo up")
        yield names
    finally:
        for host in {switch, *names} & set(ip("netns list").split()):
            kill_all_on(host)
            ip(f"netns delete {host}")


def start(hosts, *arguments):
    settings = {
        "plm_rsh_agent": ENTER,
        "plm_rsh_no_tree_spawn": 1,
        "if_base_do_not_resolve": 1,
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": f"{NETWORK}.0/24",
        "oob_tcp_if_include": f"{NETWORK}.0/24",
        "mpi_yield_when_idle": 1,
        "rtc": "^hwloc",  # Its shared memory is not for several daemons on one machine.
    }
    words = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "--host", ",".join(hosts)]
    for name, value in settings.items():
        words += ["--mca", name, value]
    words += [BIN / "whorl", *arguments, "-q", "-t1", "--summary=run.json"]
    return subprocess.Popen([ENTER, hosts[0], shlex.join(map(str, words))])


def assert_as_local(hosts, *arguments, saving=()):
    whorl(*arguments, "-o", "local.tsv")
    assert start(hosts, *arguments, *saving, "-o", "found.tsv").wait(300) == 0
    assert Path("found.tsv").read_bytes() == Path("local.tsv").read_bytes()
    assert Path("found.tsv").read_text().count("\n") > 5
    assert read_json("run.json")["ranks"] == len(hosts)


def kmeans():
    np.save("points.npy", blobs(100_000, 16))
    return ["kmeans", "points.npy", "-k100", "--tol=0"]


def lda():
    words = np.random.default_rng(0).zipf(1.3, (2000, 80)) % 3000
    np.savetxt("texts.txt", words, fmt="w%d")
    return ["lda", "texts.txt", "--pretokenized", "-k10"]


def pagerank():
    np.savetxt("edges.txt", np.random.default_rng(0).integers(0, 20_000, (200_000, 2)), fmt="%d")
    return ["graph", "pagerank", "edges.txt"]


def search():
    make_family()
    return ["search", "query.fa", "db.fa", "--task=blastn"]


def join():
    return ["sql", tpch.queries()["q09"], *table_options(tpch.generate(Path("tpch"), 0.05))]


@pytest.mark.parametrize("job", [kmeans, lda, pagerank, search, join])
def test_four_hosts_give_the_local_bytes(hosts, job):
    assert_as_local(hosts, *job())


def test_three_hosts_resume_after_losing_one(hosts):
    command, saving = kmeans(), ["--checkpoint=saved", "--checkpoint-every=0"]
    first = start(hosts, *command, *saving, "-o", "found.tsv")
    while not any(path.name > "checkpoint-000009" for path in Path().glob("saved/checkpoint-*")):
        assert first.poll() is None
        time.sleep(0.005)
    kill_all_on(hosts[3])
    assert first.wait(120) != 0
    assert not Path("found.tsv").exists()
    ip(f"-n {hosts[3]} link set eth0 down")
    assert_as_local(hosts[:3], *command, saving=saving)
    assert 0 < read_json("run.json")["resumed_from"] < read_json("run.json")["iterations"]
