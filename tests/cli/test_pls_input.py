"""Specs and survey files as people write them, and what whorl pls says of bad ones."""

import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pls_oracle import MODERATED, PLAIN, Fit, survey
from pls_runs import assert_agree, command, fit, refusal
from programs import command_line, failure, read_json, whorl

TWO = "A =~ a1 + a2\nB =~ b1 + b2\nB ~ A\n"


@pytest.fixture
def data():
    return survey(60).round().clip(1, 10)


@pytest.mark.parametrize(
    "spec",
    [
        "\ufeff# paths first\r\nB~A # one\r\n\r\n\tA=~a1+a2;B =~ b1 +\r\n  b2;",
        "! lavaan's comment\rA =~ a1 ! another\rA =~ a2\rB =~\r b1\r + b2\rB ~ A\rB ~ A",
        'A\u00a0=~\u00a0`a1` + "a2"\nB =~ b1 + # first\n # second\n b2\nB \u223c A',
    ],
)
def test_spellings_of_a_spec(data, spec):
    assert fit(data, spec).equals(fit(data, TWO))


def test_names_may_have_blanks_and_signs_or_be_their_construct_s(data):
    odd = data.rename(columns={"a1": "Q1 (price)", "a2": "Q2: a+b", "b1": "B"})
    found = fit(odd, "Größe x =~ Q1 (price) + `Q2: a+b`; B =~ B + b2; B ~ Größe x").estimate
    assert found.tolist() == fit(data, TWO).estimate.tolist()
    assert ("weight", "Größe x", "Q2: a+b") in found.index


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("# nothing", "spec.txt: it is empty"),
        (
            TWO + "A =~ A3",
            "no column is named 'A3', as line 4 of spec.txt has it; the nearest is 'a3'",
        ),
        (TWO + "A =~\n 3a", "line 5 of spec.txt has it; the nearest is 'a3'"),
        (TWO + "A ~ B", "loop, A -> B -> A"),
        (TWO + "B ~ B", "loop, B -> B"),
        (TWO + "C =~ c1", "line 4: no path touches the construct 'C'"),
        (TWO + "B ~ a", "line 4: no construct is named 'a'; the nearest is 'A'"),
        (TWO + "A <~ a3", "line 4: 'A' has both"),
        (TWO + "A =~ a2", "line 4: 'A' has 'a2' twice"),
        (TWO + "A =~ a3 +", "line 4: expected a name after '+', but found the end of the line"),
        (TWO + "A = a3", "line 4: expected '=~', '<~' or '~' after 'A', but found '='"),
        (TWO + "a1 ~~ a2", "line 4: lavaan's '~~' has no use"),
        (TWO + "C =~ c1; C ~ A + B + A.B", "a product is written with a colon"),
        (TWO + "A =~ `a3", "line 4: a quoted name"),
        (TWO + "C =~ c1; C ~ A*B", "moderation is written"),
        (TWO + "C =~ c1; C ~ A + A:B", "add the path C ~ B"),
        (TWO + "H <~ A + c1; H ~ B", "'c1' is none"),
        (TWO + "H <~ A + B", "line 3: 'B' is a part of 'H'"),
        ("A =~ " + "+".join(f"x{at}" for at in range(2049)), "the limit is 2048 indicators"),
        ("".join(f"A{at} =~ a1;" for at in range(257)), "the limit is 256 constructs"),
        (TWO + " " * 2**20, "longer than 1 MiB"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_spec_is_explained(data, spec, message):
    assert message in refusal(data, spec)


@pytest.mark.parametrize(
    ("change", "spec", "message"),
    [
        ({"a2": 0.1}, TWO, "the indicator 'a2' is constant"),
        ({"a2": np.nan}, TWO, "the indicator 'a2' has no values"),
        (
            {"a2": [1] * 22 + ["agree"] + [2] * 37},
            TWO,
            "line 24, column 'a2': 'agree' is not a number",
        ),
        ({"a2": lambda d: d.a2 * 1e200}, TWO, "can't be squared"),
        (
            {"a4": lambda d: d.a1 + d.a3 / 3},
            "A <~ a1+a2+a3+a4; B =~ b1; B ~ A",
            "'A' are collinear: 'a1', 'a3' and 'a4' depend",
        ),
        (
            {"c1": lambda d: -d.a1},
            "A =~ a1; C =~ c1; B =~ b1+b2; B ~ A+C",
            "predictors of 'B' are collinear: 'A' and 'C'",
        ),
    ],
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_data_that_cannot_carry_the_model(data, change, spec, message, ranks):
    assert message in refusal(data.assign(**change), spec, ranks=ranks)


def test_no_convergence(data):
    assert "did not converge in 2 iterations" in refusal(data, PLAIN, "--max-iter", 2)
    done = whorl(*command(data)[:-1], 0, "--max-iter", 2)
    assert "the weights still changed" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bootstrap", 1], "from 2 to 1000000"),
        (["--bootstrap", 9, "--confidence", 95], "such as 0.95"),
        (["--dominant", "a11"], "the nearest is 'a1'"),
        (["--dominant", "a1,a2"], "only one dominant"),
        (["--checkpoint", "saved"], "this run has none"),
        (["--confidence", 0.9], "need a bootstrap"),
        (["--groups", "a,b"], "name it with --group"),
        (["--missing-value", "-9,99"], "one code or two"),
        (["--id", "a1"], "needs --scores"),
        (["--permutations", 5], "requires --group"),
        (["--columns", "a1"], "not expected"),
        (["--covariance", "--scores", "s.csv"], "need the rows"),
    ],
)
def test_options_that_make_no_sense(data, options, message):
    assert message in refusal(data, PLAIN, *options, status=2)


