"""The k-means of other libraries. Each runs in its own process, where no other's threads spin."""

import os
import platform
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

PEERS = ["faiss", "sklearn-lloyd", "sklearn-elkan"]
if platform.machine() == "x86_64":
    PEERS.append("sklearnex")


def _fit(peer: str, data: Matrix, start: Matrix, iterations: int, threads: int) -> Matrix:
    if peer == "faiss":
        import faiss

        faiss.omp_set_num_threads(threads)
        # By default faiss would cluster a sample of 256 rows per center.
        trainer = faiss.Kmeans(
            data.shape[1], len(start), niter=iterations, max_points_per_centroid=len(data)
        )
        trainer.train(data, init_centroids=start)
        return np.asarray(trainer.centroids)

    settings = {"init": start, "n_init": 1, "tol": 0, "max_iter": iterations}
    if peer == "sklearnex":
        import sklearnex.cluster

        model = sklearnex.cluster.KMeans(len(start), n_jobs=threads, **settings)
    else:
        import sklearn.cluster

        model = sklearn.cluster.KMeans(len(start), algorithm=peer.split("-")[1], **settings)
    return np.asarray(model.fit(data).cluster_centers_)


def _time(
    peer: str, data_file: Path, start: Matrix, iterations: int, threads: int, repeats: int
) -> tuple[float, Matrix]:
    data = np.load(data_file)
    _fit(peer, data[:2000], start[:2], 2, threads)  # Imports and thread pools aren't timed.
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        centers = _fit(peer, data, start, iterations, threads)
        times.append(time.perf_counter() - began)
    return min(times), centers


def time_peer(
    peer: str, data_file: Path, start: Matrix, iterations: int, threads: int, repeats: int
) -> tuple[float, Matrix]:
    """The best time of a fit on data in memory, and its centers."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(threads)
    # Some hosts hold OpenBLAS to an old kernel, which would slow the peers.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time, peer, data_file, start, iterations, threads, repeats).result()


def inertia_of(data: Matrix, centers: NDArray[np.floating]) -> float:
    """In double precision, so that every library's centers are judged alike."""
    exact = centers.astype(np.float64)
    total = 0.0
    for rows in np.array_split(data, len(data) // 5000 + 1):
        points = rows.astype(np.float64)
        scores = (exact**2).sum(axis=1) - 2 * points @ exact.T
        total += float(((points - exact[scores.argmin(axis=1)]) ** 2).sum())
    return total
