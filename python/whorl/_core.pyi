from typing import Any

import numpy as np
from numpy.typing import NDArray

_Rows = NDArray[np.floating[Any]]
_Doubles = NDArray[np.float64]
_Labels = NDArray[np.int32]
_Table = tuple[_Rows, Features, list[str] | None]

version: str

class Session:
    def __init__(
        self,
        threads: int,
        memory: str,
        checkpoint: str,
        every: float,
        verbose: bool,
        distributed: bool,
        device: str,
        gpu_memory: str,
        /,
    ) -> None: ...
    def gather(self, text: str, /) -> list[str]: ...
    def agree(self, fault: str, /) -> None: ...
    def close(self) -> list[tuple[str, bool]]: ...

class Features:
    names: list[str]
    named: bool
    def __init__(self, names: list[str], named: bool, /) -> None: ...

class ReadOptions:
    columns: list[str]
    id: str
    like: Features | None
    drop_missing: bool
    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str

def world() -> tuple[int, int]: ...
def abandon_world() -> None: ...
def read_table(
    session: Session, path: bytes, options: ReadOptions, is_shared: bool, /
) -> _Table: ...
def read_arrow_stream(session: Session, stream: object, options: ReadOptions, /) -> _Table: ...
def kmeans_fit(
    session: Session,
    rows: _Rows,
    weights: _Doubles | None,
    start: _Rows | None,
    metric: str,
    clusters: int,
    max_iterations: int,
    tolerance: float,
    restarts: int,
    seed: int,
    /,
) -> tuple[_Doubles, _Labels, float, int, int]: ...
def kmeans_predict(
    session: Session, rows: _Rows, centers: _Doubles, metric: str, /
) -> tuple[_Labels, _Doubles]: ...
def kmeans_distances(
    session: Session, rows: _Rows, centers: _Doubles, metric: str, /
) -> _Doubles: ...
def kmeans_save(
    path: bytes,
    features: Features,
    metric: str,
    centers: _Doubles,
    inertia: float,
    iterations: float,
    /,
) -> None: ...
def kmeans_load(path: bytes, /) -> tuple[Features, str, _Doubles, float, float]: ...
