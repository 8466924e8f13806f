"""whorl.call and whorl.maf."""

from pathlib import Path

import pandas as pd
import programs
import pytest
from reads import make_sample
from simulated_cohorts import cohort, write_vcf

import whorl

pytestmark = pytest.mark.release


def test_call_writes_the_commands_file():
    files, _ = make_sample(2000, 15_000)
    options = {"mark_duplicates": True, "sample": "s", "region": "chr:1-9000", "min_qual": 200}
    counts = whorl.call(Path("ref.fa"), reads=files, output="ours.bcf", gvcf=True, **options)
    flags = ["--mark-duplicates", "--sample", "s", "-r", "chr:1-9000", "--min-qual", 200, "--gvcf"]
    programs.whorl(
        "call", "ref.fa", "--reads", *files, *flags, "-o", "a.bcf", "--summary", "s.json"
    )
    for ending in ["bcf", "bcf.csi"]:
        assert Path(f"ours.{ending}").read_bytes() == Path(f"a.{ending}").read_bytes()
    assert counts.items() < programs.read_json("s.json").items()
    whorl.align("ref.fa", *files, output="a.bam", sort=True)
    assert whorl.call("ref.fa", "a.bam", output="a.vcf", ploidy=1)["heterozygous"] == 0
    for wrong, cause in [
        ({"output": "a.bam"}, "is an input"),
        ({"output": "out.vcf", "reads": files}, "not both"),
        ({"output": "out.vcf", "region": ["1"]}, "not in ref.fa"),
    ]:
        with pytest.raises(ValueError, match=cause):
            whorl.call("ref.fa", ["a.bam"], **wrong)
    assert not Path("out.vcf").exists()


def test_maf_gives_the_commands_tables():
    write_vcf(Path("a.vcf"), cohort(40, 30, 2))
    found = whorl.maf("a.vcf", sfs=True, fold=True, min_lrt=1)
    flags = ["--sfs", "sfs.parquet", "--fold", "--min-lrt", 1, "--summary", "s.json"]
    programs.whorl("maf", "a.vcf", *flags, "-o", "out.parquet")
    assert found.sites.to_pydict() == pd.read_parquet("out.parquet").to_dict("list")
    assert list(found.spectrum) == list(pd.read_parquet("sfs.parquet")["sites"])
    assert found.counts.items() < programs.read_json("s.json").items()
    assert whorl.maf([Path("a.vcf")]).spectrum is None
    with pytest.raises(ValueError, match="True or False"):
        whorl.maf("a.vcf", sfs="sfs.tsv")
