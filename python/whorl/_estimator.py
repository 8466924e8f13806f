"""scikit-learn's base classes if it is installed, and otherwise the little that stands for them."""

import inspect
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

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


class Cached:
    """Has an object of the engine as its cached property `native`, which a pickle leaves out."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "native"}


__all__ = ["Cached", "Clusterer", "NotFittedError", "Regressor", "Transformer"]