def test_a_bad_matrix(data):
    matrix = data.cov()
    assert "must be square, but has 60 rows" in refusal(data, PLAIN, "--covariance")
    assert "must be symmetric" in refusal(matrix[::-1], PLAIN, "--covariance")
    assert "need the rows" in refusal(matrix, MODERATED, "--covariance", status=2)
    matrix.loc["a1", "b1"] = matrix.loc["b1", "a1"] = 99
    assert "'a1' and 'b1' a correlation of" in refusal(matrix, PLAIN, "--covariance")


@pytest.mark.parametrize("missing", ["mean", "drop"])
def test_codes_for_missing_answers(data, missing):
    coded, blank = data.astype(object), data.copy()
    for row, column, code in [(0, "a1", -99), (5, "a1", 999), (5, "b2", "."), (9, "d1", "dk")]:
        coded.loc[row, column], blank.loc[row, column] = code, np.nan
    codes = ["--missing-value", -99, "--missing-value", "999,.,DK"]
    found = fit(coded, PLAIN, *codes, "--missing", missing, "--summary", "s.json")
    assert_agree(
        found.estimate, Fit(blank.dropna() if missing == "drop" else blank, PLAIN).estimates()
    )
    assert "2 in 'a1', 1 in 'b2' and 1 in 'd1'" in found.attrs["messages"]
    summary = read_json("s.json")
    dropped = 3 * (missing == "drop")
    assert [summary[key] for key in ["missing_cells", "dropped_rows", "rows"]] == [
        4,
        dropped,
        60 - dropped,
    ]


@pytest.mark.parametrize("code", [-99, -9, 99, 999, 98, -1000])
def test_a_code_that_was_not_named_gets_a_warning(data, code):
    assert "lies far" not in fit(data.assign(c1=np.arange(60) + 40)).attrs["messages"]
    data.loc[[3, 40], "d2"] = code
    assert f"{code} lies far from the other values of 'd2'" in fit(data).attrs["messages"]


@pytest.mark.parametrize(("scale", "code"), [(1 / 3, -99), (1 / 3, 999), (0.7, 55), (9000, -99)])
def test_so_does_one_among_scale_means_or_incomes(data, scale, code):
    data["d2"] *= scale
    data.loc[3, "d2"] = code
    assert f"{code} lies far from the other values of 'd2'" in fit(data).attrs["messages"]


