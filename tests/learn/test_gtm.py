"""whorl gtm, and whorl predict with its models."""

from pathlib import Path

import map_oracles
import numpy as np
import pytest
from learning import table
from programs import blobs, failure, read_json, whorl


def gtm(data, *flags, **options):
    np.save("data.npy", data)
    return table(whorl("gtm", "data.npy", *flags, "--summary", "s.json", **options).stdout)


def roll(rows):
    along, across, noise = np.random.default_rng(0).random((3, rows))
    return np.column_stack([np.cos(3 * along), np.sin(3 * along), across + noise / 9]) * 50 + 1e7


@pytest.mark.parametrize("data", [roll(900), blobs(700, 40)], ids=["roll", "blobs"])
def test_em_matches_numpy(data):
    means, modes, log_likelihood = map_oracles.gtm(data, 11, 15)
    found = gtm(data, "--grid", "11x11", "--max-iter", 15, "--modes")
    assert list(found) == ["x0", "x1", "mode0", "mode1"]
    assert found.to_numpy()[:, :2] == pytest.approx(means, abs=2e-3)
    assert np.isclose(found.to_numpy()[:, 2:], modes).mean() > 0.99
    assert read_json("s.json")["log_likelihood"] == pytest.approx(log_likelihood, abs=1e-4)


@pytest.mark.parametrize("flags", [[], ["--sample", 900, "--modes"]])
def test_the_same_bytes_on_any_threads_and_ranks_and_from_predict(flags):
    flags = [*flags, "--grid", "7x12", "--max-iter", 9, "--model", "m.whorl"]
    expected, model = gtm(roll(3000), *flags, "-t", 1), Path("m.whorl").read_bytes()
    assert gtm(roll(3000), *flags, "--memory", "2M", ranks=3).equals(expected)
    assert Path("m.whorl").read_bytes() == model
    assert table(whorl("predict", "m.whorl", "data.npy").stdout).equals(expected)


@pytest.mark.parametrize(
    "data",
    [np.eye(2), np.arange(90.0)[:, None], blobs(9, 300), np.vstack([roll(300), [1e12, 0, 0]])],
)
def test_awkward_data_gives_a_map(data):
    found = gtm(data).to_numpy()
    assert np.abs(found).max() <= 1
    assert np.ptp(found[:, 0]) > 0.5
    assert np.isfinite(read_json("s.json")["log_likelihood"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--grid 1x5", 2, "from 2x2"),
        ("--grid big", 2, "such as 20x20"),
        ("", 1, "all rows are the same"),
    ],
)
def test_mistakes_are_named(words, status, message):
    np.save("data.npy", np.ones((5, 3)))
    assert message in failure("gtm", "data.npy", *words.split(), status=status)
