"""Topic models as a scikit-learn estimator."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whorl import _core
from whorl._corpora import Reading, documents_of
from whorl._estimator import Cached, Fitter, Transformer
from whorl._session import FilePath, real_number, seed_from, session, whole_number

Counts = tuple[NDArray[np.int64], NDArray[np.uint32]]
"""Where each row begins, and pairs of a column and a count."""


@dataclass
class _Topics(Cached):
    alpha: list[float]
    beta: float
    counts: Counts
    words: list[str]
    pretokenized: bool
    seed: int = 0

    @cached_property
    def native(self) -> _core.TopicPredictor:
        with session() as opened:
            return _core.TopicPredictor(
                opened, self.alpha, self.beta, *self.counts, len(self.words)
            )


def _dense(counts: Counts, prior: Any, columns: int) -> NDArray[np.float64]:
    starts, pairs = counts
    matrix = np.full((len(starts) - 1, columns), prior, np.float64)
    matrix[np.repeat(np.arange(len(matrix)), np.diff(starts)), pairs[:, 0]] += pairs[:, 1]
    return matrix


def _numbers(count: int) -> list[str]:
    return [str(column + 1) for column in range(count)]


@dataclass(eq=False, repr=False)
class LDA(Transformer, Fitter):
    """Latent Dirichlet allocation by Gibbs sampling, with the same result as `whorl lda`.

    `X` may be counts with a row for each document (sparse or dense), texts, lists of tokens, or the
    path of a corpus. Under mpirun each rank passes its own documents to `fit`, or all pass one
    path, and all get the same topics. The other methods work on one rank alone.

    Parameters
    ----------
    n_components, max_iter
        The numbers of topics and of sweeps.
    doc_topic_prior, topic_word_prior
        Alpha, for each topic, and beta.
    optimize_every, burn_in, sync, pretokenized, min_count, min_documents, max_share, max_words
        As on the command line.
    text
        The column with the documents, if `X` is a table or a table's path.
    stop_words
        "english", "none", a file, or the words. None is "english" for raw text.
    random_state, n_threads, memory, device, gpu_memory, checkpoint, checkpoint_every, distributed,
    verbose
        As for `KMeans`.

    Attributes
    ----------
    words_
        What each column stands for. A matrix without names has "1", "2" …, as in Matrix Market.
    components_
        For each topic and word, the count plus beta. It is made anew each time.
    alpha_, beta_, log_likelihood_, n_iter_, n_features_in_, resumed_from_
        The priors at the end, the joint log-likelihood for each token, and as for `KMeans`.
    coherence_
        Each topic's NPMI. A loaded model has none.
    """

    _takes_sparse = True

    n_components: int = 10
    _: KW_ONLY
    max_iter: int = 500
    doc_topic_prior: float = 0.1
    topic_word_prior: float = 0.01
    optimize_every: int = 0
    burn_in: int = 50
    sync: str | None = None
    text: str | None = None
    pretokenized: bool = False
    stop_words: FilePath | Iterable[str] | None = None
    min_count: int = 1
    min_documents: int = 1
    max_share: float = 1.0
    max_words: int | None = None

    def fit(self, X: Any, y: object = None) -> LDA:
        """Finds the topics of `X`. `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> NDArray[np.float64]:
        """Each document's share of each topic after the last sweep, as `whorl lda` writes it."""
        shares = _dense(self._fit(X), self.alpha_, len(self.alpha_))
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The same for new documents, as `whorl predict` writes it."""
        topics = self._fitted()
        with session(self.n_threads, self.memory) as opened:
            return topics.native.shares(opened, self._known_words(opened, X), topics.seed)

    def perplexity(self, X: Any) -> float:
        """That of a random half of each document, given the other half. Less is better."""
        topics = self._fitted()
        with session(self.n_threads, self.memory) as opened:
            return topics.native.perplexity(opened, self._known_words(opened, X), topics.seed)

    def score(self, X: Any, y: object = None) -> float:
        """Minus the logarithm of the perplexity, so that more is better."""
        return -float(np.log(self.perplexity(X)))

    def top_words(self, count: int = 10) -> list[list[str]]:
        """Each topic's commonest words."""
        topics = self._fitted()
        starts, pairs = topics.counts
        count = whole_number("count", count, 0)
        return [
            [topics.words[word] for word in row[:count]]
            for row in np.split(pairs[:, 0], starts[1:-1])
        ]

    @property
    def components_(self) -> NDArray[np.float64]:
        topics = self._fitted()
        return _dense(topics.counts, topics.beta, len(topics.words))

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the columns of `transform`."""
        return np.array([f"topic_{index}" for index in range(len(self._fitted().alpha))], object)

    def save(self, path: FilePath) -> None:
        """Writes the file of `whorl lda --model`, for `whorl.load` or `whorl predict`."""
        topics = self._fitted()
        _core.lda_save(
            os.fsencode(path),
            topics.alpha,
            topics.beta,
            *topics.counts,
            topics.words,
            topics.pretokenized,
            self.log_likelihood_,
            self.n_iter_,
        )

    @classmethod
    def _load(cls, saved: _core.SavedModel) -> LDA:
        alpha, beta, counts, words, pretokenized, log_likelihood, sweeps = _core.lda_load(saved)
        model = cls(len(alpha), max_iter=int(sweeps), pretokenized=pretokenized)
        model._adopt(_Topics(alpha, beta, counts, words, pretokenized), log_likelihood)
        return model

    def _fit(self, X: Any) -> Counts:
        seed = seed_from(self.random_state)
        settings = (
            whole_number("n_components", self.n_components, 1),
            whole_number("max_iter", self.max_iter, 0),
            real_number("doc_topic_prior", self.doc_topic_prior),
            real_number("topic_word_prior", self.topic_word_prior),
            self.sync or "",
            whole_number("optimize_every", self.optimize_every, 0),
            whole_number("burn_in", self.burn_in, 0),
        )
        cut_offs = (
            whole_number("min_count", self.min_count, 1),
            whole_number("min_documents", self.min_documents, 1),
            real_number("max_share", self.max_share),
            0 if self.max_words is None else whole_number("max_words", self.max_words, 1),
        )
        with self._session_to_fit() as opened:
            reading = Reading(bool(self.pretokenized), self.text, self.stop_words, cut_offs)
            documents = documents_of(opened, X, reading)
            words = documents.corpus.words()
            found = _core.lda_fit(
                opened, documents.corpus, documents.columns or len(words), *settings, seed
            )
        words = words or documents.names or _numbers(documents.columns or 0)
        tokens = reading.pretokenized or documents.are_tokens
        self._adopt(
            _Topics(found["alpha"], found["beta"], found["topics"], words, tokens, seed),
            found["log_likelihood"],
        )
        self.coherence_ = np.array(found["coherence"])
        self.resumed_from_ = found["resumed_from"]
        counts: Counts = found["documents"]
        return counts

    def _adopt(self, topics: _Topics, log_likelihood: float) -> None:
        self._topics = topics
        self.words_ = np.array(topics.words, object)
        self.alpha_ = np.array(topics.alpha)
        self.beta_ = topics.beta
        self.log_likelihood_ = log_likelihood
        self.n_iter_ = self.max_iter
        self.n_features_in_ = len(topics.words)

    def _fitted(self) -> _Topics:
        self._require_fitted("_topics")
        return self._topics

    def _known_words(self, opened: _core.Session, X: Any) -> _core.Corpus:
        is_table = hasattr(X, "columns") or isinstance(X, dict | str | os.PathLike)
        reading = Reading(self._topics.pretokenized, self.text if is_table else None)
        documents = documents_of(opened, X, reading)
        if documents.columns is None:
            if documents.corpus.match(opened, self._topics.words) == 0:
                warnings.warn("X has no word that the model knows", stacklevel=3)
        elif documents.columns != self.n_features_in_:
            raise ValueError(
                f"X has {documents.columns} features, but LDA is expecting"
                f" {self.n_features_in_} features as input"
            )
        elif documents.names and self._topics.words not in (
            documents.names,
            _numbers(documents.columns),
        ):
            raise ValueError("the columns of X must be the model's words_, in that order")
        return documents.corpus
