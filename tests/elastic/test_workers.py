"""Jobs on workers give the bytes of a local run."""

import os
import re
import signal
import urllib.parse
from pathlib import Path

import jobs
import numpy as np
import pytest
import s3_server
from faults import start
from fleet import Fleet, wait_for
from jobs import assert_nothing_is_left, run_alone, sharded, take_outputs
from programs import BIN, blobs, failure, read_json, whorl
from scipy.spatial.distance import pdist, squareform


def weighted_cosine():
    rows = np.column_stack([blobs(6000, 4), np.arange(6000) % 3])
    np.savetxt("data.csv", rows, delimiter=",", header="a,b,c,d,w", comments="")
    return [
        "kmeans",
        "data.csv",
        "-k9",
        "--weights=w",
        "--metric=cosine",
        "--restarts=3",
        "-o",
        "out.csv",
    ]


def empty_clusters():
    command = jobs.kmeans(clusters=30)
    np.save("init.npy", np.repeat(blobs(3, 30), 10, axis=0))
    return [*command, "--init", "init.npy"]


def distances_with_gaps():
    given = squareform(pdist(blobs(600, 3)))
    weights = 1 + np.add.outer(np.arange(600), np.arange(600)) % 4
    np.save("weights.npy", weights)
    np.save("given.npy", np.where(weights == 2, np.nan, given))
    return [
        "mds",
        "given.npy",
        "--distances",
        "--weights=weights.npy",
        "--max-iter=4",
        "-o",
        "out.npy",
    ]


CASES = {
    "kmeans": jobs.kmeans,
    "oversampled start": lambda: jobs.kmeans(40_000, 600, 3),
    "weighted cosine": weighted_cosine,
    "empty clusters": empty_clusters,
    "no iterations": lambda: jobs.kmeans(iterations=0),
    "mds": jobs.mds,
    "mds in doubles": lambda: [*jobs.mds(300), "--sammon", "--anneal"],
    "mds of a sample": lambda: [*jobs.mds(30_000), "--sample", 700, "--neighbors", 50],
    "distances with gaps": distances_with_gaps,
    "pairwise": jobs.pairwise,
    "pairwise of two files": lambda: [
        *jobs.pairwise(30),
        "all.fa",
        "--mode=global",
        "--gap-open=7",
    ],
    "search": jobs.search,
    "blastp": jobs.blastp,
}


@pytest.mark.parametrize("name", CASES)
def test_the_bytes_are_those_of_a_local_run(fleet, name):
    command = CASES[name]()
    expected = run_alone(command)
    fleet.add_worker()
    fleet.add_worker("-t", 3, "--memory", "60M", host="other")
    whorl(*sharded(command, 5), *fleet.options, "--summary", "s.json")
    assert take_outputs() == expected
    assert read_json("s.json")["queue"]["tasks"] > 0
    assert_nothing_is_left(fleet)


def test_the_workers_finish_a_job_whose_command_has_died(fleet):
    command = jobs.kmeans()
    expected = run_alone(command)
    process = start(*command, *fleet.options)
    assert "goes on even if this command ends" in process.stderr.readline()
    assert "no worker is serving the queue" in process.stderr.readline()
    process.kill()
    process.communicate()
    fleet.add_worker()
    wait_for(lambda: fleet.job_field("finished"))
    assert re.search(
        r"1 job, 1 worker\n\w+ +finished .*kmeans data.npy", whorl("jobs", *fleet.options).stdout
    )
    fleet.workers[0].terminate()
    assert fleet.workers[0].wait() == 0
    assert "attaching to job" in whorl(*command, *fleet.options, "--report", "r.html").stderr
    assert take_outputs() == expected
    assert_nothing_is_left(fleet)


def test_a_cancelled_job_ends_its_command(fleet):
    process = start(*jobs.kmeans(), *fleet.options)
    wait_for(lambda: fleet.job_field("open"))
    assert (
        "0 jobs"
        in whorl("jobs", *fleet.options, "--cancel", fleet.ask("hvals", "whorl:jobs")).stdout
    )
    assert "the job was cancelled" in process.communicate(timeout=60)[1]
    assert not list(Path(fleet.store).iterdir())
    assert "not the name of a job" in failure("jobs", *fleet.options, "--cancel", "x/../..")


def test_a_job_says_which_it_waits_behind(fleet):
    first = start(*jobs.pairwise(20), *fleet.options)
    wait_for(lambda: fleet.job_field("open"))
    name = fleet.ask("hvals", "whorl:jobs")
    second = start(*jobs.kmeans(100), *fleet.options, "-q")
    assert f"waiting behind job '{name}'" in second.stderr.readline()
    fleet.add_worker()
    for process in [first, second]:
        process.communicate(timeout=60)
        assert process.returncode == 0


def fetched_files(log):
    return [int(count) for count in re.findall(r"and (\d+) files? from", log.read_text())]


