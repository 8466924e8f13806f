"""Workers, commands and servers that die, stall or lose things."""

import random
import resource
import shutil
import signal
import time
from pathlib import Path

import jobs
import numpy as np
import pytest
from faults import start
from fleet import wait_for
from jobs import assert_nothing_is_left, run_alone, sharded, take_outputs
from programs import blobs, failure, read_json, whorl
from scipy.spatial.distance import pdist, squareform

LEASE = ["--lease", 0.5]
LONG_JOBS = [
    lambda: jobs.kmeans(200_000, 300, 60),
    lambda: jobs.pairwise(900),
    lambda: jobs.mds(9000, 100),
    jobs.long_search,
]


class Saboteur:
    def __init__(self, fleet, command, seed):
        self.fleet, self.command, self.choices = fleet, command, random.Random(seed)
        self.workers = [self.new_worker() for _ in range(2)]
        self.process = start(*command)

    def new_worker(self):
        threads = self.choices.choice([1, 2])
        return self.fleet.add_worker(*LEASE, "-t", threads, host=self.choices.choice("ab"))

    def kill_a_worker(self):
        number = self.choices.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        self.workers.pop(self.choices.randrange(2)).send_signal(number)
        self.workers.append(self.new_worker())

    def pause_a_worker(self):
        worker = self.choices.choice(self.workers)
        worker.send_signal(signal.SIGSTOP)
        time.sleep(self.choices.uniform(0.2, 0.9))
        worker.send_signal(signal.SIGCONT)

    def kill_the_command(self):
        self.process.kill()
        self.process.communicate()
        self.process = start(*self.command)

    def restart_the_server(self):
        self.fleet.restart_server()

    def lose_the_servers_last_writes(self):
        earlier = shutil.copytree(self.fleet.saved, "earlier", dirs_exist_ok=True)
        time.sleep(self.choices.uniform(0.05, 0.3))
        self.fleet.restart_server(earlier)


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 30))]
)
def test_a_job_ends_with_the_right_bytes_whatever_happens(fleet, seed):
    command = LONG_JOBS[seed % len(LONG_JOBS)]()
    expected = run_alone(command)
    saboteur = Saboteur(fleet, [*sharded(command, 6), *fleet.options], seed)
    faults = [
        saboteur.kill_a_worker,
        saboteur.pause_a_worker,
        saboteur.kill_the_command,
        saboteur.restart_the_server,
        saboteur.lose_the_servers_last_writes,
    ]
    wait_for(fleet.tasks_done)
    struck = 0
    for fault in saboteur.choices.sample(faults, 5) + saboteur.choices.choices(faults, k=5):
        time.sleep(saboteur.choices.uniform(0, 0.15))
        if saboteur.process.poll() is not None:
            break
        fault()
        struck += 1
    errors = saboteur.process.communicate(timeout=300)[1]
    assert saboteur.process.returncode == 0, errors
    assert take_outputs() == expected
    assert struck >= 3
    assert [worker.poll() for worker in saboteur.workers] == [None, None]


def slow_tasks():
    command = jobs.kmeans(300_000, 2000, 1)
    np.save("init.npy", np.load("data.npy")[:2000])
    return [*command, "--init", "init.npy"]


def first_round(fleet):
    return f"whorl:job:{fleet.ask('hvals', 'whorl:jobs')}:1"


@pytest.mark.parametrize(
    ("fault", "lease", "lost", "duplicated"),
    [(signal.SIGKILL, 0.3, 1, 0), (signal.SIGSTOP, 600, 0, 1), (signal.SIGTERM, 600, 0, 0)],
)
def test_a_task_comes_back_by_its_lease_by_a_duplicate_or_at_once(
    fleet, fault, lease, lost, duplicated
):
    command = slow_tasks()
    expected = run_alone(command)
    victim = fleet.add_worker("--lease", lease)
    process = start(*command, "--shards", 2, *fleet.options, "--summary", "s.json")
    wait_for(lambda: fleet.ask("hget", first_round(fleet), "runner:0"))
    victim.send_signal(fault)
    fleet.add_worker()
    process.communicate(timeout=120)
    assert take_outputs() == expected
    counts = read_json("s.json")["queue"]
    assert (counts["lost_tasks"], counts["duplicated_tasks"]) == (lost, duplicated)
    assert counts["tasks"] == 2 + 1 + 2
    victim.send_signal(signal.SIGCONT)
    wait_for(lambda: victim.poll() is not None or "left job" in fleet.logs[0].read_text())
    assert_nothing_is_left(fleet)


def test_a_task_that_keeps_killing_workers_fails_the_job(fleet):
    command = slow_tasks()
    process = start(*command, "--shards", 1, *fleet.options)
    runners = {""}
    for _ in range(5):
        worker = fleet.add_worker("--lease", 0.1)
        wait_for(lambda: fleet.ask("hget", first_round(fleet), "runner:0") not in runners)
        worker.kill()
        runners.add(fleet.ask("hget", first_round(fleet), "runner:0"))
    fleet.add_worker()
    assert (
        "task 0 of round 1 has been lost with its worker 5 times"
        in process.communicate(timeout=60)[1]
    )
    assert process.returncode == 1
    assert "attaching" in whorl(*command, "--shards", 1, *fleet.options).stderr


