"""What all estimators share, on scikit-learn's base classes if it is installed."""

import inspect
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from whorl import _core
from whorl._session import FilePath, Resources, session

if not TYPE_CHECKING and find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClusterMixin, RegressorMixin, TransformerMixin
    from sklearn.exceptions import NotFittedError

    class Clusterer(TransformerMixin, ClusterMixin, BaseEstimator):
        pass

    class _Estimator(BaseEstimator):
        _takes_sparse = False

        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.sparse = self._takes_sparse
            return tags

    class Transformer(TransformerMixin, _Estimator):
        pass

    class Regressor(RegressorMixin, _Estimator):
        pass

else:

    class NotFittedError(ValueError, AttributeError):
        pass

    class Transformer:
        def get_params(self, deep: bool = True) -> dict[str, Any]:
            return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

        def set_params(self, **params: Any) -> Any:
            if unknown := params.keys() - self.get_params():
                raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
            vars(self).update(params)
            return self

    class Clusterer(Transformer):
        pass

    class Regressor(Transformer):
        pass


@dataclass(eq=False, repr=False, kw_only=True)
class Fitter:
    """The parameters that every estimator has. `KMeans` describes them."""

    random_state: int | np.random.RandomState | None = None
    n_threads: int | None = None
    memory: int | str | None = None
    device: str = "auto"
    gpu_memory: int | str | None = None
    checkpoint: FilePath | None = None
    checkpoint_every: float = 60
    distributed: bool = True
    verbose: bool = False

    def _session_to_fit(self) -> AbstractContextManager[_core.Session]:
        return session(**{name: getattr(self, name) for name in Resources.__annotations__})

    def _session_to_apply(self) -> AbstractContextManager[_core.Session]:
        return session(self.n_threads, self.memory, device=self.device, gpu_memory=self.gpu_memory)

    def _require_fitted(self, attribute: str) -> None:
        if not hasattr(self, attribute):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")

    def _require_features(self, found: int, expected: int) -> None:
        if found != expected:
            raise ValueError(
                f"X has {found} features, but {type(self).__name__} is expecting"
                f" {expected} features as input"
            )


class Cached:
    """Has an object of the engine as its cached property `native`, which a pickle leaves out."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "native"}


__all__ = ["Cached", "Clusterer", "Fitter", "Regressor", "Transformer"]
