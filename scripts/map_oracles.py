"""Weighted SMACOF, the placing of points, and GTM in plain NumPy, in double precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

Array = NDArray[Any]


def stress(distances: Array, positions: Array, weights: Array | float = 1) -> float:
    return float(np.nansum(weights * (distances - cdist(positions, positions)) ** 2) / 2)


def smacof(distances: Array, weights: Array, positions: Array, iterations: int) -> Array:
    def laplacian(values: Array) -> Array:
        return np.asarray(np.diag(values.sum(axis=1)) - values)

    weights = np.where(np.isnan(distances), 0, weights)
    inverse = np.linalg.pinv(laplacian(weights), rcond=1e-12, hermitian=True)
    for _ in range(iterations):
        mapped = cdist(positions, positions)
        ratios = np.nan_to_num(distances) / np.where(mapped > 0, mapped, np.inf)
        positions = inverse @ laplacian(weights * ratios) @ positions
    return positions


def place(distances: Array, weights: Array, fitted: Array, iterations: int = 2000) -> Array:
    """Rows of distances to the `fitted` positions, each from its nearest."""
    points = fitted[distances.argmin(axis=1)]
    for _ in range(iterations):
        mapped = cdist(points, fitted)
        pulls = weights * (distances - mapped) / np.where(mapped > 0, mapped, np.inf)
        forces = pulls.sum(axis=1, keepdims=True) * points - pulls @ fitted
        points = points + forces / weights.sum(axis=1, keepdims=True)
    return np.asarray(points)


def gtm(data: Array, side: int, iterations: int) -> tuple[Array, Array, float]:
    """The posterior means and modes, and the mean log-likelihood."""

    def grid(count: int) -> Array:
        return np.indices((count, count)).reshape(2, -1).T / (count - 1) * 2 - 1

    count, columns = data.shape
    scale = np.sqrt(data.var(axis=0).mean())
    rows = (data - data.mean(axis=0)) / scale
    nodes = grid(side)
    bumps = np.exp(-cdist(nodes, grid(4), "sqeuclidean") / (2 * 0.3 * (2 / 3) ** 2))
    basis = np.column_stack([bumps, np.ones(len(nodes))])
    _, lengths, axes = np.linalg.svd(rows / np.sqrt(count), full_matrices=False)
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    centers = basis @ np.linalg.lstsq(basis, nodes / nodes.std(axis=0) * lengths[:2] @ axes[:2])[0]
    spacing = np.sort(cdist(centers, centers))[:, 1].mean()
    variance = max(lengths[2] ** 2, (spacing / 2) ** 2)
    for iteration in range(iterations + 1):
        logs = -cdist(rows, centers, "sqeuclidean") / (2 * variance)
        totals = logsumexp(logs, axis=1)
        shares = np.exp(logs - totals[:, None])
        if iteration == iterations:
            break
        system = basis.T * shares.sum(axis=0) @ basis + 0.1 * variance * np.eye(17)
        centers = basis @ np.linalg.solve(system, basis.T @ shares.T @ rows)
        variance = (shares * cdist(rows, centers, "sqeuclidean")).sum() / rows.size
    constant = np.log(len(nodes)) + columns / 2 * np.log(2 * np.pi * variance * scale**2)
    return shares @ nodes, nodes[shares.argmax(axis=1)], float(totals.mean() - constant)
