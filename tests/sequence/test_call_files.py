"""The files that whorl call reads and writes, and its routes between them."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from calls import Sheet, bcftools, called, parse_calls
from programs import ROOT, command_line, failure, read_json, whorl
from reads import make_sample, samtools


def sample(pairs=8000, bases=70_000):
    """Of three contigs, as a.bam. Many of its reads are duplicates or chimeras."""
    files, _ = make_sample(pairs, bases)
    letters = "".join(Path("ref.fa").read_text().split()[1:])
    Path("ref.fa").write_text(
        f">x\n{letters[:9000]}\n>y\n{letters[9000:9300]}\n>z\n{letters[9300:]}\n"
    )
    for file in files:
        lines = gzip.decompress(Path(file).read_bytes()).splitlines(keepends=True)
        for at in range(1, 4000, 40):
            lines[at] = lines[at][:90] + lines[at + 4][90:]
        copies = [
            b"@copy" + line[1:] if at % 4 == 0 else line for at, line in enumerate(lines[:8000])
        ]
        Path(file).write_bytes(gzip.compress(b"".join(lines + copies), 1))
    whorl("align", "ref.fa", *files, "--sort", "-o", "a.bam")
    return files


def test_reads_give_the_records_of_align_and_call():
    files = sample()
    results = []
    for more in [[], ["--mark-duplicates"]]:
        whorl("align", "ref.fa", *files, *more, "--sort", "-o", "a.bam")
        expected = called("a.bam", "--gvcf")
        before = set(Path().iterdir())
        assert called("--gvcf", *more, "--reads", *files) == expected
        assert set(Path().iterdir()) == before
        small = ["--memory", "1M", "--summary", "s.json", "-t", 1]
        assert (
            called("--gvcf", *more, *small, "--reads", *files, ranks=1 + 2 * len(more)) == expected
        )
        assert (read_json("s.json")["spilled_bytes"] > 0) == (not more)
        results.append(expected)
    assert results[0] != results[1]
    assert read_json("s.json")["duplicate_fragments"] > 1800
    whorl("align", "ref.fa", files[0], "--sort", "-o", "a.bam", "--seed", 4)
    assert called("--seed", 4, "-r", "z", "--reads", files[0]) == called("a.bam", "-r", "z")


def test_every_container_and_scale_gives_the_same_records():
    sample(30_000, 200_000)
    assert Path("a.bam").stat().st_size > 2 << 20
    expected = called("a.bam")
    assert len(expected) > 150
    assert called("a.bam", "-t", 1, environment={"WHORL_SIMD": "baseline"}) == expected
    assert called("a.bam", ranks=3) == expected
    for name, more in [
        ("b.bam", []),
        ("c.cram", ["--write-index"]),
        ("d.cram", []),
        ("e.sam", ["-h"]),
    ]:
        samtools("view", "-T", "ref.fa", *more, "-o", name, "a.bam")
        assert called(name, ranks=2 if name == "d.cram" else 1) == expected
    for name in ["b.bam", "c.cram"]:
        with subprocess.Popen(["cat", name], stdout=subprocess.PIPE) as cat:
            assert called("-", stdin=cat.stdout) == expected
    samtools("view", "-s", "1.5", "-o", "one.bam", "-U", "two.bam", "a.bam")
    assert called("one.bam", "two.bam", "--sample", "s") == expected

    shutil.copy("a.bam.bai", "one.bam.bai")
    done = whorl("call", "ref.fa", "one.bam", "two.bam", "--sample", "s")
    assert (parse_calls(done.stdout), "is not the index" in done.stderr) == (expected, True)
    records = Path("ref.fa").read_text().split(">")
    Path("ref.fa.gz").write_bytes(
        gzip.compress(
            (">extra\nACGT\n" + "".join(f">{one}" for one in records[:0:-1])).lower().encode()
        )
    )
    turned = parse_calls(whorl("call", "ref.fa.gz", "c.cram").stdout)
    assert turned[0].contig == "z"
    assert sorted(call.brief for call in turned if call.quality > 30) == sorted(
        call.brief for call in expected if call.quality > 30
    )


def test_regions_have_the_records_of_the_whole():
    sample(30_000, 200_000)
    whole = called("a.bam")

    def within(*spans):
        return [
            call
            for call in whole
            if any(
                call.contig == name and first <= call.position <= last
                for name, first, last in spans
            )
        ]

    one = whole[-20].position
    assert called("a.bam", "-r", f"z:{one}") == within(("z", one, one)) != []
    expected = within(("x", 1, 9000), ("z", 16_000, 120_500), ("z", 150_000, 10**6))
    assert (
        called("a.bam", "-r", "z:150000-", "-r", "z:16,000-120,500,x", "-r", "x:5-90") == expected
    )
    rows = [
        ["z", 15_999, 100_000],
        ["x", 0, 99_999],
        ["z", 149_999, 200_000],
        ["z", 90_000, 120_500],
    ]
    for start, separator, end in [
        ("", "\t", "\n"),
        ("﻿track name=a\r\n#\r\n", " ", "\r\n\r\n"),
        ("chrom;start;end\n", ";", ";gene\n"),
        ("", ",", "\r"),
    ]:
        Path("t.bed").write_text(
            start + "".join(separator.join(map(str, row)) + end for row in rows)
        )
        assert called("a.bam", "--targets", "t.bed") == expected
    assert called("a.bam", "--targets", "t.bed", "-r", "z:1-50000") == within(("z", 16_000, 50_000))


@pytest.mark.parametrize(("name", "index"), [("o.vcf.gz", "o.vcf.gz.tbi"), ("o.bcf", "o.bcf.csi")])
def test_compressed_files_are_indexed(name, index):
    sample()
    expected = called("a.bam", "--gvcf")
    whorl("call", "ref.fa", "a.bam", "--gvcf", "-o", name, ranks=2)
    written = Path(name).read_bytes(), Path(index).read_bytes()
    done = bcftools("view", name)
    assert (parse_calls(done.stdout), done.stderr) == (expected, "")
    regions = ["x", "y", "z:16890-16900", "z:30000-31000"]
    found = [bcftools("view", "-H", name, region).stdout for region in regions]
    whorl("call", "ref.fa", "a.bam", "--gvcf", "-o", name, "-t", 1)
    assert (Path(name).read_bytes(), Path(index).read_bytes()) == written
    bcftools("index", "-f", "-t" if index.endswith("tbi") else "-c", name)
    assert found == [bcftools("view", "-H", name, region).stdout for region in regions]
    assert all(found)


def test_bad_input_is_named_and_leaves_nothing():
    sheet = Sheet()
    for name in ["a.bam", "a.cram"]:
        sheet.add(900, 101).add(900, 450).save(name)
    text, bam = Path("a.sam").read_text(), Path("a.bam").read_bytes()
    header, *lines = text.splitlines(keepends=True)
    files = {
        "chr.sam": (text.replace("SN:c", "SN:chrc").replace("\tc\t", "\tchrc\t"), "chr prefix"),
        "long.sam": (text.replace("LN:600", "LN:601"), "has 601 bases here, and 600 in ref.fa"),
        "turned.sam": (header + "".join(lines[::-1]), "needs sorting"),
        "named.sam": ("@HD\tVN:1.6\tSO:queryname\n" + text, "sorted by name"),
        "torn.sam": (text[:-50], "damaged or cut short"),
        "cut.bam": (bam[:-28], "cut short"),
        "hole.bam": (bam[:900] + bytes(20) + bam[920:], "damaged"),
        "cut.cram": (Path("a.cram").read_bytes()[:-60], "cut short"),
        "empty.bam": ("", "empty"),
        "reads.fq": ("@r\nACGT\n+\nIIII\n", "--reads"),
        "huge.sam": (f"{header}r\t0\tc\t1\t60\t1M69999S\t*\t0\t0\t{'A' * 70_000}\t*\n", "65,535"),
    }
    for name, (content, cause) in files.items():
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        message = failure("call", "ref.fa", name, "-o", "out.vcf.gz")
        assert name in message
        assert cause in message
    for name in ["cut.bam", "cut.cram"]:
        done = whorl("call", "ref.fa", "-", input=Path(name).read_bytes(), text=False, status=1)
        assert (done.stdout, b"cut short" in done.stderr) == (b"", True)
    assert (
        "needs sorting"
        in whorl("call", "ref.fa", "a.bam", "turned.sam", "-o", "out.vcf", ranks=2, status=1).stderr
    )
    Path("t.bed").write_text("c\t1\t5\nc\t9\t7\n")
    for more, status, cause in [
        (["-r", "chrC"], 1, "chr prefix"),
        (["-r", "c:601-700"], 1, "only 600 bases"),
        (["-r", "c:9-7"], 2, "should be like"),
        (["--targets", "t.bed"], 1, "t.bed: line 2"),
        (["a.bam"], 2, "twice"),
        (["--ploidy", 3], 2, "1 or 2"),
        (["--mark-duplicates"], 2, "only in reads"),
        (["--reads", "reads.fq"], 2, "not both"),
        (["--sample", "a\tb"], 2, "a tab"),
        (["-o", "out.txt"], 2, "must end in"),
    ]:
        assert cause in failure("call", "ref.fa", "a.bam", *more, status=status)
    assert not list(Path().glob("out*"))
    Path("ref.fa").write_text(f">c\n{sheet.letters[::-1]}\n")
    Path("ref.fa.fai").unlink()
    assert "another reference" in failure("call", "ref.fa", "a.cram")


def test_no_reads_give_a_header():
    done = whorl("call", "ref.fa", Sheet().save("a.bam"), "-o", "out.bcf")
    assert "no aligned read" in done.stderr
    assert bcftools("view", "out.bcf", "c").stdout.endswith("FORMAT\ta\n")


@pytest.mark.parametrize(
    ("route", "phase"), [("a.bam", "calling"), ("--reads", ""), ("--reads", "calling")]
)
def test_a_killed_run_resumes_to_the_same_bytes(route, phase):
    files = sample(30_000, 200_000)
    plain = [
        "call",
        "ref.fa",
        "-q",
        "-o",
        "out.bcf",
        route,
        *([*files, "--mark-duplicates"] if route == "--reads" else []),
    ]
    saving = [*plain, "--checkpoint", "saved", "--checkpoint-every", 0]
    journal = Path("saved/calling.results" if phase else "saved/checkpoint-000002.whorl")
    with subprocess.Popen(command_line("whorl", *saving, "-t", 1)) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size):
            pass
        process.kill()
    whorl(*saving, "--summary", "resumed.json", ranks=2)
    resumed = Path("out.bcf").read_bytes()
    whorl(*plain)
    assert resumed == Path("out.bcf").read_bytes()
    assert read_json("resumed.json")["resumed_from"] > 0
    assert "the ploidy was 2" in failure(*saving, "--ploidy", 1)


@pytest.mark.parametrize("name", ["call", "reads", "maf"])
def test_the_stored_checkpoints_open(name):
    samples = ROOT / "tests/samples"
    shutil.copytree(samples / f"checkpoint-{name}-1", "saved")
    shutil.copy(samples / "reference.fa", "ref.fa")
    arguments = {
        "call": ["call", "ref.fa", samples / "reads.sam"],
        "reads": ["call", "ref.fa", "--mark-duplicates", "--reads", samples / "reads.fq"],
        "maf": ["maf", samples / "reads.sam", "--reference", "ref.fa", "--sfs", "sfs.tsv"],
    }[name]
    expected = whorl(*arguments).stdout
    assert "sample\t50\t" in expected
    assert whorl(*arguments, "--checkpoint", "saved", "--summary", "s.json").stdout == expected
    assert read_json("s.json")["resumed_from"] == 2


@pytest.mark.long
@pytest.mark.release
def test_a_million_fold_depth_keeps_to_the_budget():
    Sheet().add(500_000, 205, (1, "")).add(500_000, 207, (1, "G")).save("deep.bam")
    calls = called("deep.bam", "--memory", "100M", "--summary", "s.json")
    assert [call.brief for call in calls] == [(200, "GT", "G", "0/1"), (207, "T", "G", "0/1")]
    assert read_json("s.json")["peak_memory_bytes"] < 120e6
