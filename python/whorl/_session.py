"""Where a call runs: its threads, memory, device, checkpoint and ranks."""

import atexit
import json
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from numbers import Integral, Real
from typing import Any, NamedTuple, TypedDict

import numpy as np

from whorl import _core

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
else:
    from typing_extensions import Unpack as Unpack

FilePath = str | os.PathLike[str]


class World(NamedTuple):
    """This process among those that mpirun started, or 0 of 1."""

    rank: int
    size: int


def world() -> World:
    """Under mpirun, the first call waits for all ranks to make it."""
    return World(*_core.world())


@atexit.register
def _end_all_ranks_after_an_exception() -> None:
    if hasattr(sys, "last_value") and not hasattr(sys, "ps1"):
        _core.abandon_world()


def whole_number(name: str, value: object, least: int, most: int = 2**31 - 1) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise ValueError(f"{name} takes a whole number from {least} to {most}, not {value!r}")


def real_number(name: str, value: object) -> float:
    if isinstance(value, Real):
        return float(value)
    raise ValueError(f"{name} takes a number from 0 up, not {value!r}")


def seed_from(random_state: object) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return 0 if random_state is None else whole_number("random_state", random_state, 0, 2**64 - 1)


@contextmanager
def session(
    n_threads: int | None = None,
    memory: int | str | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: float = 60,
    verbose: bool = False,
    distributed: bool = False,
    device: str = "auto",
    gpu_memory: int | str | None = None,
) -> Iterator[_core.Session]:
    opened = _core.Session(
        0 if n_threads is None else whole_number("n_threads", n_threads, 1),
        "" if memory is None else str(memory),
        "" if checkpoint is None else os.fspath(checkpoint),
        float(checkpoint_every),
        bool(verbose),
        bool(distributed),
        str(device),
        "" if gpu_memory is None else str(gpu_memory),
    )
    try:
        yield opened
    finally:
        for message, is_warning in opened.close():
            if is_warning:
                warnings.warn(message, stacklevel=4)
            else:
                logging.getLogger("whorl").warning("whorl: note: %s", message)


class Resources(TypedDict, total=False):
    """The further keywords of a function. They mean what they do for `KMeans`."""

    n_threads: int | None
    memory: int | str | None
    device: str
    gpu_memory: int | str | None
    checkpoint: FilePath | None
    checkpoint_every: float
    distributed: bool
    verbose: bool


def session_with(resources: Resources) -> AbstractContextManager[_core.Session]:
    if unknown := resources.keys() - Resources.__annotations__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    return session(**(Resources(distributed=True) | resources))


@contextmanager
def together(opened: _core.Session) -> Iterator[None]:
    """If the block raises on any rank, all raise, so that none is left waiting."""
    try:
        yield
    except Exception as error:
        try:
            opened.agree(str(error) or repr(error))
        except ValueError:
            raise error from None
    opened.agree("")


def from_all_ranks(opened: _core.Session, value: object) -> list[Any]:
    """Collective. `value` is something that JSON can hold."""
    return [json.loads(text) for text in opened.gather(json.dumps(value))]