def test_data_stays_with_its_workers_and_a_host_fetches_each_file_once(fleet):
    # Its sums are too large for the queue. A given start leaves no other rounds but the last.
    np.save("init.npy", blobs(600, 30))
    command = [*jobs.kmeans(30_000, 600, 12), "--init", "init.npy", "--shards", 4]
    for host in ["shared", "shared", "own"]:
        fleet.add_worker(host=host)
    process = start(*command, *fleet.options, "--summary", "s.json")
    wait_for(lambda: fleet.job_field("open"))
    process.send_signal(signal.SIGSTOP)
    wait_for(lambda: all(map(fetched_files, fleet.logs)))
    process.send_signal(signal.SIGCONT)
    process.communicate(timeout=60)
    first, second, alone = (fetched_files(log)[0] for log in fleet.logs)
    assert alone >= 2 + 10
    assert first + second == alone
    counts = read_json("s.json")["queue"]
    assert counts["tasks_on_cached_data"] > 0.7 * counts["tasks_on_known_data"] > 0

    for path in fleet.folder.glob("cache-own/whorl-blob-*"):
        path.write_bytes(path.read_bytes()[::-1])
    expected = take_outputs()
    for worker in fleet.workers[:2]:
        worker.terminate()
    whorl(*command, *fleet.options)
    assert take_outputs() == expected


def test_the_cache_keeps_to_its_budget_and_to_its_own_files(fleet):
    fleet.add_worker("--cache-size", "3M")
    notes = fleet.folder / "cache-host/notes.txt"
    notes.write_text("x" * (4 << 20))
    for rows in [20_000, 20_001, 40_000]:
        whorl(*jobs.kmeans(rows, iterations=1), *fleet.options)
        assert sum(path.stat().st_size for path in notes.parent.glob("whorl-blob-*")) <= 3 << 20
    assert notes.exists()


def test_an_object_store(fleet, monkeypatch):
    if not s3_server.PROGRAM.exists():
        pytest.skip("no S3 server")
    server = s3_server.Server(fleet.folder)
    try:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        bucket = s3_server.Bucket(server, "bucket")
        fleet.store = f"{bucket.url}/jobs"
        fleet.add_worker()
        fleet.add_worker("-t", 2, host="other")
        for command in [jobs.kmeans(clusters=300, iterations=4), jobs.pairwise()]:
            expected = run_alone(command)
            whorl(*sharded(command, 3), *fleet.options)
            assert take_outputs() == expected
        wait_for(lambda: not bucket.names())
    finally:
        server.process.kill()
        server.process.wait()


def test_a_password_is_asked_for_and_never_shown(tmp_path):
    password = "s3cr@t/word"
    command = jobs.kmeans(iterations=2)
    with Fleet(BIN / "whorl", tmp_path, password) as fleet:
        assert "needs a password" in failure(*command, *fleet.options)
        assert "WRONGPASS" in failure("worker", *fleet.options, environment={"REDISCLI_AUTH": "no"})
        fleet.add_worker(env=os.environ | {"REDISCLI_AUTH": password})
        quoted = urllib.parse.quote(password, safe="")
        for login in [f":{quoted}", quoted, f"default:{quoted}"]:
            fleet.url = f"redis://{login}@127.0.0.1:{fleet.port}/0"
            done = whorl(*command, *fleet.options, "--report", "r.html", "--summary", "s.json")
            assert (
                "s3cr" not in done.stderr + Path("r.html").read_text() + Path("s.json").read_text()
            )
        fleet.url = f"redis://:{password}@127.0.0.1:{fleet.port}"
        assert "s3cr" not in failure(*command, *fleet.options, status=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--checkpoint", "saved"], "takes no --checkpoint"),
        (["--device", "cuda"], "workers compute on the CPU"),
        (["--shards", 0], "--shards takes a whole number"),
    ],
)
def test_options_that_make_no_sense_with_a_queue(fleet, options, message):
    assert message in failure(*jobs.kmeans(100), *fleet.options, *options, status=2)


def test_a_queue_or_store_that_cannot_be_used(fleet):
    command = jobs.kmeans(100)
    for queue, message in [("127.0.0.1", "takes redis://"), ("rediss://127.0.0.1", "no TLS")]:
        assert message in failure(*command, "--queue", queue, "--store", "s", status=2)
    assert "requires --store" in failure(*command, "--queue", fleet.url, status=2)
    assert "takes the place of mpirun" in whorl(*command, *fleet.options, ranks=2, status=2).stderr
    assert "WHORL_SIMD" in failure(
        "worker", *fleet.options, environment={"WHORL_SIMD": "avx"}, status=2
    )
    assert "cannot make the folder" in failure("worker", "--queue", fleet.url, "--store", "no/such")
    fleet.server.kill()
    fleet.server.wait()
    assert f"cannot reach the queue at 127.0.0.1:{fleet.port}" in failure(*command, *fleet.options)
