"""Runs the built programs as a user would."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("WHORL_BIN_DIR", ROOT / "build/release/bin"))


def command_line(program, *arguments, ranks=1):
    launcher = [ROOT / "tests/support/launch", ranks] if ranks > 1 else []
    return [str(word) for word in [*launcher, BIN / program, *arguments]]


def run(program, *arguments, ranks=1, status=0, environment=None, timeout=120, **options):
    done = subprocess.run(
        command_line(program, *arguments, ranks=ranks),
        env=os.environ | (environment or {}),
        timeout=timeout,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options,
    )
    assert status is None or done.returncode == status, done.stderr
    return done


def whorl(*arguments, **options):
    return run("whorl", *arguments, **options)


def failure(*arguments, status=1, **options):
    """The one line that a failed run prints."""
    lines = whorl(*arguments, status=status, **options).stderr.splitlines()
    assert len(lines) == 1, lines
    return lines[0]


def read_json(path):
    return json.loads(Path(path).read_text())


def blobs(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    means = 2 * random.normal(size=(12, columns))
    return means[random.integers(len(means), size=rows)] + random.normal(size=(rows, columns))
