"""A few rules with linear formulas, for a table that follows no law.

This is a model tree (Quinlan, 1992), grown best first. Each formula is drawn towards that of the
region it was split from, and a split or a term stays only if the evidence pays for its length.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.terms import Chain, Column, Formula
from rulelearn.learners.formulas.kernels import Array, Mask
from rulelearn.learners.formulas.measures import quantities, row_weights, some_rows, target_of
from rulelearn.learners.formulas.partitions import (
    Region,
    Split,
    best_split,
    is_within,
    ordered_rules,
    whole_table,
)
from rulelearn.learners.formulas.tune import P
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task

_MOST_TERMS = 14
_MOST_REGIONS = 16
_GROWING_ROWS = 5000


def term_toll(rows: int) -> float:
    """The nats that a term must gain. On a large table it must also be worth reading."""
    return max(P["toll"], rows * P["share"])


@dataclass(frozen=True, eq=False)
class Leaf:
    """`prior` holds the slopes of the region that this one was split from."""

    region: Region
    prior: Array
    split: Split | None = None
    gain: float = -math.inf


class Design:
    """The task's numbers, scaled to mean 0 and spread 1: a column of ones, the inputs, the target."""

    def __init__(self, task: Task, columns: list[Numbers]) -> None:
        self.names = [column.name for column in columns]
        self.weights = row_weights(task) / row_weights(task).mean()
        numbers = np.array([column.numbers for column in (*columns, target_of(task))])
        self.means, spreads = np.nanmean(numbers, axis=1), np.nanstd(numbers, axis=1)
        self.spreads = np.where(spreads > 0, spreads, 1)
        scaled = np.nan_to_num((numbers.T - self.means) / self.spreads)
        self.matrix = np.column_stack([np.ones(len(task)), scaled])

    def gram(self, rows: np.ndarray) -> Array:
        part = self.matrix[rows]
        return np.asarray(part.T * self.weights[rows] @ part)

    def usable(self, complete: frozenset[str]) -> Mask:
        return np.array([True, *(name in complete for name in self.names)])