def test_other_likely_mistakes_are_pointed_out(data):
    def messages(table, *options):
        return fit(table, TWO, *options).attrs["messages"]

    assert messages(data) == ""
    assert "the table is square" in messages(data.cov())
    assert "its diagonal is not 1" in messages(data.corr() + np.eye(13) / 2, "--covariance")
    assert "no indicator has any of the missing" in messages(data, "--missing-value", -98)
    gapped = data.assign(a2=data.a2[10:])
    assert "15% of the values of 'a2'" in messages(gapped)
    assert "15% of the rows were left out" in messages(gapped, "--missing", "drop")
    assert "2 of the 60 rows have no value" in messages(data[2:].reindex(data.index).assign(x=1))
    reversed_item = data.assign(a2=-data.a2, g=np.arange(60) % 2)
    assert "1000 permutations, which weakens the tests" in messages(reversed_item, "--group", "g")
    assert "only one table" in failure(*command(data), "--scores", "-", status=2)


def test_exports_of_survey_tools(data):
    clean = fit(data.assign(c1=np.arange(60)).astype(int), TWO)
    header, *rows = Path("data.csv").read_text().splitlines()
    questions = ",".join(f'"How, if at all, is {name}?"' for name in data)
    Path("data.csv").write_text("\n".join([header, questions, questions, *rows]))
    assert fit("data.csv", TWO).equals(clean)
    Path("data.csv").write_text("\n".join([header, *rows, '"1,2"' + ",1" * 12]))
    assert "line 62, column 'a1': '1,2' is not a number" in refusal("data.csv", TWO)


@pytest.mark.parametrize("labelled", [False, True])
def test_the_rows_of_a_matrix_may_end_at_the_diagonal(data, labelled):
    matrix = data.corr()
    clean = fit(matrix, TWO, "--covariance")
    text = matrix.where(np.tri(13, dtype=bool)).to_csv(index=labelled)
    Path("data.csv").write_text("\n".join(line.rstrip(",") for line in text.splitlines()))
    assert fit("data.csv", TWO, "--covariance").equals(clean)


def test_groups_can_be_picked(data):
    labelled = data.assign(g=["EU"] * 29 + ["NA"] * 30 + ["other"])
    found = fit(labelled, TWO, "--group", "g", "--groups", "NA,eu", "--permutations", 5)
    assert pd.read_csv("out.csv", keep_default_na=False).group.unique().tolist() == [
        "",
        "NA",
        "EU",
        "NA vs EU",
    ]
    assert found[found.group == "EU"].estimate.equals(fit(data[:29], TWO).estimate)
    assert "no group 'US'" in refusal(labelled, TWO, "--group", "g", "--groups", "EU,US")


def test_resamples_that_lose_a_rare_item_are_dropped_and_counted(data):
    rare = pd.DataFrame(np.eye(60, 3) + 0.1, columns=["r1", "r2", "r3"])
    found = fit(data.join(rare), TWO + "A =~ r1", "--bootstrap", 1000, "--summary", "s.json")
    dropped = read_json("s.json")["dropped_resamples"]
    assert dropped == pytest.approx(1000 * (59 / 60) ** 60, abs=50)
    assert (
        f"dropped {dropped} of 1000 resamples: in {dropped} 'r1' is constant"
        in found.attrs["messages"]
    )
    assert (
        "leaves too few"
        in whorl(
            *command("data.csv", TWO + "A =~ r1 + r2 + r3"), "--bootstrap", 100, status=1
        ).stderr
    )


def test_an_inadmissible_solution_says_why():
    matrix = pd.DataFrame(0.5, range(4), ["a1", "a2", "b1", "b2"]) + np.kron(
        np.eye(2), [[0.5, -0.2], [-0.2, 0.5]]
    )
    found = fit(matrix, TWO, "--covariance", "--consistent")
    assert found.estimate["path", "B", "A"] == pytest.approx(0.5 / 0.3)
    assert "inadmissible: the corrected correlations" in found.attrs["messages"]


