"""Alternating least squares in plain NumPy, in double precision."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def _solve(
    rows: Array, partners: Array, values: Array, other: Array, count: int, penalty: float
) -> Array:
    """`other` has the partners' factors and then their biases."""
    solved = np.zeros((count, other.shape[1]))
    order = np.argsort(rows, kind="stable")
    for some in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1):
        design = other[partners[some]]
        goal = values[some] - design[:, -1]
        design[:, -1] = 1
        system = design.T @ design + penalty * len(some) * np.eye(design.shape[1])
        solved[rows[some[0]]] = np.linalg.solve(system, design.T @ goal)
    return solved


def explicit(
    pairs: Array, values: Array, shape: tuple[int, int], rank: int, penalty: float, iterations: int
) -> Callable[[Array, Array], Array]:
    """A function that predicts."""
    (users, items), mean = pairs.T, values.mean()
    right = np.random.default_rng(0).normal(0, 0.1, (shape[1], rank + 1))
    right[:, -1] = 0
    for _ in range(iterations):
        left = _solve(users, items, values - mean, right, shape[0], penalty)
        right = _solve(items, users, values - mean, left, shape[1], penalty)
    return lambda user, item: (
        mean + left[user, -1] + right[item, -1] + (left[user, :-1] * right[item, :-1]).sum(axis=1)
    )


def implicit(counts: Array, rank: int, penalty: float, iterations: int) -> Array:
    """The scores of all pairs, from a dense matrix of counts."""
    factors = np.random.default_rng(0).normal(0, 0.1, (counts.shape[1], rank))
    for _ in range(iterations):
        for side in (counts, counts.T):
            other = factors
            systems = np.einsum("ij,jk,jl->ikl", 1 + side, other, other) + penalty * np.eye(rank)
            goals = ((1 + side) * (side > 0)) @ other
            factors = np.linalg.solve(systems, goals[..., None])[..., 0]
    scores: Array = other @ factors.T
    return scores
