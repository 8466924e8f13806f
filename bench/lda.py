"""whorl lda beside tomotopy: how soon it reaches the log-likelihood of tomotopy's 75 sweeps.

Both get the same tokens and priors. Their times are from tokens in memory to the last sweep, and
one formula scores both. Each turn has its own seed, and
medians count. Exits with 1 if Whorl's own figure is not that formula's.
"""

import statistics
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomotopy
from scipy.special import gammaln
from support.arguments import parser_for, with_cases
from support.running import WhorlRun, measured, print_row, run_whorl
from support.texts import CORPORA, Documents

ALPHA, BETA, SWEEPS = 0.1, 0.01, 75
CASES = {
    "linux-128": ("linux", 128),
    "foldoc-128": ("foldoc", 128),
    "linux-1000": ("linux", 1000),
    "foldoc-1000": ("foldoc", 1000),
}


def evidence(counts: Any, prior: float) -> float:
    whole = counts.shape[1] * prior
    rows = gammaln(whole) - gammaln(counts.sum(axis=1) + whole)
    return float(rows.sum() + (gammaln(counts[counts > 0] + prior) - gammaln(prior)).sum())


def log_likelihood(of_documents: Any, of_topics: Any) -> float:
    return (evidence(of_documents, ALPHA) + evidence(of_topics, BETA)) / float(of_topics.sum())


def run_peer(documents: Documents, topics: int, threads: int, seed: int) -> tuple[float, ...]:
    """Its seconds, the megabytes of its tokens and model, and its log-likelihood."""
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=seed)
    model.optim_interval = 0
    _, loaded, _ = measured(lambda: [model.add_doc(document) for document in documents])
    seconds, added, _ = measured(lambda: model.train(SWEEPS, workers=threads))
    of_documents = np.zeros((len(documents), topics))
    of_topics = np.zeros((topics, len(model.used_vocabs)))
    for row, document in enumerate(model.docs):
        np.add.at(of_documents[row], document.topics, 1)
        np.add.at(of_topics, (document.topics, document.words), 1)
    return seconds, loaded + added, log_likelihood(of_documents, of_topics)


def run_own(folder: Path, topics: int, sweeps: int, threads: int, *flags: object) -> WhorlRun:
    words = ["lda", folder / "corpus.txt", "--pretokenized", "-k", topics, "--iterations", sweeps]
    return run_whorl([*words, "-o", folder / "shares.npy", *flags], folder, threads)


def sweeps_to_reach(goal: float, folder: Path, topics: int, threads: int, seed: int) -> int:
    """A longer run starts as a shorter one does, so this is a count to the nearest five."""

    def reaches(count: int) -> bool:
        run = run_own(folder, topics, count, threads, "--seed", seed)
        return bool(run.summary["log_likelihood"] >= goal)

    sweeps = SWEEPS
    while not reaches(sweeps):
        sweeps += 5
    while 5 < sweeps <= SWEEPS and reaches(sweeps - 5):
        sweeps -= 5
    return sweeps


def own_score(documents: Documents, folder: Path, topics: int) -> float:
    lengths = np.array([[len(document)] for document in documents])
    of_documents = np.rint(np.load(folder / "shares.npy") * (lengths + topics * ALPHA) - ALPHA)
    rows = pd.read_parquet(folder / "topics.parquet")
    words, known = pd.factorize(rows["word"])
    of_topics = np.zeros((topics, len(known)))
    of_topics[rows["topic"], words] = rows["count"]
    return log_likelihood(of_documents, of_topics)


def compare(name: str, documents: Documents, folder: Path, threads: int, turns: int) -> bool:
    topics = CASES[name][1]
    results, owns = [], []
    for seed in range(turns):
        seconds, megabytes, goal = run_peer(documents, topics, threads, seed)
        sweeps = sweeps_to_reach(goal, folder, topics, threads, seed)
        flags = ["--seed", seed, "--topics", folder / "topics.parquet"]
        owns.append(run_own(folder, topics, sweeps, threads, *flags))
        results.append((seconds, megabytes, goal, sweeps, owns[-1].compute_seconds))
    peer, megabytes, goal, sweeps, own = map(statistics.median, zip(*results, strict=True))
    score = own_score(documents, folder, topics)
    times = [f"{peer:.2f}", sweeps, f"{own:.2f}", f"{peer / own:.1f}×"]
    whole = [
        f"{owns[-1].process_seconds:.2f}",
        f"{megabytes:.0f}",
        f"{owns[-1].peak_megabytes:.0f}",
    ]
    print_row(name, f"{owns[-1].summary['tokens']:,}", f"{goal:.3f}", *times, *whole)
    return bool(abs(score - owns[-1].summary["log_likelihood"]) < 1e-6)


def compare_sweeps(folder: Path, threads: int) -> None:
    costs = [run_own(folder, k, 20, threads).compute_seconds / 20 for k in (1000, 10_000)]
    print(
        f"Each of the first 20 sweeps takes {costs[0]:.3f} s at 1,000 topics, and {costs[1]:.3f} s"
        f" at 10,000: {costs[1] / costs[0]:.1f}×"
    )


def main() -> int:
    arguments = with_cases(parser_for(__doc__, turns=3), [*CASES, "many-topics"])
    warnings.filterwarnings("ignore", "The training result may differ")
    scores, times = ["the goal"], ["its s", "sweeps", "Whorl s", "ratio"]
    print_row("case", "tokens", *scores, *times, "process s", "its MB", "Whorl MB")
    is_sound = True
    for name in arguments.cases:
        documents = CORPORA["linux" if name == "many-topics" else CASES[name][0]]()
        with tempfile.TemporaryDirectory() as path:
            folder = Path(path)
            (folder / "corpus.txt").write_text("".join(" ".join(row) + "\n" for row in documents))
            if name == "many-topics":
                compare_sweeps(folder, arguments.threads)
            else:
                is_sound &= compare(name, documents, folder, arguments.threads, arguments.turns)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
