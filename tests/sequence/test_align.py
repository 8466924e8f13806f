"""The records of whorl align, against what was planted, samtools and bwa."""

import random
import subprocess
from pathlib import Path

import pytest
from dna import bases, write_fasta
from programs import read_json, whorl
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
from simulated_reads import f1_of_calls, placement


def changed(letters, *places):
    return "".join(flipped(base) if at in places else base for at, base in enumerate(letters))


def test_ends_gaps_and_unknown_letters():
    one, two = make_reference()
    one = one[:1000] + "CAAAAAAG" + one[1008:2000] + "N" * 50 + one[2050:]
    write_fasta("ref.fa", {"one": one, "two": two[:540].lower() + "R" + two[541:]})
    cases = {
        "start": (one[:80], 1, "80M", "80"),
        "over_the_end": (one[-60:] + two[:20], 2941, "60M20S", "60"),
        "adapter": (one[600:650] + changed(one[650:680], *range(30)), 601, "50M30S", "50"),
        "last_base": (changed(one[100:180], 79), 101, "80M", f"79{one[179]}0"),
        "deletion": (one[960:1004] + one[1005:1041], 961, "41M1D39M", "41^A39"),
        "insertion": (one[960:1004] + "AA" + one[1004:1040], 961, "41M2I39M", "80"),
        "gap_near_an_end": (one[900:1004] + one[1006:1014], 901, "101M2D11M", "101^AA11"),
        "long_gap": (one[1200:1280] + one[1340:1420], 1201, "80M60D80M", None),
        "into_n": (one[1940:2000] + "ACG", 1941, "60M3S", "60"),
        "with_n": (one[700:740] + "N" + one[741:780], 701, "80M", f"40{one[740]}39"),
        "over_r": (two[500:580], 501, "80M", "40R39"),
    }
    for turn, flag in [(str, 0), (flipped, 16)]:
        found = aligned("-", input=fastq({name: turn(case[0]) for name, case in cases.items()}))
        for record, (letters, position, cigar, differences) in zip(
            found, cases.values(), strict=True
        ):
            assert (record.flag, record.letters, record.position) == (flag, letters, position)
            if differences is None:
                assert "M60D" in record.cigar
            else:
                assert (record.cigar, record.tags["MD"], record.quality) == (cigar, differences, 60)
    lost = {"empty": "", "tiny": one[:12], "low": one[:29], "n": "N" * 80}
    assert [record[1:6] for record in aligned("-", input=fastq(lost))] == [(4, "*", 0, 0, "*")] * 4
    assert aligned("-", "-T", 25, input=fastq(lost))[2].cigar == "29M"


def test_a_chimeric_read_has_a_supplementary_record():
    one, two = make_reference()
    write_fasta("ref.fa", {"one": one[:870] + "N" * 20, "two": two[:750] + "N" * 20})
    read = fastq({"read": one[800:870] + flipped(two[700:750])})
    first, second = aligned("-", input=read)
    assert (*first[1:6], first.tags["SA"]) == (
        0,
        "one",
        801,
        60,
        "70M50S",
        "two,701,-,50M70S,60,0;",
    )
    assert (*second[1:6], second.letters) == (2064, "two", 701, 60, "50M70H", two[700:750])
    assert second.tags["SA"] == "one,801,+,70M50S,60,0;"
    second = aligned("-", "-Y", "-M", input=read)[1]
    assert (second.flag, second.cigar, second.letters) == (272, "50M70S", flipped(first.letters))


@pytest.mark.parametrize("before", [40, 70, 100])
def test_a_read_across_a_boundary_has_both_parts(before):
    one, _ = make_reference()
    read = fastq({"read": one[1000 - before : 1150 - before]})
    for contigs, skipped in [
        ({"a": one[:1000], "b": one[1000:]}, 0),
        ({"a": one[:1000] + "N" * 10 + one[1010:]}, 10),
    ]:
        write_fasta("ref.fa", contigs)
        assert {record.cigar for record in aligned("-", "-Y", input=read)} == {
            f"{before}M{150 - before}S",
            f"{before + skipped}S{150 - before - skipped}M",
        }


def test_mates_that_are_weak_or_full_of_n():
    one, _ = make_reference()
    blurred = "N".join(one[at : at + 20] for at in (1000, 1021)) + "N" * 30
    files = write_pairs(
        {
            "weak": (one[100:125], flipped(one[300:325])),
            "blurred": (blurred, ""),
        }
    )
    found = aligned(*files)
    assert [record.flag for record in found] == [99, 147, 73, 133]
    assert found[2].quality >= 30


