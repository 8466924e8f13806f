"""whorl.precision, exact_sum and exact_dot from Python."""

import copy
import math
import multiprocessing
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest

import whorl
from whorl.precision import array, e, pi, using

pytestmark = pytest.mark.release
every_kind = pytest.mark.parametrize("bits", [106, 212, 333])
GRID = np.random.default_rng(0).integers(-9, 9, (3, 4, 4)) + 0.5


@pytest.fixture(autouse=True)
def many_bits():
    with mpmath.workprec(3000):
        yield


def fractions(values):
    return [Fraction(*one.as_integer_ratio()) for one in values]


@every_kind
@pytest.mark.parametrize(
    "name",
    [
        "sqrt",
        "cbrt",
        "exp",
        "expm1",
        "log",
        "log10",
        "log1p",
        "sin",
        "cos",
        "tan",
        "arcsin",
        "arccos",
        "arctan",
        "sinh",
        "cosh",
        "tanh",
        "arcsinh",
        "arctanh",
        "arctan2",
        "hypot",
        "power",
        "radians",
        "degrees",
    ],
)
def test_ufuncs_agree_with_mpmath(bits, name):
    ufunc = getattr(np, name)
    operands = (array(np.random.default_rng(1).random((2, 9)), bits) / 3 * 2)[: ufunc.nin]
    truth = map(getattr(mpmath, name.replace("arc", "a")), *operands.to_mpmath())
    for found, expected in zip(ufunc(*operands).to_mpmath(), truth, strict=True):
        assert abs(found / expected - 1) < mpmath.ldexp(1, 6 - bits)


@every_kind
@pytest.mark.parametrize(
    "name",
    [
        "add",
        "subtract",
        "multiply",
        "floor_divide",
        "remainder",
        "fmod",
        "minimum",
        "maximum",
        "fmin",
        "fmax",
        "copysign",
        "equal",
        "not_equal",
        "less",
        "less_equal",
        "greater",
        "greater_equal",
        "negative",
        "positive",
        "absolute",
        "fabs",
        "sign",
        "signbit",
        "square",
        "floor",
        "ceil",
        "trunc",
        "rint",
        "isnan",
        "isinf",
        "isfinite",
    ],
)
def test_exact_ufuncs_agree_with_numpy_on_special_values(bits, name):
    values = np.array([0, 0.5, 1.5, 2.5, 3, 8, np.inf])
    values = np.concatenate([values, -values, [np.nan]])
    ufunc = getattr(np, name)
    operands = [values[:, None], values][: ufunc.nin]
    with np.errstate(all="ignore"):
        expected = ufunc(*operands)
    found = ufunc(array(operands[0], bits), *operands[1:])
    np.testing.assert_array_equal(found.astype(expected.dtype), expected)


