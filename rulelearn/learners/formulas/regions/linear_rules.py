"""A few rules with linear formulas, for a table that follows no law.

This is a model tree (Quinlan, 1992), grown best first. Each formula is drawn towards that of the
region it was split from, and a split or a term stays only if the evidence pays for its length.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from rulelearn.engine.cover import deciding_rule
from rulelearn.language.conditions import Conjunction, Missing, disjunction
from rulelearn.language.numbers import plain
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Call, Column, Formula
from rulelearn.learners.formulas.measures import (
    columns_in,
    formulas_of,
    residuals,
    root_mean_square,
    terms_in,
)
from rulelearn.learners.formulas.regions.partitions import (
    Region,
    Split,
    best_split,
    is_allowed,
    ordered_rules,
    whole_table,
)
from rulelearn.learners.formulas.regions.planes import Prior, Scaling, strongest
from rulelearn.learners.formulas.rows import Array, Mask, first_gaps, some_rows, target_of
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task

_MOST_REGIONS = 16
_GROWING_ROWS = 4000
_FEWEST_PILED = _FEWEST_GAPS = 10
_ROOT_REACH, _REACH = 1.0, 0.2
"""How far slopes are expected to be from 0, and from those of the region above."""
_PATIENCE = 2
"""A split may gain little and yet lead to a good one, so this many are tried in vain."""


def term_toll(rows: int) -> float:
    """The nats that a term must gain. On a large table it must also be worth reading."""
    return max(2.7, 0.005 * rows)


def linear_rules(task: Task, options: Options) -> RuleSet:
    """Linear formulas by region. Where the target piles up at its least or greatest value, they
    may be fitted to the other rows and cut off there, as in `max(0, 2*x - 5)`."""
    target, rivals = target_of(task).numbers, [_model_tree(task, options)]
    for function, bound in (("max", target.min()), ("min", target.max())):
        piled = target == bound
        if piled.sum() >= max(_FEWEST_PILED, len(task) / 20) and (~piled).sum() >= _FEWEST_PILED:
            piled[first_gaps(task)] = False
            inner = _model_tree(task.take(~piled), options)
            conditions = (rule.conditions for rule in inner.with_default)
            formulas = (Call(function, (plain(bound), formula)) for formula in formulas_of(inner))
            rivals.append(ordered_rules(task.target.name, zip(conditions, formulas, strict=True)))
    some = some_rows(task, _GROWING_ROWS)
    return min(rivals, key=lambda r: _misfit(r, some) + term_toll(len(some)) * terms_in(r))


def _model_tree(task: Task, options: Options) -> RuleSet:
    """Regions found on a sample of the rows, with formulas fitted to all of them."""
    grower = Grower(some_rows(task, _GROWING_ROWS), options)
    leaves = grower.grow()
    decided = deciding_rule(grower.outline(leaves), task.table)
    parts = (
        (leaf.region.conditions, grower.formula(leaf, task.take(decided == place)))
        for place, leaf in enumerate(leaves)
    )
    return ordered_rules(task.target.name, parts)


@dataclass(frozen=True, eq=False)
class Leaf:
    """`inherited` holds the slopes of the region that this one was split from, and `gain` is what
    its own best split would gain."""

    region: Region
    gram: Array
    inherited: Array
    split: Split | None = None
    gain: float = -math.inf


class Grower:
    def __init__(self, task: Task, options: Options) -> None:
        self._task, self._options, self._toll = task, options, term_toll(len(task))
        self._scaling = Scaling(task, strongest(task))
        self._matrix = self._scaling.matrix(task)
        self._noise = 1.0

    def grow(self) -> list[Leaf]:
        """The leaves, in the order of their rules."""
        root = whole_table(self._task.inputs, len(self._task))
        leaves = [self._leaf(root, np.zeros(self._matrix.shape[1] - 1))]
        self._settle(leaves)
        best, least, in_vain = leaves, self._settle(leaves), 0
        while len(leaves) < _MOST_REGIONS and in_vain <= _PATIENCE:
            leaves = [leaf if leaf.split else self._planned(leaf) for leaf in leaves]
            place = max(range(len(leaves)), key=lambda k: leaves[k].gain)
            if not (split := leaves[place].split):
                break
            slopes = self._slopes(leaves[place])
            children = [self._leaf(region, slopes) for region in leaves[place].region.parted(split)]
            leaves = [*leaves[:place], *children, *leaves[place + 1 :]]
            if not is_allowed(self.outline(leaves), self._options):
                break
            cost = self._settle(leaves)
            best, least, in_vain = (leaves, cost, 0) if cost < least else (best, least, in_vain + 1)
        self._settle(best)
        return best

    def outline(self, leaves: list[Leaf]) -> RuleSet:
        return ordered_rules(
            self._task.target.name, ((leaf.region.conditions, 0) for leaf in leaves)
        )

    def formula(self, leaf: Leaf, rows: Task) -> Formula:
        """The terms that pay their toll on the sample, fitted to these rows."""
        chosen, matrix = self._slopes(leaf, self._toll) != 0, self._scaling.matrix(rows)
        chosen[0] = True
        slopes = self._prior(leaf.inherited).fitted(matrix.T @ matrix, chosen)
        return self._scaling.formula(slopes, rows, self._noise)

    def _leaf(self, region: Region, inherited: Array) -> Leaf:
        part = self._matrix[region.rows]
        return Leaf(region, part.T @ part, inherited)

    def _prior(self, inherited: Array) -> Prior:
        return Prior(inherited, _REACH if inherited[1:].any() else _ROOT_REACH, self._noise)

    def _slopes(self, leaf: Leaf, toll: float = 0) -> Array:
        usable = self._scaling.mask(leaf.region.complete)
        return self._prior(leaf.inherited).fitted(leaf.gram, usable, toll)

    def _settle(self, leaves: list[Leaf]) -> float:
        """Estimate the noise from these leaves, and return their cost in nats."""
        squares, terms, rows = 0.0, 0, len(self._task)
        for leaf in leaves:
            slopes = np.append(self._slopes(leaf, self._toll), -1)
            squares += slopes @ leaf.gram @ slopes
            terms += int(np.count_nonzero(slopes[1:]))
        self._noise = max(squares / max(rows - terms, 1e-3), 1e-10)
        conditions = sum(len(leaf.region.conditions) for leaf in leaves)
        return rows / 2 * math.log(self._noise) + self._toll * (terms + conditions)

    def _planned(self, leaf: Leaf) -> Leaf:
        """With the split under which its rows are likeliest."""
        region, prior = leaf.region, self._prior(self._slopes(leaf))
        part = self._matrix[region.rows]

        def loss(sums: Array, filled: str | None) -> Array:
            usable = self._scaling.mask(region.complete | {filled or ""})
            return prior.surprise(sums.reshape(-1, *leaf.gram.shape), usable)

        statistics = (part[:, :, None] * part[:, None]).reshape(len(part), -1)
        order_by = np.array([part[:, -1] - part[:, :-1] @ prior.slopes, part[:, -1]])
        columns = [column.take(region.rows) for column in self._task.inputs]
        fewest = max(min(8, len(self._task) // 5 + 2), len(self._task) // 100)
        if not (split := best_split(columns, statistics, loss, order_by, fewest)):
            return leaf
        return replace(
            leaf, split=split, gain=(loss(leaf.gram, None)[0] - split.loss) * self._noise
        )


def with_gaps_ruled(formula: Formula, task: Task) -> RuleSet:
    """A law, after a linear formula for the rows that lack one of its columns, if there are any."""
    parts: list[tuple[Conjunction, Formula]] = [((), formula)]
    if gappy := [name for name in columns_in(formula) if task.table[name].missing.any()]:
        fallback = _for_gaps(task, np.any([task.table[name].missing for name in gappy], axis=0))
        parts.insert(0, (disjunction((Missing(Column(name)),) for name in gappy), fallback))
    return ordered_rules(task.target.name, parts)


def _for_gaps(task: Task, gaps: Mask) -> Formula:
    """A linear formula in the complete columns, fitted to all rows unless the gaps' own differ."""
    task = replace(task, inputs=tuple(c for c in task.inputs if not c.missing.any()))
    best, rows = linear_rules(task, Options(max_rules=0)), task.take(gaps)
    if len(rows) >= _FEWEST_GAPS:
        own = linear_rules(rows, Options(max_rules=0))
        if _misfit(own, rows) + term_toll(len(rows)) * terms_in(own) < _misfit(best, rows):
            best = own
    return formulas_of(best)[0]


def _misfit(rules: RuleSet, task: Task) -> float:
    """In nats."""
    return len(task) * math.log(root_mean_square(residuals(rules, task), task.weights) + 1e-300)
