"""What whorl call makes of its reads."""

import subprocess
from pathlib import Path

import pytest
from calls import Sheet, bcftools, briefs, called, parse_calls
from programs import failure, read_json, whorl
from reads import make_sample, samtools
from simulated_cohorts import HEADER
from simulated_reads import Truth, f1_of_calls

TO_G, TO_C = (1, "G"), (1, "C")


@pytest.mark.parametrize("bases", [60_000, pytest.param(1_500_000, marks=pytest.mark.long)])
def test_it_is_as_right_as_bcftools_and_its_records_are_normal(bases):
    files, variants = make_sample(bases // 12, bases)
    script = 'bwa index ref.fa && bwa mem -t2 ref.fa "$@" | samtools sort -o a.bam'
    subprocess.run(["bash", "-c", script, "-", *files], check=True, capture_output=True)
    whorl("call", "ref.fa", "a.bam", "-o", "out.vcf", "--summary", "s.json")
    ours = Truth(variants, Path("ref.fa")).f1(Path("out.vcf").read_bytes())
    theirs = f1_of_calls(Path("a.bam"), Path("ref.fa"), variants)
    assert all(own >= max(other - 0.002, 0.9) for own, other in zip(ours, theirs, strict=True))
    calls = parse_calls(Path("out.vcf").read_text())
    assert parse_calls(bcftools("norm", "-c", "e", "-f", "ref.fa", "out.vcf").stdout) == calls
    passed = [call for call in calls if call.filter == "PASS"]
    summary = read_json("s.json")
    assert (summary["variants"], summary["passed"]) == (len(calls), len(passed))
    assert summary["indels"] == sum("INDEL" in call.info for call in passed)


def test_genotypes_and_their_fields():
    sheet = Sheet().add(6, 101).add(4, 101, TO_G).add(9, 450, (1, "N"))
    (call,) = called(sheet.save(), "--no-recalibration")
    assert (call.brief, call.filter) == ((101, "A", "G", "0/1"), "PASS")
    assert call.info == {"AC": "1", "AN": "2", "DP": "10", "MQ": "60", "FS": "0"}
    # Two or three errors on each strand, each 15% cheaper, against ten halves.
    costs = [round(2 * 44.77 * sum(0.85**k for k in range(n)) - 30.1) for n in (2, 3)]
    assert call.samples == [
        {"GT": "0/1", "AD": "6,4", "DP": "10", "GQ": "99", "PL": "{},0,{}".format(*costs)}
    ]
    assert call.quality == pytest.approx(costs[0] - 31.76, abs=0.6)
    assert briefs(sheet.add(8, 101, TO_G).add(8, 101, TO_C).save()) == [(101, "A", "C", "G", "1/2")]
    (call,) = called(sheet.add(1, 101).add(8, 101, TO_G).save(), "--ploidy", 1)
    assert (call.brief, call.samples[0]["PL"].count(",")) == ((101, "A", "G", "1"), 1)


@pytest.mark.parametrize(
    "doubt",
    [{"flag": 0x400}, {"flag": 0x200}, {"flag": 0x100}, {"flag": 4}, {"mapq": 0}, {"quality": "!"}],
    ids=str,
)
def test_reads_that_tell_nothing(doubt):
    assert briefs(Sheet().add(4, 101).add(12, 101, TO_G, **doubt).save()) == []


def test_limits_on_qualities():
    sam = Sheet().add(8, 101).add(8, 101, TO_G, mapq=25, quality="=").save()
    assert len(briefs(sam, "--min-mapq", 25, "--min-base-quality", 28)) == 1
    assert briefs(sam, "--min-mapq", 26) == briefs(sam, "--min-base-quality", 29) == []
    assert called(sam, "--min-qual", 500)[0].filter == "LowQual"
    assert len(briefs(Sheet().add(8, 101, TO_G, quality="*").save())) == 1


def test_overlapping_mates_count_once():
    sheet = Sheet()
    for at, change in [(101, TO_G), (420, (3, ""))]:
        sheet.add(5, at, pair=True).add(4, at, change, pair=True)
    calls = called(sheet.save(), "--gvcf")
    assert [call.samples[0]["AD"] for call in calls if "END" not in call.info] == ["5,4"] * 2
    assert max(int(call.samples[0]["DP"]) for call in calls) == 9


def test_errors_on_one_strand_are_filtered():
    (call,) = called(Sheet().add(30, 101, flag=0).add(20, 101, TO_G, flag=16).save())
    assert call.filter == "StrandBias"
    (call,) = called(Sheet().add(30, 101, flag=0).add(2000, 101, TO_G).save())
    assert (call.brief[-1], call.filter) == ("1/1", "PASS")


def test_priors():
    sheet = Sheet()
    quality = {
        base: called(sheet.add(6, 101).add(3, 101, (1, base)).save(), "--no-recalibration")[
            0
        ].quality
        for base in "GC"
    }
    assert quality["G"] - quality["C"] == pytest.approx(6.02, abs=0.05)
    sam = sheet.add(7, 101).add(2, 101, TO_C, quality="7").save()
    known = HEADER.rpartition("\t")[0] + "\nc\t101\t.\tAT\tgT,{}T\t.\t.\t.\n"
    Path("other.vcf").write_text(known.format("T"))
    Path("known.vcf").write_text(known.format("c"))
    assert briefs(sam) == briefs(sam, "--known-sites", "other.vcf") == []
    assert "DB" in called(sam, "--known-sites", "known.vcf")[0].info
    assert len(briefs(sam, "--heterozygosity", 0.1, "--ti-tv", 0.5)) == 1
    for wrong, cause in [("\nchrc\t101", "chr prefix"), ("\nc\t102", "another reference")]:
        Path("wrong.vcf").write_text(known.replace("\nc\t101", wrong))
        assert cause in failure("call", "ref.fa", sam, "--known-sites", "wrong.vcf")


def test_indels_are_left_aligned_and_share_a_record():
    sheet = Sheet().add(8, 205, (1, "")).add(8, 209, (0, "TT")).add(8, 311, (2, "")).add(8, 309)
    assert briefs(sheet.save()) == [(200, "GT", "GTTT", "G", "1/2"), (300, "GCA", "G", "0/1")]


def test_an_indel_at_a_contigs_start_has_the_base_after_it():
    sheet = Sheet()
    sheet.letters = "TCTCG" + sheet.letters[5:]
    Path("ref.fa").write_text(f">c\n{sheet.letters}\n")
    sam = sheet.add(12, 3, (0, "TC")).save()
    assert briefs(sam, "--indel-heterozygosity", 0.1) == [(1, "T", "TCT", "1/1")]


def test_reads_that_end_in_a_repeat_leave_a_homozygote_alone():
    sheet = Sheet().add(6, 305, (2, ""))
    for number in range(30):
        sheet.put(f"end{number}", 0, 261, 60, "50M", sheet.letters[260:310])
    (call,) = called(sheet.save())
    assert (call.brief, call.samples[0]["AD"]) == ((300, "GCA", "G", "1/1"), "0,6")


def test_mismatches_that_an_indel_explains_are_no_snps():
    sheet = Sheet().add(5, 420, (4, ""))
    for number in range(12):
        read = sheet.letters[380:419] + sheet.letters[423:427]
        sheet.put(f"end{number}", 16 * (number % 2), 381, 60, "43M", read)
    (call,) = called(sheet.save())
    assert ("INDEL" in call.info, call.samples[0]["AD"]) == (True, "0,17")


@pytest.mark.parametrize("new", ["", "GATTACAGGCTTAACCGTACGGATCTAGCATG"])
def test_a_long_indel_is_found_in_clipped_ends(new):
    sheet = Sheet()
    gone = 0 if new else 70
    left, right = sheet.letters[370:419], sheet.letters[419 + gone :]
    for number in range(3):
        sheet.put(f"l{number}", 0, 371, 60, f"49M{len(new) + 20}S", left + new + right[:20])
        sheet.put(
            f"r{number}", 16, 420 + gone, 60, f"{len(new) + 20}S50M", left[-20:] + new + right[:50]
        )
    (call,) = called(sheet.save())
    assert (len(call.alleles[1]) - len(call.alleles[0]), call.samples[0]["AD"]) == (
        len(new) - gone,
        "0,6",
    )


def test_depth_loses_no_variant_on_any_budget():
    sheet = Sheet().add(40_000, 205, (1, "")).add(40_000, 205).add(1500, 207, TO_G)
    bam = sheet.save("deep.bam")
    (call,) = called(bam, "--memory", "1M")
    assert (call.brief, call.filter) == ((200, "GT", "G", "0/1"), "PASS")
    assert call.samples[0]["DP"] == "81500"
    assert called(bam) == [call]


def test_overstated_qualities_are_found_out():
    sheet = Sheet(20_000)
    for start in range(1, 19_900, 5):
        read = list(sheet.letters[start - 1 : start + 63])
        # The last eight cycles are wrong a third of the time.
        for at in range(56, 64):
            if (start * 7919 + at * at * 104_729) % 97 < 32:
                read[at] = "C" if read[at] == "A" else "A"
        sheet.put(f"r{start}", 0, start, 60, "64M", "".join(read))
    sam = sheet.save()
    assert len(briefs(sam, "--no-recalibration")) > 100
    assert briefs(sam) == []


def test_variants_are_not_learnt_as_errors():
    sheet = Sheet()
    for number in range(4000):
        read = sheet.letters[50:100] + "AG"[number % 2] + sheet.letters[101:150]
        sheet.put(f"r{number}", 0, 51, 60, "100M", read, "F")
    assert briefs(sheet.save()) == [(101, "A", "G", "0/1")]
    sheet = Sheet(30_000)
    strain = "".join(
        "AC"[base == "A"] if at % 30 == 9 else base for at, base in enumerate(sheet.letters)
    )
    for start in range(0, 29_900, 50):
        sheet.put(f"r{start}", 0, start + 1, 60, "100M", strain[start : start + 100], "?")
    assert sum(call.filter == "PASS" for call in called(sheet.save(), "--ploidy", 1)) > 990


def test_gaps_that_touch_are_one_allele():
    sheet = Sheet()
    gone = sheet.letters[100:105]
    new = "CAG" if gone[-1] != "G" else "CAC"
    sam = sheet.add(20, 101, (5, new)).save()
    assert briefs(sam) == [(101, gone, new, "1/1")]


@pytest.mark.parametrize("doubt", [{"change": (1, "N")}, {"quality": "#"}, {"change": (0, "GNT")}])
def test_a_block_needs_evidence(doubt):
    blocks = called(Sheet().add(20, 101, **doubt).save(), "--gvcf")
    at = 100 if doubt.get("change") == (0, "GNT") else 101
    (own,) = [block for block in blocks if block.position <= at <= int(block.info["END"])]
    assert (own.samples[0]["GT"], own.samples[0]["GQ"]) == ("./.", "0")


def test_samples_are_called_together():
    sheet = Sheet()
    groups = "@RG\tID:1\tSM:mother\n@RG\tID:2\tSM:father\n"
    sheet.add(9, 101, TO_G, tag="RG:Z:1").add(9, 101, tag="RG:Z:2").save("parents.bam", groups)
    sheet.add(3, 101, TO_G).save("lane.cram", "@RG\tID:x\tSM:mother\n")
    sheet.add(3, 101).add(1, 101, TO_G).save("child.sam")
    Path("more").mkdir()
    sheet.add(5, 450).save("more/child.bam")
    Path("more/list").write_text('﻿# files\r\n"child.bam" \r\n\r\n')
    done = whorl("call", "ref.fa", "parents.bam", "lane.cram", "child.sam", "--list", "more/list")
    assert "FORMAT\tmother\tfather\tchild.sam\tmore/child.bam\n" in done.stdout
    (call,) = parse_calls(done.stdout)
    assert call.brief == (101, "A", "G", "1/1", "0/0", "0/1", "./.")
    assert (call.samples[0]["AD"], call.info["AN"]) == ("0,12", "6")
    assert briefs("child.sam") == []
    assert called("parents.bam", "--sample", "both")[0].samples[0]["AD"] == "9,9"
    assert "none of their read groups" in failure(
        "call", "ref.fa", sheet.add(1, 101).save("a.sam", groups)
    )


def test_blocks_cover_every_base_once():
    files, _ = make_sample(3000, 40_000)
    whorl("align", "ref.fa", *files, "--sort", "-o", "a.bam")
    records = called("a.bam", "--gvcf")
    assert [call for call in records if "END" not in call.info] == called("a.bam")
    lines = samtools("depth", "-aa", "-s", "a.bam").splitlines()
    depths = [int(line.split()[2]) for line in lines]
    covered = [0] * len(depths)
    misses = 0
    for call in records:
        end = int(call.info.get("END", call.position + len(call.alleles[0]) - 1))
        for at in range(call.position - 1, end):
            covered[at] += 1 if "END" in call.info else 1 - covered[at]
        if "END" in call.info:
            misses += int(call.samples[0]["DP"]) != min(depths[call.position - 1 : end])
    assert set(covered) == {1}
    assert misses <= 2
    assert len(records) < len(depths) / 50
    assert records[0].samples == [{"GT": "./.", "DP": "0", "GQ": "0"}]