def test_amplicons_that_come_in_runs_are_proper_or_named():
    one, _ = make_reference()
    files = write_pairs(
        {
            f"{size}-{copy}": (one[:50], flipped(one[size - 50 : size]))
            for size in range(180, 400, 40)
            for copy in range(1500)
        }
    )
    assert all(record.flag & 2 for record in aligned(*files))
    done = whorl("align", "ref.fa", *files, "-I", "200,10,230,170")
    assert "12,000 reads face their mates, but not at the expected 170 to 230" in done.stderr
    write_pairs({at: (flipped(one[at : at + 50]), one[at + 300 : at + 350]) for at in range(50)})
    assert "few mates face each other" in whorl("align", "ref.fa", *files).stderr


def test_pairs():
    one, two = make_reference()
    write_fasta("ref.fa", {"one": one, "two": two + one[1200:1300]})
    files = write_pairs(
        {
            "plain": (flipped(one[320:400]), one[100:180]),
            "repeat": (one[1000:1080], flipped(one[1210:1290])),
            "rescued": (one[1500:1580], flipped(changed(one[1720:1800], *range(12, 80, 13)))),
            "lost": (flipped(one[2000:2080]), bases(random.Random(9), 80)),
            "apart": (one[2200:2280], flipped(two[100:180])),
            "far": (one[100:180], flipped(one[2500:2580])),
        }
    )
    found = aligned(*files, "-I", "300,20", "-R", r"@RG\tID:x 1\tSM:y", "--summary", "s.json")
    assert [(r.flag, r.position, r.mate_contig, r.mate_position, r.size) for r in found] == [
        (83, 321, "=", 101, -300), (163, 101, "=", 321, 300),
        (99, 1001, "=", 1211, 290), (147, 1211, "=", 1001, -290),
        (99, 1501, "=", 1721, 300), (147, 1721, "=", 1501, -300),
        (89, 2001, "=", 2001, 0), (165, 2001, "=", 2001, 0),
        (97, 2201, "two", 101, 0), (145, 101, "one", 2201, 0),
        (97, 101, "=", 2501, 2480), (145, 2501, "=", 101, -2480),
    ]  # fmt: skip
    assert (found[3].quality, found[3].tags["XS"], found[7].tags["MC"]) == (40, 80, "80M")
    assert {record.tags["RG"] for record in found} == {"x 1"}
    summary = read_json("s.json")
    assert [summary[key] for key in ["reads", "mapped", "properly_paired", "rescued"]] == [
        12,
        11,
        6,
        1,
    ]


def test_samtools_changes_nothing():
    files, _ = make_sample(error=0.02)
    whorl("align", "ref.fa", *files, "-o", "out.bam")
    records = stored("out.bam")
    assert parse(samtools("calmd", "out.bam", "ref.fa")) == records
    fixed = parse(samtools("fixmate", "-O", "sam", "out.bam", "-"))
    assert sorted(record[:9] for record in fixed) == sorted(record[:9] for record in records)
    assert {record[:2]: record.tags for record in fixed} == {r[:2]: r.tags for r in records}


@pytest.mark.parametrize("ending", ["bam", "cram"])
def test_sorted_files_and_their_indexes(ending):
    files, _ = make_sample(9000)
    whorl("align", "ref.fa", *files, "-o", "plain.sam")
    whorl("align", "ref.fa", *files, "-o", f"plain.{ending}")
    assert stored(f"plain.{ending}") == stored("plain.sam")
    samtools("sort", "-o", "theirs.bam", "plain.sam")
    samtools("index", "theirs.bam")
    whorl("align", "ref.fa", *files, "--sort", "--memory", "1M", "-o", f"ours.{ending}")
    for region in [[], ["chr:30000-31000"], ["chr:99000"]]:
        assert stored(f"ours.{ending}", *region) == stored("theirs.bam", *region) != []
    assert samtools("idxstats", f"ours.{ending}") == samtools("idxstats", "theirs.bam")