@pytest.mark.parametrize(
    ("typed", "name"),
    [(["Male", "Male", " male"], "Male"), (["1", "1", "1.0"], "1"), (["1", "1", "1,0"], "1")],
)
def test_spellings_of_a_group(data, typed, name):
    options = ["--group", "g", "--permutations", 5, "--missing-value", "-99,."]
    clean = fit(data.assign(g=[name] * 27 + ["0"] * 30 + [""] * 3), TWO, *options)
    found = fit(data.assign(g=typed * 9 + ["0"] * 30 + [".", "NA", "-99"]), TWO, *options)
    assert found.equals(clean)
    assert "no group is given for 3 rows" in found.attrs["messages"]


def test_groups_that_cannot_be_fitted(data):
    assert "and it has 1" in refusal(data.assign(g="x"), TWO, "--group", "g")
    assert "group 'y': a fit needs at least 3 rows" in refusal(
        data.assign(g=["x"] * 59 + ["y"]), TWO, "--group", "g"
    )
    assert "at most 16 can be compared" in refusal(data.assign(g=range(60)), TWO, "--group", "g")


def test_a_terminal_gets_tables_to_read(data):
    expected = Fit(data, PLAIN).estimates()
    ours, theirs = pty.openpty()
    with subprocess.Popen(command_line("whorl", *command(data), "-q"), stdout=theirs):
        os.close(theirs)
        text = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True).stdout
    os.close(ours)
    rows = [line.split() for line in text.splitlines()]
    assert [
        "D",
        "->",
        "E",
        *(f"{expected[kind, 'E', 'D']:.3f}" for kind in ["path", "f2", "vif"]),
    ] in rows
    assert "Reliability and convergent validity" in text


def test_a_run_that_is_stopped_or_killed_resumes_to_the_same_bytes(data):
    run = [*command(data.assign(g=np.arange(60) % 2), TWO), "--group", "g", "--bootstrap", 20_000]
    expected = whorl(*run).stdout
    run += ["--checkpoint", "saved", "--checkpoint-every", 0]
    for saves, stop in [(3, signal.SIGKILL), (40, signal.SIGTERM), (75, signal.SIGKILL)]:
        with subprocess.Popen(
            command_line("whorl", *run, "-t", 1), stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None and not any(
                int(path.stem.split("-")[1]) >= saves for path in Path().glob("saved/check*.whorl")
            ):
                time.sleep(0.001)
            process.send_signal(stop)
        assert process.returncode in {-stop, 128 + stop}
    assert whorl(*run, "--summary", "s.json", ranks=3).stdout == expected
    assert read_json("s.json")["resumed_from"] >= 75
    assert "the seed was 0 and is now 1" in failure(*run, "--seed", 1)
    data.assign(g=np.arange(60) % 2)[::-1].to_csv("data.csv", index=False)
    assert "the data was" in failure(*run)


@pytest.mark.release
@pytest.mark.parametrize(
    "suffix",
    [
        ".npy",
        pytest.param(".parquet", marks=pytest.mark.long),
        pytest.param(".csv", marks=pytest.mark.long),
    ],
)
def test_memory_does_not_grow_with_the_rows(suffix):
    peaks = []
    for rows in [1_100_000, 4_400_000]:
        values = np.random.default_rng(0).integers(0, 9, (rows, 5), np.int8).cumsum(1, np.int8)
        frame = pd.DataFrame(values).add_prefix("c")
        {
            ".npy": lambda path, values=values: np.save(path, values),
            ".parquet": frame.to_parquet,
            ".csv": frame.to_csv,
        }[suffix]("data" + suffix)
        options = ["--bootstrap", 24, "--scores", "scores.npy", "--summary", "s.json", "-t", 2]
        fit("data" + suffix, "A <~ c0 + c1; B <~ c2 + c3 + c4; B ~ A", *options)
        peaks.append(read_json("s.json")["peak_memory_bytes"])
    assert peaks[1] < peaks[0] + 25e6
