"""Runs the whorl program for a benchmark, and reads its summary."""

import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WHORL = ROOT / "build/release/bin/whorl"


@dataclass(frozen=True)
class WhorlRun:
    summary: dict[str, Any]
    process_seconds: float

    @property
    def compute_seconds(self) -> float:
        return float(self.summary["seconds"]["compute"])

    @property
    def peak_megabytes(self) -> float:
        return float(self.summary["peak_memory_bytes"]) / 1e6


def run_whorl(arguments: Sequence[object], folder: Path, threads: int, ranks: int = 1) -> WhorlRun:
    summary = folder / "summary.json"
    launcher = ["mpirun", "--allow-run-as-root", "-n", ranks] if ranks > 1 else []
    command = [*launcher, WHORL, *arguments, "-q", "-t", threads, "--summary", summary]
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True)
    seconds = time.perf_counter() - start
    return WhorlRun(json.loads(summary.read_text()), seconds)


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:>9}" for cell in cells), "|", flush=True)
