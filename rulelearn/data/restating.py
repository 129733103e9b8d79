"""Rules about columns as rules about predicates, and back, to go with the bridge."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from rulelearn.data.bridge import NO, YES, Individuals
from rulelearn.data.table import Categories, Table
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Not,
    Or,
    Score,
    disjunction,
    substitute,
    tests,
)
from rulelearn.language.exclusive import alternatives, exclusive
from rulelearn.language.merging import COMPARE, Allowed, Region, conditions_of, narrowed
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Call, Chain, Column, Term, Variable, leaves


def about_predicates(rule_set: RuleSet, individuals: Individuals, is_tree: bool) -> RuleSet:
    """Rules learned from `to_table`, as Datalog, which has neither order nor ELSE.

    A tree's paths already exclude each other, and its ELSE is only for unseen values.
    """
    rules = rule_set.rules if is_tree and rule_set.rules else exclusive(rule_set.with_default)
    restater = _Restater(individuals)
    restated = (
        restater.rule(conditions_of(region), cast(Assignment | Equation, rule.conclusion))
        for rule in rules
        for conditions in alternatives(tuple(p for c in rule.conditions for p in _unscored(c)))
        if (region := _possible(conditions, individuals.table)) is not None
    )
    return RuleSet(tuple(dict.fromkeys(filter(None, restated))))


def _unscored(condition: Condition) -> Conjunction:
    match condition:
        case Score():
            return disjunction(_outcomes(condition, 0, 0))
        case Or(branches):
            return disjunction(
                tuple(p for c in branch for p in _unscored(c)) for branch in branches
            )
    return (condition,)


def _outcomes(score: Score, start: int, total: float) -> Iterator[Conjunction]:
    """The ways in which the votes from `start` on give a score that passes."""
    weights = [weight for _, weight in score.votes[start:]]
    ends = total + sum(w for w in weights if w < 0), total + sum(w for w in weights if w > 0)
    passes = [COMPARE[score.operator](end, score.value) for end in ends]
    if not weights or (passes[0] == passes[1] and score.operator not in ("=", "!=")):
        yield from [()] * passes[0]
        return
    test, weight = score.votes[start]
    assert isinstance(test, Comparison | Membership | Missing)
    yield from ((test, *rest) for rest in _outcomes(score, start + 1, total + weight))
    for other in Allowed.by(test).complement():
        failed = other.tests(cast(Column, test.subject))
        yield from (failed + rest for rest in _outcomes(score, start + 1, total))


def _possible(conditions: Conjunction, table: Table) -> Region | None:
    """The region, less the gaps that a column never has; `!=` among a few values becomes `=`."""
    known: list[Condition] = []
    for test in tests(conditions):
        name = cast(Column, cast(Comparison, test).subject).name
        if not (column := table[name]).missing.any():
            is_few = isinstance(column, Categories) and len(column.values) <= 3
            values = column.as_categories().values if is_few else None
            known += Allowed(values, missing=False).tests(Column(name))
    return narrowed({}, [*conditions, *known])


class _Restater:
    def __init__(self, individuals: Individuals) -> None:
        self._individuals = individuals
        first = str(individuals.names[0])[:1].lower()
        self._who = Variable(first if first.isalpha() and first not in "vw" else "a")

    def rule(self, conditions: Conjunction, conclusion: Assignment | Equation) -> Rule | None:
        """None for a rule that says no: in Datalog that goes without saying."""
        body = tuple(part for test in conditions for part in self._test(test))
        if conclusion.column in self._individuals.flags:
            if conclusion != Assignment(conclusion.column, YES):
                return None
            head = Atom(conclusion.column, (self._who,))
        elif isinstance(conclusion, Assignment):
            head = Atom(conclusion.column, (self._who, conclusion.value))
        else:
            result, computed = self._formula(conclusion)
            head, body = Atom(conclusion.column, (self._who, result)), body + computed
        return Rule(body if self._who in bound_variables(body) else self._anyone() + body, head)

    def _anyone(self) -> Conjunction:
        arguments = (self._who, Variable("value"))
        return disjunction((Atom(name, arguments[:n]),) for name, n in self._individuals.domain)

    def _formula(self, equation: Equation) -> tuple[Term, Conjunction]:
        if isinstance(equation.formula, int | float):
            return equation.formula, ()
        columns = dict.fromkeys(c for c in leaves(equation.formula) if isinstance(c, Column))
        named = {column: Variable(f"v{n}") for n, column in enumerate(columns, 1)}
        atoms = (Atom(column.name, (self._who, variable)) for column, variable in named.items())
        formula = cast(Chain | Call | Variable, substitute(equation.formula, named))
        return Variable("w"), (*atoms, Comparison(Variable("w"), "=", formula))

    def _test(self, test: Condition) -> Conjunction:
        assert isinstance(test, Comparison | Membership | Missing)
        name = cast(Column, test.subject).name
        if flag := self._individuals.flags.get(name):
            atom = Atom(flag.predicate, (self._who, *flag.rest))
            passing = [value for value in (YES, NO) if value in Allowed.by(test)]
            return () if len(passing) == 2 else (atom if passing == [YES] else Not(atom),)
        unstated = Not(Atom(name, (self._who, Variable("any"))))
        if isinstance(test, Missing):
            some = Variable(f"any{self._individuals.table.names.index(name) + 1}")
            return (Atom(name, (self._who, some)) if test.negated else unstated,)
        stated: Condition = replace(test, subject=Atom(name, (self._who,)), or_missing=False)
        if isinstance(test, Comparison) and test.operator == "=":
            stated = Atom(name, (self._who, cast(Term, test.value)))
        return disjunction([(stated,), (unstated,)] if test.or_missing else [(stated,)])


def about_columns(rules: RuleSet) -> list[Rule]:
    """Rules learned from `to_examples`, as rules about the table's columns."""
    return [Rule(tuple(_column_tests(r.conditions, r)), _assignment(r)) for r in rules.rules]


def _assignment(rule: Rule) -> Assignment:
    match rule.conclusion:
        case Atom(name, (_, value)) if not isinstance(value, Variable):
            return Assignment(name, value)
    raise _not_about_a_row(rule)


def _column_tests(conditions: Conjunction, rule: Rule) -> Iterator[Condition]:
    for condition in conditions:
        match condition:
            case Atom(name, (_, Variable())):
                yield Missing(Column(name), negated=True)
            case Atom(name, (_, value)):
                yield Comparison(Column(name), "=", value)
            case Comparison(Atom(name, (_,))) | Membership(Atom(name, (_,))):
                yield replace(condition, subject=Column(name))
            case Not(Atom(name, (_, Variable()))):
                yield Missing(Column(name))
            case Not(Atom(name, (_, value))):
                yield Comparison(Column(name), "!=", value, or_missing=True)
            case Or(branches):
                yield Or(tuple(tuple(_column_tests(branch, rule)) for branch in branches))
            case _:
                raise _not_about_a_row(rule)


def _not_about_a_row(rule: Rule) -> RulelearnError:
    return RulelearnError(f"`{rule}` cannot be stated about a table's columns.")
