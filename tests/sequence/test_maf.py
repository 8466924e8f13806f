"""whorl maf."""

import gzip
import resource
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from calls import Sheet, bcftools, called, estimated
from programs import command_line, failure, read_json, whorl
from simulated_cohorts import cohort, header, solved, worst_errors, write_vcf


def write(*records, name="a.vcf"):
    """Each is REF, ALT, FORMAT and the samples, between spaces."""
    rows = [record.split() for record in records]
    lines = (
        "\t".join(["c", str(at), ".", *row[:2], *"...", *row[2:]]) for at, row in enumerate(rows, 1)
    )
    Path(name).write_text(header(len(rows[0]) - 3) + "\n".join(lines) + "\n")
    return name


def as_bcf(name, kind="b"):
    bcftools("view", f"-O{kind}", "-o", "a.out", name)
    return "a.out"


@pytest.mark.parametrize(("people", "depth"), [(10_000, 1.5), (300, 4), (40, 400), (7, 40_000)])
def test_it_agrees_with_bisection_in_every_container(people, depth):
    sites = cohort(25, people, depth)
    write_vcf(Path("a.vcf"), sites, "./.:{},{},{}:3", "GT:PL:DP")
    expected = whorl("maf", "a.vcf").stdout
    assert max(worst_errors(expected.splitlines()[1:], sites)) < 1e-7
    for kind in "zub":
        assert whorl("maf", as_bcf("a.vcf", kind)).stdout == expected
    assert (
        whorl("maf", "-", input=Path("a.out").read_bytes(), text=False).stdout.decode() == expected
    )
    write_vcf(Path("gl.vcf"), [-costs / 10 - 1 for costs in sites], keys="GL")
    for name in ["gl.vcf", as_bcf("gl.vcf")]:
        assert max(worst_errors(whorl("maf", name).stdout.splitlines()[1:], sites)) < 1e-5


def test_the_stated_rules():
    write(
        "A G PL 0,9,90 30,0,30 . 0,0,0",
        "a g,<*> GT:PL 0/0:0,9,90,9,90,90 0/0:30,0,30,33,33,63 ./. ./.:5,.,0,1,1,1",
        "A <NON_REF>,G GL:PL .:0,9,90,9,90,90 .:30,33,63,0,33,30 . .",
        "A G PL 90,9,0 30,0,30 . .",
        "A G PL 0,5000 5000,0 5000,0 5000,0,5000",
        "A G PL 30,0,30 . . .",
        "A G PL 0,9,90 . . .",
        "A G,T PL 0,1,2,3,4,5 . . .",
        "AT A PL 0,9,90 . . .",
        "A <*> PL 0,9,90 . . .",
        "A G GT 0/1 0/1 0/1 0/1",
        "A G PL . 0,0,0 7,7 .",
    )
    frequency, ratio, _ = solved(np.array([[0, 9, 90], [30, 0, 30]]))
    usual = (pytest.approx(frequency), pytest.approx(ratio), 2)
    for name in ["a.vcf", as_bcf("a.vcf")]:
        rows = [row[2:] for row in estimated(name, "--summary", "s.json")]
        assert rows[:4] == [("A", "G", *usual)] * 3 + [("G", "A", *usual)]
        assert rows[4][:3] == ("G", "A", pytest.approx(0.4))
        assert rows[5][:3] == ("A", "G", 0.5)
        assert rows[6:] == [("A", "G", 0, 0, 1)]
        kinds = [
            "multiallelic",
            "not_snps",
            "without_alt",
            "without_likelihoods",
            "without_information",
        ]
        assert [read_json("s.json")[f"skipped_{kind}"] for kind in kinds] == [1, 1, 1, 1, 1]
    assert [row[1] for row in estimated("a.vcf", "--min-lrt", 20)] == [5]
    assert [row[1] for row in estimated("a.vcf", "--min-maf", 0.3)] == [5, 6]


