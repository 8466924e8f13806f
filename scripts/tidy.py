"""Runs clang-tidy on the files that have changed since it last passed them.

usage: tidy.py BUILD_FOLDER FILE...
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = ROOT / ".venv/bin/clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "whorl/clang-tidy"


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(command: str, version: bytes) -> str:
    """Covers the linter, its settings, the compiler's options and every file that is included."""
    words = shlex.split(command)
    output = words.index("-o")
    rule = subprocess.check_output([*words[:output], *words[output + 2 :], "-M"], text=True)
    included = shlex.split(rule.replace("\\\n", " "))[1:]
    settings = [*ROOT.glob(".clang-tidy"), *ROOT.glob("tests/.clang-tidy")]
    hasher = hashlib.sha256(version + command.replace(str(ROOT), "").encode())
    for path in [*settings, *map(Path, included)]:
        hasher.update(digest(path))
    return hasher.hexdigest()


def main() -> int:
    build, *names = sys.argv[1:]
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    # CUDA files are checked as they are compiled for the host.
    entries = [entry for entry in entries if "nvcc" not in entry["command"].split()[0]]
    database = Path(build, "tidy/compile_commands.json")
    database.parent.mkdir(exist_ok=True)
    database.write_text(json.dumps(entries))
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    version = subprocess.check_output([CLANG_TIDY, "--version"])
    PASSED.mkdir(parents=True, exist_ok=True)

    def passes(name: str) -> bool:
        # A file outside this build, such as a fuzz target, borrows a neighbour's options.
        command = commands.get(ROOT / name)
        marker = PASSED / fingerprint(command, version) if command else None
        if marker and marker.exists():
            return True
        run = subprocess.run(
            [CLANG_TIDY, "--quiet", "-p", database.parent, name], capture_output=True, text=True
        )
        if run.returncode != 0:
            print(run.stdout + run.stderr, flush=True)
        elif marker:
            marker.touch()
        return run.returncode == 0

    names = [name for name in names if not name.endswith(".cu") or ROOT / name in commands]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, names)).count(False)
    print(f"clang-tidy: {failures} of {len(names)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
