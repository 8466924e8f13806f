"""Seeded tables and queries, within what DuckDB and PostgreSQL agree on."""

import datetime
import random
from decimal import Decimal

import pyarrow as pa

WORDS = ["", "a", "ab", "b%", "Ab", "été", "a rather long piece of text", "a rather long piece"]
KINDS = {
    "k": "int",
    "n": "int",
    "d": "decimal",
    "f": "float",
    "s": "text",
    "t": "date",
    "b": "bool",
}
SIZES = {"t0": 0, "t1": 1, "t2": 9, "t3": 40, "t4": 130}


def make_tables(seed):
    draw = random.Random(seed)

    def table(rows):
        def cells(make, kind):
            nulls = draw.choice([0, 0.2, 0.2, 0.5])
            return pa.array([None if draw.random() < nulls else make() for _ in range(rows)], kind)

        day = datetime.date(1969, 12, 25)
        return {
            "id": pa.array(range(rows), pa.int32()),
            "k": cells(lambda: draw.randint(0, 5), pa.int32()),
            "n": cells(lambda: draw.randint(-20, 20), pa.int64()),
            "d": cells(lambda: Decimal(draw.randint(-20, 20)) / 4, pa.decimal128(6, 2)),
            "f": cells(lambda: draw.randint(-16, 16) / 8, pa.float64()),
            "s": cells(lambda: draw.choice(WORDS), pa.string()),
            "t": cells(lambda: day + datetime.timedelta(draw.randint(0, 12)), pa.date32()),
            "b": cells(lambda: draw.random() < 0.5, pa.bool_()),
        }

    return {name: table(rows) for name, rows in SIZES.items()}


