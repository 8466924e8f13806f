"""The tools that whorl pls is timed beside. Each run is a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

Blocks = dict[str, list[str]]
Paths = dict[str, list[str]]


OLD_PANDAS = Path(sys.prefix) / "pandas-2"


def install_old_pandas() -> None:
    """plspm fails with pandas 3, so it gets a folder with an older one."""
    if not OLD_PANDAS.exists():
        install = [
            "install",
            "--quiet",
            "--no-deps",
            "--target",
            str(OLD_PANDAS),
            "pandas<3",
            "pytz",
        ]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)


def time_peer(name: str, threads: int, *arguments: object) -> dict[str, Any]:
    """What the function of that name returns."""
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    command = [sys.executable, __file__, name, json.dumps(arguments, default=str)]
    done = subprocess.run(command, env=os.environ | limits, check=True, stdout=subprocess.PIPE)
    return dict(json.loads(done.stdout))


def numpy_product(path: str) -> dict[str, Any]:
    """Without the interpreter's start, the import, or the means that a covariance also needs."""
    start = time.perf_counter()
    data = np.load(path)
    product = data.T @ data
    seconds = time.perf_counter() - start
    means = data.mean(axis=0)
    return {
        "seconds": seconds,
        "covariances": (product / len(data) - np.outer(means, means)).tolist(),
    }


def plspm_fit(
    path: str, blocks: Blocks, paths: Paths, resamples: int, processes: int
) -> dict[str, Any]:
    sys.path.insert(0, str(OLD_PANDAS))
    import pandas as pd
    from plspm import config
    from plspm.mode import Mode
    from plspm.plspm import Plspm
    from plspm.scheme import Scheme

    data = pd.read_csv(path).astype(float)
    structure = config.Structure()
    for outcome, predictors in paths.items():
        structure.add_path(predictors, [outcome])
    model = config.Config(structure.path(), scaled=True)
    for construct, items in blocks.items():
        model.add_lv(construct, Mode.A, *map(config.MV, items))
    # Its `scaled` divides all columns by one number, which is not what the other tools do.
    data = (data - data.mean()) / data.std()
    start = time.perf_counter()
    fit = Plspm(
        data,
        model,
        Scheme.PATH,
        bootstrap=True,
        bootstrap_iterations=resamples,
        processes=processes,
    )
    errors = fit.bootstrap().paths()["std.error"]
    seconds = time.perf_counter() - start
    found = fit.path_coefficients()
    return {
        "seconds": seconds,
        "paths": [
            [outcome, predictor, found.loc[outcome, predictor], errors[f"{predictor} -> {outcome}"]]
            for outcome, predictors in paths.items()
            for predictor in predictors
        ],
    }


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
