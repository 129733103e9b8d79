"""A rule's body in the learner's own form: atoms, negated atoms and tests on variables.

The head is always the target over `h0, h1, …`. Other variables are `v0, v1, …` by first use.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rulelearn.data.facts import Predicate
from rulelearn.engine.datalog.planning import variables_of
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Not,
    substitute,
    terms,
    variables,
)
from rulelearn.language.terms import Term, Variable

X, Y = Variable("_x"), Variable("_y")
"""What a test is about, until it is put into a rule."""


def head_atom(target: Predicate) -> Atom:
    return Atom(target.name, tuple(Variable(f"h{i}") for i in range(target.arity)))


def in_head(term: object) -> bool:
    return isinstance(term, Variable) and term.name[0] == "h"


def atom_with(predicate: Predicate, filled: dict[int, Term], prefix: str = "_") -> Atom:
    """An atom with some arguments given, and a new variable in each of the others."""
    positions = range(predicate.arity)
    return Atom(predicate.name, tuple(filled.get(i, Variable(f"{prefix}{i}")) for i in positions))


def renamed(conditions: Iterable[Condition], mapping: dict[Term, Term]) -> Conjunction:
    return tuple(dict.fromkeys(substitute(condition, mapping) for condition in conditions))


def normal(conditions: Iterable[Condition]) -> Conjunction:
    """The body without equalities that a substitution can state, and with its usual names."""
    body = tuple(conditions)
    while equality := next(filter(None, (_solved(test, body) for test in body)), None):
        body = renamed((c for c in body if c is not equality[0]), equality[1])
    inner = [variable for variable in variables(body) if not in_head(variable)]
    return renamed(body, {variable: Variable(f"v{i}") for i, variable in enumerate(inner)})


def _solved(test: Condition, body: Conjunction) -> tuple[Condition, dict[Term, Term]] | None:
    match test:
        case Comparison(Variable() as x, "=", Variable() as y) if not (in_head(x) and in_head(y)):
            return test, {y: x} if in_head(x) else {x: y}
        case Comparison(Variable() as x, "=", value) if not in_head(x):
            tested = (c for c in body if not isinstance(c, Atom | Not) and x in variables_of(c))
            if sum(1 for _ in tested) == 1:
                return test, {x: value}  # type: ignore[dict-item]
    return None


def without(body: Conjunction, dropped: Condition) -> Conjunction:
    """The body less one condition, and less whatever only that condition tied to the head."""
    rest = [condition for condition in body if condition != dropped]
    reached = linked_to({variable for variable in variables(body) if in_head(variable)}, rest)
    lost = {v for c in body if isinstance(c, Atom) for v in variables_of(c)} - reached
    return normal(condition for condition in rest if not variables_of(condition) & lost)


def linked_to(start: set[Variable], body: Iterable[Condition]) -> set[Variable]:
    """These variables, and all that a chain of atoms leads to from them."""
    reached, atoms = set(start), [variables_of(c) for c in body if isinstance(c, Atom)]
    while new := {v for atom in atoms if atom & reached for v in atom} - reached:
        reached |= new
    return reached


def occurrences(body: Iterable[Condition]) -> Counter[object]:
    return Counter(terms(body))
