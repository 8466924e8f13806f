"""Reads and references as people have them, and the stored index."""

import gzip
import os
import random
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest
from containers import read_sections
from dna import bases, write_fasta
from programs import ROOT, command_line, failure, read_json, whorl
from reads import (
    aligned,
    fastq,
    flipped,
    make_reference,
    make_sample,
    parse,
    samtools,
    stored,
    write_pairs,
)


@pytest.fixture
def pairs():
    one, _ = make_reference()
    return {
        f"p{at}": (
            one[at : at + 40] + "N" + one[at + 41 : at + 80],
            flipped(one[at + 200 : at + 280]),
        )
        for at in range(0, 2000, 100)
    } | {"trimmed": ("", "")}


def by_line(text, kind, change):
    lines = text.splitlines()
    return "".join(f"{change(line) if at % 4 in kind else line}\n" for at, line in enumerate(lines))


def blocked(text):
    """Members with a header's optional fields."""
    extra = b"\x1f\x8b\x08\x0c" + bytes(6) + b"\x02\x00xyname\x00"
    parts = (text[at : at + 100].encode() for at in range(0, len(text), 100))
    return b"".join(extra + gzip.compress(part)[10:] for part in parts) + gzip.compress(b"")


SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n@", "\n\n@") + "\n\n",
    "mark": lambda text: "\ufeff" + text,
    "lower case": lambda text: by_line(text, [1], str.lower),
    "dots and u": lambda text: by_line(text, [1], lambda s: s.replace("N", ".").replace("T", "U")),
    "comments": lambda text: by_line(text, [0, 2], lambda s: s + "/2\t1:N:0 x"),
    "wrapped": lambda text: by_line(text, [1, 3], lambda s: f"{s[:60]}\n{s[60:]}"),
    "phred 64": lambda text: text.replace("I", "h"),
    "members": blocked,
    "zstd": lambda text: pa.compress(text.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_tidy_result(pairs, spelling):
    expected = aligned(*write_pairs(pairs))
    text = SPELLINGS[spelling](Path("2.fq").read_text())
    Path("2.fq").write_bytes(text if isinstance(text, bytes) else text.encode())
    done = whorl("align", "ref.fa", "1.fq", "2.fq", "-q")
    assert parse(done.stdout) == expected
    assert ("Phred+64" in done.stderr) == (spelling == "phred 64")


def test_other_layouts(pairs):
    expected = aligned(*write_pairs(pairs))
    mates = [(f"{name}.{at + 1}", two[at]) for name, two in pairs.items() for at in (0, 1)]
    assert aligned("-", "--interleaved", input=fastq(mates)) == expected
    assert aligned("-", "2.fq", input=Path("1.fq").read_text(), ranks=2) == expected
    assert aligned("-p", "-", input=fastq(mates, "@"))[0].qualities == "@" * 80
    assert aligned("-p", "-", "--phred", 64, input=fastq(mates, "@"))[0].qualities == "!" * 80
    write_fasta("reads.fa", dict(mates))
    assert aligned("reads.fa", "-p") == [record._replace(qualities="*") for record in expected]
    assert "interleaved" in whorl("align", "ref.fa", "-", input=fastq([("a", "")] * 2)).stderr
    for ending in ["sam", "bam", "cram"]:
        whorl("align", "ref.fa", "-", "--sort", "-o", f"none.{ending}", input="")
        assert samtools("view", "-h", "-T", "ref.fa", f"none.{ending}").count("@SQ") == 2


def test_one_writer_may_feed_two_pipes():
    files, _ = make_sample(12_000)
    expected = aligned(*files)
    lines = [gzip.decompress(Path(file).read_bytes()).splitlines(keepends=True) for file in files]
    for name in "ab":
        os.mkfifo(name)
    with subprocess.Popen(command_line("whorl", "align", "ref.fa", "a", "b", "-o", "out.sam")):  # noqa: SIM117
        with Path("b").open("wb") as second, Path("a").open("wb") as first:
            for one, other in zip(*lines, strict=True):
                first.write(one)
                second.write(other)
    assert stored("out.sam") == expected


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda text: text[: text.index("@p700")],
            ["1.fq: record 8", "'p700'", "2.fq ends after 7"],
        ),
        (lambda text: text + fastq({"more": "A"}), ["2.fq: record 22", "'more'", "1.fq ends"]),
        (lambda text: text.replace("@p300", "@q"), ["2.fq: record 4", "'q'", "1.fq", "'p300'"]),
        (lambda text: text.replace("I\n@p300", "\n@p300"), ["record 3", "'p200'", "79 qualities"]),
        (lambda text: text.replace("\n@p300", "I\n@p300"), ["record 3", "81 qualities"]),
        (lambda text: text.replace("I\n@p300", "\x7f\n@p300"), ["record 3", "from ! to ~"]),
        (lambda text: text.replace("@p300\n", "@p300\n0"), ["record 4", "'0' is no letter"]),
        (lambda text: text.replace("@p300\n", ""), ["record 4", "after the read 'p200'"]),
        (lambda text: text.replace("@p300", "@" + "p" * 255), ["record 4", "254"]),
        (lambda text: text.replace("@p300\n", "@p300\n" + "A" * 10_000), ["'p300'", "10,000"]),
        (lambda text: text[: text.index("@p700") + 30], ["record 8", "'p700'", "cut off"]),
        (lambda text: gzip.compress(text.encode())[:-3], ["2.fq: record 22", "truncated"]),
        (lambda text: gzip.compress(text.encode())[:-8] + bytes(8), ["2.fq", "damaged"]),
        (lambda text: text.encode("utf-16"), ["2.fq", "neither FASTQ nor FASTA"]),
        (lambda text: gzip.compress(b"BAM\1"), ["2.fq", "samtools fastq"]),
    ],
)
def test_bad_reads_are_named_and_leave_nothing(pairs, change, words):
    files = write_pairs(pairs)
    text = change(Path("2.fq").read_text())
    Path("2.fq").write_bytes(text if isinstance(text, bytes) else text.encode())
    Path("out.bam").write_text("older")
    message = failure("align", "ref.fa", *files, "--sort", "-o", "out.bam", "-q")
    assert [word for word in words if word not in message] == [], message
    assert [path.read_text() for path in Path().glob("out*")] == ["older"]


