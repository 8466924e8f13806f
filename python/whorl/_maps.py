"""What the estimators of maps share."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._estimator import NotFittedError, Transformer
from whorl._session import FilePath, session
from whorl._tables import Data, Rows, read_with

Native = TypeVar("Native", _core.MdsModel, _core.GtmModel)


class Stored(Generic[Native]):
    """A model of the engine, which is pickled as its file."""

    def __init__(self, native: Native) -> None:
        self.native: Native = native

    def __getstate__(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            self.native.save(bytes(path))
            return path.read_bytes()

    def __setstate__(self, content: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            path.write_bytes(content)
            saved = _core.read_model(bytes(path))
        kind: Any = _core.MdsModel if saved.kind == "mds" else _core.GtmModel
        self.native = kind.load(saved)


class Map(Transformer):
    embedding_: NDArray[np.float64]
    n_threads: int | None
    memory: int | str | None
    device: str
    gpu_memory: int | str | None

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the columns of `transform`."""
        return np.array([f"x{dim}" for dim in range(getattr(self._fitted(), "dims", 2))], object)

    def save(self, path: FilePath) -> None:
        """Writes the file of `--model`, for `whorl.load` or `whorl predict`."""
        self._fitted().save(os.fsencode(path))

    def _adopt(self, native: Any) -> None:
        self._stored = Stored(native)
        self.n_iter_ = int(native.iterations)
        self.n_features_in_ = len(native.features.names)
        vars(self).pop("feature_names_in_", None)
        if native.features.named:
            self.feature_names_in_ = np.array(native.features.names, object)

    def _fitted(self) -> Any:
        if not hasattr(self, "_stored"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self._stored.native

    @contextmanager
    def _query(self, X: Data, options: _core.ReadOptions) -> Iterator[tuple[_core.Session, Rows]]:
        options.like = self._fitted().features
        with session(
            self.n_threads, self.memory, device=self.device, gpu_memory=self.gpu_memory
        ) as opened:
            rows = read_with(opened, X, options).values
            if rows.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting"
                    f" {self.n_features_in_} features as input"
                )
            yield opened, rows
