"""Made-up proteins with relatives."""

import random

from dna import write_fasta

ACIDS = "ARNDCQEGHILKMFPSTWYV"
SHARES = [78, 51, 45, 54, 19, 43, 63, 74, 22, 51, 90, 57, 22, 39, 52, 71, 58, 13, 32, 64]


def protein(choices, count):
    """Each has a composition of its own."""
    shares = [share * choices.lognormvariate(0, 0.3) for share in SHARES]
    return "".join(choices.choices(ACIDS, shares, k=count))


def relative(choices, letters, rate):
    def changed(letter):
        longer = letter + protein(choices, choices.randint(1, 6))
        return choices.choices([longer[-1], "", longer, choices.choice("XBZ")], [90, 4, 3, 0.3])[0]

    return "".join(changed(letter) if choices.random() < rate else letter for letter in letters)


def make_proteins(seed=0, copies=200, farthest=0.7):
    """Writes query.fa and db.fa, and returns their records."""
    choices = random.Random(seed)
    queries = {f"p{at} of kind {at}": protein(choices, choices.randint(60, 600)) for at in range(6)}
    queries["dull"] = (
        protein(choices, 90) + "".join(choices.choices("QQQPS", k=30)) + protein(choices, 90)
    )
    database = {}
    for record in range(copies):
        parts = [protein(choices, choices.randrange(60))]
        for parent in choices.sample(list(queries.values()), choices.choice([1, 1, 2])):
            parts += [
                relative(choices, parent[choices.randrange(30) :], choices.uniform(0, farthest))
            ]
        database[f"s{record} a made-up protein"] = "".join(parts)
    write_fasta("query.fa", queries)
    write_fasta("db.fa", database)
    return queries, database
