"""The learner's bodies as rules that a person would write, each able to derive facts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from rulelearn.data.rows import Codes
from rulelearn.engine.datalog.planning import variables_of
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    disjunction,
    one_of,
    substitute,
    variables,
)
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Term, Variable, sort_key
from rulelearn.learners.relational.bodies import atom_with, in_head, normal, occurrences, renamed
from rulelearn.learners.relational.overlaps import FEW, Argument
from rulelearn.learners.relational.schema import MOST_CONSTANTS
from rulelearn.learners.relational.task import Task


def guarded(task: Task, body: Conjunction) -> Conjunction | None:
    """The body with a condition that says what kind of thing each unbound head variable is."""
    for position, variable in enumerate(task.head.arguments):
        assert isinstance(variable, Variable)
        if variable not in bound_variables(body):
            column = task.rows[: task.positives, position]
            if not (guard := _guard(task, Argument(task.schema.target, position), column)):
                return None
            body = normal((*guard, *body))
    return body


def _guard(task: Task, argument: Argument, column: Codes) -> Conjunction:
    """The fewest atoms of which one holds for nearly every value in the column, or a value set."""
    schema, variable = task.schema, task.head.arguments[argument.position]
    assert isinstance(variable, Variable)
    domain, seen = schema.home[argument], schema.values(argument).codes
    atoms: list[Atom] = []
    left = column

    def fitness(other: Argument) -> tuple[int, int, int]:
        values = schema.values(other)
        return values.has(left).sum(), values.has(seen).sum(), -other.predicate.arity

    while best := max(domain.accepted, key=fitness, default=None):
        if fitness(best)[0] * 100 <= len(column):
            break
        atoms.append(atom_with(best.predicate, {best.position: variable}, f"_{len(atoms)}_"))
        left = left[~schema.values(best).has(left)]
    if (len(atoms) != 1 or len(left)) and not domain.is_subject and len(seen) <= MOST_CONSTANTS:
        spelt = (schema.database.constants.values[code] for code in seen.tolist())
        if len(seen) <= FEW or not atoms:
            return (one_of(variable, sorted(spelt, key=sort_key)),)
    return disjunction((atom,) for atom in atoms) if atoms else ()


def presented(head: Atom, body: Conjunction) -> Rule:
    """Equalities go into the head, a tested last argument into its atom, and names are letters."""
    while found := next(filter(None, (_head_value(test, body) for test in body)), None):
        test, mapping = found
        head, body = substitute(head, mapping), renamed((c for c in body if c != test), mapping)
    body = tuple(_ordered(head, _folded(body)))
    letters = chain("abcdefghijklmnopqrstuvwxyz", (f"v{number}" for number in count(27)))
    names = zip(variables((head, *body)), letters, strict=False)
    mapping = {variable: Variable(letter) for variable, letter in names}
    return Rule(renamed(body, mapping), substitute(head, mapping))


def _head_value(test: Condition, body: Conjunction) -> tuple[Condition, dict[Term, Term]] | None:
    match test:
        case Comparison(Variable() as x, "=", Variable() as y):
            return test, {y: x}
        case Comparison(Variable() as x, "=", value):
            if not any(c != test and getattr(c, "subject", None) == x for c in body):
                return test, {x: value}  # type: ignore[dict-item]
    return None


def _folded(body: Conjunction) -> Conjunction:
    """`age(?p, ?v) AND ?v > 30` as `age(?p) > 30`."""
    uses = occurrences(body)
    ending = {c.arguments[-1]: c for c in body if isinstance(c, Atom) and len(c.arguments) > 1}
    for test in body:
        if isinstance(test, Comparison | Membership) and len(variables_of(test)) == 1:
            (variable,) = variables_of(test)
            if uses[variable] == 2 and not in_head(variable) and (atom := ending.get(variable)):
                fold = replace(test, subject=Atom(atom.predicate, atom.arguments[:-1]))
                body = tuple(fold if c == atom else c for c in body if c != test)
    return body


def _ordered(head: Atom, body: Conjunction) -> Iterator[Condition]:
    """Follow the links from the head's first argument, with each test as soon as it can stand."""
    pending, bindable = list(body), bound_variables(body)
    reached = variables((head,))[:1]
    bound: set[Variable] = set()

    def turn(condition: Condition) -> tuple[bool, bool, bool, int]:
        used = variables_of(condition) & bindable
        must_wait = not used <= bound_variables((condition,), bound)
        latest = max((reached.index(v) for v in used if v in reached), default=-1)
        recurs = getattr(condition, "predicate", None) == head.predicate
        return must_wait, recurs, not used <= bound, -latest

    while pending:
        pending.remove(condition := min(pending, key=turn))
        bound = bound_variables((condition,), bound)
        reached += [v for v in variables((condition,)) if v not in reached]
        yield condition
