"""PLS path modelling."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from whorl import _core
from whorl._estimator import Fitter, Transformer
from whorl._session import (
    FilePath,
    real_number,
    seed_from,
    session,
    together,
    whole_number,
)
from whorl._tables import Data, Table, existing, features_of, is_one_file_for_all, read_with


@dataclass(eq=False, repr=False)
class PLSPM(Transformer, Fitter):
    """A PLS path model, with the same result as `whorl pls`.

    `X` may be an array, whose columns are c0, c1 …, a table of pandas, Polars or Arrow, a
    `whorl.Table`, or the path of a file, which `fit` streams. Under mpirun each rank passes its own
    rows or file to `fit`, or all pass one path. The other methods work on one rank alone.

    Parameters
    ----------
    spec
        The model's text, such as "A =~ x1 + x2; B <~ x3 + x4; B ~ A", or the path of a file.
    scheme, procedure, consistent, dominant, tol, max_iter
        How it is estimated, as on the command line.
    missing_value, missing
        One or more codes, such as -99, and "mean" or "drop". NaN and null are always missing.
    bootstrap, interval, confidence
        How many resamples, "percentile" or "bias-corrected", and the intervals' level.
    group, groups, permutations
        The column whose groups are fitted and compared, which of them if not all, and the
        permutations for each pair.
    predict_folds
        The folds of PLSpredict, or 0.
    random_state, n_threads, memory, device, gpu_memory, checkpoint, checkpoint_every, distributed,
    verbose
        As in `whorl.KMeans`.

    Attributes
    ----------
    table_
        The tidy table, as a `pyarrow.Table`. Its `to_pandas()` gives a DataFrame.
    n_samples_, n_iter_
        The rows that were used, and the iterations that their fit took.
    feature_names_in_, n_features_in_
        All columns of `X`. `transform` takes an array that has as many for the same columns.
    resumed_from_
        How many rounds of resampling a checkpoint spared.
    """

    spec: FilePath
    _: KW_ONLY
    scheme: str = "path"
    procedure: str = "lohmoller"
    consistent: bool = False
    dominant: str | Sequence[str] = ()
    tol: float = 1e-7
    max_iter: int = 3000
    missing_value: float | str | Sequence[float | str] | None = None
    missing: str = "mean"
    bootstrap: int = 0
    interval: str = "percentile"
    confidence: float = 0.95
    group: str | None = None
    groups: str | Sequence[object] = ()
    permutations: int = 1000
    predict_folds: int = 0
    table_: pa.Table = field(init=False)

    def fit(self, X: Data, y: object = None) -> PLSPM:
        """Estimates and assesses the model on the rows of `X`. `y` is ignored."""
        spec = _text_and_source(self.spec)
        job = self._job(spec, X)
        reading = job.prepare_reading(_as_texts(self.missing_value))
        reading.id = self.group or ""
        with self._session_to_fit() as opened:
            if is_one_file_for_all(opened, X) and isinstance(X, str | os.PathLike):
                result = job.fit_file(opened, existing(X), reading)
            else:
                table = read_with(opened, X, reading)
                with together(opened):
                    picked = job.find_columns(_names_in(table))
                    labels = _labels_in(table, self.group) if self.group else []
                result = job.fit_rows(opened, table.values, picked, labels)
        self.feature_names_in_ = np.array(job.names, object)
        self.n_features_in_ = len(job.names)
        return self._adopt(spec, result)

    def fit_covariance(self, matrix: Data, n_samples: int | None = None) -> PLSPM:
        """The same from the covariances or correlations of so many rows, such as `frame.cov()`."""
        spec = _text_and_source(self.spec)
        if self.missing_value is not None:
            raise ValueError("missing_value needs the rows, not a covariance matrix")
        job = self._job(spec, matrix)
        rows = 0 if n_samples is None else whole_number("n_samples", n_samples, 3, 2**53)
        reading = _core.ReadOptions()
        reading.keep_missing = reading.pads_short_rows = True
        with session(self.n_threads, self.memory) as opened:
            table = read_with(opened, matrix, reading)
            values = np.asarray(table.values, np.float64)
            result = job.fit_covariances(opened, values, _names_in(table), rows)
        return self._adopt(spec, result)

    def transform(self, X: Data) -> NDArray[np.float64]:
        """Each row's construct scores. With missing="drop", a row with a gap gets NaN."""
        if len(self.get_feature_names_out()) == 0:
            raise ValueError("scores need the means of the rows, so fit to those, not to a matrix")
        job = _core.PlsJob(*self._spec, _core.PlsOptions(), "", "")
        with session(self.n_threads, self.memory) as opened:
            table = read_with(opened, X, job.prepare_reading(self._missing_codes))
            is_like_fit = table.columns is None and table.values.shape[1] == self.n_features_in_
            picked = job.find_columns(
                [*self.feature_names_in_] if is_like_fit else _names_in(table)
            )
            return _core.pls_scores(opened, table.values, picked, *self._scoring)

    def fit_transform(self, X: Data, y: object = None) -> NDArray[np.float64]:
        return self.fit(X).transform(X)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The constructs, which name the columns of `transform`."""
        self._require_fit()
        return np.array(self._constructs, object)

    def estimates(self, kind: str, group: object = "") -> dict[tuple[str, str], float]:
        """The table's estimates of one kind, such as "path", by their lhs and rhs."""
        self._require_fit()
        rows = self.table_.to_pylist()
        found = {
            (row["lhs"], row["rhs"]): np.nan if row["estimate"] is None else row["estimate"]
            for row in rows
            if row["kind"] == kind and row.get("group", "") == str(group)
        }
        if not found:
            kinds = sorted({row["kind"] for row in rows if row.get("group", "") == str(group)})
            raise ValueError(
                f"there is no {kind!r} among {kinds}" if kinds else f"there is no group {group!r}"
            )
        return found

    def summary(self) -> str:
        """The main tables, as the command prints them on a terminal."""
        self._require_fit()
        return self._summary

    def save_report(self, path: FilePath) -> None:
        """Writes the page of `whorl pls --report`."""
        self._require_fit()
        _core.write_file(os.fsencode(path), self._page)

    def _job(self, spec: tuple[str, str], data: Data) -> _core.PlsJob:
        options = _core.PlsOptions()
        options.choose(str(self.scheme), str(self.procedure), str(self.missing), str(self.interval))
        if self.consistent not in (True, False):
            raise ValueError(f"consistent takes True or False, not {self.consistent!r}")
        options.consistent = bool(self.consistent)
        options.dominant = _as_names(self.dominant)
        options.groups = _as_names(self.groups)
        options.tolerance = real_number("tol", self.tol)
        options.max_iterations = whole_number("max_iter", self.max_iter, 1)
        options.bootstrap = whole_number("bootstrap", self.bootstrap, 0)
        options.confidence = real_number("confidence", self.confidence)
        options.by_group = bool(self.group)
        options.permutations = whole_number("permutations", self.permutations, 0)
        options.predict_folds = whole_number("predict_folds", self.predict_folds, 0)
        options.seed = seed_from(self.random_state)
        chosen = [
            f"{name}={getattr(self, name)!r}"
            for name, parameter in inspect.signature(PLSPM).parameters.items()
            if repr(getattr(self, name)) != repr(parameter.default)
        ]
        title = Path(data).name if isinstance(data, str | os.PathLike) else "a table"
        call = f"whorl.PLSPM({', '.join(chosen)})"
        return _core.PlsJob(*spec, options, title.encode(errors="replace").decode(), call)

    def _adopt(self, spec: tuple[str, str], result: _core._PlsResult) -> PLSPM:
        columns, sample, self.resumed_from_, self._summary, self._page = result[:5]
        self._constructs, self._scoring = result[5:]
        self.table_ = pa.table(
            {name: pa.array(cells, from_pandas=True) for name, cells in columns.items()}
        )
        self.n_samples_ = sample.rows
        self.n_iter_ = sample.iterations
        self._spec = spec
        self._missing_codes = _as_texts(self.missing_value)
        return self

    def _require_fit(self) -> None:
        self._require_fitted("table_")


def _text_and_source(spec: FilePath) -> tuple[str, str]:
    if isinstance(spec, str) and (spec.count("~") > 1 or "=~" in spec or "\n" in spec or not spec):
        return spec, "the spec"
    with os.fdopen(_core.open_to_read(existing(spec)), encoding="utf-8") as file:
        return file.read(), os.fspath(spec)


def _as_texts(values: object) -> list[str]:
    if isinstance(values, Mapping):
        raise TypeError(f"a value or a list of values is needed, not {values!r}")
    if isinstance(values, Iterable) and not isinstance(values, str):
        return sorted(map(str, values)) if isinstance(values, Set) else [*map(str, values)]
    return [] if values is None else [str(values)]


def _as_names(names: object) -> list[str]:
    return _as_texts(names.split(",") if isinstance(names, str) else names)


def _names_in(table: Table) -> list[str]:
    return features_of(table.columns, table.values.shape[1]).names


def _labels_in(table: Table, column: str) -> list[str]:
    if table.ids is not None:
        return table.ids
    if column not in _names_in(table):
        raise ValueError(f"no column is named {column!r}")
    return [f"{value:.15g}" for value in table.values[:, _names_in(table).index(column)].tolist()]