class Grower:
    """`noise` is the variance of the scaled target about the formulas, as far as it is known."""

    def __init__(self, task: Task, options: Options) -> None:
        self._task, self._options = task, options
        self._design = Design(task, _strongest(task))
        self._toll = term_toll(len(task))
        self.noise = 1.0

    def grow(self) -> list[Leaf]:
        root = whole_table(self._task.inputs, len(self._task))
        leaves = [Leaf(root, np.zeros(len(self._design.names) + 1))]
        for _ in range(2):
            self.noise = self._variance(leaves)
        leaves = [self._planned(leaves[0])]
        history = [(self._cost(leaves), leaves)]
        # One split may gain little and yet lead to a good one, so growth runs on a little.
        while len(leaves) < _MOST_REGIONS and min(history, key=lambda h: h[0])[0] in [
            h[0] for h in history[-3:]
        ]:
            place = max(range(len(leaves)), key=lambda k: leaves[k].gain)
            if not (split := leaves[place].split):
                break
            slopes = self._slopes(leaves[place])
            children = [Leaf(region, slopes) for region in leaves[place].region.parted(split)]
            larger = [*leaves[:place], *children, *leaves[place + 1 :]]
            limits = self._options.max_rules, self._options.max_conditions
            if not is_within([leaf.region.conditions for leaf in larger], *limits):
                break
            self.noise = self._variance(larger)
            leaves = [self._planned(leaf) if leaf in children else leaf for leaf in larger]
            history.append((self._cost(leaves), leaves))
        best = min(history, key=lambda h: h[0])[1]
        self.noise = self._variance(best)
        return best

    def _stiffness(self, leaf: Leaf) -> Array:
        """How many rows' worth each coefficient is drawn towards the prior."""
        reach = P["reach"] if leaf.prior.any() else P["rootreach"]
        return np.array([1e-9, *[self.noise / reach**2] * (len(leaf.prior) - 1)])

    def _system(self, leaf: Leaf, grams: Array, usable: Mask) -> tuple[Array, Array, Array]:
        """The normal equations with the prior's pull added, and the target's sum of squares."""
        stiffness, prior = self._stiffness(leaf)[usable], leaf.prior[usable]
        kept = np.flatnonzero(usable)
        matrix = grams[..., kept[:, None], kept] + np.diag(stiffness)
        return (
            matrix,
            grams[..., kept, -1] + stiffness * prior,
            grams[..., -1, -1] + stiffness @ prior**2,
        )

    def _slopes(self, leaf: Leaf) -> Array:
        usable = self._design.usable(leaf.region.complete)
        matrix, side, _ = self._system(leaf, self._design.gram(leaf.region.rows), usable)
        slopes = np.zeros(len(usable))
        slopes[usable] = np.linalg.solve(matrix, side)
        return slopes

    def sparse_slopes(self, leaf: Leaf, gram: Array) -> Array:
        """Drop the term least missed, for as long as it does not pay its toll."""
        usable = self._design.usable(leaf.region.complete)
        matrix, side, _ = self._system(leaf, gram, usable)
        inverse, slopes = np.linalg.inv(matrix), np.zeros(len(usable))
        kept = np.flatnonzero(usable)
        values = inverse @ side
        while len(kept) > 1:
            losses = values[1:] ** 2 / inverse.diagonal()[1:] / (2 * self.noise)
            if losses.min() > self._toll:
                break
            weakest = int(losses.argmin()) + 1
            pull = inverse[weakest] / inverse[weakest, weakest]
            values, inverse = (
                values - pull * values[weakest],
                inverse - np.outer(pull, inverse[weakest]),
            )
            others = np.arange(len(kept)) != weakest
            kept, values, inverse = kept[others], values[others], inverse[others][:, others]
        slopes[kept] = values
        return slopes

    def _squares_and_terms(self, leaves: list[Leaf]) -> tuple[float, int]:
        squares, terms = 0.0, 0
        for leaf in leaves:
            gram = self._design.gram(leaf.region.rows)
            slopes = np.append(self.sparse_slopes(leaf, gram), -1)
            squares, terms = squares + slopes @ gram @ slopes, terms + np.count_nonzero(slopes[1:])
        return max(squares, 1e-12 * len(self._task)), int(terms)

    def _variance(self, leaves: list[Leaf]) -> float:
        squares, terms = self._squares_and_terms(leaves)
        return squares / max(len(self._task) - terms, 1)

    def _cost(self, leaves: list[Leaf]) -> float:
        squares, terms = self._squares_and_terms(leaves)
        conditions = sum(len(leaf.region.conditions) for leaf in leaves)
        search = P["search"] * (len(leaves) - 1)
        spare = max(len(self._task) - terms, 1e-9) / len(self._task)
        return (
            len(self._task) / 2 * math.log(squares / spare)
            + self._toll * (terms + conditions)
            + search
        )

    def _planned(self, leaf: Leaf) -> Leaf:
        """With its best split, by the marginal likelihood of the two sides."""
        region, design = leaf.region, self._design
        child = Leaf(region, self._slopes(leaf))
        part, weights = design.matrix[region.rows], design.weights[region.rows]
        width, fewest = part.shape[1], max(P["fewest"], len(self._task) * P["fewshare"])

        def loss(sums: Array, filled: str | None, fewest: float = fewest) -> Array:
            grams = sums.reshape(-1, width, width)
            usable = design.usable(region.complete | {filled or ""})
            matrix, side, squares = self._system(child, grams, usable)
            left = squares - (side * np.linalg.solve(matrix, side[..., None])[..., 0]).sum(axis=-1)
            freedom = (
                np.linalg.slogdet(matrix)[1] - np.log(self._stiffness(child)[usable][1:]).sum()
            )
            is_gaps = filled is None and len(sums) == 1
            too_few = grams[:, 0, 0] < (0 if is_gaps else fewest)
            return np.where(too_few, np.inf, left / (2 * self.noise) + freedom * P["freedom"])

        statistics = ((part * weights[:, None])[:, :, None] * part[:, None]).reshape(len(part), -1)
        residuals = part[:, -1] - part[:, :-1] @ child.prior
        columns = [column.take(region.rows) for column in self._task.inputs]
        split = best_split(columns, statistics, loss, np.array([residuals, part[:, -1]]))
        if split is None or split.loss == math.inf:
            return leaf
        whole = loss(statistics.sum(axis=0)[None], None)[0]
        return replace(leaf, split=split, gain=(whole - split.loss) * self.noise)

    def equation(self, leaf: Leaf, rows: Task) -> Equation:
        """The leaf's formula, fitted to these rows, in the columns' own units."""
        design = self._design
        table = rows.table
        numbers = np.array([table[name].numbers for name in (*design.names, rows.target.name)])  # type: ignore[union-attr]
        scaled = np.column_stack(
            [np.ones(len(rows)), np.nan_to_num((numbers.T - design.means) / design.spreads)]
        )
        weights = row_weights(rows) / row_weights(self._task).mean()
        chosen = self.sparse_slopes(leaf, design.gram(leaf.region.rows))[1:] != 0
        gram = scaled.T * weights @ scaled
        if len(rows) > len(leaf.region.rows):
            names = frozenset(name for name, kept in zip(design.names, chosen, strict=True) if kept)
            matrix, side, _ = self._system(leaf, gram, design.usable(names))
            slopes = np.linalg.solve(matrix, side)[1:]
        else:
            slopes = self.sparse_slopes(leaf, gram)[1:][chosen]
        slopes = slopes * design.spreads[-1] / design.spreads[:-1][chosen]
        names_kept = [name for name, kept in zip(design.names, chosen, strict=True) if kept]
        slack = 0.02 * math.sqrt(self.noise) * design.spreads[-1]
        return Equation(
            rows.target.name,
            _linear(names_kept, slopes, numbers[:-1][chosen], numbers[-1], weights, slack),
        )


