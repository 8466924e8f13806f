"""Real sequences from Debian's packages, as databases and queries.

Human chromosome X (GRCh37) is from smalt-examples, the bacteria from ragout-examples, and GenBank's
human genes from emboss-test. The proteins are UniProtKB's, from mmseqs2-examples, and the fruit
fly's chromosome 2R is from augustus-doc.
"""

import gzip
import random
import re
from pathlib import Path

Records = list[tuple[str, str]]
BACTERIA = Path("/usr/share/doc/ragout/examples")
CHROMOSOME_X = Path("/usr/share/doc/smalt/test/data/hs37chrXtrunc.fa.gz")
GENBANK = Path("/usr/share/EMBOSS/test/genbank/gbpri1.seq")
FLY = Path("/usr/share/doc/augustus/tutorial/data/chr2R.fa")
PROTEINS = Path("/usr/share/doc/mmseqs2/example-data")


def read(path: Path) -> Records:
    records = [
        record.partition("\n")
        for record in gzip.decompress(path.read_bytes()).decode()[1:].split("\n>")
    ]
    return [
        (title.split()[0].replace("|", "_"), lines.replace("\n", "")) for title, _, lines in records
    ]


def letters_of(path: Path) -> dict[str, str]:
    records = (record.partition("\n") for record in path.read_text().split(">")[1:])
    return {name: lines.replace("\n", "").upper() for name, _, lines in records}


def bacterium(species: str, strain: str) -> Records:
    return read(BACTERIA / species / "references" / f"{strain}.fasta.gz")


def write(path: Path, records: Records) -> None:
    with path.open("w") as file:
        for name, letters in records:
            lines = (letters[at : at + 70] for at in range(0, len(letters), 70))
            print(f">{name}", *lines, sep="\n", file=file)


def pieces(sources: list[str], count: int, shortest: int, longest: int) -> Records:
    choices = random.Random(1)
    found = []
    for number in range(count):
        source = choices.choice(sources)
        start = choices.randrange(len(source) - longest)
        found.append((f"gene{number}", source[start : start + choices.randint(shortest, longest)]))
    return found


def prepare(folder: Path) -> Path:
    """Writes NAME.fa for each query, and returns the database."""
    human = read(CHROMOSOME_X)[0][1]
    database = [("chrX", human[:35_000_000]), *bacterium("E.Coli", "DH1")]
    for species, strains in [
        ("V.Cholerae", ["H1", "O395"]),
        ("S.Aureus", ["COL", "RF122"]),
        ("H.Pylori", ["G27", "ELS37"]),
    ]:
        database += [record for strain in strains for record in bacterium(species, strain)]
    write(folder / "db.fa", database)
    coli, aureus = bacterium("E.Coli", "MG1655-K12")[0][1], bacterium("S.Aureus", "N315")[0][1]
    entries = GENBANK.read_text().split("\nORIGIN")[1:]
    region = max((re.sub("[^A-Za-z]", "", entry.split("\n//")[0]) for entry in entries), key=len)
    for name, records in {
        "coli-2kb": [("coli", coli[1_000_000:1_002_000])],
        "coli-100kb": [("coli", coli[4_150_000:4_250_000])],
        "bacterial-genes": pieces([coli, aureus], 300, 400, 1800),
        "human-2kb": [("human", human[48_500_000:48_502_000])],
        "human-100kb": [("human", human[40_000_000:40_100_000])],
        "human-genes": pieces([region], 200, 600, 1400),
    }.items():
        write(folder / f"{name}.fa", records)
    return folder / "db.fa"
