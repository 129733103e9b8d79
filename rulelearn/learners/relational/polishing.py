"""Shortens a rule with the generalisation operators, and makes its thresholds and sets exact."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from rulelearn.data.rows import Codes, run_starts
from rulelearn.engine.datalog.joins import ROW, Bindings, TooLarge, matched, solve
from rulelearn.engine.datalog.relations import Floats, Mask, Ranks
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Not,
    one_of,
)
from rulelearn.language.terms import Variable, sort_key
from rulelearn.learners.relational.bodies import normal, without
from rulelearn.learners.relational.features import between
from rulelearn.learners.relational.links import typed_variables
from rulelearn.learners.relational.scoring import gain
from rulelearn.learners.relational.task import Task

Opening = tuple[Conjunction, Variable, str]
"""A body with one choice of constants left open, its variable, and the test to choose."""

OPEN = Variable("_open")
MOST_CHANGES = 12
NEVER = 1e6
"""The loss in bits for a negative that a pure rule must not cover."""


@dataclass(frozen=True)
class Stakes:
    """The bits won or lost by covering each example."""

    task: Task
    bits: Floats

    @classmethod
    def of(cls, task: Task, body: Conjunction, examples: Mask, keep_pure: bool) -> Stakes:
        """The stakes if the rule's precision, and that of the rest, stay as they are."""
        cover = task.cover(body)
        assert cover is not None
        (p, n), (positives, negatives) = task.tally(cover & examples), task.tally(examples)
        inside = (p + 0.5) / (p + n + 1)
        outside = min((positives - p + 1) / (positives + negatives - p - n + 2), inside / 2)
        loss = NEVER if keep_pure else math.log2((1 - outside) / (1 - inside))
        bits = np.where(
            np.arange(len(examples)) < task.positives, math.log2(inside / outside), -loss
        )
        # Of equal rules, the better is the one that also explains what other rules do.
        return cls(task, np.where(examples, bits, np.sign(bits) * 0.01))

    def worth(self, body: Conjunction) -> float:
        cover = self.task.cover(body)
        if cover is None or not self.task.fits([body]):
            return -math.inf
        return float(self.bits[cover].sum()) - self.task.price(body)


def polished(task: Task, body: Conjunction, examples: Mask, keep_pure: bool) -> Conjunction:
    """The rule that small changes lead to, judged on the examples that are still open."""
    if task.cover(body) is None:
        return body
    for _ in range(MOST_CHANGES):
        body = _shortened(task, body, examples, keep_pure)
        stakes = Stakes.of(task, body, examples, keep_pure)
        # A condition may only be making up for a threshold that is a little off.
        shorter = (without(body, condition) for condition in body)
        openings = chain(
            _openings(body), (o for b in shorter for o in _openings(b) if o[2] != "IN")
        )
        best = max([body, *_retuned(stakes, openings)], key=stakes.worth)
        if stakes.worth(best) < stakes.worth(body) + 1e-6:
            break
        body = best
    return body


def advantage(task: Task, body: Conjunction, general: Conjunction, examples: Mask) -> float:
    """The label bits that a rule saves within a more general one, less what more it costs."""
    narrow, wide = task.cover(body), task.cover(general)
    if narrow is None or wide is None:
        return math.inf
    saved = gain(*task.tally(narrow & examples), *task.tally((narrow | wide) & examples))
    return float(saved) - task.price(body) + task.price(general)


def _shortened(task: Task, body: Conjunction, examples: Mask, keep_pure: bool) -> Conjunction:
    """Drop the condition that earns least, for as long as one does not earn its price."""
    while True:
        shorter = [without(body, condition) for condition in reversed(body)]
        covers = {other: task.cover(other) for other in shorter if task.fits([other])}
        losses = {
            other: advantage(task, body, other, examples)
            for other, cover in covers.items()
            if cover is not None and not (keep_pure and task.tally(cover)[1])
        }
        if min(losses.values(), default=0) >= 0:
            return body
        body = min(losses, key=losses.__getitem__)


def _retuned(stakes: Stakes, openings: Iterable[Opening]) -> Iterator[Conjunction]:
    """Turn a constant into a variable, then give that the best threshold or set of values."""
    task = stakes.task
    for opened, variable, operator in dict.fromkeys(openings):
        examples = matched(task.head, task.rows, task.database)
        try:
            table = solve(opened, examples, task.database, [ROW, variable])
        except TooLarge:
            continue
        if table.size:
            if operator == "IN":
                named = typed_variables(task.head, opened, task.schema)[variable].constants
                tests = _value_sets(stakes, table, variable, named)
            else:
                tests = _threshold(stakes, table, variable, operator)
            yield from (normal((*opened, test)) for test in tests)


def _openings(body: Conjunction) -> Iterator[Opening]:
    for condition in body:
        match condition:
            case Comparison(_, _, Variable()):
                pass
            case Comparison(Variable() as variable, "<=" | ">" as operator):
                yield tuple(c for c in body if c != condition), variable, operator
            case Comparison(Variable() as variable) | Membership(Variable() as variable):
                yield tuple(c for c in body if not _names(c, variable)), variable, "IN"
            case Atom():
                for atom in _opened(condition):
                    yield tuple(atom if c == condition else c for c in body), OPEN, "IN"
            case Not(Atom() as denied):
                for atom in _opened(denied):
                    rest = (
                        c for c in body if not (isinstance(c, Not) and atom in _opened(c.condition))
                    )
                    yield (*rest, atom), OPEN, "IN"


def _opened(atom: Any) -> Iterator[Atom]:
    for i, term in enumerate(atom.arguments):
        if not isinstance(term, Variable):
            yield replace(atom, arguments=(*atom.arguments[:i], OPEN, *atom.arguments[i + 1 :]))


def _names(condition: Condition, variable: Variable) -> bool:
    match condition:
        case Membership(subject):
            return subject == variable
        case Comparison(subject, "=" | "!=", value):
            return subject == variable and not isinstance(value, Variable)
    return False


def _value_sets(
    stakes: Stakes, table: Bindings, variable: Variable, named: Codes
) -> Iterator[Condition]:
    """Add values one by one while each wins more than it costs."""
    task, values = stakes.task, stakes.task.database.constants.values
    table = table.where(Ranks(named).has(table[variable]))
    places, left = named.searchsorted(table[variable]), stakes.bits.copy()
    prices = np.array([task.thrift * task.features.prices.term(values[c]) for c in named.tolist()])
    chosen = []
    while (
        table.size and (won := np.bincount(places, left[table[ROW]], len(named)) - prices).max() > 0
    ):
        chosen.append(values[named[won.argmax()]])
        left[table[ROW][places == won.argmax()]] = 0
    if chosen:
        yield one_of(variable, sorted(chosen, key=sort_key))


def _threshold(
    stakes: Stakes, table: Bindings, variable: Variable, operator: str
) -> Iterator[Condition]:
    """The cut that wins most. An example passes if its most favourable value does."""
    task, sign = stakes.task, 1 if operator == "<=" else -1
    table = table.where(~np.isnan(task.schema.quantities[table[variable]]))
    if not table.size:
        return
    starts = run_starts(table[ROW])
    least = np.minimum.reduceat(sign * task.schema.quantities[table[variable]], starts)
    steps, places = np.unique(least, return_inverse=True)
    won = np.bincount(places, stakes.bits[table[ROW][starts]]).cumsum()[:-1]
    if len(won):
        low, high = sorted(sign * steps[won.argmax() :][:2])
        like = task.database.constants.values[table[variable][0]]
        yield Comparison(variable, operator, between(low, high, like))
