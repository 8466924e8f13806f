"""How benchmarks start and end."""

import argparse
import os
import sys
from collections.abc import Collection
from pathlib import Path


def parser_for(description: str | None, **defaults: int) -> argparse.ArgumentParser:
    """With --threads, and an option for each of the `defaults`."""
    name = Path(sys.argv[0]).stem
    parser = argparse.ArgumentParser(f"./dev bench {name}", description=description)
    for option, value in {"threads": len(os.sched_getaffinity(0)), **defaults}.items():
        parser.add_argument(f"--{option}", type=int, default=value, help=f"default {value}")
    return parser


def with_cases(
    parser: argparse.ArgumentParser, usual: Collection[str], if_named: Collection[str] = ()
) -> argparse.Namespace:
    """The options, whose `cases` are the `usual` ones unless some are named."""
    listed = ", ".join(usual) + (f"; if named: {', '.join(if_named)}" if if_named else "")
    parser.add_argument("cases", nargs="*", help=listed)
    options = parser.parse_args()
    if unknown := set(options.cases) - {*usual, *if_named}:
        parser.error(f"no such case: {', '.join(unknown)}")
    options.cases = options.cases or list(usual)
    return options


def conclude(is_sound: bool) -> int:
    """The exit status."""
    print("\nThe results hold up." if is_sound else "\nTHE RESULTS FALL SHORT.")
    return 0 if is_sound else 1
