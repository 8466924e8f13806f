"""Documents as people save them."""
# ruff: noqa: RUF001

import gzip
from pathlib import Path

import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from learning import planted_texts, table, word_counts, write_lines
from programs import failure, whorl

LINES = ["The café's cats", "", "Cats, CAFÉ; dogs!"]
EXPECTED = {"café": 2, "cats": 2, "dogs": 1}, 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Straße STRASSE ﬁsh Ｆｉｓｈ", {"strasse": 2, "fish": 2}),
        ("cafe\u0301 caf\u00e9 l’été l'été", {"café": 2, "l'été": 2}),
        ("Кот—кот «КОТ»", {"кот": 3}),
        ("東京大学の学生", {"東京": 1, "大学": 1, "の": 1, "学生": 1}),
        (
            "x 2020 3.5 mp3 well-known snake_case 🙂",
            {"mp3": 1, "well": 1, "known": 1, "snake_case": 1},
        ),
    ],
)
def test_words_of_raw_text(text, words):
    write_lines("c.txt", [text])
    assert word_counts("c.txt")[0] == words


def test_given_tokens_stay_as_they_are():
    write_lines("c.txt", ['The the\tNA 007 "a,b"'])
    assert set(word_counts("c.txt", "--pretokenized")[0]) == {"The", "the", "NA", "007", '"a,b"'}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines(ending, encoding):
    Path("c.txt").write_bytes(ending.join(LINES).encode(encoding))
    assert word_counts("c.txt") == EXPECTED


def test_another_encoding_must_be_named():
    Path("c.txt").write_bytes("\n".join(LINES).encode("cp1252"))
    assert "line 1" in failure("lda", "c.txt", "-k", 2)
    assert word_counts("c.txt", "--encoding", "windows-1252") == EXPECTED


@pytest.mark.parametrize("name", ["c.csv", "c.parquet"])
def test_a_column_of_a_table(name):
    texts = [LINES[0].replace(" ", "\n"), None, LINES[2]]
    frame = pd.DataFrame({"post": ["007", "b", "c"], "body": texts, "likes": [1, 2, 3]})
    getattr(frame, "to_" + name[2:])(name, index=False)
    assert "--text" in failure("lda", name, "-k", 2)
    assert word_counts(name, "--text", "body", ranks=2) == EXPECTED
    shares = whorl("lda", name, "-k", 2, "--text", "body", "--id", "post").stdout
    assert list(table(shares)["post"]) == ["007", "b", "c"]


def test_a_folder():
    Path("texts/deep").mkdir(parents=True)
    for name, text in zip(["a.txt", "b.txt", "deep/c", ".hidden"], [*LINES, "mice"], strict=True):
        Path("texts", name).write_text(text.replace(" ", "\n"))
    assert word_counts("texts", ranks=2) == EXPECTED
    assert list(table(whorl("lda", "texts", "-k", 2).stdout)["document"]) == [
        "a.txt",
        "b.txt",
        "deep/c",
    ]


def test_counts():
    write_lines("words.txt", ["café", "unused", "cats", "dogs"])
    Path("docword.txt").write_text("3\n4\n5\n1 1 1\n1 3 1\n3 1 1\n3 3 1\n3 4 1\n")
    scipy.io.mmwrite("c.mtx", scipy.sparse.coo_array([[1, 0, 1, 0], [0] * 4, [1, 0, 1, 1.0]]))
    for name in ["docword.txt", "c.mtx"]:
        assert word_counts(name, "--vocabulary", "words.txt", ranks=2) == EXPECTED
    assert word_counts("c.mtx")[0] == {"1": 2, "3": 2, "4": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3\n4\n5\n1 1 1\n", "truncated"),
        ("3\n4\n2\n1 1 1\n1 5 1\n", "line 5"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 0.5\n", "not weights"),
        ("99999999999\n4\n1\n1 1 1\n", "limit"),
        ('{"text": "cats"}\n', "JSON"),
        ("", "no documents"),
    ],
)
def test_what_is_wrong_is_named(text, message):
    Path("c.txt").write_text(text)
    error = failure("lda", "c.txt", "-k", 2)
    assert "c.txt" in error
    assert message in error


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "all pair once many"),
        ("--stop-words none --min-count 2", "the all pair many"),
        ("--stop-words stop.txt", "the all once many"),
        ("--min-documents 2", "all pair"),
        ("--max-share 0.7", "pair once many"),
        ("--max-words 2", "all many"),
    ],
)
def test_cut_offs(flags, words):
    def spelled(text):
        return " ".join(word if word == "the" else "x" + word for word in text.split())

    write_lines("c.txt", map(spelled, ["the all pair once", "the all pair", "all" + " many" * 4]))
    write_lines("stop.txt", ["XPair"])
    assert set(word_counts("c.txt", *flags.split())[0]) == set(spelled(words).split())


def test_a_long_file_keeps_its_order_on_ranks_and_through_a_pipe():
    write_lines("c.txt", planted_texts(20_000, 30))
    Path("c.gz").write_bytes(gzip.compress(Path("c.txt").read_bytes(), 1))
    flags = ["-k", 2, "--iterations", 1, "-t", 1]
    expected = whorl("lda", "c.txt", *flags).stdout
    assert whorl("lda", "c.gz", *flags, ranks=3).stdout == expected
    assert whorl("lda", "-", *flags, input=Path("c.txt").read_text()).stdout == expected
