"""whorl.align and whorl.index."""

from pathlib import Path

import programs
import pytest
from reads import make_sample, stored

import whorl

pytestmark = pytest.mark.release


def test_it_writes_the_commands_file():
    files, _ = make_sample(2000, 5000)
    assert whorl.index("ref.fa") == Path("ref.fa.whorl-index")
    group = "@RG\tID:a"
    counts = whorl.align(
        Path("ref.fa"), *files, output="ours.bam", read_group=group, sort=True, mark_duplicates=True
    )
    flags = ["-R", group, "--sort", "--mark-duplicates", "--summary", "s.json"]
    programs.whorl("align", "ref.fa", *files, *flags, "-o", "theirs.bam")
    assert stored("ours.bam", "chr") == stored("theirs.bam", "chr")
    assert counts.items() < programs.read_json("s.json").items()
    assert counts["duplicates"] > 0
    for wrong, cause in [
        ({"output": "ref.fa"}, "is an input"),
        ({"output": "out.sam", "phred": 40}, "33 or 64"),
        ({"output": "out.sam", "interleaved": True}, "out of step"),
    ]:
        with pytest.raises(ValueError, match=cause):
            whorl.align("ref.fa", files[0], **wrong)
    assert not Path("out.sam").exists()
