"""The four ways to share a model: how soon examples/four_ways.cpp reaches one held-out error.

Exits with 1 if a way never does, or if threads and ranks give other errors.
"""

import argparse
import subprocess
import sys

from support.running import WHORL, print_row

# The noise alone gives 0.144.
GOAL = 0.17


def train(ratings: int, sweeps: int, ranks: int) -> list[list[str]]:
    launcher = ["mpirun", "--allow-run-as-root", "-n", ranks] if ranks > 1 else []
    command = [*launcher, WHORL.with_name("four_ways"), ratings, sweeps]
    printed = subprocess.check_output(list(map(str, command)), text=True)
    return [line.split("\t") for line in printed.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=4_000_000)
    parser.add_argument("--sweeps", type=int, default=12)
    parser.add_argument("--ranks", type=int, default=2)
    arguments = parser.parse_args()
    threads, ranks = (train(arguments.ratings, arguments.sweeps, n) for n in (1, arguments.ranks))
    is_sound = [row[:3] for row in threads] == [row[:3] for row in ranks]
    print_row("way", "sweeps", "threads s", "ranks s", "MB sent")
    for way in dict.fromkeys(row[0] for row in threads):
        good = (at for at, row in enumerate(threads) if row[0] == way and float(row[2]) <= GOAL)
        if (at := next(good, None)) is None:
            print_row(way, "never")
            is_sound = False
            continue
        print_row(*threads[at][:2], threads[at][3], ranks[at][3], f"{int(ranks[at][4]) / 1e6:.1f}")
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
