"""PLS as the textbooks have it: on scores of rows, and resampling by copying rows."""

from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import xxhash


@dataclass
class Model:
    blocks: dict
    paths: dict
    mode_b: set = field(default_factory=set)

    def __str__(self):
        blocks = [
            f"{name} {'<~' if name in self.mode_b else '=~'} {' + '.join(items)}"
            for name, items in self.blocks.items()
        ]
        return "\n".join(blocks + [f"{name} ~ {' + '.join(of)}" for name, of in self.paths.items()])

    def is_higher(self, name):
        return name in self.blocks and self.blocks[name][0] in self.blocks

    def columns(self, name):
        if self.is_higher(name):
            return [column for part in self.blocks[name] for column in self.blocks[part]]
        return self.blocks.get(name, [])

    def products(self):
        return sorted({name for of in self.paths.values() for name in of if ":" in name})


def blocks_of(**sizes):
    return {name: [f"{name.lower()}{at + 1}" for at in range(size)] for name, size in sizes.items()}


PLAIN = Model(
    blocks_of(A=4, B=3, C=1, D=3, E=2),
    {"C": ["A", "B"], "D": ["A", "C"], "E": ["B", "C", "D"]},
    {"B"},
)
MODERATED = Model(PLAIN.blocks, PLAIN.paths | {"E": ["B", "C", "D", "B:D", "D:D"]}, {"B"})
HIGHER = Model(PLAIN.blocks | {"H": ["C", "D"]}, {"H": ["A", "B"], "E": ["H", "A"]}, {"H"})
BOTH = Model(HIGHER.blocks, HIGHER.paths | {"E": ["H", "A", "H:A"]})


def survey(rows, model=PLAIN, seed=0, gaps=0.0):
    random = np.random.default_rng(seed)
    common = random.normal(size=rows)
    columns = {}
    for name, items in model.blocks.items():
        factor = common + random.normal(size=rows)
        for item in [] if model.is_higher(name) else items:
            columns[item] = random.uniform(0.5, 2) * (factor + random.normal(size=rows)) + 5
    data = pd.DataFrame(columns)
    return data.mask((random.random(data.shape) < gaps) & (np.arange(data.shape[1]) % 3 == 0))


def regress(outcome, predictors):
    predictors = np.column_stack(predictors)
    return np.linalg.lstsq(predictors - predictors.mean(0), outcome - outcome.mean())[0]


def explained(outcome, predictors):
    if not predictors:
        return 0
    return np.var(np.column_stack(predictors) @ regress(outcome, predictors)) / np.var(outcome)


def correlation(one, other):
    return np.corrcoef(one, other)[0, 1]