def test_text_as_people_save_it():
    write_vcf(Path("a.vcf"), cohort(9, 5, 3))
    text, expected = Path("a.vcf").read_bytes(), estimated("a.vcf")
    bare = b"".join(
        line for at, line in enumerate(text.splitlines(True)) if at == 0 or b"##" not in line
    )
    for other in [
        text.replace(b"\n", b"\r\n"),
        text[:-1],
        text.replace(b"\n", b"\t\n\n"),
        b"\xef\xbb\xbf" + text,
        gzip.compress(text[:700]) + gzip.compress(text[700:]),
        bare,
        bare[bare.index(b"#CHROM") :],
    ]:
        Path("b.vcf").write_bytes(other)
        assert estimated("b.vcf") == expected
        assert estimated("b.vcf", "-r", "c:20-30") == expected[1:3]


def test_bad_input_is_named():
    good = "A G PL 0,9,90 30,0,30"
    for record, cause in [
        ("A G PL 0,9,90", "at c:2: it has 1 sample, and the header has 2"),
        ("A G PL 0,9,90 0,9,90 0,9,90", "it has 3 samples"),
        ("A G PL 0,9,90 1,2,3,4", "has 4 likelihoods"),
        ("A G PL 0,9,90 92,12,", "'92,12,' is not a list"),
        ("A G PL 0,9,90 1;2;3", "'1;2;3' is not a list"),
    ]:
        assert cause in failure("maf", write(good, record), "-o", "out.tsv")
    assert "neither PL nor GL" in failure("maf", write("A G GT 0/1 0/0"), "-o", "out.tsv")
    text = Path(write(good)).read_text()
    bcf = Path(as_bcf("a.vcf")).read_bytes()
    for content, cause in [
        ((text + text).encode(), "second header"),
        (text.encode() + b"c 5 . A G\n", "not a record"),
        (bcf[:-28], "cut short"),
        (gzip.decompress(bcf)[:-3], "cut short"),
        (b"a,b\n1,2\n", "not VCF, BCF, BAM"),
    ]:
        Path("bad").write_bytes(content)
        assert "bad: " in (message := failure("maf", "bad", "-o", "out.tsv"))
        assert cause in message
    assert b"cut short" in whorl("maf", "-", input=bcf[:-28], text=False, status=1).stderr
    assert "ploidy is given as 1" in failure("maf", "a.vcf", "--ploidy", 1)
    assert "chr prefix" in failure("maf", "a.vcf", "-r", "chrc")
    for more in [["a.out"], ["--min-mapq", 5], ["--all-sites"], ["--fold"], ["--min-maf", 0.7]]:
        failure("maf", "a.vcf", *more, status=2)
    assert not Path("out.tsv").exists()


def test_regions_ranks_and_checkpoints_change_no_row():
    write_vcf(Path("a.vcf"), cohort(3000, 100, 2))
    whole = estimated("a.vcf", "--sfs", "one.tsv", "-t", 1)
    for kind, index in [("z", "-t"), ("b", "-c")]:
        for stale in Path().glob("a.out.*"):
            stale.unlink()
        bcftools("index", index, as_bcf("a.vcf", kind))
        assert (
            estimated("a.out", "-r", "c:17000-25000", "-r", "c:29990-")
            == whole[1699:2500] + whole[-2:]
        )
    saving = ["maf", "a.vcf", "--sfs", "two.tsv", "--checkpoint", "saved", "--checkpoint-every", 0]
    with subprocess.Popen(command_line("whorl", *saving, "-t", 1, "-o", "out.tsv")) as process:
        while process.poll() is None and not list(Path("saved").glob("*.whorl")):
            pass
        process.kill()
    assert estimated(*saving[1:], "--summary", "s.json", ranks=3) == whole
    assert Path("two.tsv").read_bytes() == Path("one.tsv").read_bytes()
    assert read_json("s.json")["resumed_from"] > 0


def test_the_spectrum_of_certain_genotypes_is_their_histogram():
    none, one, two = "0,300,3000", "3000,0,3000", "3000,300,0"
    write(
        *(
            f"A G PL {' '.join(own)}"
            for own in [[none, none]] * 4 + [[none, one]] * 2 + [[two, one]]
        )
    )
    for more, expected in [([], [4, 2, 0, 1, 0]), (["--fold"], [4, 3, 0])]:
        whorl("maf", "a.vcf", "--sfs", "sfs.csv", "--min-lrt", 9, *more)
        table = pd.read_csv("sfs.csv")
        assert list(table["count"]) == list(range(len(expected)))
        assert list(table["sites"]) == pytest.approx(expected, abs=1e-6)
        assert table["share"].sum() == pytest.approx(1)
    whorl("maf", write("A G PL 0,900 900,0 900,0"), "--ploidy", 1, "--sfs", "sfs.csv")
    assert list(pd.read_csv("sfs.csv")["sites"]) == pytest.approx([0, 0, 1, 0], abs=1e-6)


