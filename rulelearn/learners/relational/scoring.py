"""Description lengths in bits: of rules, and of the labels given what the rules cover."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from rulelearn.language.conditions import Atom, Comparison, Condition, Membership, Not
from rulelearn.language.terms import Term, Variable
from rulelearn.learners.relational.schema import Schema

THRESHOLD_BITS = 5.0
COMPARISON_BITS = 4.0


def label_bits(positives: Any, negatives: Any) -> Any:
    """What it takes to say which of some examples are the positives. Takes arrays too."""
    return _x_log_x(positives + negatives) - _x_log_x(positives) - _x_log_x(negatives)


def _x_log_x(x: Any) -> Any:
    return x * np.log2(np.maximum(x, 1e-9))


def gain(p: Any, n: Any, positives: Any, negatives: Any) -> Any:
    """The bits saved by setting `p` positives and `n` negatives apart; 0 unless they are purer."""
    saved = label_bits(positives, negatives) - label_bits(p, n)
    return (saved - label_bits(positives - p, negatives - n)) * (p * negatives > n * positives)


class Prices:
    """What it takes to write a condition: which predicate, which variables, which constants."""

    def __init__(self, schema: Schema) -> None:
        self._predicate = math.log2(1 + len(schema.predicates))
        values = schema.database.constants.values
        domains = sorted(schema.domains, key=lambda domain: -len(domain.constants))
        self._constant: dict[Term, float] = {
            values[code]: 1 + math.log2(len(domain.constants))
            for domain in domains
            for code in domain.constants.tolist()
        }

    def __call__(self, conditions: Iterable[Condition]) -> float:
        return sum(map(self._condition, conditions))

    def term(self, term: Any) -> float:
        return 1.0 if isinstance(term, Variable) else self._constant.get(term, THRESHOLD_BITS)

    def _condition(self, condition: Condition) -> float:
        match condition:
            case Atom(_, arguments):
                return self._predicate + sum(map(self.term, arguments))
            case Not(inner):
                return 1.5 + self._condition(inner)
            case Membership(_, values):
                return 1 + sum(map(self.term, values))
            case Comparison(_, operator, Variable()):
                return COMPARISON_BITS - 3 * (operator == "=")
            case Comparison(_, "=" | "!=" as operator, value):
                return self.term(value) + 2 * (operator == "!=")
        return THRESHOLD_BITS
