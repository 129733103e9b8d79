"""The conditions of a rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeVar, cast

from rulelearn.language.terms import Call, Chain, Column, Formula, Term, Value, Variable, leaves

OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
"""The six comparison operators, each with its negation."""


class Printable:
    """Makes `str()` give a value's text in the rule language."""

    __slots__ = ()

    def __str__(self) -> str:
        from rulelearn.language.printing import text_of

        return text_of(self)


@dataclass(frozen=True, slots=True)
class Atom(Printable):
    """`parent(?a, bob)`."""

    predicate: str
    arguments: tuple[Term, ...] = ()


Subject: TypeAlias = Column | Variable | Atom
"""What a test is about. An atom stands for one further, last argument: `age(?p) > 30` holds
when `age(?p, V)` does for some `V > 30`."""


@dataclass(frozen=True, slots=True)
class Comparison(Printable):
    """`age > 41.5`, `?a != ?b`, `?z = 2*?x`. A column is only ever compared with a value.

    `?z = …` binds `?z` when nothing else does.
    """

    subject: Subject
    operator: str
    value: Term | Chain | Call
    or_missing: bool = False


@dataclass(frozen=True, slots=True)
class Membership(Printable):
    """`colour IN {red, blue}` or `NOT IN`."""

    subject: Subject
    values: tuple[Value, ...]
    negated: bool = False
    or_missing: bool = False


@dataclass(frozen=True, slots=True)
class Missing(Printable):
    """`age IS MISSING` or `IS NOT MISSING`."""

    subject: Column
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Score(Printable):
    """`SCORE(a = b: 3, c > 1: 2) >= 3`: the summed weights of the tests that hold."""

    votes: tuple[tuple[Condition, int | float], ...]
    operator: str
    value: int | float


@dataclass(frozen=True, slots=True)
class Not(Printable):
    """No fact meets an atom, or a test on one. A variable seen only inside means "any".

    Other tests are negated in place: see `negation`.
    """

    condition: Condition


@dataclass(frozen=True, slots=True)
class Or(Printable):
    """Two or more conjunctions, of which one must hold."""

    branches: tuple[Conjunction, ...]


Condition: TypeAlias = Atom | Comparison | Membership | Missing | Score | Not | Or
Conjunction: TypeAlias = tuple[Condition, ...]


def one_of(
    subject: Subject, values: Iterable[Value], negated: bool = False, or_missing: bool = False
) -> Condition:
    """The plainest test for a value set: `=` or `!=` when it holds a single value."""
    members = tuple(values)
    if len(members) == 1:
        return Comparison(subject, "!=" if negated else "=", members[0], or_missing)
    return Membership(subject, members, negated, or_missing)


def disjunction(branches: Iterable[Conjunction]) -> Conjunction:
    """The conditions for "one of these": nested ORs are flat, and IS MISSING joins its test."""
    flat: list[Conjunction] = []
    for branch in branches:
        match branch:
            case ():
                return ()
            case (Or(inner),):
                flat.extend(inner)
            case _:
                flat.append(branch)
    match flat:
        case [only]:
            return only
        case [(Comparison() | Membership() as test,), (Missing(column, False),)] | [
            (Missing(column, False),),
            (Comparison() | Membership() as test,),
        ] if test.subject == column:
            return (replace(test, or_missing=True),)
    return (Or(tuple(flat)),)


def negation(condition: Condition) -> Conjunction:
    """What `NOT condition` means. As in SQL, a test and its negation both fail on a gap."""
    match condition:
        case Atom() | Comparison(subject=Atom()) | Membership(subject=Atom()):
            return (Not(condition),)
        case Not(inner):
            return (inner,)
        case Comparison(subject, operator, value):
            return (Comparison(subject, OPPOSITE[operator], value),)
        case Membership(subject, values, negated):
            return (Membership(subject, values, not negated),)
        case Missing(column, negated):
            return (Missing(column, not negated),)
        case Score(votes, operator, value):
            return (Score(votes, OPPOSITE[operator], value),)
        case Or(branches):
            denials = (disjunction(map(negation, branch)) for branch in branches)
            return tuple(part for denial in denials for part in denial)


def tests(conditions: Iterable[Condition]) -> Iterator[Atom | Comparison | Membership | Missing]:
    """Every atom and simple test, from inside NOT, OR and SCORE too."""
    for condition in conditions:
        match condition:
            case Or(branches):
                yield from tests(part for branch in branches for part in branch)
            case Not(inner):
                yield from tests([inner])
            case Score(votes):
                yield from tests(vote for vote, _ in votes)
            case _:
                yield condition


def terms(conditions: Iterable[Condition]) -> Iterator[Term | Column]:
    """Every argument, subject and compared term, once for each place where it stands."""
    for test in tests(conditions):
        subject = test if isinstance(test, Atom) else test.subject
        yield from subject.arguments if isinstance(subject, Atom) else [subject]
        if isinstance(test, Comparison):
            yield from leaves(test.value)


def variables(conditions: Iterable[Condition]) -> list[Variable]:
    """The variables, in order of first use."""
    return list(dict.fromkeys(term for term in terms(conditions) if isinstance(term, Variable)))


Part = TypeVar("Part", bound=Condition | Term | Formula)


def substitute(part: Part, mapping: Mapping[Any, Term]) -> Part:
    """A condition with terms or columns replaced, other than in sets and a formula's numbers."""

    def visit(node: object) -> object:
        match node:
            case Atom(predicate, arguments):
                return Atom(predicate, tuple(mapping.get(term, term) for term in arguments))
            case Comparison(subject, _, value):
                return replace(
                    node, subject=substitute(subject, mapping), value=substitute(value, mapping)
                )
            case Membership(subject):
                return replace(node, subject=substitute(subject, mapping))
            case Not(inner):
                return Not(substitute(inner, mapping))
            case Or(branches):
                return Or(tuple(tuple(substitute(c, mapping) for c in b) for b in branches))
            case Chain(first, rest):
                return Chain(operand(first), tuple((sign, operand(f)) for sign, f in rest))
            case Call(function, operands):
                return Call(function, tuple(map(operand, operands)))
            case Missing() | Score():
                return node
        return mapping.get(cast(Term, node), node)

    def operand(node: Formula) -> Formula:
        return node if isinstance(node, int | float) else substitute(node, mapping)

    return cast(Part, visit(part))
