"""How well the rows of whorl search agree with those of BLAST+. For the tests and the benchmark."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

STRONG = 1e-10


class Row(NamedTuple):
    """Of the twelve standard columns."""

    pair: tuple[str, str, bool]
    query: range
    subject: range
    evalue: float
    counts: tuple[str, ...]
    text: str

    @classmethod
    def parse(cls, line: str) -> "Row":
        cells = line.split("\t")
        query_first, query_last, start, end = map(int, cells[6:10])
        query, subject = (
            range(query_first, query_last + 1),
            range(min(start, end), max(start, end) + 1),
        )
        pair = (cells[0], cells[1], start > end)
        return cls(pair, query, subject, float(cells[10]), tuple(cells[3:6]), line)

    def bins(self) -> Iterator[tuple[object, int]]:
        return (
            (self.pair, at) for at in range(self.subject.start >> 10, (self.subject.stop >> 10) + 1)
        )

    def is_half_under(self, other: "Row") -> bool:
        return all(
            2 * (min(own.stop, its.stop) - max(own.start, its.start)) >= len(own)
            for own, its in [(self.query, other.query), (self.subject, other.subject)]
        )


def unmatched(rows: list[Row], others: list[Row]) -> list[Row]:
    """Those of which no other row covers half, in both sequences."""
    texts = {other.text for other in others}
    by_bin = defaultdict(list)
    for other in others:
        for place in other.bins():
            by_bin[place].append(other)
    return [
        row
        for row in rows
        if row.text not in texts
        and not any(row.is_half_under(other) for place in row.bins() for other in by_bin[place])
    ]


@dataclass(frozen=True)
class Agreement:
    """The first four are shares of BLAST's rows. Strong ones have an E-value of at most 1e-10."""

    strong_found: float
    found: float
    strong_same: float
    rows: float
    strong_extra: int
    misprinted: int

    @classmethod
    def of(cls, own_text: str, blast_text: str) -> "Agreement":
        own, blast = (list(map(Row.parse, text.splitlines())) for text in (own_text, blast_text))
        missed = unmatched(blast, own)
        strong = [row for row in blast if row.evalue <= STRONG]
        texts = {row.text for row in own}
        printed = {(row.pair, row.query, row.subject, row.counts): row.text for row in own}
        return cls(
            1 - sum(row.evalue <= STRONG for row in missed) / max(len(strong), 1),
            1 - len(missed) / max(len(blast), 1),
            1 - sum(row.text not in texts for row in strong) / max(len(strong), 1),
            len(own) / len(blast) if blast else 1.0 + len(own),
            sum(row.evalue <= STRONG for row in unmatched(own, blast)),
            sum(
                printed.get((row.pair, row.query, row.subject, row.counts), row.text) != row.text
                for row in blast
            ),
        )

    def is_close(self) -> bool:
        return (
            self.strong_found >= 0.99
            and self.found >= 0.9
            and self.strong_same >= 0.7
            and self.rows <= 1.15
        )


@dataclass(frozen=True)
class PairAgreement:
    """For proteins, by the best row of each query and subject. Shares are of BLAST's pairs."""

    strong_found: float
    found: float
    strong_within_a_percent: float
    strong_rows: float

    @classmethod
    def of(cls, own_text: str, blast_text: str) -> "PairAgreement":
        def figures(text: str) -> list[tuple[tuple[str, str], float, float]]:
            rows = (line.split("\t") for line in text.splitlines())
            return [((row[0], row[1]), float(row[10]), float(row[11])) for row in rows]

        all_rows = figures(own_text), figures(blast_text)
        own, blast = ({pair: rest for pair, *rest in reversed(rows)} for rows in all_rows)
        strong = [pair for pair, (evalue, _) in blast.items() if evalue <= STRONG]
        within = [
            pair
            for pair in strong
            if pair in own
            and all(
                math.isclose(*two, rel_tol=0.01) for two in zip(own[pair], blast[pair], strict=True)
            )
        ]
        own_rows, blast_rows = (sum(evalue <= STRONG for _, evalue, _ in rows) for rows in all_rows)
        return cls(
            len(own.keys() & strong) / len(strong),
            len(own.keys() & blast.keys()) / len(blast),
            len(within) / len(strong),
            own_rows / blast_rows,
        )

    def is_close(self) -> bool:
        return (
            self.strong_found >= 0.98
            and self.strong_within_a_percent >= 0.9
            and 0.8 <= self.strong_rows <= 1.2
        )