@pytest.mark.parametrize("kind", ["bam", "cram"])
def test_a_stream_that_fails_late_has_no_end_mark(kind):
    files, _ = make_sample(120_000, length=36, short_share=0)
    Path(files[1]).write_bytes(Path(files[1]).read_bytes()[:-1000])
    with Path("out").open("wb") as stream:
        done = whorl(
            "align", "ref.fa", *files, "--format", kind, "-t", 1, stdout=stream, status=1, ranks=2
        )
    assert done.stderr.count("r2.fq.gz: record 1199") == 1
    assert (
        "EOF"
        in subprocess.run(
            ["samtools", "quickcheck", "-vv", "out"], capture_output=True, text=True
        ).stderr
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("1.fq 1.fq", "same file"),
        ("1.fq 2.fq -p", "two were given"),
        ("-5SP 1.fq", "bwa's option -5"),
        ("1.fq -I 300", "for pairs"),
        ("1.fq 2.fq -I 300,x", "MEAN"),
        ("1.fq -o out.txt", ".sam, .bam or .cram"),
        ("1.fq --compression 5", "for BAM"),
        ("1.fq --format sam -o ref.fa", "is the input"),
        ("1.fq --index ref.fa", "is the reference"),
        ("1.fq --index 2.fq", "not an index"),
        ("1.fq --format sam -o ref.fa.whorl-index", "is the input"),
        (r"1.fq -R @RG\tSM:a", "no ID"),
        ("1.fq -R @RG\\tID:a\n@SQ", "has the field"),
    ],
)
def test_bad_usage(pairs, words, cause):
    write_pairs(pairs)
    assert cause in failure("align", "ref.fa", *words.split(" "), status=2)


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ({"a x": "ACGT", "a y": "ACGT"}, "'a' is there twice"),
        ({"*": "ACGT"}, "SAM doesn't allow"),
        ({"a": "AC-GT"}, "gaps"),
        ({}, "no sequence"),
    ],
)
def test_bad_references(records, cause):
    write_fasta("ref.fa", records)
    assert cause in failure("index", "ref.fa").partition("ref.fa: ")[2]
    assert not Path("ref.fa.whorl-index").exists()