@every_kind
@pytest.mark.parametrize(
    "use",
    [
        lambda x: x[1, ::-2, [0, 3]],
        lambda x: x[..., None, 1],
        lambda x: x[x > 0],
        lambda x: x.T.reshape(-1, 6) - 1,
        lambda x: 2 ** (x[0, 0] // 1),
        lambda x: x.sum((0, -1)) + x.max(keepdims=True),
        lambda x: np.concatenate([one.ravel() for one in (x.sum(), x.min(1), x.mean(2), x.max())]),
        lambda x: np.prod(x, axis=0, keepdims=True),
        lambda x: np.stack([x.cumsum(1), np.cumprod(x, -1), np.maximum.accumulate(x)]),
        lambda x: np.cumsum(x),
        lambda x: np.sort(x, axis=1) + np.sort(x, None)[5],
        lambda x: np.argmax(x, 1) + np.argmin(x),
        lambda x: x @ x[0] + x[1, 1] @ x[2] + (x @ x[0, 0])[..., None] + np.dot(x[0, 0], x[0, 1]),
        lambda x: np.where(x < 0, np.clip(x, -3, None), np.ones_like(x)),
        lambda x: np.triu(np.outer(x[0], [1, 2])) + np.subtract.outer(x[0].ravel(), x[1, 1, :2]),
        lambda x: np.append(np.diff(x, 2, 1), np.linspace(x[0, 0, 0], 7, 9)),
        lambda x: np.ldexp(x, np.arange(4)) + divmod(7, x)[1],
        lambda x: x[:0].sum(0) + x[:0].prod() + x[:, :0].cumsum(1).size + x[..., :0].sum(-1)[0],
    ],
)
def test_arrays_behave_as_numpys(bits, use):
    expected = use(GRID)
    found = use(array(GRID, bits))
    assert found.shape == expected.shape
    assert np.array_equal(found, expected)


@every_kind
def test_values_are_rounded_once(bits):
    tenths = [
        "0.1",
        b"1e-1",
        Decimal("0.1"),
        Fraction(1, 10),
        mpmath.mpf(1) / 10,
        array("0.1", 999),
    ]
    assert array(tenths, bits).to_strings() == ["0.1"] * 6
    wholes = [2**63 - 1, -(2**63) + 1, 3]
    for given in [
        wholes,
        np.array(wholes),
        iter(wholes),
        [*wholes[:2], 3.0],
        np.array(wholes, str),
    ]:
        assert [int(one) for one in array(given, bits)] == wholes
    mixed = array(["0.5", 0.1, np.float32(0.1), np.longdouble(1) / 3, True], bits)
    assert fractions(mixed) == fractions([0.5, 0.1, np.float32(0.1), np.longdouble(1) / 3, 1])


@every_kind
def test_text_pickles_and_mpmath_round_trip(bits):
    x = np.append(np.exp(array(GRID * 50, bits)), [0.1, -0.0, np.inf, np.nan]).reshape(-1, 2)
    x[0, 0] = array(1, bits) + 1e-200
    texts = x.to_strings()
    for again in [
        array(texts, bits),
        pickle.loads(pickle.dumps(x)),
        copy.deepcopy(x),
        eval(repr(x)),
    ]:
        assert (again.bits, again.to_strings()) == (bits, texts)
        assert np.array_equal(again, x, equal_nan=True)
    with mpmath.workprec(53):
        assert np.array_equal(array(x.to_mpmath(), bits), x, equal_nan=True)


def test_single_numbers_act_as_pythons():
    third = array(1, 212) / 3
    assert f"{third:.40f} {third * 3} {array('nan'):>4f}" == "0." + "3" * 40 + " 1.0  nan"
    assert (float(third), int(-4 * third), math.floor(-third), bool(third)) == (1 / 3, -1, -1, True)
    assert abs(mpmath.mpf(third) * 3 - 1) < 1e-63
    total = third
    total += 1
    assert third < 1 < total
    assert (third != None, third in [None, third]) == (True, True)  # noqa: E711
    assert array([third, 1]).bits == (third + array(1)).bits == 212
    assert pi(106).to_strings(30) == "3.14159265358979323846264338328"
    assert abs(e(2000).to_mpmath() - mpmath.e) < mpmath.ldexp(1, -1999)


def test_slices_are_views_and_single_numbers_are_not():
    x = array([1, 2, 3, 4])
    x[0], x[1] = x[1], x[0]
    x[2:] *= "0.5"
    x[1:] += x[:-1]
    assert str(x) == "[2.0 3.0 2.5 3.5]"


@pytest.mark.parametrize(
    ("error", "words", "use"),
    [
        (ValueError, "value 1: '1,5' is not a number", lambda: array(["1", "1,5"])),
        (ValueError, "one length", lambda: array([[1], [1, 2]])),
        (ValueError, "masked", lambda: array(np.ma.masked_less([1, 2], 2))),
        (ValueError, "bits takes", lambda: array(1, 10**9)),
        (ValueError, "broadcast", lambda: array([1, 2]) + array([1, 2, 3])),
        (ValueError, "no minimum", lambda: array([]).min()),
        (TypeError, "None", lambda: array([None])),
        (TypeError, "complex", lambda: array(np.ones(2) * 1j)),
        (TypeError, "lose", lambda: operator.iadd(np.ones(2), array(1))),
        (TypeError, "no implementation", lambda: np.linalg.inv(array([[1]]))),
        (TypeError, "not one number", lambda: float(array([1, 2]))),
        (TypeError, "doubles", lambda: whorl.exact_sum(["1"])),
        (TypeError, "doubles", lambda: whorl.exact_sum([0.5, 2**60 + 1])),
        (TypeError, "doubles", lambda: whorl.exact_sum(array([1]))),
        (ValueError, "shape", lambda: whorl.exact_dot(np.ones((2, 3)), np.ones((3, 2)))),
    ],
)
def test_what_would_be_wrong_is_refused(error, words, use):
    with pytest.raises(error, match=words):
        use()


def sum_of_roots(count):
    return np.sqrt(array(np.arange(count), 212)).cumsum()[-1].to_strings()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_processes_get_the_same_bits():
    with using(n_threads=1):
        expected = sum_of_roots(100_000)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(sum_of_roots, [100_000] * 3)) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(sum_of_roots, [100_000]).get(60) == [expected]