class Fit:
    def __init__(self, data, model, scheme="path", wold=False):
        self.model, self.scheme, self.wold = model, scheme, wold
        self.means, self.deviations, self.variables = {}, {}, {}
        self.weights, self.scores, self.early = {}, {}, {}
        for name, column in data.fillna(data.mean()).items():
            self.adopt(name, column.to_numpy())
        plain = {name: [one for one in of if ":" not in one] for name, of in model.paths.items()}
        parts = {name: model.blocks[name] for name in model.blocks if model.is_higher(name)}
        if parts:
            self.iterate(
                {
                    part: [lower for one in of for lower in parts.get(one, [one])]
                    for name, of in plain.items()
                    for part in parts.get(name, [name])
                }
            )
            self.variables |= {
                part: self.scores[part] for lower in parts.values() for part in lower
            }
        self.iterate(plain)
        self.early = dict(self.weights)
        for name in model.products():
            self.adopt(name, np.prod([self.scores[one] for one in name.split(":")], axis=0))
        if model.products():
            self.iterate(model.paths)

    def adopt(self, name, values):
        self.means[name], self.deviations[name] = values.mean(), values.std(ddof=1)
        self.variables[name] = (values - self.means[name]) / self.deviations[name]

    def items(self, name):
        return [self.variables[item] for item in self.model.blocks.get(name, [name])]

    def set_weights(self, name, weights):
        score = np.column_stack(self.items(name)) @ weights
        self.weights[name] = weights / score.std(ddof=1)
        self.scores[name] = score / score.std(ddof=1)

    def iterate(self, paths):
        used = {*paths, *(one for of in paths.values() for one in of)}
        names = [name for name in [*self.model.blocks, *self.model.products()] if name in used]
        for name in names:
            self.set_weights(name, np.ones(len(self.items(name))))
        for self.iterations in range(1, 500):
            before = dict(self.weights)
            scores = self.scores if self.wold else dict(self.scores)
            for name in names:
                if len(self.items(name)) > 1:
                    self.update(name, scores, paths)
            if sum(abs(self.weights[name] - before[name]).sum() for name in names) < 1e-10:
                return

    def update(self, name, scores, paths):
        predictors = paths.get(name, [])
        neighbours = predictors + [other for other, of in paths.items() if name in of]
        inner = np.array([correlation(scores[name], scores[other]) for other in neighbours])
        if self.scheme == "centroid":
            inner = np.sign(inner)
        if self.scheme == "path" and predictors:
            inner[: len(predictors)] = regress(scores[name], [scores[one] for one in predictors])
        proxy = np.column_stack([scores[other] for other in neighbours]) @ inner
        items = self.items(name)
        self.set_weights(
            name, regress(proxy, items) if name in self.model.mode_b else np.array(items) @ proxy
        )

    def coefficients(self, outcome):
        predictors = self.model.paths[outcome]
        found = regress(self.scores[outcome], [self.scores[one] for one in predictors])
        return dict(zip(predictors, found, strict=True))

    def score(self, name, data, weights=None):
        """Of other rows."""
        if ":" in name:
            raw = np.prod([self.score(one, data, self.early) for one in name.split(":")], axis=0)
        elif name in self.model.blocks:
            parts = [self.score(item, data) for item in self.model.blocks[name]]
            return np.column_stack(parts) @ (weights or self.weights)[name]
        else:
            raw = data[name].to_numpy()
        return (raw - self.means[name]) / self.deviations[name]

    def effects(self):
        found, paths = {}, {}
        for outcome in self.model.paths:
            for name, beta in self.coefficients(outcome).items():
                paths[outcome, name] = found["path", outcome, name] = beta / (
                    self.deviations[name] if ":" in name else 1
                )
        chains = [[predictor, outcome] for outcome, predictor in paths]
        for chain in chains:
            chains += [[*chain, outcome] for outcome, last in paths if last == chain[-1]]
            effect = np.prod([paths[later, earlier] for earlier, later in pairwise(chain)])
            for kind in ["total_effect", "indirect_effect"][: len(chain) - 1]:
                key = kind, chain[-1], chain[0]
                found[key] = found.get(key, 0) + effect
            if len(chain) > 2:
                found["specific_indirect_effect", chain[-1], " -> ".join(chain[:-1])] = effect
        return found

    def regressions(self):
        found = {}
        for outcome, predictors in self.model.paths.items():
            own, scores = self.scores[outcome], [self.scores[one] for one in predictors]
            found["r2", outcome, ""] = r2 = explained(own, scores)
            found["r2_adj", outcome, ""] = 1 - (1 - r2) * (len(own) - 1) / (
                len(own) - len(scores) - 1
            )
            for at, name in enumerate(predictors):
                others = scores[:at] + scores[at + 1 :]
                found["f2", outcome, name] = (r2 - explained(own, others)) / (1 - r2)
                if others:
                    found["vif", outcome, name] = 1 / (1 - explained(scores[at], others))
        return found

    def measurement(self, name):
        found, items, weights = {}, self.items(name), self.weights[name]
        loadings = np.array([correlation(item, self.scores[name]) for item in items])
        for at, item in enumerate(self.model.blocks[name]):
            found["weight", name, item], found["loading", name, item] = weights[at], loadings[at]
            if name in self.model.mode_b and len(items) > 1:
                found["indicator_vif", name, item] = 1 / (
                    1 - explained(items[at], items[:at] + items[at + 1 :])
                )
        if name not in self.model.mode_b and (size := len(items)) > 1:
            pairs = np.outer(weights, weights) * (1 - np.eye(size))
            found["alpha", name, ""] = size / (size - 1) * (1 - size / np.var(sum(items), ddof=1))
            found["rho_a", name, ""] = (
                (weights @ weights) ** 2 * (pairs * np.corrcoef(items)).sum() / (pairs**2).sum()
            )
            found["rho_c", name, ""] = 1 / (1 + (1 - loadings**2).sum() / loadings.sum() ** 2)
            found["ave", name, ""] = np.mean(loadings**2)
            found["sqrt_ave", name, ""] = np.mean(loadings**2) ** 0.5
        return found

    def validity(self):
        found, blocks = {}, self.model.blocks

        def within(name):
            return np.mean(
                [abs(correlation(*two)) for two in combinations(self.items(name), 2)] or 1
            )

        for one, other in combinations(blocks, 2):
            found["construct_correlation", one, other] = correlation(
                self.scores[one], self.scores[other]
            )
            if not {one, other} & self.model.mode_b and one not in blocks[other]:
                between = [
                    abs(correlation(a, b)) for a in self.items(one) for b in self.items(other)
                ]
                found["htmt", one, other] = np.mean(between) / np.sqrt(within(one) * within(other))
        for name in blocks:
            for column in {column for one in blocks for column in self.model.columns(one)} - {
                *blocks[name]
            }:
                found["cross_loading", name, column] = correlation(
                    self.scores[name], self.variables[column]
                )
        return found

    def residuals(self, found):
        paths = self.model.paths
        names = sorted({*paths, *(one for of in paths.values() for one in of)})
        inner = np.corrcoef([self.scores[name] for name in names])
        direct = np.array(
            [[self.coefficients(a).get(b, 0) if a in paths else 0 for b in names] for a in names]
        )
        is_given = np.array([name not in paths for name in names])
        shocks = inner * np.outer(is_given, is_given) + np.diag(
            [1 - found.get(("r2", name, ""), 1) for name in names]
        )
        total = np.linalg.inv(np.eye(len(names)) - direct)
        implied = total @ shocks @ total.T
        np.fill_diagonal(implied, 1)
        slots = [(name, item) for name in names for item in self.model.blocks.get(name, [])]
        loadings = np.array(
            [[found[("loading", *slot)] * (slot[0] == name) for name in names] for slot in slots]
        )
        observed = np.corrcoef([self.variables[item] for _, item in slots])
        counts = [
            [a != b and not (a[0] == b[0] and a[0] in self.model.mode_b) for a in slots]
            for b in slots
        ]
        return {
            (kind, "", ""): np.sqrt(
                np.mean(
                    ((observed - loadings @ between @ loadings.T) * counts)[
                        np.tril_indices(len(slots))
                    ]
                    ** 2
                )
            )
            for kind, between in [("srmr_saturated", inner), ("srmr", implied)]
        }

    def estimates(self):
        found = self.effects() | self.regressions() | self.validity()
        for name in self.model.blocks:
            found |= self.measurement(name)
        return found | self.residuals(found)


