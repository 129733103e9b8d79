"""Description lengths in bits: of rules, and of the labels given what the rules cover."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Not,
    substitute,
    terms,
    variables,
)
from rulelearn.language.terms import Term, Variable
from rulelearn.learners.relational.bodies import X, Y, in_head
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.schema import Schema

THRESHOLD_BITS = 5.0
COMPARISON_BITS = 4.0
RULE_BITS = 2.0
GUARD_BITS = 4.0
REPEAT_BITS = 2.5
STRANGER_BITS = 6.0
"""For an atom about another of the isolated individuals than the example's own."""


def label_bits(positives: Any, negatives: Any) -> Any:
    """What it takes to say which of some examples are the positives. Takes arrays too."""
    return _x_log_x(positives + negatives) - _x_log_x(positives) - _x_log_x(negatives)


def _x_log_x(x: Any) -> Any:
    if isinstance(x, np.ndarray):
        return x * np.log2(np.maximum(x, 1e-9))
    return x * math.log2(max(x, 1e-9))


def gain(p: Any, n: Any, positives: Any, negatives: Any) -> Any:
    """The bits saved by setting `p` positives and `n` negatives apart; 0 unless they are purer."""
    saved = label_bits(positives, negatives) - label_bits(p, n)
    return (saved - label_bits(positives - p, negatives - n)) * (p * negatives > n * positives)


class Prices:
    """What it takes to write a condition: which predicate, which variables, which constants."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        values = schema.database.constants.values
        domains = sorted(schema.domains, key=lambda domain: -len(domain.constants))
        self._constant: dict[Term, float] = {
            values[code]: 0.5 + math.log2(len(domain.constants))
            for domain in domains
            for code in domain.constants.tolist()
        }
        self._condition = cache(self._price)
        self._shapes = cache(self._shapes_of)
        self.guards = cache(self._guards_of)

    def __call__(self, conditions: Iterable[Condition]) -> float:
        return sum(map(self._condition, conditions))

    def of_rules(self, bodies: Sequence[Conjunction]) -> float:
        """A condition that has been written once is pointed to after that."""
        total, written = sum(RULE_BITS + self.guards(body) for body in bodies), set()
        for whole, outline, price, constants in (s for body in bodies for s in self._shapes(body)):
            if outline in written:
                price = min(price, REPEAT_BITS + constants * (whole not in written))
            total += price
            written |= {whole, outline}
        return total

    def _guards_of(self, body: Conjunction) -> float:
        """The price of the conditions that would have to be added to bind the head's variables."""
        bound = sum(map(in_head, bound_variables(body)))
        return GUARD_BITS * (self._schema.target.arity - bound)

    def _shapes_of(self, body: Conjunction) -> list[tuple[str, str, float, float]]:
        """Each condition without its inner variables, then without constants too, and the prices
        of the condition and of its constants.
        """
        unnamed: dict[Term, Term] = {v: X for v in variables(body) if not in_head(v)}
        shapes = []
        for condition in body:
            named: list[Any] = [t for t in terms([condition]) if not isinstance(t, Variable)]
            whole = substitute(condition, unnamed)
            outline = substitute(whole, dict.fromkeys(named, Y))
            constants = sum(map(self.term, named))
            shapes.append((repr(whole), repr(outline), self._condition(condition), constants))
        return shapes

    def term(self, term: Any) -> float:
        return 0.5 if isinstance(term, Variable) else self._constant.get(term, THRESHOLD_BITS)

    def _price(self, condition: Condition) -> float:
        match condition:
            case Atom(_, arguments):
                places = [Argument(Predicate.of(condition), i) for i in range(len(arguments))]
                rivals = len(self._schema.home[places[0]].accepted)
                strangers = sum(
                    place in self._schema.isolated and not (in_head(term) or term in (X, Y))
                    for place, term in zip(places, arguments, strict=True)
                )
                terms = sum(map(self.term, arguments))
                return 1 + math.log2(1 + rivals) + terms + STRANGER_BITS * strangers
            case Not(inner):
                return 1.5 + self._condition(inner)
            case Membership(_, values):
                return 1 + sum(map(self.term, values))
            case Comparison(_, operator, Variable()):
                return COMPARISON_BITS - 3 * (operator == "=")
            case Comparison(_, "=" | "!=" as operator, value):
                return self.term(value) + 2 * (operator == "!=")
        return THRESHOLD_BITS
