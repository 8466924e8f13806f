"""Runs the whorl program for a benchmark, and reads its summary."""

import ctypes
import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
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


def timed(command: Sequence[object], output: Path) -> float:
    with output.open("w") as file:
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), stdout=file, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def race(
    commands: Sequence[Sequence[object]], outputs: Sequence[Path], repeats: int
) -> list[tuple[float, float]]:
    """Each one's median seconds, of fewer turns if the first is slow, and peak megabytes."""
    runs = list(zip(commands, outputs, strict=True))
    first, megabytes = [], []
    for command, output in runs:
        # A child of this large process would be charged with its memory.
        record = output.with_suffix(".memory")
        first.append(timed(["/usr/bin/time", "-f", "%M", "-o", record, *command], output))
        megabytes.append(int(record.read_text()) * 1024 / 1e6)
    turns = [[timed(*run) for run in runs] for _ in range(min(repeats, int(30 / first[0])))]
    return list(
        zip(map(statistics.median, zip(*turns or [first], strict=True)), megabytes, strict=True)
    )


def measured(work: Callable[[], Any]) -> tuple[float, float, Any]:
    """Its seconds, the most megabytes that it added to this process, and its result."""

    def peak_megabytes() -> float:
        status = Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6

    # Freed memory goes back to the system, and the peak starts from what is left.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = peak_megabytes(), time.perf_counter()
    result = work()
    return time.perf_counter() - start, peak_megabytes() - before, result


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:>9}" for cell in cells), "|", flush=True)
