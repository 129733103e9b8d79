"""Rules, and the sets of them that make a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from rulelearn.language.conditions import Atom, Conjunction, Not, Printable
from rulelearn.language.terms import Formula, Value


@dataclass(frozen=True, slots=True)
class Assignment(Printable):
    """A conclusion about a class: `play = yes`."""

    column: str
    value: Value


@dataclass(frozen=True, slots=True)
class Equation(Printable):
    """A conclusion about a quantity: `tax = income/5 - 2514`."""

    column: str
    formula: Formula


Conclusion: TypeAlias = Assignment | Equation | Atom | Not
"""`Not` concludes a counter-example, and never a rule of a model."""

Counts: TypeAlias = tuple[tuple[Value, int | float], ...]
"""The training rows that a rule decided: by class, or `(("rows", n),)` for a quantity."""


@dataclass(frozen=True, slots=True)
class Rule(Printable):
    """`IF conditions THEN conclusion`. An example is a rule without variables."""

    conditions: Conjunction
    conclusion: Conclusion
    counts: Counts = ()
    place: tuple[str, int | None] = field(default=("", None), compare=False, repr=False)
    """The file and line it was read from, as the last arguments of `RulelearnError`."""


@dataclass(frozen=True, slots=True)
class RuleSet(Printable):
    """Rules about one column, of which the first that holds decides, or Datalog rules.

    `default` is the ELSE, a rule without conditions. A lone formula is the only rule of its
    set; every other rule about a column has conditions.
    """

    rules: tuple[Rule, ...]
    default: Rule | None = None

    @property
    def with_default(self) -> tuple[Rule, ...]:
        """Every rule in the order tried, the ELSE last."""
        return (*self.rules, self.default) if self.default else self.rules

    @property
    def size(self) -> int:
        """The conditions of all the rules."""
        return sum(len(rule.conditions) for rule in self.rules)

    @property
    def target(self) -> str | None:
        """The column concluded, or None for rules about predicates."""
        first = self._first
        return first.column if isinstance(first, Assignment | Equation) else None

    @property
    def is_quantity(self) -> bool:
        return isinstance(self._first, Equation)

    @property
    def _first(self) -> Conclusion | None:
        rule = self.rules[0] if self.rules else self.default
        return rule.conclusion if rule else None


class Row(NamedTuple):
    """A bare tuple."""

    cells: tuple[Value, ...]
    line: int


class Statements(NamedTuple):
    """A file's contents. A fact is a rule without conditions."""

    rules: list[Rule]
    default: Rule | None
    rows: list[Row]
