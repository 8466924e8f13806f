"""k-means as a scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whorl import _core
from whorl._estimator import Clusterer, Fitter
from whorl._session import (
    FilePath,
    real_number,
    seed_from,
    together,
    whole_number,
)
from whorl._tables import (
    Data,
    Rows,
    Table,
    as_table,
    as_weights,
    features_of,
    in_common_order,
)


@dataclass(eq=False, repr=False)
class KMeans(Clusterer, Fitter):
    """Exact k-means, with the same result as `whorl kmeans`.

    `X` may be an array, a table of pandas, Polars or Arrow, a `whorl.Table`, or a file's path.
    Under mpirun each rank passes its own rows or file to `fit`, or all pass one path, and all get
    the same centers. The other methods work on one rank alone.

    Parameters
    ----------
    n_clusters, max_iter, tol
        As in scikit-learn.
    init
        "k-means++", or the starting centers in any form that `X` may have.
    n_init
        How many starts to try. "auto" is 1.
    metric
        With "cosine", rows and centers are scaled to length 1, and a distance is 1 − cos.
    random_state
        The seed. None is 0, so a fit always repeats.
    n_threads, memory
        For each rank; by default, its share of the host. `memory` is in bytes, or such as "2G".
    device, gpu_memory
        "cuda" runs `fit`, `predict` and `score` on a GPU, one for each rank, with the same result.
        `gpu_memory` is the most that they may take there.
    checkpoint, checkpoint_every
        A folder for saving progress, and the seconds between saves. The same fit resumes from it.
    distributed
        False makes `fit` ignore the other ranks.
    verbose
        Show progress on standard error.

    Attributes
    ----------
    cluster_centers_, inertia_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn. The centers are always float64.
    labels_
        For this rank's rows. A loaded model has none.
    resumed_from_
        How many iterations a checkpoint spared.
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: Data = "k-means++"
    n_init: int | Literal["auto"] = "auto"
    max_iter: int = 300
    tol: float = 1e-4
    metric: str = "euclidean"
    cluster_centers_: NDArray[np.float64] = field(init=False)
    labels_: NDArray[np.int32] = field(init=False)
    feature_names_in_: NDArray[np.object_] = field(init=False)

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> KMeans:
        """Clusters the rows of `X`. `y` is ignored."""
        self._fit(X, sample_weight)
        return self

    def predict(self, X: Data) -> NDArray[np.int32]:
        """The nearest center of each row. A table's columns are matched by name."""
        with self._query(X) as (opened, rows):
            return _core.kmeans_predict(opened, rows, self.cluster_centers_, self._metric)[0]

    def transform(self, X: Data) -> NDArray[np.float64]:
        """The distance from each row to every center."""
        with self._query(X) as (opened, rows):
            return _core.kmeans_distances(opened, rows, self.cluster_centers_, self._metric)

    def score(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the inertia of `X`, so that more is better."""
        with self._query(X) as (opened, rows):
            _, distances = _core.kmeans_predict(opened, rows, self.cluster_centers_, self._metric)
        costs = distances if self._metric == "cosine" else distances**2
        weights = as_weights(sample_weight, len(costs))
        return -float(np.sum(costs if weights is None else costs * weights))

    def fit_predict(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        # A stream can be read only once.
        return self.transform(self._fit(X, sample_weight).values)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the columns of `transform`."""
        self._require_fit()
        return np.array([f"kmeans{index}" for index in range(len(self.cluster_centers_))], object)

    def save(self, path: FilePath) -> None:
        """Writes the file of `whorl kmeans --model`, for `whorl.load` or `whorl predict`."""
        features = self._features()
        _core.kmeans_save(
            os.fsencode(path),
            features,
            self._metric,
            self.cluster_centers_,
            self.inertia_,
            self.n_iter_,
        )

    @classmethod
    def _load(cls, saved: _core.SavedModel) -> KMeans:
        features, metric, centers, inertia, iterations = _core.kmeans_load(saved)
        model = cls(len(centers), metric=metric)
        model._adopt(features.names if features.named else None, centers, inertia, int(iterations))
        return model

    def _fit(self, X: Data, sample_weight: ArrayLike | None) -> Table:
        settings = self._settings()
        with self._session_to_fit() as opened:
            table = in_common_order(opened, as_table(opened, X))
            with together(opened):
                weights = as_weights(sample_weight, len(table.values))
            start = None
            if not self._chooses_start():
                like = features_of(table.columns, table.values.shape[1])
                start = as_table(opened, self.init, like).values
            centers, self.labels_, inertia, iterations, self.resumed_from_ = _core.kmeans_fit(
                opened, table.values, weights, start, *settings
            )
        self._adopt(table.columns, centers, inertia, iterations)
        return table

    def _settings(self) -> tuple[str, int, int, float, int, int]:
        is_word = isinstance(self.init, str) and not {".", "/"} & set(self.init)
        if callable(self.init) or (is_word and not self._chooses_start()):
            raise ValueError(f'init takes "k-means++" or the centers, not {self.init!r}')
        return (
            str(self.metric),
            whole_number("n_clusters", self.n_clusters, 1),
            whole_number("max_iter", self.max_iter, 0),
            real_number("tol", self.tol),
            1 if self.n_init == "auto" else whole_number("n_init", self.n_init, 1),
            seed_from(self.random_state),
        )

    def _chooses_start(self) -> bool:
        return isinstance(self.init, str) and self.init == "k-means++"

    def _adopt(
        self,
        columns: list[str] | None,
        centers: NDArray[np.float64],
        inertia: float,
        iterations: int,
    ) -> None:
        self.cluster_centers_ = centers
        self.inertia_ = inertia
        self.n_iter_ = iterations
        self.n_features_in_ = centers.shape[1]
        self._metric = self.metric
        vars(self).pop("feature_names_in_", None)
        if columns is not None:
            self.feature_names_in_ = np.array(columns, object)

    def _require_fit(self) -> None:
        self._require_fitted("cluster_centers_")

    def _features(self) -> _core.Features:
        self._require_fit()
        return features_of(getattr(self, "feature_names_in_", None), self.n_features_in_)

    @contextmanager
    def _query(self, X: Data) -> Iterator[tuple[_core.Session, Rows]]:
        features = self._features()
        with self._session_to_apply() as opened:
            rows = as_table(opened, X, features).values
            self._require_features(rows.shape[1], self.n_features_in_)
            yield opened, rows
