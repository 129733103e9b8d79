"""What a rule's conditions need and bind, and so the orders in which they can be run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count

from rulelearn.data.facts import Predicate
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Not,
    Or,
    variables,
)
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Call, Chain, Variable, leaves

_fresh = count()


@lru_cache(maxsize=4096)
def variables_of(condition: Condition) -> frozenset[Variable]:
    return frozenset(variables([condition]))


def unfolded(conditions: Iterable[Condition]) -> Conjunction:
    """`age(?p) > 30` as `age(?p, ?v) AND ?v > 30`, everywhere but inside a NOT."""
    return tuple(part for condition in conditions for part in _unfolded(condition))


def _unfolded(condition: Condition) -> Conjunction:
    match condition:
        case Comparison(Atom(name, arguments), "=", value) if not isinstance(value, Chain | Call):
            return (Atom(name, (*arguments, value)),)
        case Comparison(Atom(name, arguments)) | Membership(Atom(name, arguments)):
            last = Variable(f" {next(_fresh)}")  # With a space, no user's variable is called so.
            return Atom(name, (*arguments, last)), replace(condition, subject=last)
        case Or(branches):
            return (Or(tuple(map(unfolded, branches))),)
    return (condition,)


def next_step(
    pending: list[Condition],
    bound: set[Variable],
    bindable: set[Variable],
    cost: Callable[[Condition], float],
) -> tuple[Condition, list[Condition]]:
    """The cheapest condition that can run now, and the rest.

    `bindable` is all that the conjunction binds. When ORs wait for each other, the step is the
    first of them with the rest moved into its branches.
    """
    if ready := [c for c in pending if _is_ready(c, pending, bound, bindable)]:
        step = min(ready, key=cost)
        return step, [condition for condition in pending if condition != step]
    for step in pending:
        if isinstance(step, Or):
            rest = tuple(condition for condition in pending if condition != step)
            return Or(tuple(branch + rest for branch in step.branches)), []
    raise RulelearnError(f"no condition gives a value to the variables of `{pending[0]}`.")


def _is_ready(
    condition: Condition, pending: list[Condition], bound: set[Variable], bindable: set[Variable]
) -> bool:
    if isinstance(condition, Atom):
        return True
    waiting = variables_of(condition) - bound
    if isinstance(condition, Comparison) and condition.subject in {*leaves(condition.value)}:
        return not waiting
    if isinstance(condition, Not):
        return not waiting & bindable
    if isinstance(condition, Or):
        waiting &= bindable.union(*(variables_of(c) for c in pending if c != condition))
    return not waiting or waiting <= bound_variables((condition,), bound)


def head_of(rule: Rule) -> Atom:
    if not isinstance(rule.conclusion, Atom):
        message = "these rules are about a table's column, so they need a table, not facts."
        raise RulelearnError(message, *rule.place)
    return rule.conclusion


def concluded(rule: Rule) -> Predicate:
    return Predicate.of(head_of(rule))


def uses(
    conditions: Iterable[Condition], negated: bool = False
) -> Iterator[tuple[Predicate, bool]]:
    """Each predicate that the conditions look up, and whether that is inside a NOT."""
    for condition in unfolded(conditions):
        match condition:
            case Atom():
                yield Predicate.of(condition), negated
            case Not(inner):
                yield from uses([inner], True)
            case Or(branches):
                yield from uses((part for branch in branches for part in branch), negated)


def dependencies(rules: Iterable[Rule]) -> dict[Predicate, set[Predicate]]:
    """For each concluded predicate, all that it rests on, directly or through other rules."""
    direct: dict[Predicate, set[Predicate]] = {}
    for rule in rules:
        direct.setdefault(concluded(rule), set()).update(p for p, _ in uses(rule.conditions))
    reached = {predicate: set(used) for predicate, used in direct.items()}
    for found in reached.values():
        frontier = set(found)
        while frontier := {p for near in frontier for p in direct.get(near, ())} - found:
            found |= frontier
    return reached


def strata(rules: Sequence[Rule], wanted: Collection[Predicate]) -> list[list[Rule]]:
    """The rules that `wanted` needs, in groups of mutual recursion, each after those it uses."""
    below = dependencies(rules)
    needed = set(wanted).union(*(below.get(predicate, ()) for predicate in wanted))
    groups: dict[frozenset[Predicate], list[Rule]] = {}
    for rule in rules:
        head = concluded(rule)
        for used, negated in uses(rule.conditions):
            if negated and head in below.get(used, ()):
                message = (
                    f"{head.name} depends on its own negation, through NOT {used.name} in "
                    f"`{rule}`. Negation must be stratified: take the NOT out of the recursion."
                )
                raise RulelearnError(message, *rule.place)
        if head in needed:
            groups.setdefault(frozenset({head, *below[head]}), []).append(rule)
    return [groups[reach] for reach in sorted(groups, key=len)]
