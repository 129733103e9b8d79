"""Rules about columns as rules about predicates, and back, to go with the bridge."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import cast

from rulelearn.data.bridge import NO, YES, Individuals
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
)
from rulelearn.language.exclusive import alternatives, exclusive
from rulelearn.language.merging import COMPARE, Allowed
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Column, Term, Variable, leaves

_ANY = Variable("any")


def about_predicates(rule_set: RuleSet, individuals: Individuals, is_tree: bool) -> RuleSet:
    """Rules learned from `to_table`, as Datalog, which has neither order nor ELSE.

    A tree's paths already exclude each other, and its ELSE is only for unseen values.
    """
    first = str(individuals.names[0])[:1]
    who = Variable(first.lower() if first.isalpha() and first.lower() not in "vw" else "a")
    is_whole = is_tree and rule_set.rules
    rules = rule_set.rules if is_whole else exclusive(rule_set.with_default)
    restater = _Restater(individuals, who)
    return RuleSet(tuple(lifted for rule in rules for lifted in restater.rules(rule)))


class _Restater:
    def __init__(self, individuals: Individuals, who: Variable) -> None:
        self._flags, self._domain, self._who = individuals.flags, individuals.domain, who
        self._names = individuals.table.names

    def rules(self, rule: Rule) -> Iterator[Rule]:
        conclusion = cast(Assignment | Equation, rule.conclusion)
        body = tuple(part for test in rule.conditions for part in self._test(test))
        if not _can_hold(body):
            return
        if conclusion.column in self._flags:
            if conclusion != Assignment(conclusion.column, YES):
                return
            head = Atom(conclusion.column, (self._who,))
        elif isinstance(conclusion, Assignment):
            head = Atom(conclusion.column, (self._who, conclusion.value))
        else:
            result, computed = self._formula(conclusion)
            head, body = Atom(conclusion.column, (self._who, result)), body + computed
        if self._who not in bound_variables(body):
            body = self._anyone() + body
        yield Rule(_possible(body), head)

    def _anyone(self) -> Conjunction:
        atoms = (Atom(name, (self._who, Variable("value"))[:arity]) for name, arity in self._domain)
        return disjunction((atom,) for atom in atoms)

    def _formula(self, equation: Equation) -> tuple[Term, Conjunction]:
        if isinstance(equation.formula, int | float):
            return equation.formula, ()
        columns = dict.fromkeys(c for c in leaves(equation.formula) if isinstance(c, Column))
        named = dict(zip(columns, (Variable(f"v{n}") for n in count(1)), strict=False))
        atoms = (Atom(column.name, (self._who, variable)) for column, variable in named.items())
        formula = substitute(equation.formula, named)
        return Variable("w"), (*atoms, Comparison(Variable("w"), "=", formula))  # type: ignore[arg-type]

    def _test(self, test: Condition, holds: bool = True) -> Conjunction:
        """The conditions for a test to hold, or for it not to."""
        if isinstance(test, Score):
            return disjunction(self._outcomes(test, 0, 0))
        if isinstance(test, Or):
            lifted = (tuple(p for c in branch for p in self._test(c)) for branch in test.branches)
            return disjunction(lifted)
        assert isinstance(test, Comparison | Membership | Missing)
        name = cast(Column, test.subject).name
        if flag := self._flags.get(name):
            atom = Atom(flag.predicate, (self._who, *flag.rest))
            passing = [value for value in (YES, NO) if (value in Allowed.by(test)) == holds]
            return disjunction((atom if value == YES else Not(atom),) for value in passing)
        stated = Atom(name, (self._who, _ANY))
        if isinstance(test, Missing):
            own = Atom(name, (self._who, Variable(f"any{self._names.index(name) + 1}")))
            return (own,) if test.negated == holds else (Not(stated),)
        if not holds:
            others = (rest.tests(Column(name)) for rest in Allowed.by(test).complement())
            return disjunction(tuple(p for c in tests for p in self._test(c)) for tests in others)
        lifted_test: Condition = replace(test, subject=Atom(name, (self._who,)), or_missing=False)
        if isinstance(test, Comparison) and test.operator == "=":
            lifted_test = Atom(name, (self._who, cast(Term, test.value)))
        return disjunction([(lifted_test,), *([(Not(stated),)] if test.or_missing else [])])

    def _outcomes(self, score: Score, start: int, total: float) -> Iterator[Conjunction]:
        """The ways in which the votes from `start` on give a score that passes."""
        weights = [weight for _, weight in score.votes[start:]]
        ends = total + sum(w for w in weights if w < 0), total + sum(w for w in weights if w > 0)
        passes = [COMPARE[score.operator](end, score.value) for end in ends]
        if not weights or (passes[0] == passes[1] and score.operator not in ("=", "!=")):
            yield from [()] * passes[0]
            return
        test, weight = score.votes[start]
        for holds in (True, False):
            for rest in self._outcomes(score, start + 1, total + weight * holds):
                yield self._test(test, holds) + rest


def _possible(conditions: Conjunction) -> Conjunction:
    """The conditions without the branches that cannot hold, such as an OR of nothing."""
    return tuple(
        part
        for condition in conditions
        for part in (
            disjunction(_possible(branch) for branch in condition.branches if _can_hold(branch))
            if isinstance(condition, Or)
            else [condition]
        )
    )


def _can_hold(conditions: Conjunction) -> bool:
    return all(any(map(_can_hold, c.branches)) for c in conditions if isinstance(c, Or))


def about_columns(rules: RuleSet) -> list[Rule]:
    """Rules learned from `to_examples`, as rules about the table's columns."""
    return [
        Rule(tuple(_column_tests(conditions, rule)), _assignment(rule))
        for rule in rules.rules
        for conditions in alternatives(rule.conditions)
    ]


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
            case _:
                raise _not_about_a_row(rule)


def _not_about_a_row(rule: Rule) -> RulelearnError:
    return RulelearnError(f"`{rule}` cannot be stated about a table's columns.")
