"""Where operators run. They take no options, and are too quick to open a session each."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from whorl import _core
from whorl._session import session

_chosen: ContextVar[_core.Session | None] = ContextVar("whorl.precision", default=None)


@cache
def _usual() -> _core.Session:
    return _core.Session(0, "", "", 60, False, False, "cpu", "")


atexit.register(_usual.cache_clear)


def workplace() -> _core.Session:
    return _chosen.get() or _usual()


@contextmanager
def using(
    n_threads: int | None = None, device: str = "auto", gpu_memory: int | str | None = None
) -> Iterator[None]:
    """Sets the threads and the device of this thread's operators, functions and exact sums."""
    with session(n_threads, device=device, gpu_memory=gpu_memory) as opened:
        token = _chosen.set(opened)
        try:
            yield
        finally:
            _chosen.reset(token)