def test_bad_input_fails_with_the_message_of_a_local_run(fleet):
    fleet.add_worker()
    given = squareform(pdist(blobs(400, 3)))
    given[7, :] = given[:, 7] = np.nan
    np.save("given.npy", given)
    # The first is found by a task, and the others before any.
    for command in [
        ["mds", "given.npy", "--distances", "--sample", 20],
        ["mds", "given.npy", "--distances"],
        jobs.kmeans(10),
    ]:
        assert failure(*command, *fleet.options, "-q") == failure(*command)
        assert_nothing_is_left(fleet)


def test_a_fault_of_all_workers_fails_the_job_and_that_of_one_does_not(fleet):
    command = jobs.kmeans()
    expected = run_alone(command)
    fleet.add_worker(
        host="full", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    )
    assert "no worker can do the job: cannot keep a cache" in failure(
        *command, *fleet.options, "-q"
    )
    fleet.add_worker()
    whorl(*command, *fleet.options)
    assert take_outputs() == expected


def test_another_store_harms_no_job_and_a_damaged_input_is_put_back(fleet):
    command = [*jobs.kmeans(clusters=300, iterations=2), "-q"]
    expected = run_alone(command)
    process = start(*command, *fleet.options)
    wait_for(lambda: fleet.job_field("open"))
    process.kill()
    process.communicate()
    max(Path(fleet.store).glob("*/*"), key=lambda path: path.stat().st_size).write_text("cut")
    fleet.add_worker()
    wait_for(lambda: "is missing or damaged" in fleet.logs[0].read_text())
    first = fleet.ask("hvals", "whorl:jobs")
    errors = whorl(*command, "--queue", fleet.url, "--store", "other", status=1).stderr
    assert f"job {first} is the same" in errors
    assert "all must name the same --store" in errors
    assert f"attaching to job {first}" in whorl(*command, *fleet.options).stderr
    assert take_outputs() == expected
    second = fleet.ask("hvals", "whorl:jobs")
    assert "none of its data" in whorl("jobs", *fleet.options, "--cancel", second).stderr
    whorl("jobs", "--queue", fleet.url, "--store", "other", "--cancel", second)
    assert not list(Path("other").iterdir())
    assert not fleet.ask("hvals", "whorl:jobs")


def test_a_server_that_forgets_the_upload_or_is_full_only_delays_a_job(fleet):
    command = jobs.kmeans()
    expected = run_alone(command)
    process = start(*command, *fleet.options)
    wait_for(lambda: fleet.job_field("open"))
    fleet.ask("hdel", "whorl:job:" + fleet.ask("hvals", "whorl:jobs"), "open")
    wait_for(lambda: fleet.job_field("open"))
    fleet.ask("config", "set", "maxmemory", 1)
    fleet.add_worker()
    wait_for(lambda: "OOM" in fleet.logs[0].read_text(), 30)
    fleet.ask("config", "set", "maxmemory", 0)
    process.communicate(timeout=60)
    assert take_outputs() == expected


def test_a_name_from_the_queue_leads_nowhere_outside_the_store(fleet):
    name = "x/../../outside"
    Path(fleet.store, "whorl-job-x").mkdir(parents=True)
    version = whorl("--version").stdout.split()[1]
    fleet.ask(
        "hset",
        f"whorl:job:{name}",
        "posted",
        1,
        "open",
        1,
        "version",
        version,
        "record",
        "r",
        "title",
        "t",
    )
    fleet.ask("hset", "whorl:jobs", "digest", name)
    fleet.add_worker()
    wait_for(lambda: "leaving it to other workers" in fleet.logs[0].read_text())
    assert "is not the name of a job" in fleet.logs[0].read_text()


@pytest.mark.parametrize("loss", ["results", "queue"])
def test_what_is_lost_is_done_again(fleet, loss):
    command = jobs.kmeans(clusters=300, iterations=3)
    expected = run_alone(command)
    process = start(*command, "--shards", 2, *fleet.options)
    wait_for(lambda: fleet.job_field("open"))
    process.send_signal(signal.SIGSTOP)
    fleet.add_worker()
    wait_for(lambda: "left job" in fleet.logs[0].read_text())
    results = [path for path in Path(fleet.store).glob("*/*") if not path.name.endswith("-0")]
    assert len(results) >= 4
    for number, path in enumerate(results if loss == "results" else []):
        path.unlink() if number % 2 else path.write_bytes(path.read_bytes()[::-1])
    if loss == "queue":
        fleet.ask("flushall")
    process.send_signal(signal.SIGCONT)
    errors = process.communicate(timeout=120)[1]
    assert ("submitted anew" in errors) == (loss == "queue")
    assert take_outputs() == expected
    assert_nothing_is_left(fleet)
