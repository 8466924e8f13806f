"""Queries derived from TPC-H, their data, and a comparison of results.

TPC-H is the work and trademark of the Transaction Processing Performance Council. Timings of these
queries are not comparable with its audited results.
"""

import math
import random
import subprocess
import sys
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]
REVENUE = "l_extendedprice * (1 - l_discount)"
PLACES = [
    ("FRANCE", "GERMANY", "EUROPE"),
    ("JAPAN", "INDIA", "ASIA"),
    ("PERU", "BRAZIL", "AMERICA"),
    ("KENYA", "MOROCCO", "AFRICA"),
]


def generate(folder: Path, scale: float) -> dict[str, Path]:
    if not all((folder / f"{table}.parquet").exists() for table in TABLES):
        program = Path(sys.executable).with_name("tpchgen-cli")
        command = [str(program), "parquet", "-s", str(scale), "--output-dir", str(folder)]
        subprocess.run(command, check=True, capture_output=True)
    return {table: folder / f"{table}.parquet" for table in TABLES}


def queries(seed: int = 0, scale: float = 1) -> dict[str, str]:
    """All 22, with parameters that the seed draws from the specification's ranges."""
    draw = random.Random(seed)
    nation, neighbour, region = draw.choice(PLACES)
    year = draw.randint(1993, 1997)
    values = {
        "revenue": REVENUE,
        "nation": nation,
        "neighbour": neighbour,
        "region": region,
        "year": f"date '{year}-01-01'",
        "month": f"date '{year}-{draw.randint(1, 10):02}-01'",
        "month_of_returns": f"date '{draw.randint(1993, 1994)}-{draw.randint(2, 12):02}-01'",
        "day": f"date '1995-03-{draw.randint(1, 31):02}'",
        "days": draw.randint(60, 120),
        "size": draw.randint(1, 50),
        "sizes": ", ".join(map(str, draw.sample(range(1, 51), 8))),
        "metal": draw.choice(["TIN", "NICKEL", "BRASS", "STEEL", "COPPER"]),
        "finish": draw.choice(["SMALL PLATED", "LARGE BRUSHED", "ECONOMY ANODIZED"]),
        "segment": draw.choice(["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY"]),
        "discount": f"0.0{draw.randint(2, 9)}",
        "colour": draw.choice(["green", "forest", "azure", "salmon", "khaki"]),
        "share": f"{0.0001 / scale:.7f}",
        "modes": str(tuple(draw.sample(["AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"], 2))),
        "words": draw.choice(["special%requests", "pending%packages", "unusual%accounts"]),
        "container": draw.choice(["MED BOX", "SM CAN", "JUMBO JAR"]),
        "large": draw.randint(300, 315) if scale >= 1 else 250,
        "codes": str(tuple(map(str, draw.sample(range(10, 35), 7)))),
        **{f"brand{n}": f"Brand#{draw.randint(1, 5)}{draw.randint(1, 5)}" for n in range(3)},
        **{f"few{n}": draw.randint(1, 10) + 10 * n for n in range(3)},
    }
    parts = Path(__file__).with_name("tpch.sql").read_text().split(";\n")[:-1]
    return {f"q{number:02}": text.format(**values) for number, text in enumerate(parts, 1)}


def are_equal(one: object, other: object) -> bool:
    """Floats agree to 1e-9, and all else exactly."""
    numbers = int | float | Decimal
    has_float = isinstance(one, float) or isinstance(other, float)
    if has_float and isinstance(one, numbers) and isinstance(other, numbers):
        both_nan = math.isnan(one) and math.isnan(other)
        return both_nan or math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return one == other


def first_difference(
    found: Sequence[Sequence[object]], expected: Sequence[Sequence[object]]
) -> str | None:
    for number, (one, other) in enumerate(zip(found, expected, strict=False)):
        if len(one) != len(other) or not all(map(are_equal, one, other)):
            return f"row {number} is {one}, not {other}"
    return None if len(found) == len(expected) else f"{len(found)} rows, not {len(expected)}"