def _linear(
    names: list[str], slopes: Array, inputs: Array, target: Array, weights: Array, slack: float
) -> Formula:
    """Each number is rounded as far as keeps the formula's values within the slack."""
    spreads = np.maximum(inputs.std(axis=1), slack / np.abs(slopes) * 2)
    rounded = [
        _to_step(slope, slack / spread) for slope, spread in zip(slopes, spreads, strict=True)
    ]
    constant = _to_step(np.average(target - np.array(rounded) @ inputs, weights=weights), slack)
    terms = [(slope, name) for slope, name in zip(rounded, names, strict=True) if slope]
    terms += [(constant, "")] if constant or not terms else []
    leading = next((term for term in terms if term[0] > 0), terms[0])
    rest = tuple(
        ("+" if n > 0 else "-", _term(abs(n), name)) for n, name in terms if name != leading[1]
    )
    return Chain(_term(*leading), rest) if rest else _term(*leading)


def _to_step(number: float, step: float) -> int | float:
    return plain(round(float(number), -math.floor(math.log10(2 * step))))


def _term(number: int | float, name: str) -> Formula:
    if not name:
        return number
    return Column(name) if number == 1 else Chain(number, (("*", Column(name)),))


def _strongest(task: Task) -> list[Numbers]:
    """The columns for the formulas, in their own order; from many, by forward selection."""
    columns = quantities(task)
    if len(columns) <= _MOST_TERMS:
        return columns
    matrix, chosen = Design(task, columns).matrix[:, 1:], []
    for _ in range(_MOST_TERMS):
        gains = (matrix[:, -1] @ matrix[:, :-1]) ** 2 / (
            np.square(matrix[:, :-1]).sum(axis=0) + 1e-6
        )
        chosen.append(int(gains.argmax()))
        direction = matrix[:, chosen[-1]] / (np.linalg.norm(matrix[:, chosen[-1]]) + 1e-12)
        matrix = matrix - np.outer(direction, direction @ matrix)
    return [columns[j] for j in sorted(set(chosen))]


def linear_rules(task: Task, options: Options) -> RuleSet:
    """Regions found on a sample of the rows, with formulas fitted to all of them."""
    from rulelearn.engine.cover import deciding_rule

    grower = Grower(some_rows(task, _GROWING_ROWS), options)
    leaves = grower.grow()
    blank = Equation(task.target.name, 0)
    decided = deciding_rule(
        ordered_rules([(leaf.region.conditions, blank) for leaf in leaves]), task.table
    )
    return ordered_rules(
        [
            (leaf.region.conditions, grower.equation(leaf, task.take(decided == k)))
            for k, leaf in enumerate(leaves)
        ]
    )
