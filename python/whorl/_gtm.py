"""Generative topographic mapping as a scikit-learn estimator."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._maps import Map
from whorl._session import real_number, seed_from, whole_number
from whorl._tables import Data, as_table, features_of, in_common_order

Grid = int | tuple[int, int] | str
Doubles = NDArray[np.float64]


@dataclass(eq=False, repr=False)
class GTM(Map):
    """Generative topographic mapping, with the same result as `whorl gtm`.

    `X` is as for `KMeans`, also under mpirun.

    Parameters
    ----------
    grid, bases
        How many nodes and basis functions stand along each side, or along the two.
    width, regularization, max_iter, tol, sample
        As on the command line, where the second is `--lambda`.
    random_state, n_threads, memory, device, gpu_memory, checkpoint, checkpoint_every, distributed,
    verbose
        As for `KMeans`.

    Attributes
    ----------
    embedding_
        The posterior means of this rank's rows. A loaded model has none.
    nodes_, centers_, noise_variance_
        Each node's place on the map and among the data, and the variance around it.
    log_likelihood_, n_iter_, resumed_from_
        As in the command's summary.
    trace_
        The objective after each iteration.
    """

    grid: Grid = 20
    _: KW_ONLY
    bases: Grid = 4
    width: float = 0.3
    regularization: float = 0.1
    max_iter: int = 200
    tol: float = 1e-6
    sample: int | None = None

    def fit(self, X: Data, y: object = None) -> GTM:
        """Maps the rows of `X`. `y` is ignored."""
        settings = (
            _spelled(self.grid),
            _spelled(self.bases),
            real_number("width", self.width),
            real_number("regularization", self.regularization),
            whole_number("max_iter", self.max_iter, 0),
            real_number("tol", self.tol),
            0 if self.sample is None else whole_number("sample", self.sample, 2),
            seed_from(self.random_state),
        )
        with self._session_to_fit() as opened:
            table = in_common_order(opened, as_table(opened, X))
            features = features_of(table.columns, table.values.shape[1])
            native, self.embedding_, trace, self.resumed_from_ = _core.gtm_fit(
                opened, table.values, features, *settings
            )
        self._adopt(native)
        self.trace_ = np.array(trace)
        return self

    def fit_transform(self, X: Data, y: object = None) -> Doubles:
        return self.fit(X).embedding_

    def transform(self, X: Data) -> Doubles:
        """Each row's posterior mean."""
        return self._project(X)[0]

    def modes(self, X: Data) -> Doubles:
        """The place of each row's likeliest node."""
        return self._project(X)[1]

    def score_samples(self, X: Data) -> Doubles:
        """Each row's log-likelihood."""
        return self._project(X)[2]

    def score(self, X: Data, y: object = None) -> float:
        """Their mean."""
        return float(self.score_samples(X).mean())

    def _project(self, X: Data) -> tuple[Doubles, Doubles, Doubles]:
        native: _core.GtmModel = self._fitted()
        with self._query(X, _core.ReadOptions()) as (opened, rows):
            return native.project(opened, rows)

    @classmethod
    def _load(cls, saved: _core.SavedModel) -> GTM:
        native = _core.GtmModel.load(saved)
        model = cls(native.parts()[:2])
        model._adopt(native)
        return model

    def _adopt(self, native: _core.GtmModel) -> None:
        super()._adopt(native)
        across, up, centers, variance, mean, scale = native.parts()
        self.nodes_ = np.indices((across, up)).reshape(2, -1).T / [across - 1, up - 1] * 2 - 1
        self.centers_ = centers * scale + mean
        self.noise_variance_ = variance * scale**2
        self.log_likelihood_ = native.log_likelihood


def _spelled(grid: Grid) -> str:
    return "x".join(map(str, grid)) if isinstance(grid, tuple | list) else str(grid)
