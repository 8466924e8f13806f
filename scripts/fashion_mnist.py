"""Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT licence), from Debian's package.

fashion_mnist.py save FILE.npy       writes the 60,000 training images, one per row
fashion_mnist.py describe FILE.csv   compares their clusters with the garments that they show
"""

import gzip
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path("/usr/share/datasets/fashion-mnist")
CLASSES = ["top", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "shoe", "bag", "boot"]


def _read(name: str, header_bytes: int) -> NDArray[np.uint8]:
    content = gzip.decompress((FOLDER / name).read_bytes())
    return np.frombuffer(content, np.uint8, offset=header_bytes)


def images() -> NDArray[np.uint8]:
    return _read("train-images-idx3-ubyte.gz", 16).reshape(-1, 28 * 28)


def describe(clusters_file: Path) -> None:
    garments = _read("train-labels-idx1-ubyte.gz", 8)
    clusters = np.loadtxt(clusters_file, np.int64, delimiter=",", skiprows=1, usecols=0)
    counts = np.zeros((clusters.max() + 1, len(CLASSES)), np.int64)
    np.add.at(counts, (clusters, garments), 1)
    print("\nThe largest clusters, and what they mostly show:")
    for cluster in np.argsort(-counts.sum(axis=1))[:8]:
        row = counts[cluster]
        share = row.max() / row.sum()
        print(f"  cluster {cluster:2}  {row.sum():5} images  {share:4.0%} {CLASSES[row.argmax()]}")
    purity = counts.max(axis=1).sum() / counts.sum()
    print(f"{purity:.0%} of all images show their cluster's commonest garment.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["save", name]:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            np.save(name, images())
        case ["describe", name]:
            describe(Path(name))
        case _:
            sys.exit(__doc__)
