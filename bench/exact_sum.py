"""Times whorl.exact_sum and exact_dot beside NumPy's, on one thread, and checks them."""

import math
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

import whorl


def race(ours: Callable[[], object], theirs: Callable[[], object], size: int) -> str:
    calls = max(10**6 // size, 1)
    times = [[timeit.timeit(one, number=calls) for one in (theirs, ours)] for _ in range(15)]
    peer, own = np.min(times, axis=0) * 1e9 / calls / size
    return f"{peer:>9.3f}{own:>9.3f}{own / peer:>8.2f}"


def main() -> None:
    random = np.random.default_rng(0)
    kinds: dict[str, Callable[[int], np.ndarray]] = {
        "normal": lambda size: random.normal(size=size),
        "uniform": lambda size: random.random(size),
        "prices": lambda size: random.lognormal(3, 2, size).round(2),
        "60 decades": lambda size: random.normal(size=size) * 10 ** random.uniform(-30, 30, size),
    }
    print(f"{'ns for each term':<28}{'NumPy':>9}{'Whorl':>9}{'ratio':>8}")
    with whorl.precision.using(n_threads=1):
        for size in [10**4, 10**5, 10**6, 3 * 10**7]:
            for name, draw in kinds.items():
                x = draw(size)
                if whorl.exact_sum(x) != math.fsum(x):
                    raise SystemExit("exact_sum gave a wrong result")
                timed = race(partial(whorl.exact_sum, x), partial(np.sum, x), size)
                print(f"sum {name:<12}{size:>12,}{timed}")
            x, y = random.normal(size=(2, size))
            timed = race(partial(whorl.exact_dot, x, y), partial(np.einsum, "i,i", x, y), size)
            print(f"dot {'normal':<12}{size:>12,}{timed}")


if __name__ == "__main__":
    main()