def cross_validate(data, model, folds):
    data = data.fillna(data.mean())
    errors = {}
    for fold in set(folds):
        known, held = data[folds != fold], data[folds == fold]
        fit = Fit(known, model)
        for outcome, predictors in model.paths.items():
            score = sum(
                beta * fit.score(one, held) for one, beta in fit.coefficients(outcome).items()
            )
            given = [column for one in predictors for column in model.columns(one)]
            for column in model.columns(outcome):
                slope = regress(known[column], [fit.scores[outcome]])[0]
                linear = (held[given] - known[given].mean()) @ regress(
                    known[column], [known[one] for one in given]
                )
                gap = held[column] - known[column].mean()
                squares = np.square([gap - slope * score, gap, gap - linear]).sum(axis=1)
                errors[outcome, column] = errors.get((outcome, column), 0) + squares
    found = {}
    for key, (own, of_mean, of_linear) in errors.items():
        found[("predict_rmse", *key)] = np.sqrt(own / len(data))
        found[("predict_q2", *key)] = 1 - own / of_mean
        found[("predict_lm_rmse", *key)] = np.sqrt(of_linear / len(data))
    return found


def contrast(data, model, is_first):
    pooled = Fit(data, model)
    fits = Fit(data[is_first], model), Fit(data[~is_first], model)
    first, second = (fit.estimates() for fit in fits)
    found = {
        (f"{key[0]}_difference", *key[1:]): first[key] - second[key]
        for key in first
        if key[0] in {"weight", "loading", "path", "r2"} or "effect" in key[0]
    }
    for name in model.blocks:
        for fit in fits:
            fit.means, fit.deviations = pooled.means, pooled.deviations
        found["micom_correlation", name, ""] = correlation(*(fit.score(name, data) for fit in fits))
        one, other = pooled.scores[name][is_first], pooled.scores[name][~is_first]
        found["micom_mean", name, ""] = one.mean() - other.mean()
        found["micom_variance", name, ""] = np.log(one.var(ddof=1) / other.var(ddof=1))
    return found


class Draws:
    """The rows that Whorl picks with seed 0. Up to 100,000 rows are drawn exactly."""

    def __init__(self, name, rows):
        step = xxhash.xxh3_64_intdigest(name.encode())
        words, low = [0, 0, step & 0xFFFFFFFF, step >> 32], 0xFFFFFFFF
        for turn in range(10):
            one, other = 0xD2511F53 * words[0], 0xCD9E8D57 * words[2]
            words = [
                other >> 32 ^ words[1] ^ turn * 0x9E3779B9 & low,
                other & low,
                one >> 32 ^ words[3] ^ turn * 0xBB67AE85 & low,
                one & low,
            ]
        self.key, self.rows, self.is_exact = words[0] << 32 | words[1], rows, rows <= 100_000

    def bits(self, stream):
        def mix(start, indices):
            bits = np.uint64(start) + (np.array(indices, np.uint64) + 1) * 0x9E3779B97F4A7C15
            bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
            bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
            return bits ^ bits >> 31

        return mix(mix(self.key, [stream])[0], np.arange(self.rows))

    def resample(self, index):
        if self.is_exact:
            return [int(bits) * self.rows >> 64 for bits in self.bits(index)]
        limits = np.round(2**16 * np.cumsum(1 / np.e / np.cumprod([1, *range(1, 8)])))
        counts = np.searchsorted(limits, self.bits(index // 4) >> index % 4 * 16 & 0xFFFF, "right")
        return np.repeat(np.arange(self.rows), counts)

    def permutation(self, index, wanted):
        if not self.is_exact:
            return (self.bits(index) >> 32) / 2**32 < wanted / self.rows
        is_first = []
        for row, bits in enumerate(self.bits(index)):
            is_first.append(int(bits) * (self.rows - row) >> 64 < wanted - sum(is_first))
        return np.array(is_first)

    def folds(self, count):
        if not self.is_exact:
            return (self.bits(0) >> 32) * count >> 32
        folds = np.arange(self.rows) % count
        for row, bits in enumerate(self.bits(0)):
            other = int(bits) * (row + 1) >> 64
            folds[[row, other]] = folds[[other, row]]
        return folds
