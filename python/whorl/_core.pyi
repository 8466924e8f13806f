from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Rows = NDArray[np.floating[Any]]
_Doubles = NDArray[np.float64]
_Labels = NDArray[np.int32]
_Table = tuple[_Rows, Features, list[str] | None]
_Source = tuple[bytes, bool]
_Columns = dict[str, list[str] | NDArray[np.int64] | _Doubles]

version: str

class Session:
    def __init__(
        self,
        threads: int,
        memory: str,
        checkpoint: str,
        every: float,
        verbose: bool,
        distributed: bool,
        device: str,
        gpu_memory: str,
        /,
    ) -> None: ...
    def gather(self, text: str, /) -> list[str]: ...
    def agree(self, fault: str, /) -> None: ...
    def close(self) -> list[tuple[str, bool]]: ...

class Features:
    names: list[str]
    named: bool
    def __init__(self, names: list[str], named: bool, /) -> None: ...

class ReadOptions:
    columns: list[str]
    id: str
    like: Features | None
    drop_missing: bool
    keep_missing: bool
    pads_short_rows: bool
    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str

class PlsOptions:
    consistent: bool
    tolerance: float
    max_iterations: int
    dominant: list[str]
    bootstrap: int
    confidence: float
    predict_folds: int
    by_group: bool
    groups: list[str]
    permutations: int
    seed: int
    def choose(self, scheme: str, procedure: str, missing: str, interval: str, /) -> None: ...

class PlsSample:
    rows: int
    iterations: int

_Scoring = tuple[list[float], list[float], _Doubles, list[float], bool]
_PlsResult = tuple[dict[str, list[Any]], PlsSample, int, str, str, list[str], _Scoring]

class PlsJob:
    names: list[str]
    def __init__(
        self, spec: str, source: str, options: PlsOptions, title: str, call: str, /
    ) -> None: ...
    def find_columns(self, names: list[str], /) -> list[int]: ...
    def prepare_reading(self, missing_codes: list[str], /) -> ReadOptions: ...
    def fit_file(self, session: Session, path: bytes, reading: ReadOptions, /) -> _PlsResult: ...
    def fit_rows(
        self, session: Session, rows: _Rows, picked: list[int], labels: list[str], /
    ) -> _PlsResult: ...
    def fit_covariances(
        self, session: Session, matrix: _Doubles, names: list[str], rows: int, /
    ) -> _PlsResult: ...

def pls_scores(
    session: Session,
    rows: _Rows,
    picked: list[int],
    shift: list[float],
    mean: list[float],
    weights: _Doubles,
    missing_values: list[float],
    drops: bool,
    /,
) -> _Doubles: ...
def write_file(path: bytes, text: str, /) -> None: ...
def world() -> tuple[int, int]: ...
def abandon_world() -> None: ...
def read_table(
    session: Session, path: bytes, options: ReadOptions, is_shared: bool, /
) -> _Table: ...
def read_arrow_stream(session: Session, stream: object, options: ReadOptions, /) -> _Table: ...
def kmeans_fit(
    session: Session,
    rows: _Rows,
    weights: _Doubles | None,
    start: _Rows | None,
    metric: str,
    clusters: int,
    max_iterations: int,
    tolerance: float,
    restarts: int,
    seed: int,
    /,
) -> tuple[_Doubles, _Labels, float, int, int]: ...
def kmeans_predict(
    session: Session, rows: _Rows, centers: _Doubles, metric: str, /
) -> tuple[_Labels, _Doubles]: ...
def kmeans_distances(
    session: Session, rows: _Rows, centers: _Doubles, metric: str, /
) -> _Doubles: ...
def kmeans_save(
    path: bytes,
    features: Features,
    metric: str,
    centers: _Doubles,
    inertia: float,
    iterations: float,
    /,
) -> None: ...
def kmeans_load(saved: SavedModel, /) -> tuple[Features, str, _Doubles, float, float]: ...

