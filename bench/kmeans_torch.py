"""Times plain PyTorch on the k-means input that gpu_bench left in a folder.

usage: kmeans_torch.py FOLDER [DEVICE]
"""

import json
import sys
import time
from pathlib import Path

import torch

BATCH_ROWS = 131_072
GOAL = 3


def nearest(points: torch.Tensor, centers: torch.Tensor) -> torch.Tensor:
    squares = (centers * centers).sum(dim=1)
    batches = points.split(BATCH_ROWS)
    return torch.cat([torch.addmm(squares, x, centers.T, alpha=-2).argmin(dim=1) for x in batches])


def fit(
    rows: torch.Tensor, clusters: int, iterations: int, device: str
) -> tuple[torch.Tensor, float]:
    """As Whorl is timed: from rows in ordinary memory to the labels there, and the inertia."""
    points = rows.to(device)
    centers = points[:clusters].clone()
    for _ in range(iterations):
        labels = nearest(points, centers)
        sums = torch.zeros_like(centers).index_add_(0, labels, points)
        sizes = torch.bincount(labels, minlength=clusters).unsqueeze(1)
        centers = torch.where(sizes > 0, sums / sizes, centers)
    labels = nearest(points, centers)
    batches = zip(points.split(BATCH_ROWS), labels.split(BATCH_ROWS), strict=True)
    squares = torch.cat([(x - centers[own]).square().sum(dim=1) for x, own in batches])
    return labels.cpu(), float(squares.double().sum())


def main(folder: str, device: str = "cuda") -> int:
    whorl = json.loads(Path(folder, "kmeans.json").read_text())
    data = bytearray(Path(folder, "points.float32").read_bytes())
    rows = torch.frombuffer(data, dtype=torch.float32).view(-1, whorl["columns"])
    agrees = True
    for name, precision in [("float32, its default", "highest"), ("TF32, inexact", "high")]:
        torch.set_float32_matmul_precision(precision)
        times = []
        for _ in range(3):
            start = time.perf_counter()
            _, inertia = fit(rows, whorl["clusters"], whorl["iterations"], device)
            times.append(time.perf_counter() - start)
        gap = inertia / whorl["inertia"] - 1
        agrees &= abs(gap) < 1e-3
        print(
            f"  {'PyTorch in ' + name:<44}{1e3 * min(times):>9.2f} ms"
            f"{min(times) / whorl['seconds']:>9.2f} x Whorl's time, inertia {gap:+.1e}"
        )
        if precision == "highest":
            verdict = "met" if min(times) >= GOAL * whorl["seconds"] else "NOT met"
            print(f"  the goal of {GOAL} x is {verdict}")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