class Generator:
    """A scope is a list of aliases, each of a relation with all the columns of KINDS."""

    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.aliases = 0

    def pick(self, *makers):
        return self.draw.choice(makers)()

    def alias(self):
        self.aliases += 1
        return f"r{self.aliases}"

    def column(self, kind, scope):
        name = self.draw.choice([name for name, own in KINDS.items() if own == kind])
        return f"{self.draw.choice(scope)}.{name}"

    def constant(self, kind):
        return {
            "int": f"({self.draw.randint(-3, 6)})",
            "decimal": f"({self.draw.randint(-9, 9) / 4:.2f})",
            "float": f"({self.draw.randint(-9, 9) / 8})::float8",
            "text": f"'{self.draw.choice(WORDS)}'::text",
            "date": f"date '1970-01-0{self.draw.randint(1, 5)}'",
            "bool": self.draw.choice(["true", "false", "null::boolean"]),
        }[kind]

    def kind(self):
        return self.draw.choice(["int", "int", "decimal", "float", "text", "date"])

    def value(self, kind, scope, depth, nests=True):
        if depth <= 0 or self.draw.random() < 0.4:
            return self.column(kind, scope) if self.draw.random() < 0.8 else self.constant(kind)
        if kind == "bool":
            return self.condition(scope, depth, nests)

        def inner(of=kind):
            return self.value(of, scope, depth - 1, nests)

        special = {
            "int": ["({a} + {b})", "({a} * {b})", "({a} / 3)", "({a} % 4)", "abs({a})"],
            "decimal": ["({a} - {b})", "round({a}, 1)", "(- {a})", "({a} * 2)"],
            "float": ["({a} + {b})", "({a} * {b})", "floor({a})"],
            "text": ["({a} || {b})", "upper({a})", "substr({a}, 2, 14)", "concat({a}, {b})"],
            "date": ["({a} + 2)", "least({a}, {b})"],
        }[kind]
        general = ["coalesce({a}, {b})", "nullif({a}, {b})", "greatest({a}, {b})"]
        return self.pick(
            lambda: self.draw.choice(special).format(a=inner(), b=inner()),
            lambda: self.draw.choice(general).format(a=inner(), b=inner()),
            lambda: f"case when {inner('bool')} then {inner()} else {inner()} end",
            lambda: self.scalar(kind, scope, depth - 1) if nests else inner(),
        )

    def source(self, scope, depth):
        """FROM and WHERE of a subquery, and the scope of its own tables."""
        text, own = self.tables(depth - 1, self.draw.choice([1, 1, 1, 2]))
        link = self.link(own, scope) if self.draw.random() < 0.7 else "true"
        return f"from {text} where {link} and {self.condition(own + scope, depth)}", own

    def scalar(self, kind, scope, depth):
        rest, own = self.source(scope, depth)
        column = self.column(kind, own)
        return self.pick(
            lambda: f"(select {self.draw.choice(['min', 'max'])}({column}) {rest})",
            lambda: f"(select {'count' if kind == 'int' else 'min'}({column}) {rest})",
            lambda: f"(select {column} {rest} order by 1 limit 1 offset {self.draw.randint(0, 1)})",
        )

    def link(self, one, other):
        kind = self.kind()
        sign = self.draw.choice(["=", "=", "=", "<", ">=", "<>", "is not distinct from"])
        return f"({self.column(kind, one)} {sign} {self.column(kind, other)})"

    def condition(self, scope, depth, nests=True):
        kind = self.kind()

        def value(of=kind):
            return self.value(of, scope, depth - 1, nests)

        def nested():
            rest, own = self.source(scope, depth - 1)
            test = self.draw.choice(["in", "not in", "< any", ">= all", "<> any", "= all"])
            select = f"(select {self.value(kind, own, 1, False)} {rest})"
            return self.draw.choice(
                [f"exists {select}", f"not exists {select}", f"{value()} {test} {select}"]
            )

        def inner():
            return self.condition(scope, depth - 1, nests)

        simple = [
            lambda: f"{value()} {self.draw.choice(['=', '<>', '<', '<=', '>'])} {value()}",
            lambda: f"{value()} is {self.draw.choice(['', 'not '])}null",
            lambda: f"{value()} in ({self.constant(kind)}, {self.constant(kind)}, {value()})",
            lambda: f"{value()} between {value()} and {value()}",
            lambda: f"{value('text')} like '{self.draw.choice(['a%', '%b', '_t%', '%a%e%', ''])}'",
            lambda: self.column("bool", scope),
        ]
        compound = [
            lambda: f"{inner()} and {inner()}",
            lambda: f"{inner()} or {inner()}",
            lambda: f"not {inner()}",
            *([nested] * 3 if nests else []),
        ]
        return f"({self.pick(*simple, *(compound if depth > 0 else []))})"

    def relation(self, depth):
        """A SELECT with the columns of KINDS."""
        text, scope = self.tables(depth - 1, self.draw.choice([1, 1, 2]))
        where = self.condition(scope, depth) if self.draw.random() < 0.6 else "true"
        cells = ", ".join(
            f"{self.value(kind, scope, 1, False)} as {name}" for name, kind in KINDS.items()
        )
        plain = f"{cells} from {text} where {where}"
        everything = ", ".join(KINDS)
        operation = self.draw.choice(["union", "intersect", "except"]) + self.draw.choice(
            ["", " all"]
        )
        extremes = ", ".join(f"max({name}) as {name}" for name in "dfst")
        return self.pick(
            lambda: f"select {plain}",
            lambda: f"select distinct {plain}",
            lambda: f"select {plain} order by 1, 2 desc, 3, 4, 5, 6, 7 limit 12",
            lambda: (
                f"select k, count(n) as n, {extremes}, bool_and(b)"
                f" as b from (select {plain}) g group by k"
            ),
            lambda: (
                f"select {everything} from t3 {operation} select {everything}"
                f" from t3 z where {self.condition(['z'], 0)}"
            ),
        )

    def tables(self, depth, count):
        text, scope = "", []
        for place in range(count):
            alias = self.alias()
            names = [
                "t0",
                "t1",
                "t2",
                "t2",
                "t2",
                "t3",
                "t3",
                *(["t4"] * 2 if count < 3 <= depth + 2 else []),
            ]
            is_nested = depth > 0 and self.draw.random() < 0.3
            table = f"({self.relation(depth)})" if is_nested else self.draw.choice(names)
            if place == 0:
                text = f"{table} {alias}"
            else:
                kind = self.draw.choice(["inner", "inner", "left", "left", "right", "full"])
                more = (
                    self.condition([*scope, alias], 1, False)
                    if self.draw.random() < 0.5
                    else "true"
                )
                text += f" {kind} join {table} {alias} on {self.link(scope, [alias])} and {more}"
            scope.append(alias)
        return text, scope

    def total(self, scope):
        number = self.value(self.draw.choice(["int", "decimal", "float"]), scope, 1, False)
        name = self.draw.choice(["sum", "avg", "min", "max", "count"])
        only = f" filter (where {self.condition(scope, 0)})" if self.draw.random() < 0.2 else ""
        return f"{name}({{}}{number}){only}"

    def window(self, scope):
        partition = (
            f"partition by {self.column(self.kind(), scope)}" if self.draw.random() < 0.7 else ""
        )
        direction = self.draw.choice(["", "desc", "nulls first"])
        order = f"{partition} order by {self.column('int', scope)} {direction}"
        starts = ["unbounded preceding", "11 preceding", "1 preceding", "current row"]
        ends = ["current row", "2 following", "19 following", "unbounded following"]
        frame = f"between {self.draw.choice(starts)} and {self.draw.choice(ends)}"
        unique = f"{order}, {scope[0]}.id"
        text = self.column("text", scope)
        picks = [f"lag({text}, 2)", f"lead({text}, 1, 'z')", "ntile(4)", "row_number()"]
        edges = [f"first_value({text})", f"last_value({text})", f"nth_value({text}, 2)"]
        ranks = ["rank", "dense_rank", "percent_rank", "cume_dist"]
        return self.pick(
            lambda: f"{self.draw.choice(ranks)}() over ({order})",
            lambda: f"{self.draw.choice(picks)} over ({unique})",
            lambda: f"{self.draw.choice(edges)} over ({unique} rows {frame})",
            lambda: f"{self.total(scope).format('')} over ({unique} rows {frame})",
            lambda: f"{self.total(scope).format('')} over ({order} range {frame})",
            lambda: f"{self.total(scope).format('')} over ({self.draw.choice([order, partition])})",
        )

    def query(self):
        text, scope = self.tables(2, self.draw.choice([1, 1, 2, 2, 3]))
        rest = (
            f"from {text} where {self.condition(scope, 2) if self.draw.random() < 0.7 else 'true'}"
        )
        shape = self.draw.random()
        if shape < 0.5:
            cells = [
                self.value(self.draw.choice([self.kind(), "bool"]), scope, 2) for _ in range(3)
            ]
        elif shape < 0.6:
            own, inner = self.source(scope, 1)
            rest = (
                f"from {text} left"
                f" join lateral (select {self.column('int', inner)} as v {own}) l on true"
            )
            cells = [self.column("int", scope), "l.v"]
        elif shape < 0.85:
            keys = sorted({self.column(self.kind(), scope) for _ in range(self.draw.randint(0, 2))})
            cells = [
                *keys,
                *(
                    self.total(scope).format(self.draw.choice(["", "", "distinct "]))
                    for _ in range(2)
                ),
            ]
            grouping = self.draw.choice(["{}", "{}", "rollup ({})"]).format(", ".join(keys))
            rest += f" group by {grouping}" if keys else ""
        else:
            rest = (
                f"from {self.draw.choice(['t2', 't3', 't4'])} w"
                f" where {self.condition(['w'], 0)} or w.id % 3 > 0"
            )
            cells = ["w.id", self.window(["w"]), self.window(["w"])]
        names = [f"c{place}" for place in range(len(cells))]
        targets = ", ".join(f"{cell} as {name}" for cell, name in zip(cells, names, strict=True))
        return f"select {targets} {rest} order by {', '.join(names)}"