class SearchOptions:
    evalue: float
    dust: bool | None
    word_size: int | None
    reward: int | None
    penalty: int | None
    gap_open: int | None
    gap_extend: int | None
    matrix: str
    threshold: int | None
    window_size: int | None
    seg: bool
    soft_masking: bool | None
    min_identity: float
    min_coverage: float
    max_subjects: int
    max_hits_per_subject: int
    def __init__(self, task: str, strand: str, topology: str, /) -> None: ...
    def adjust(self, number: int, /) -> None: ...

def search(
    session: Session,
    queries: _Source,
    database: _Source,
    is_cached: bool,
    options: SearchOptions,
    columns: str,
    /,
) -> _Columns: ...

class AlignJob:
    def set_reads(self, first: bytes, second: bytes, interleaved: bool, offset: int, /) -> None: ...
    def set_options(
        self, min_score: int, seed: int, sizes: tuple[float, float] | None, /
    ) -> None: ...
    def set_layout(
        self,
        reference: bytes,
        output: bytes,
        format: str,
        compression: int | None,
        read_group: str,
        is_sorted: bool,
        marks_duplicates: bool,
        clips_softly: bool,
        calls_parts_secondary: bool,
        /,
    ) -> None: ...

def index(session: Session, reference: bytes, path: bytes, is_wide: bool, /) -> bytes: ...
def align(session: Session, job: AlignJob, index: bytes, output: bytes, /) -> dict[str, float]: ...

class Weighing:
    def __init__(
        self, mapq: int, quality: int, recalibrates: bool, heterozygosity: float, /
    ) -> None: ...

class Regions:
    def __init__(self, named: list[str], bed: bytes, /) -> None: ...

class CallJob:
    def __init__(
        self,
        reference: bytes,
        alignments: list[bytes],
        sample: str,
        regions: Regions,
        known: bytes,
        format: str,
        output: bytes,
        /,
    ) -> None: ...
    def set_reads(
        self,
        first: bytes,
        second: bytes,
        interleaved: bool,
        offset: int,
        index: bytes,
        seed: int,
        marks_duplicates: bool,
        /,
    ) -> None: ...
    def set_options(
        self,
        ploidy: int,
        weighing: Weighing,
        indels: float,
        ratio: float,
        quality: float,
        blocks: bool,
        /,
    ) -> None: ...

class FrequencyJob:
    def __init__(
        self,
        inputs: list[bytes],
        regions: Regions,
        reference: bytes,
        weighing: Weighing,
        all_sites: bool,
        /,
    ) -> None: ...
    def set_options(
        self, ploidy: int, ratio: float, frequency: float, spectrum: bool, folded: bool, /
    ) -> None: ...

def call(session: Session, job: CallJob, output: bytes, /) -> dict[str, int]: ...
def maf(session: Session, job: FrequencyJob, /) -> tuple[_Columns, _Doubles, dict[str, int]]: ...

class PairwiseOptions:
    match: int | None
    mismatch: int | None
    gap_open: int | None
    gap_extend: int | None
    def __init__(self, mode: str, matrix: str, /) -> None: ...

def pairwise(
    session: Session,
    queries: _Source,
    targets: _Source | None,
    options: PairwiseOptions,
    cigar: bool,
    /,
) -> _Columns: ...
def pairwise_distances(
    session: Session, sequences: _Source, options: PairwiseOptions, /
) -> _Doubles: ...

_Ids = NDArray[np.int64]
_Vertices = _Ids | list[str | None]

class Graph:
    counts: tuple[int, int, bool]
    def vertices(self, session: Session, /) -> _Vertices: ...
    def ids_of(self, session: Session, texts: list[str], role: str, /) -> list[int]: ...
    def bfs(self, session: Session, source: int, parents: bool, /) -> tuple[_Labels, _Vertices]: ...
    def sssp(self, session: Session, source: int, /) -> _Doubles: ...
    def pagerank(
        self,
        session: Session,
        damping: float,
        max_iter: int,
        tol: float,
        weighted: bool,
        starts: dict[int, float],
        /,
    ) -> _Doubles: ...
    def wcc(self, session: Session, /) -> _Vertices: ...
    def cdlp(self, session: Session, max_iter: int, /) -> _Vertices: ...
    def lcc(self, session: Session, /) -> _Doubles: ...
    def kcore(self, session: Session, /) -> _Ids: ...