def test_exact_sums_of_arrays_as_they_come():
    random = np.random.default_rng(2)
    x, y = random.normal(size=(2, 600, 500)) * 10.0 ** random.integers(-20, 20, (2, 600, 500))
    for view in [x, x.T, x[::-3, 1::2], x.astype(np.float32), x.astype(">f8"), x[0].tolist(), []]:
        expected = math.fsum(np.ravel(view))
        assert whorl.exact_sum(view) == whorl.exact_sum(view, n_threads=3) == expected
    assert whorl.exact_sum(np.ma.masked_less(x, 0)) == math.fsum(x[x >= 0])
    assert whorl.exact_sum([1e308, 1e308, -1e308]) == 1e308
    assert whorl.exact_sum(np.array([2**62 + 1, -(2**62)])) == 1

    products = map(operator.mul, fractions(x[:9].flat), fractions(y[:9].flat))
    assert whorl.exact_dot(x[:9], np.asfortranarray(y[:9])) == float(sum(products))
    assert whorl.exact_dot([1e300, 1, 1e300], [1e300, 3, -1e300]) == 3
    assert whorl.exact_dot([2**62 + 1, 2**62], [2**62 - 1, -(2**62)]) == -1
    assert whorl.exact_dot([2**62, 1], [np.inf, 1.0]) == np.inf


def test_other_libraries_values_keep_their_bits():
    assert array(mpmath.matrix([[mpmath.mpf(1) / 3]]), 212)[0, 0] == array(Fraction(1, 3), 212)
    with mpmath.workprec(53):
        assert array(mpmath.pi, 212) == pi(212)
    frame = pd.DataFrame({"a": [2**62 + 1], "b": [0.5]})
    assert int(array(frame)[0, 0]) == int(array(frame.a.astype("Int64"))[0]) == 2**62 + 1
    with pytest.raises(TypeError, match="doubles"):
        whorl.exact_sum(frame)
    with pytest.raises(ValueError, match="masked"):
        whorl.exact_sum([np.ma.masked_less([1.0, 2], 2)])


def test_comparisons_remainders_and_scaling_round_nothing_first():
    assert array(2**64, 64) < 2**64 + 1
    assert array(1, 24) < 1 + 2**-30
    assert array(np.inf) > 10**400
    assert array(1) + 2.0**-500 > array(1, 300)
    x, y = array(-1e40), 1 + array(1e-70)
    assert x % y == array(operator.mod(*fractions([x, y])))
    scaled = np.ldexp(array([0, np.inf, 5e-324]), [2048, -3000, 2090])
    assert np.array_equal(scaled, [0, np.inf, 2.0**1016])
    assert np.ldexp(array(1, 8), 1001) == 2.0**1001


@pytest.mark.parametrize("spec", [".3e", "+012.2f", "*^14,.1f", "E", "f", ".1%", ">9", ".30e"])
def test_format_is_that_of_floats(spec):
    for value in [0.0, -0.375, 12345.5, np.inf]:
        assert format(array(value), spec) == format(value, spec)
    assert format(array(2, 64) ** 5000, ".0f") == str(2**5000)


def test_numpys_views_are_views():
    x = array([[1, 2], [3, 4]])
    np.transpose(x)[0, 1] = 9
    np.flip(x)[0, 0] = 7
    assert (9 in x, x.argmax(), round(x[1, 1] / 2), str(round(x[1, 1] / 3, 2))) == (
        True,
        2,
        4,
        "2.33",
    )