def test_the_index_is_built_again_only_when_it_must_be(pairs):
    files = write_pairs(pairs)
    index, reference = Path("ref.fa.whorl-index"), Path("ref.fa")

    def was_built():
        aligned(*files, "--summary", "s.json")
        return read_json("s.json")["index_built"]

    assert was_built()
    first, expected = index.read_bytes(), aligned(*files)
    reference.touch()
    assert not was_built()
    index.write_bytes(first[:5000] + bytes([first[5000] ^ 1]) + first[5001:])
    assert was_built()
    assert index.read_bytes() == first
    whorl("index", "ref.fa", "--wide")
    assert read_sections(index)["bwt/head"][-8] == 1
    assert (was_built(), aligned(*files)) == (False, expected)
    times = reference.stat()
    reference.write_text(reference.read_text().replace(">one", ">uno"))
    os.utime(reference, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert aligned(*files)[0].contig == "uno"


@pytest.mark.parametrize("kind", ["sam", "bam", "cram"])
def test_a_reader_may_leave_early(kind):
    files, _ = make_sample(20_000)
    command = command_line("whorl", "align", "ref.fa", *files, "--format", kind)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(4)
        process.stdout.close()
    assert process.returncode == 0


def test_an_index_may_be_elsewhere_or_nowhere(pairs):
    files = write_pairs(pairs)
    whorl("index", "ref.fa", "-o", "kept")
    expected = aligned(*files, "--index", "kept")
    assert aligned(*files, "--index", "absent/kept", ranks=2) == expected
    assert "give the FASTA" in failure("align", "kept", *files)
    assert "cannot write" in failure("index", "ref.fa", "-o", "absent/kept")
    assert parse(whorl("align", "-", *files, input=Path("ref.fa").read_text()).stdout) == expected
    assert not Path("ref.fa.whorl-index").exists()


def test_the_stored_samples_open():
    samples = ROOT / "tests/samples"
    shutil.copy(samples / "reference.fa", "ref.fa")
    shutil.copy(samples / "reference-1.whorl-index", "ref.fa.whorl-index")
    shutil.copytree(samples / "checkpoint-align-1", "saved")
    read = fastq({"read": Path("ref.fa").read_text().split()[1][20:80]})
    expected = aligned("-", input=read)
    assert expected[0][2:6] == ("sample", 21, 60, "60M")
    assert aligned("-", "--checkpoint", "saved", "--summary", "s.json", input=read) == expected
    assert (read_json("s.json")["index_built"], read_json("s.json")["resumed_from"]) == (False, 1)


def test_a_hundred_thousand_contigs():
    letters = bases(random.Random(3), 4_000_000)
    contigs = {f"c{at}": letters[at : at + 40] for at in range(0, len(letters), 40)}
    write_fasta("ref.fa", contigs)
    reads = fastq(list(contigs.items())[::999])
    whorl("align", "ref.fa", "-", "--sort", "-o", "out.bam", input=reads)
    assert {(r.name == r.contig, r.position, r.cigar) for r in stored("out.bam")} == {
        (True, 1, "40M")
    }
    assert len(stored("out.bam", "c3996000")) == 1


def test_a_killed_run_resumes_to_the_same_records():
    files, _ = make_sample(30_000)
    plain = ["align", "ref.fa", *files, "-q", "--sort", "-o", "out.bam"]
    saving = [*plain, "--checkpoint", "saved", "--checkpoint-every", 0]
    with subprocess.Popen(command_line("whorl", *saving, "-t", 1)) as process:
        while process.poll() is None and not list(Path("saved").glob("*.whorl")):
            pass
        process.kill()
    whorl(*saving, "--summary", "resumed.json", ranks=2)
    resumed = stored("out.bam")
    whorl(*plain, "--summary", "plain.json")
    assert resumed == stored("out.bam")
    assert read_json("resumed.json")["resumed_from"] > 0
    assert read_json("resumed.json")["mapq_30"] == read_json("plain.json")["mapq_30"]
    saving[2:4] = files[::-1]
    assert "the input differs at step 1" in whorl(*saving, status=1).stderr
    assert "the seed was 0" in failure(*saving, "--seed", 1)
