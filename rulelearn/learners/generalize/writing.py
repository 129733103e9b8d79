"""Turns a cluster's first example into its rule, one operator at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from typing import Any

from rulelearn.engine.patterns import (
    Absent,
    Binding,
    Computed,
    Constraint,
    Differ,
    Limit,
    Literal,
    OneOf,
    Pattern,
)
from rulelearn.language.checks import parts
from rulelearn.language.conditions import Atom, Comparison, Condition, Not, one_of, substitute
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Variable, sort_key
from rulelearn.learners.generalize.sharing import Cluster, equal_slots
from rulelearn.operators.log import Log
from rulelearn.operators.rewriting import (
    constant_to_variable,
    drop_condition,
    fresh_variable,
    restricted,
)

CONSTANT_TO_VARIABLE = "constant to variable"
DROP_CONDITION = "drop a condition"
ADD_DISJUNCT = "add a disjunct"
FIT_CURVE = "fit a curve"
EXCLUDE = "add a condition, to keep out a counter-example"


class Writer:
    """Writes rules, and the rules of the helper predicates that their NOTs need.

    `is_single_valued` says of a predicate whether no example gives it two last arguments.
    """

    def __init__(self, log: Log, is_single_valued: Callable[[str], bool], taken: set[str]) -> None:
        self.log, self.is_single_valued, self._taken = log, is_single_valued, taken
        self.helpers: list[Rule] = []

    def rule(self, pattern: Pattern, cluster: Cluster, binding: Binding | None = None) -> Rule:
        """The rule for a pattern. Its constants are the seed's, or those of another binding."""
        own, names = cluster.worlds[0].itself
        values = [names[s] if s in own.individuals else v for s, v in enumerate(binding or names)]
        written = pattern.literals if binding else own.literals
        order = sorted(
            range(len(cluster.worlds)), key=lambda n: cluster.worlds[n].case.place[1] or 0
        )
        seen = [cluster.bindings[index] for index in order]
        head = Literal(cluster.worlds[0].case.head.predicate, pattern.head)
        return _Writing(self, pattern, head, written, values, seen).rule

    def helper_name(self, target: str) -> str:
        names = (f"except_{target}" + (f"_{n}" if n > 1 else "") for n in count(1))
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name


