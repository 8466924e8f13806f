"""Runs whorl pls on a frame and a model."""

from pathlib import Path

import numpy as np
import pandas as pd
from pls_oracle import PLAIN
from programs import failure, whorl

KEYS = ["kind", "lhs", "rhs"]


def command(data, model=PLAIN):
    """`data` is a frame, or the name of a file."""
    Path("spec.txt").write_text(str(model))
    if isinstance(data, pd.DataFrame):
        data.to_csv(data := "data.csv", index=False)
    return ["pls", data, "--spec", "spec.txt", "--tol", 1e-10]


def read_result(path="out.csv"):
    table = pd.read_csv(path, dtype={"group": str})
    return table.fillna(dict.fromkeys([*KEYS, "group"], "")).set_index(KEYS)


def fit(data, model=PLAIN, *options, **run_options):
    done = whorl(*command(data, model), "-q", "-o", "out.csv", *options, **run_options)
    table = read_result()
    table.attrs["messages"] = done.stderr
    return table


def refusal(data, model=PLAIN, *options, **run_options):
    message = failure(*command(data, model), "-o", "refused.csv", *options, **run_options)
    assert not Path("refused.csv").exists()
    return message


def assert_agree(found, expected, tolerance=1e-8):
    assert sorted(found.index) == sorted(expected.keys())
    np.testing.assert_allclose(found, [expected[key] for key in found.index], tolerance, tolerance)