def make_graph(
    session: Session,
    sources: _Ids,
    targets: _Ids,
    weights: _Doubles | None,
    vertices: _Ids,
    texts: list[str] | None,
    directed: bool,
    /,
) -> Graph: ...
def read_graph(
    session: Session,
    path: bytes,
    vertices: bytes,
    directed: bool,
    weighted: bool,
    text_ids: bool,
    options: ReadOptions,
    /,
) -> Graph: ...
def edge_columns(
    session: Session, names: list[str], options: ReadOptions, weighted: bool, /
) -> list[int]: ...

_Starts = NDArray[np.int64]
_Numbers = NDArray[np.uint32]
_Floats = NDArray[np.float32]
_FactorModel = tuple[bool, float, _Floats, _Floats, tuple[_Starts, _Numbers]]

class SavedModel:
    kind: str

class CorpusOptions:
    def __init__(
        self,
        pretokenized: bool,
        text: str,
        stop_words: str,
        min_count: int,
        min_documents: int,
        max_share: float,
        max_words: int,
        /,
    ) -> None: ...

class Corpus:
    def words(self) -> list[str]: ...
    def match(self, session: Session, words: list[str], /) -> int: ...

class TopicPredictor:
    def __init__(
        self,
        session: Session,
        alpha: list[float],
        beta: float,
        starts: _Starts,
        counts: _Numbers,
        words: int,
        /,
    ) -> None: ...
    def shares(self, session: Session, corpus: Corpus, seed: int, /) -> _Doubles: ...
    def perplexity(self, session: Session, corpus: Corpus, seed: int, /) -> float: ...

class Ratings:
    def labels(self) -> tuple[list[str], list[str], Features]: ...

class Factors:
    def __init__(
        self,
        implicit: bool,
        mean: float,
        users: _Floats,
        items: _Floats,
        starts: _Starts,
        seen: _Numbers,
        /,
    ) -> None: ...
    def predict(self, users: _Numbers, items: _Numbers, /) -> _Doubles: ...
    def recommend(
        self, session: Session, users: _Numbers, count: int, keeps_seen: bool, /
    ) -> tuple[_Starts, _Doubles]: ...

def is_url(path: bytes, /) -> bool: ...
def is_present(path: bytes, /) -> bool: ...
def are_one_file(one: bytes, other: bytes, /) -> bool: ...
def open_to_read(path: bytes, /) -> int: ...
def read_model(path: bytes, /) -> SavedModel: ...
def corpus_of_counts(starts: _Starts, counts: _Numbers, /) -> Corpus: ...
def corpus_of_texts(
    session: Session, texts: list[str], options: CorpusOptions, stop_words: list[str], /
) -> Corpus: ...
def read_corpus(
    session: Session, path: bytes, options: CorpusOptions, stop_words: list[str], /
) -> Corpus: ...
def lda_fit(
    session: Session,
    corpus: Corpus,
    words: int,
    topics: int,
    iterations: int,
    alpha: float,
    beta: float,
    sync: str,
    optimize_every: int,
    burn_in: int,
    seed: int,
    /,
) -> dict[str, Any]: ...
def lda_save(
    path: bytes,
    alpha: list[float],
    beta: float,
    starts: _Starts,
    counts: _Numbers,
    words: list[str],
    pretokenized: bool,
    log_likelihood: float,
    iterations: float,
    /,
) -> None: ...
def lda_load(
    saved: SavedModel, /
) -> tuple[list[float], float, tuple[_Starts, _Numbers], list[str], bool, float, float]: ...
def ratings_of(
    users: _Numbers, items: _Numbers, values: _Floats, all_users: int, all_items: int, /
) -> Ratings: ...
def rating_columns(
    session: Session, names: list[str], count: int, trained: list[str], implicit: bool, /
) -> list[int]: ...
def read_ratings(session: Session, path: bytes, implicit: bool, /) -> Ratings: ...
def mf_fit(
    session: Session,
    ratings: Ratings,
    rank: int,
    method: str,
    implicit: bool,
    confidence: float,
    iterations: int,
    penalty: float,
    rate: float,
    solver: str,
    validation: float,
    patience: int,
    seed: int,
    /,
) -> tuple[_FactorModel, float, int, list[float], int]: ...
def mf_save(
    path: bytes,
    implicit: bool,
    mean: float,
    users: _Floats,
    items: _Floats,
    starts: _Starts,
    seen: _Numbers,
    user_ids: list[str],
    item_ids: list[str],
    columns: Features,
    train_rmse: float,
    iterations: float,
    /,
) -> None: ...
def mf_load(
    saved: SavedModel, /
) -> tuple[_FactorModel, list[str], list[str], Features, float, float]: ...