class _Writing:
    def __init__(
        self,
        writer: Writer,
        pattern: Pattern,
        head: Literal,
        written: Iterable[Literal],
        values: Binding,
        seen: list[Binding],
    ) -> None:
        self._writer, self._pattern, self._head, self._seen = writer, pattern, head, seen
        self._terms = list(values)
        self._literals = list(written)
        self.rule = Rule(tuple(map(self._atom, self._literals)), self._atom(head))
        self._name_individuals()
        self._drop_conditions()
        self._name_values()
        self._add_formulas()
        self._add_domains()
        self._add_exclusions()

    def _atom(self, literal: Literal) -> Atom:
        return Atom(literal.predicate, tuple(self._terms[slot] for slot in literal.slots))

    def _apply(self, operator: str, after: Rule, before: Rule | list[Rule] | None = None) -> None:
        if after != (before or self.rule):
            self._writer.log.applied(operator, before or self.rule, after)
        self.rule = after

    def _constraints(self, kind: Any, slots: Iterable[int] = ()) -> list[Any]:
        wanted = set(slots)
        found = (c for c in self._pattern.constraints if isinstance(c, kind))
        return [c for c in found if not wanted or c.slots[0] in wanted]

    def _drop_conditions(self) -> None:
        for literal in [one for one in self._literals if one not in self._pattern.literals]:
            self._apply(DROP_CONDITION, drop_condition(self.rule, self._literals.index(literal)))
            self._literals.remove(literal)

    def _to_variable(self, slots: list[int], name: str | None = None) -> Rule:
        """The rule with one variable in these slots. Conditions are still one to a literal."""
        literals = enumerate((*self._literals, self._head))
        places = {
            (n, p) for n, literal in literals for p, s in enumerate(literal.slots) if s in slots
        }
        variable = fresh_variable(self.rule, name)
        rule = constant_to_variable(self.rule, self._terms[slots[0]], variable.name, places)
        for slot in slots:
            self._terms[slot] = variable
        return rule

    def _name_individuals(self) -> None:
        """`c1` becomes `?c1`; a name such as `ann`, which would mislead, becomes `?a`, `?b`…"""
        before = self.rule
        written = {slot for literal in self._literals for slot in literal.slots}
        slots = sorted(self._pattern.individuals & written)
        names = [str(self._terms[slot]) for slot in slots]
        if not all(n.isidentifier() and (len(n) < 3 or n[-1].isdigit()) for n in names):
            names = [chr(ord("a") + n) if n < 20 else f"a{n}" for n in range(len(slots))]
        for slot, name in zip(slots, names, strict=True):
            self.rule = self._to_variable([slot], name)
        self._apply(f"{CONSTANT_TO_VARIABLE} (the individuals)", self.rule, before)

    def _is_constant(self, slots: list[int]) -> bool:
        return any(len(c.values) == 1 for c in self._constraints(OneOf, slots))

    def _value_groups(self) -> list[list[int]]:
        """Each variable to be: the slots of a tie, or one slot."""
        ties = equal_slots(self._pattern)
        others = {*self._pattern.slots, *self._pattern.head} - self._pattern.individuals
        lone = [[slot] for slot in sorted(others.difference(*ties))]
        in_body_first = sorted(ties + lone, key=lambda slots: not self._pattern.slots & set(slots))
        return [slots for slots in in_body_first if not self._is_constant(slots)]

    def _name_values(self) -> None:
        computed = {slot for formula in self._constraints(Computed) for slot in formula.slots}
        for slots in self._value_groups():
            is_linked = len(slots) > 1 or slots[0] in computed
            if is_linked or not self._constraints(OneOf | Limit, slots):
                self._apply(CONSTANT_TO_VARIABLE, self._to_variable(slots))

    def _add_formulas(self) -> None:
        for computed in self._constraints(Computed):
            names = {Variable(str(slot)): self._terms[slot] for slot in computed.slots}
            test = Comparison(
                self._terms[computed.slots[0]], "=", substitute(computed.formula, names)
            )
            self._literals.append(Literal("", ()))
            self._apply(FIT_CURVE, self._with(test))

    def _with(self, condition: Condition) -> Rule:
        return replace(self.rule, conditions=(*self.rule.conditions, condition))

    def _add_domains(self) -> None:
        for slots in self._value_groups():
            if not (constraints := self._constraints(OneOf | Limit, slots)):
                continue
            before, was_variable = self.rule, isinstance(self._terms[slots[0]], Variable)
            named = before if was_variable else self._to_variable(slots)
            variable = self._terms[slots[0]]
            tests = tuple(self._test(variable, constraint) for constraint in constraints)
            index = next(n for n, one in enumerate(self._literals) if set(slots) & set(one.slots))
            fold = len(tests) == 1 or self._writer.is_single_valued(self._literals[index].predicate)
            after = restricted(named, variable, tests, fold)
            grown = len(after.conditions) - len(before.conditions)
            self._literals[index + 1 : index + 1] = [Literal("", ())] * grown
            if was_variable:
                self._apply(EXCLUDE, after)
            else:
                self._apply(ADD_DISJUNCT, after, self._alternatives(named, variable, slots[0]))

    def _alternatives(self, rule: Rule, variable: Variable, slot: int) -> list[Rule]:
        """The rule with each of the first few values seen, for the steps."""
        values = list(dict.fromkeys(binding[slot] for binding in self._seen[:50]))[:4]
        filled = ([substitute(p, {variable: value}) for p in parts(rule)] for value in values)
        return [Rule(tuple(found[:-1]), rule.conclusion) for found in filled]

    def _test(self, variable: Variable, constraint: OneOf | Limit) -> Condition:
        if isinstance(constraint, Limit):
            return Comparison(variable, *constraint.bound)
        seen = dict.fromkeys(binding[constraint.slots[0]] for binding in self._seen)
        return one_of(variable, seen or sorted(constraint.values, key=sort_key))

    def _add_exclusions(self) -> None:
        for constraint in self._constraints(Differ | Absent):
            self._apply(EXCLUDE, self._with(self._exclusion(constraint)))

    def _exclusion(self, constraint: Constraint) -> Condition:
        outer = [self._terms[slot] for slot in constraint.slots]
        if not isinstance(constraint, Absent):
            return Comparison(outer[0], "!=", outer[1])
        inner = constraint.pattern
        values: Binding = [f"e{slot}" for slot in range(inner.size)]
        for constant in (c for c in inner.constraints if isinstance(c, OneOf)):
            (values[constant.slots[0]],) = constant.values
        shared = {s: term for s, term in zip(inner.head, outer, strict=True) if s in inner.slots}
        if len(inner.literals) == 1 and all(isinstance(c, OneOf) for c in inner.constraints):
            for slot in inner.individuals:
                values[slot] = shared.get(slot) or fresh_variable(self.rule, f"any{slot or ''}")
            predicate, slots = inner.literals[0]
            return Not(Atom(predicate, tuple(values[slot] for slot in slots)))
        head = Literal(self._writer.helper_name(self._head.predicate), tuple(shared))
        inner = replace(inner, head=head.slots)
        self._writer.helpers.append(
            _Writing(self._writer, inner, head, inner.literals, values, []).rule
        )
        return Not(Atom(head.predicate, tuple(shared.values())))
