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
from whorl._estimator import Fitter, Transformer
from whorl._session import FilePath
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


class Map(Transformer, Fitter):
    embedding_: NDArray[np.float64]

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
        self._require_fitted("_stored")
        return self._stored.native

    @contextmanager
    def _query(self, X: Data, options: _core.ReadOptions) -> Iterator[tuple[_core.Session, Rows]]:
        options.like = self._fitted().features
        with self._session_to_apply() as opened:
            rows = read_with(opened, X, options).values
            self._require_features(rows.shape[1], self.n_features_in_)
            yield opened, rows