class _Map:
    features: Features
    iterations: float
    def save(self, path: bytes, /) -> None: ...

class MdsOptions:
    def __init__(
        self,
        dims: int,
        max_iterations: int,
        tolerance: float,
        sample: int,
        neighbours: int,
        sammon: bool,
        anneals: bool,
        random: bool,
        seed: int,
        /,
    ) -> None: ...

class MdsModel(_Map):
    stress: float
    normalized_stress: float
    dims: int
    takes_distances: bool
    @staticmethod
    def load(saved: SavedModel, /) -> MdsModel: ...
    def place(self, session: Session, rows: _Rows, /) -> _Doubles: ...

class GtmModel(_Map):
    log_likelihood: float
    @staticmethod
    def load(saved: SavedModel, /) -> GtmModel: ...
    def parts(self) -> tuple[int, int, _Doubles, float, list[float], float]: ...
    def project(self, session: Session, rows: _Rows, /) -> tuple[_Doubles, _Doubles, _Doubles]: ...

def for_a_square_matrix(are_distances: bool, /) -> ReadOptions: ...
def mds_fit(
    session: Session,
    rows: _Rows,
    features: Features,
    are_distances: bool,
    weights: _Rows | None,
    start: _Rows | None,
    options: MdsOptions,
    /,
) -> tuple[MdsModel, _Doubles, list[float], int]: ...
def gtm_fit(
    session: Session,
    rows: _Rows,
    features: Features,
    grid: str,
    bases: str,
    width: float,
    penalty: float,
    max_iterations: int,
    tolerance: float,
    sample: int,
    seed: int,
    /,
) -> tuple[GtmModel, _Doubles, list[float], int]: ...

_Words = NDArray[np.uint64]

# Those that the package names. The others are looked up.
class Operation(Enum):
    abs = ...
    floor = ...
    ceil = ...
    trunc = ...
    rint = ...
    exp2 = ...
    acos = ...
    add = ...
    subtract = ...
    multiply = ...
    divide = ...
    compare = ...
    copysign = ...
    minimum = ...
    maximum = ...

def words_in(bits: int, /) -> int: ...
def has_planes(bits: int, /) -> bool: ...
def plane_words(count: int, /) -> int: ...
def from_doubles(session: Session, values: _Doubles, bits: int, out: _Words, /) -> None: ...
def to_doubles(session: Session, bits: int, x: _Words, /) -> _Doubles: ...
def convert(session: Session, bits: int, x: _Words, new_bits: int, out: _Words, /) -> None: ...
def parse(session: Session, texts: list[str], bits: int, out: _Words, /) -> None: ...
def to_texts(session: Session, bits: int, x: _Words, digits: int, /) -> list[str]: ...
def apply(
    session: Session, operation: Operation, bits: int, x: _Words, y: _Words, out: _Words, /
) -> None: ...
def fold(
    session: Session, operation: Operation, bits: int, x: _Words, columns: int, out: _Words, /
) -> None: ...
def remainders(session: Session, bits: int, x: _Words, y: _Words, out: _Words, /) -> None: ...
def sum(session: Session, bits: int, x: _Words, out: _Words, /) -> None: ...
def order(session: Session, bits: int, x: _Words, /) -> _Words: ...
def exact_sum(session: Session, x: _Doubles, /) -> float: ...
def exact_dot(session: Session, x: _Doubles, y: _Doubles, /) -> float: ...
def query(
    session: Session, text: str, tables: dict[str, object], layout: ReadOptions, wanted: str, /
) -> object: ...