def test_duplicates_are_those_of_samtools():
    files, _ = make_sample(12_000, 2000, insert=200)
    flags = ["--mark-duplicates", "--memory", "1M", "--summary", "s.json"]
    ours = aligned(*files, *flags)
    whorl("align", "ref.fa", *files, "-o", "plain.bam")
    assert [r._replace(flag=r.flag & ~1024) for r in ours] == stored("plain.bam")
    samtools("fixmate", "-m", "plain.bam", "fixed.bam")
    samtools("sort", "-o", "sorted.bam", "fixed.bam")
    theirs = parse(samtools("markdup", "-m", "s", "-O", "sam", "sorted.bam", "-"))
    marked = [{r.name for r in some if r.flag & 0xD00 == 1024} for some in (ours, theirs)]
    assert 2 * len(marked[0]) == 2 * len(marked[1]) == read_json("s.json")["duplicates"] > 200
    # Copies of equal merit are a matter of choice.
    assert len(marked[0] - marked[1]) < 0.03 * len(marked[0])
    assert sorted(r[:4] for r in aligned(*files, *flags, "--sort")) == sorted(r[:4] for r in ours)


def test_a_lone_read_yields_to_a_pair_and_clips_do_not_hide_a_copy():
    one, _ = make_reference()
    first, second = one[100:180], flipped(one[320:400])
    files = write_pairs(
        {
            "lone": (first, ""),
            "kept": (first, second),
            "clipped": (second, changed(first, 0, 1, 2, 3)),
            "other": (first, flipped(one[321:401])),
        }
    )
    found = aligned(*files, "--mark-duplicates")
    assert [record.flag >> 10 for record in found] == [1, 0, 0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize(
    "flags", [["-o", "out.bam"], ["--sort", "--mark-duplicates", "-o", "out.cram"]]
)
def test_the_same_records_on_any_threads_and_ranks(flags):
    files, _ = make_sample(9000)
    results = []
    for threads, ranks in [(1, 1), (3, 1), (2, 3)]:
        whorl("align", "ref.fa", *files, *flags, "-t", threads, ranks=ranks)
        results.append((stored(flags[-1]), Path(flags[-1]).read_bytes()[2000:][-300_000:]))
        Path("ref.fa.whorl-index").unlink()
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("length", [36, 150, 300])
def test_as_accurate_as_bwa(length):
    files, _ = make_sample(
        6000, 300_000, length=length, insert=length + 250, short_share=0.03 * (length > 36)
    )
    subprocess.run(["bwa", "index", "ref.fa"], check=True, capture_output=True)
    bwa = subprocess.run(["bwa", "mem", "ref.fa", *files], capture_output=True, text=True).stdout
    theirs = placement(bwa.splitlines())
    ours = placement(whorl("align", "ref.fa", *files, "--summary", "s.json").stdout.splitlines())
    assert ours.reads == theirs.reads == 12_000
    # Reads in equal copies are placed by chance.
    assert ours.right > theirs.right - 0.005 * ours.reads
    assert ours.confident > theirs.confident - 0.01 * ours.reads
    assert ours.confident_wrong <= 1
    assert read_json("s.json")["dynamic_programming"] < ours.reads / 2


@pytest.mark.long
def test_bcftools_calls_as_well_as_from_bwa():
    files, variants = make_sample(170_000, 2_000_000)
    script = "bwa index ref.fa && bwa mem -t 2 ref.fa r?.fq.gz | samtools sort -o bwa.bam"
    subprocess.run(script, shell=True, check=True, capture_output=True)
    whorl("align", "ref.fa", *files, "--sort", "-o", "whorl.bam", timeout=900)
    ours, theirs = (
        f1_of_calls(Path(f"{n}.bam"), Path("ref.fa"), variants) for n in ["whorl", "bwa"]
    )
    assert ours[0] > theirs[0] - 0.005
    assert ours[1] > theirs[1] - 0.01


@pytest.mark.long
@pytest.mark.release
@pytest.mark.parametrize(("mebibytes", "threads"), [(150, 2), (210, 4), (330, 8)])
def test_sorting_keeps_to_the_budget(mebibytes, threads):
    files, _ = make_sample(400_000)
    flags = ["--sort", "--mark-duplicates", f"--memory={mebibytes}M", "--summary=s.json"]
    done = whorl("align", "ref.fa", *files, *flags, "-t", threads, "-o", "out.bam")
    assert "warning" not in done.stderr
    assert read_json("s.json")["peak_memory_bytes"] < mebibytes << 20
    assert samtools("view", "-c", "-F", 0x900, "out.bam") == "800000\n"
