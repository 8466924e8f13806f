"""scikit-learn's base classes if it is installed, and otherwise the little that stands for them."""

import inspect
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if not TYPE_CHECKING and find_spec("sklearn"):
    from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
    from sklearn.exceptions import NotFittedError

    class Clusterer(TransformerMixin, ClusterMixin, BaseEstimator):
        pass

    class Transformer(TransformerMixin, BaseEstimator):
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


__all__ = ["Clusterer", "NotFittedError", "Transformer"]
