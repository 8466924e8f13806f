"""Starts runs, and kills them."""

import os
import signal
import subprocess
import time
from pathlib import Path

from programs import command_line


def checkpoints():
    return sorted(Path("saved").glob("checkpoint-*.whorl"))


def saves():
    return max((int(path.stem.split("-")[1]) for path in checkpoints()), default=0)


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.0005)


def start(*arguments, program="whorl", ranks=1):
    command = command_line(program, *arguments, ranks=ranks)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def ranks_of(process):
    found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True)
    return [int(pid) for pid in found.stdout.split()] or [process.pid]


def listens(pid):
    """Whether a process has set up its checkpoint's signal handlers."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGUSR1 - 1) & 1


def kill_after(count, choices, *arguments, ranks=1, **options):
    """Kills one process of a run, a little after its folder has seen so many saves."""
    process = start(*arguments, ranks=ranks, **options)
    wait_until(lambda: saves() >= count, process)
    victim = choices.choice(ranks_of(process)) if ranks > 1 else process.pid
    time.sleep(choices.uniform(0, 0.004))
    if process.poll() is None:
        os.kill(victim, signal.SIGKILL)
    process.communicate(timeout=60)
    return process.returncode != 0
