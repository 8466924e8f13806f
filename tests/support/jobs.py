"""Commands that elastic workers can run, with their inputs."""

import random
from pathlib import Path

import numpy as np
from dna import bases, make_family, mutated, write_fasta
from programs import blobs, whorl
from proteins import make_proteins, protein

OUTPUTS = ["--model", "out.model", "-o", "out.npy"]


def kmeans(rows=20_000, clusters=40, iterations=25):
    np.save("data.npy", blobs(rows, 30).astype(np.float32))
    return ["kmeans", "data.npy", "-k", clusters, "--tol=0", f"--max-iter={iterations}", *OUTPUTS]


def mds(rows=1500, iterations=20):
    np.save("data.npy", blobs(rows, 6))
    return ["mds", "data.npy", "--tol=0", f"--max-iter={iterations}", *OUTPUTS]


def pairwise(count=200):
    choices = random.Random(0)
    write_fasta("all.fa", {f"p{at}": protein(choices, 300) for at in range(count)})
    return ["pairwise", "all.fa", "--cigar", "-o", "out.tsv"]


def search():
    make_family()
    return ["search", "query.fa", "db.fa", "--task", "blastn", "--outfmt", 0, "-o", "out.txt"]


def blastp():
    make_proteins()
    return ["search", "query.fa", "db.fa", "--task", "blastp", "--seg", "yes", "-o", "out.tsv"]


def long_search():
    choices = random.Random(1)
    letters = np.random.default_rng(1).choice(list(b"ACGT"), 24_000_000).astype(np.uint8)
    genome = letters.tobytes().decode()
    write_fasta("db.fa", {"genome": genome})
    starts = choices.sample(range(len(genome) - 999), 3000)
    write_fasta(
        "query.fa",
        {
            f"q{at}": mutated(choices, genome[at : at + 300], 0.1) + bases(choices, 300)
            for at in starts
        },
    )
    return ["search", "query.fa", "db.fa", "--task", "blastn", "-o", "out.tsv"]


def sharded(command, count):
    return [*command, "--shards", count] if command[0] in ("kmeans", "mds") else command


def take_outputs():
    found = {path.name: path.read_bytes() for path in Path().glob("out.*")}
    for name in found:
        Path(name).unlink()
    assert found
    return found


def run_alone(command):
    whorl(*command)
    return take_outputs()


def assert_nothing_is_left(fleet):
    assert set(fleet.ask("keys", "*").split()) <= {"whorl:news", "whorl:workers"}
    assert not list(Path(fleet.store).iterdir())