def test_the_spectrum_of_ten_thousand_people():
    sites = cohort(30, 10_000, 1)
    write_vcf(Path("a.vcf"), sites)
    whorl("maf", "a.vcf", "--sfs", "sfs.parquet")
    table = pd.read_parquet("sfs.parquet")
    assert (len(table), table["sites"].sum()) == (20_001, pytest.approx(30))
    mean = sum(solved(costs)[0] for costs in sites) / 30
    assert table["count"] @ table["share"] / 20_000 == pytest.approx(mean, rel=0.01)


def test_alignments_give_the_callers_likelihoods():
    sheet, files = Sheet(), []
    for person, (own, others) in enumerate([(2, 0), (1, 2), (0, 3), (0, 1), (0, 0), (0, 2)]):
        sheet.add(own, 101).add(others, 101, (1, "G")).add(person == 2, 101, (1, "C"), quality="+")
        sheet.add(2, 450, (1, "AC"[person % 2] if sheet.letters[449] in "GT" else "GT"[person % 2]))
        files.append(sheet.save(f"{person}.{'cram' if person == 1 else 'bam'}"))
    costs = np.array([sample["PL"].split(",") for sample in called(*files)[0].samples], int)
    frequency, ratio, people = solved(costs)
    first, second = estimated(
        *files, "--reference", "ref.fa", "--sfs", "sfs.tsv", "--summary", "s.json"
    )
    assert first == (
        "c",
        101,
        "G",
        "A",
        pytest.approx(1 - frequency, abs=0.005),
        pytest.approx(ratio, rel=0.02),
        people,
    )
    assert (sheet.letters[449] in second[2:4], second[4]) == (False, pytest.approx(0.5))
    everywhere = estimated(*files, "--reference", "ref.fa", "--all-sites", ranks=2)
    assert [row for row in everywhere if row[4] > 0] == [first, second]
    assert pd.read_table("sfs.tsv")["sites"].sum() == pytest.approx(len(everywhere))
    assert "--reference" in failure("maf", *files)
    plain = estimated("1.sam", *files[:1], *files[2:])
    assert plain[0][:5] == (*first[:4], pytest.approx(first[4], abs=0.005))


def test_errors_make_no_singletons():
    sheet, random = Sheet(8000), np.random.default_rng(0)
    codes = np.array(["ACGT".index(base) for base in sheet.letters])
    for number, start in enumerate(random.integers(7900, size=20 * 3 * 80)):
        slips = (random.random(100) < 0.01) * random.integers(1, 4, 100)
        read = "".join("ACGT"[code % 4] for code in codes[start : start + 100] + slips)
        sheet.put(f"r{number}", 0, start + 1, 60, "100M", read, "5", f"RG:Z:{number % 20}")
    sam = sheet.save("a.sam", "".join(f"@RG\tID:{one}\tSM:{one}\n" for one in range(20)))
    for more in [["--reference", "ref.fa"], []]:
        assert estimated(sam, *more, "--sfs", "sfs.tsv") == estimated(sam, *more)
        assert pd.read_table("sfs.tsv")["share"][0] > 0.995


def test_more_files_than_may_be_open():
    sheet = Sheet()
    kinds = [
        Path(sheet.add(12 - others, 101).add(others, 101, (1, "G")).save("a.bam")).read_bytes()
        for others in (0, 6)
    ]
    for person in range(400):
        Path(f"{person}.bam").write_bytes(kinds[person % 4 == 0])
    Path("list").write_text("".join(f"{person}.bam\n" for person in range(400)))
    (row,) = estimated(
        "--list",
        "list",
        "--reference",
        "ref.fa",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)),
    )
    assert (row[1:5], row[6]) == ((101, "A", "G", pytest.approx(0.125, abs=1e-3)), 400)
