"""Matrix factorization as a scikit-learn estimator."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whorl import _core
from whorl._estimator import Cached, Fitter, Regressor
from whorl._ratings import as_ids, places_of, ratings_of, rows_of
from whorl._session import FilePath, real_number, seed_from, session, whole_number
from whorl._tables import features_of


@dataclass
class _Factors(Cached):
    implicit: bool
    mean: float
    users: NDArray[np.float32]
    items: NDArray[np.float32]
    seen: tuple[NDArray[np.int64], NDArray[np.uint32]]
    user_ids: Any
    item_ids: Any
    columns: list[str] | None

    @cached_property
    def native(self) -> _core.Factors:
        return _core.Factors(self.implicit, self.mean, self.users, self.items, *self.seen)


@dataclass(eq=False, repr=False)
class MF(Regressor, Fitter):
    """Matrix factorization, with the same result as `whorl mf`.

    `X` may be a sparse matrix of users by items, whose stored entries are the ratings; rows of
    user, item and value in a table, an array or a list; the same without the value, which is then
    `y`; or a path. Under mpirun each rank passes its own ratings to `fit`, or all pass one
    path, and all get the same model. The other methods work on one rank alone.

    Parameters
    ----------
    n_components, regularization, max_iter
        The rank, lambda, and the iterations. None is 15 for "als" and 40 for "sgd".
    method, implicit, confidence, learning_rate, solver, validation, patience
        As on the command line.
    random_state, n_threads, memory, device, gpu_memory, checkpoint, checkpoint_every, distributed,
    verbose
        As for `KMeans`.

    Attributes
    ----------
    users_, items_
        The ids of the rows below: whole numbers if they were given so, and otherwise text.
    user_factors_, item_factors_, user_biases_, item_biases_, mean_
        The model. Its arrays can't be changed.
    train_rmse_, n_iter_, resumed_from_
        With validation, the first two are of the iteration that was kept.
    validation_errors_
        After each iteration: the RMSE, or for implicit feedback 1 − AUC.
    """

    _takes_sparse = True

    n_components: int = 16
    _: KW_ONLY
    method: str = "als"
    implicit: bool = False
    confidence: float = 1.0
    max_iter: int | None = None
    regularization: float = 0.1
    learning_rate: float = 0.5
    solver: str = "auto"
    validation: float = 0.0
    patience: int = 3
    users_: NDArray[Any] = field(init=False)
    items_: NDArray[Any] = field(init=False)

    def fit(self, X: Any, y: Any = None) -> MF:
        settings = (
            whole_number("n_components", self.n_components, 1),
            str(self.method),
            bool(self.implicit),
            real_number("confidence", self.confidence),
            0 if self.max_iter is None else whole_number("max_iter", self.max_iter, 1),
            real_number("regularization", self.regularization),
            real_number("learning_rate", self.learning_rate),
            str(self.solver),
            real_number("validation", self.validation),
            whole_number("patience", self.patience, 1),
            seed_from(self.random_state),
        )
        with self._session_to_fit() as opened:
            ratings = ratings_of(opened, X, y, bool(self.implicit))
            model, rmse, iterations, errors, self.resumed_from_ = _core.mf_fit(
                opened, ratings.table, *settings
            )
        self._adopt(model, ratings.users, ratings.items, ratings.columns, rmse, iterations)
        self.validation_errors_ = np.array(errors)
        if ratings.are_numbers[0]:
            self.users_ = np.array([int(id) for id in ratings.users])
        if ratings.are_numbers[1]:
            self.items_ = np.array([int(id) for id in ratings.items])
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """For rows of user and item, or for a sparse matrix's entries in the order of `tocoo()`.

        A user or an item that the model lacks counts as zeros.
        """
        factors = self._fitted()
        if hasattr(X, "tocoo"):
            entries = X.tocoo()
            users, items = entries.row, entries.col
        else:
            with session() as opened:
                (users, items), _ = rows_of(opened, X, 2, trained=factors.columns)
        return factors.native.predict(
            places_of(as_ids(users, "user")[0], factors.user_ids),
            places_of(as_ids(items, "item")[0], factors.item_ids),
        )

    def score(self, X: Any, y: Any = None) -> float:
        """R² of the predictions. Without `y`, the values are those in `X`."""
        if y is None and hasattr(X, "tocoo"):
            y = X.tocoo().data
        elif y is None:
            with session() as opened:
                y = rows_of(opened, X, 3, trained=self._fitted().columns)[0][2]
        values = np.asarray(y, np.float64)
        return float(1 - np.mean((self.predict(X) - values) ** 2) / values.var())

    def recommend(
        self, users: Any = None, n: int = 10, *, keep_seen: bool = False
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The best `n` items of one user, of some, or of all `users_`; and their scores.

        Where fewer are left, the scores end in NaN, and the items in -1 or, if they are text, None.
        """
        factors = self._fitted()
        is_one = users is not None and np.ndim(users) == 0
        if users is None:
            places = np.arange(len(factors.users), dtype=np.uint32)
        else:
            places = places_of(as_ids([users] if is_one else users, "user")[0], factors.user_ids)
        with session(self.n_threads, self.memory) as opened:
            best, scores = factors.native.recommend(
                opened, places, whole_number("n", n, 1), bool(keep_seen)
            )
        items = np.where(
            best >= 0, self.items_[best], np.array(None if self.items_.dtype == object else -1)
        )
        return (items[0], scores[0]) if is_one else (items, scores)

    def save(self, path: FilePath) -> None:
        """Writes the file of `whorl mf --model`, for `whorl.load` or the command line."""
        factors = self._fitted()
        _core.mf_save(
            os.fsencode(path),
            factors.implicit,
            factors.mean,
            factors.users,
            factors.items,
            *factors.seen,
            factors.user_ids.to_pylist(),
            factors.item_ids.to_pylist(),
            features_of(factors.columns, 3),
            self.train_rmse_,
            self.n_iter_,
        )

    @classmethod
    def _load(cls, saved: _core.SavedModel) -> MF:
        model, users, items, columns, rmse, iterations = _core.mf_load(saved)
        loaded = cls(model[2].shape[1] - 1, implicit=model[0])
        loaded._adopt(
            model, users, items, columns.names if columns.named else None, rmse, int(iterations)
        )
        return loaded

    def _adopt(
        self,
        model: _core._FactorModel,
        users: list[str],
        items: list[str],
        columns: list[str] | None,
        rmse: float,
        iterations: int,
    ) -> None:
        factors = _Factors(
            *model, pa.array(users, pa.large_string()), pa.array(items, pa.large_string()), columns
        )
        factors.users.flags.writeable = factors.items.flags.writeable = False
        self._factors = factors
        self.users_ = np.array(users, object)
        self.items_ = np.array(items, object)
        self.user_factors_, self.user_biases_ = factors.users[:, :-1], factors.users[:, -1]
        self.item_factors_, self.item_biases_ = factors.items[:, :-1], factors.items[:, -1]
        self.mean_ = factors.mean
        self.train_rmse_ = rmse
        self.n_iter_ = iterations

    def _fitted(self) -> _Factors:
        self._require_fitted("_factors")
        return self._factors
