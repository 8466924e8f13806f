"""Made-up DNA with relatives, and the searches of it."""

import random
import subprocess
from pathlib import Path

from programs import whorl


def bases(choices, count):
    return "".join(choices.choices("ACGT", k=count))


def reverse_complement(letters):
    return letters.translate(str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD"))[::-1]


def mutated(choices, letters, rate):
    def changed(letter):
        return choices.choices(
            [
                bases(choices, 1),
                "",
                letter + bases(choices, choices.randint(1, 5)),
                choices.choice("NRYW"),
            ],
            [40, 4, 3, 1],
        )[0]

    return "".join(changed(letter) if choices.random() < rate else letter for letter in letters)


def write_fasta(path, records):
    Path(path).write_text("".join(f">{title}\n{letters}\n" for title, letters in records.items()))


def make_family(seed=0, copies=40, farthest=0.3):
    """Writes query.fa and db.fa, and returns their records."""
    choices = random.Random(seed)
    genes = {
        f"gene{at} of kind {at}": bases(choices, choices.randint(150, 1500)) for at in range(5)
    }
    genes["simple"] = bases(choices, 120) + "CA" * 20 + bases(choices, 120)
    database = {}
    for record in range(6):
        parts = []
        for gene in choices.choices(list(genes.values()), k=copies):
            copy = mutated(choices, gene[choices.randrange(60) :], choices.uniform(0, farthest))
            parts += [choices.choice([copy, reverse_complement(copy)]), bases(choices, 400)]
        database[
            f"chr{record} a made-up chromosome, " + "and so on " * record * 2 + "to the end"
        ] = "".join(parts)
    genes["stranger"] = bases(choices, 40)
    write_fasta("query.fa", genes)
    write_fasta("db.fa", database)
    return genes, database


def search(*options, **how):
    return whorl("search", "query.fa", "db.fa", "-q", *options, **how).stdout


def beside_blast(*flags):
    """What both programs print for the same command line."""
    program, kind = ("blastp", "prot") if "blastp" in flags else ("blastn", "nucl")
    if not Path(f"db.fa.{kind[0]}sq").exists():
        subprocess.run(
            ["makeblastdb", "-in", "db.fa", "-dbtype", kind], check=True, capture_output=True
        )
    flags = ["-query", "query.fa", "-db", "db.fa", *map(str, flags)]
    return whorl("search", *flags).stdout, subprocess.check_output([program, *flags], text=True)


def cells(text):
    return [line.split("\t") for line in text.splitlines()]
