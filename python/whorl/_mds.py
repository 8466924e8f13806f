"""Multidimensional scaling as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._maps import Map
from whorl._session import real_number, seed_from, together, whole_number
from whorl._tables import Data, Rows, Table, as_table, features_of, in_common_order, read_with


@dataclass(eq=False, repr=False)
class MDS(Map):
    """Metric scaling by SMACOF, with the same result as `whorl mds`.

    `X` is as for `KMeans`. Under mpirun each rank passes its own run of the rows to `fit`, or all
    pass one path. `transform` works on one rank alone.

    Parameters
    ----------
    n_components, max_iter, tol, sample, n_neighbors, sammon, anneal
        As `--dims`, `--neighbors` and the others on the command line.
    metric
        "euclidean", or "precomputed" if `X` is a matrix of distances, with NaN where it has none.
    init
        "classical", "random", or the positions of the rows in any form that `X` may have.
    random_state, n_threads, memory, device, gpu_memory, checkpoint, checkpoint_every, distributed,
    verbose
        As for `KMeans`.

    Attributes
    ----------
    embedding_
        The positions of this rank's rows. A loaded model has none.
    stress_, normalized_stress_, n_iter_, resumed_from_
        As in the command's summary.
    trace_
        The normalized stress after each iteration.
    """

    n_components: int = 2
    _: KW_ONLY
    metric: str = "euclidean"
    init: Data = "classical"
    max_iter: int = 300
    tol: float = 1e-6
    sample: int | None = None
    n_neighbors: int | None = None
    sammon: bool = False
    anneal: bool = False

    def fit(self, X: Data, y: object = None, weights: Data | None = None) -> MDS:
        """Maps the rows of `X`. `weights` has one for each distance, and `y` is ignored."""
        if self.metric not in ("euclidean", "precomputed"):
            raise ValueError(f'metric takes "euclidean" or "precomputed", not {self.metric!r}')
        are_distances = self.metric == "precomputed"
        word = (
            self.init if isinstance(self.init, str) and self.init in ("classical", "random") else ""
        )
        options = _core.MdsOptions(
            whole_number("n_components", self.n_components, 1),
            whole_number("max_iter", self.max_iter, 0),
            real_number("tol", self.tol),
            0 if self.sample is None else whole_number("sample", self.sample, 2),
            0 if self.n_neighbors is None else whole_number("n_neighbors", self.n_neighbors, 1),
            bool(self.sammon),
            bool(self.anneal),
            word == "random",
            seed_from(self.random_state),
        )
        with self._session_to_fit() as opened:
            table = in_common_order(opened, read_with(opened, X, _reading(are_distances)))
            given = None if weights is None else _weights_for(opened, table, weights)
            start = None if word else as_table(opened, self.init).values
            features = features_of(table.columns, table.values.shape[1])
            native, self.embedding_, trace, self.resumed_from_ = _core.mds_fit(
                opened, table.values, features, are_distances, given, start, options
            )
        self._adopt(native)
        self.trace_ = np.array(trace)
        return self

    def fit_transform(
        self, X: Data, y: object = None, weights: Data | None = None
    ) -> NDArray[np.float64]:
        return self.fit(X, weights=weights).embedding_

    def transform(self, X: Data) -> NDArray[np.float64]:
        """Places new rows. With "precomputed" they hold the distances to the rows of the fit."""
        native: _core.MdsModel = self._fitted()
        options = (
            _core.for_a_square_matrix(False) if native.takes_distances else _core.ReadOptions()
        )
        with self._query(X, options) as (opened, rows):
            return native.place(opened, rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.pairwise = tags.input_tags.allow_nan = self.metric == "precomputed"
        return tags

    @classmethod
    def _load(cls, saved: _core.SavedModel) -> MDS:
        native = _core.MdsModel.load(saved)
        model = cls(native.dims, metric="precomputed" if native.takes_distances else "euclidean")
        model._adopt(native)
        return model

    def _adopt(self, native: _core.MdsModel) -> None:
        super()._adopt(native)
        self.stress_, self.normalized_stress_ = native.stress, native.normalized_stress


def _reading(are_distances: bool) -> _core.ReadOptions:
    return _core.for_a_square_matrix(True) if are_distances else _core.ReadOptions()


def _weights_for(opened: _core.Session, distances: Table, weights: Data) -> Rows:
    table = read_with(opened, weights, _core.for_a_square_matrix(False))
    with together(opened):
        if table.columns and distances.columns and table.columns != distances.columns:
            raise ValueError("the columns of weights must be those of X, in their order")
    return table.values
