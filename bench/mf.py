"""whorl mf beside the implicit package, and on MovieLens beside a plain NumPy ALS.

Times are from a matrix in memory to its factors, and the median of runs that take turns. Exits with
1 if Whorl's held-out quality falls short of the peer's.
"""

import io
import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Any

import mf_oracle
import numpy as np
import scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
from support.arguments import parser_for, with_cases
from support.running import measured, print_row
from support.texts import CORPORA, counts_of
from threadpoolctl import threadpool_limits

import whorl

ITERATIONS = 15
CASES = {
    "linux-32": ("linux", 32),
    "linux-64": ("linux", 64),
    "linux-128": ("linux", 128),
    "foldoc-64": ("foldoc", 64),
    "films-64": ("films", 64),
}


def movielens() -> tuple[Any, Any, Any]:
    script = "write.table(dslabs::movielens[c('userId', 'movieId', 'rating')], quote=FALSE)"
    rows = np.loadtxt(io.BytesIO(subprocess.check_output(["Rscript", "-e", script])), skiprows=1)
    users, items = (np.unique(rows[:, column], return_inverse=True)[1] for column in (1, 2))
    return users, items, rows[:, 3]


def compare_ratings(threads: int) -> bool:
    users, items, values = movielens()
    held = np.arange(len(values)) % 10 == 9
    known, asked = (np.column_stack([users, items])[rows] for rows in (~held, held))
    shape = (users.max() + 1, items.max() + 1)
    start = time.perf_counter()
    oracle = mf_oracle.explicit(known, values[~held], shape, 16, 0.15, 10)
    seconds = time.perf_counter() - start
    goal = np.sqrt(np.mean((oracle(*asked.T) - values[held]) ** 2))
    print_row("MovieLens", "RMSE", "to NumPy's", "seconds")
    print_row("NumPy ALS", f"{goal:.4f}", "", f"{seconds:.3f}")
    is_sound = True
    for method, iterations, slack in [("als", 10, 1.01), ("sgd", 40, 1.02)]:
        model = whorl.MF(16, method=method, regularization=0.15, max_iter=iterations)
        start = time.perf_counter()
        model.set_params(n_threads=threads).fit(known, values[~held])
        seconds = time.perf_counter() - start
        rmse = np.sqrt(np.mean((model.predict(asked) - values[held]) ** 2))
        print_row(method, f"{rmse:.4f}", f"{rmse / goal - 1:+.2%}", f"{seconds:.3f}")
        is_sound &= bool(rmse <= slack * goal)
    return is_sound


def ndcg(users: Any, items: Any, known: Any, held: Any) -> float:
    """Of each user's ten best items that are not known."""
    gains, total = 1 / np.log2(np.arange(2, 12)), 0.0
    asked = np.flatnonzero(held.getnnz(axis=1))
    for some in np.array_split(asked, len(asked) // 500 + 1):
        scores = users[some] @ items.T
        scores[known[some].nonzero()] = -np.inf
        best = np.argpartition(-scores, 10)[:, :10]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
        hits = np.take_along_axis(held[some].toarray() > 0, best, 1)
        ideal = np.cumsum(gains)[np.minimum(held[some].getnnz(axis=1), 10) - 1]
        total += (hits @ gains / ideal).sum()
    return total / len(asked)


def split(name: str) -> tuple[Any, Any]:
    if name == "films":
        users, items, values = movielens()
        entries = scipy.sparse.coo_matrix((values.astype(np.float32), (users, items)))
    else:
        entries = counts_of(CORPORA[name]()).tocoo()
    is_held = np.random.default_rng(0).random(entries.nnz) < 0.1
    known, held = (
        scipy.sparse.csr_matrix(
            (entries.data[some], (entries.row[some], entries.col[some])), entries.shape
        )
        for some in (~is_held, is_held)
    )
    return known, held


def compare_counts(name: str, threads: int, turns: int) -> bool:
    known, held = split(CASES[name][0])
    rank = CASES[name][1]
    weights = known.copy()
    weights.data += 1
    costs, qualities = [], []
    for seed in range(turns):
        # The package's own threads call BLAS, and it asks for that to have one.
        with threadpool_limits(1, "blas"):
            peer = AlternatingLeastSquares(
                rank, 10, iterations=ITERATIONS, num_threads=threads, random_state=seed
            )
            its_costs = measured(partial(peer.fit, weights, show_progress=False))[:2]
        own = whorl.MF(rank, implicit=True, regularization=10, max_iter=ITERATIONS)
        own.set_params(n_threads=threads, random_state=seed)
        costs.append((*its_costs, *measured(partial(own.fit, known))[:2]))
        factors = [(peer.user_factors, peer.item_factors), (own.user_factors_, own.item_factors_)]
        with threadpool_limits(1, "blas"):
            qualities.append([ndcg(*pair, known, held) for pair in factors])
    theirs, its_memory, ours, memory = map(statistics.median, zip(*costs, strict=True))
    goal, quality = np.mean(qualities, axis=0)
    times = [f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.1f}×"]
    sizes = [f"{its_memory:.0f}", f"{memory:.0f}"]
    print_row(name, f"{known.nnz:,}", f"{goal:.4f}", f"{quality:.4f}", *times, *sizes)
    return bool(quality >= 0.98 * goal)


def main() -> int:
    arguments = with_cases(parser_for(__doc__, turns=3), [*CASES, "ratings"])
    names = arguments.cases
    print_row(
        "case", "pairs", "its NDCG", "Whorl's", "its s", "Whorl s", "ratio", "its MB", "Whorl MB"
    )
    verdicts = [
        compare_ratings(arguments.threads)
        if name == "ratings"
        else compare_counts(name, arguments.threads, arguments.turns)
        for name in names
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
