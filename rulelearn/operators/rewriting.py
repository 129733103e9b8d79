"""The three operators that rewrite a rule's conditions (Michalski, 1983)."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import cast

from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables, parts
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Subject,
    disjunction,
    one_of,
    substitute,
    terms,
    tests,
    variables,
)
from rulelearn.language.rules import Conclusion, Rule
from rulelearn.language.terms import Term, Value, Variable

Place = tuple[int, int]
"""A condition's index and an argument's. The conclusion comes after the last condition."""


def constant_to_variable(
    rule: Rule | str,
    constant: Value | None = None,
    name: str | None = None,
    places: Collection[Place] | None = None,
) -> Rule:
    """Replace a constant by one variable, everywhere or at the given places.

    Without a constant, replace each that stands first in an atom or in more than one place.

    >>> print(constant_to_variable("suit(c1, clubs) ∧ suit(c2, clubs) → suited(c1, c2)"))
    IF suit(?c1, ?x) AND suit(?c2, ?x) THEN suited(?c1, ?c2)
    """
    rule = _as_rule(rule)
    if constant is None:
        for found, is_individual in _linking_constants(rule):
            rule = constant_to_variable(rule, found, str(found) if is_individual else None)
        return rule
    if constant not in terms(parts(rule) if places else rule.conditions) or not isinstance(
        rule.conclusion, Atom
    ):
        raise RulelearnError(f"{constant} is not an argument in the conditions of `{rule}`.")
    variable = fresh_variable(rule, name)
    changed = [
        substitute(part, {constant: variable}) if places is None else _at(part, n, places, variable)
        for n, part in enumerate(parts(rule))
    ]
    return Rule(tuple(changed[:-1]), cast(Atom, changed[-1]))


def _linking_constants(rule: Rule) -> list[tuple[Value, bool]]:
    atoms = (getattr(test, "subject", test) for test in tests(parts(rule)))
    listed = [atom.arguments for atom in atoms if isinstance(atom, Atom) and atom.arguments]
    first, names = {names[0] for names in listed}, [name for names in listed for name in names]
    in_body = set(terms(rule.conditions))
    linking = (
        n for n in dict.fromkeys(names) if n in in_body and (n in first or names.count(n) > 1)
    )
    return [(name, name in first) for name in linking if not isinstance(name, Variable)]


def _at(part: Condition, index: int, places: Collection[Place], variable: Variable) -> Condition:
    if not isinstance(part, Atom):
        return part
    arguments = (variable if (index, n) in places else a for n, a in enumerate(part.arguments))
    return Atom(part.predicate, tuple(arguments))


def fresh_variable(rule: Rule, name: str | None = None) -> Variable:
    """A variable that the rule does not use: the named one if it can be, else ?x, ?y, ?z, ?x4…"""
    wanted = [name.lstrip("?")] if name and name.lstrip("?").isidentifier() else []
    used = {getattr(term, "name", term) for term in terms(parts(rule))}
    taken = {variable.name for variable in variables(parts(rule))}
    names = (f"x{n}" if n > 3 else "xyz"[n - 1] for n in count(1))
    free = [name for name in wanted if name not in taken]
    return Variable(free[0] if free else next(name for name in names if name not in used))


def drop_condition(rule: Rule | str, condition: Condition | str | int) -> Rule:
    """The rule without one condition, given as itself, as its text or by its index.

    >>> print(drop_condition("IF sky = clear AND wind = calm THEN play = yes", "wind = calm"))
    IF sky = clear THEN play = yes
    """
    rule = _as_rule(rule)
    kept = list(rule.conditions)
    if isinstance(condition, str):
        from rulelearn.language.parsing import parse_conditions

        condition, *others = parse_conditions(text := condition)
        if others:
            raise RulelearnError(f"`{text}` is several conditions. Drop one at a time.")
    try:
        del kept[condition if isinstance(condition, int) else kept.index(condition)]
    except (IndexError, ValueError):
        raise RulelearnError(f"`{rule}` has no condition {condition}.") from None
    shorter = Rule(tuple(kept), rule.conclusion)
    head = [rule.conclusion] if isinstance(rule.conclusion, Atom) else []
    bound = bound_variables(shorter.conditions)
    if unbound := [variable.name for variable in variables(head) if variable not in bound]:
        raise RulelearnError(f"without that condition nothing binds ?{unbound[0]} in `{rule}`.")
    return shorter


def add_disjunct(rule: Rule | str, other: Rule | str, *, as_set: bool = True) -> Rule:
    """One rule that holds wherever either of two with the same conclusion does.

    Rules that differ in one value give a value set, unless `as_set` is false. Others give the
    disjunction of their antecedents.

    >>> print(add_disjunct("rank(?c, J) → face(?c)", "rank(?c, Q) → face(?c)"))
    IF rank(?c) IN {J, Q} THEN face(?c)
    """
    rule, other = _as_rule(rule), _as_rule(other)
    if not (alike := concluding(other, rule.conclusion)):
        raise RulelearnError(f"`{rule}` and `{other}` do not conclude the same thing.")
    own = [condition for condition in rule.conditions if condition not in alike.conditions]
    theirs = [condition for condition in alike.conditions if condition not in rule.conditions]
    if not (own and theirs):
        return Rule(alike.conditions if own else rule.conditions, rule.conclusion)
    if as_set and len(own) == len(theirs) == 1 and (joined := _value_set(own[0], theirs[0])):
        return Rule(tuple(joined if c == own[0] else c for c in rule.conditions), rule.conclusion)
    return Rule(disjunction([rule.conditions, alike.conditions]), rule.conclusion)


def _value_set(first: Condition, second: Condition) -> Condition | None:
    (subject, values), (other, more) = _choice(first), _choice(second)
    if subject is None or subject != other:
        return None
    joined = cast(Membership, one_of(subject, dict.fromkeys(values + more)))
    return replace(joined, or_missing=any(getattr(c, "or_missing", False) for c in (first, second)))


def _choice(condition: Condition) -> tuple[Subject | None, tuple[Value, ...]]:
    """What a condition tests, and the values that it accepts."""
    match condition:
        case Atom(predicate, (first, *middle, last)) if isinstance(last, Value):
            return Atom(predicate, (first, *middle)), (last,)
        case Comparison(subject, "=", value) if isinstance(value, Value):
            return subject, (value,)
        case Membership(subject, values, False):
            return subject, values
    return None, ()


def restricted(rule: Rule, variable: Variable, allowed: Conjunction, fold: bool = True) -> Rule:
    """The rule with tests on a variable, right after the atom that binds it.

    With `fold`, a variable that only ends that atom goes: `rank(?c) IN {J, Q}`.
    """
    index = next(n for n, c in enumerate(rule.conditions) if variable in variables([c]))
    atom = rule.conditions[index]
    new: Conjunction = (atom, *allowed)
    is_lone = list(terms(parts(rule))).count(variable) == 1
    if fold and is_lone and isinstance(atom, Atom) and atom.arguments[-1] == variable:
        subject = Atom(atom.predicate, atom.arguments[:-1])
        new = tuple(replace(cast(Comparison, test), subject=subject) for test in allowed)
    return Rule(rule.conditions[:index] + new + rule.conditions[index + 1 :], rule.conclusion)


def concluding(rule: Rule, conclusion: Conclusion) -> Rule | None:
    """The rule with its variables renamed so that it has this conclusion, if it can."""
    if rule.conclusion == conclusion:
        return rule
    if not (isinstance(rule.conclusion, Atom) and isinstance(conclusion, Atom)):
        return None
    own, wanted = variables([rule.conclusion]), variables([conclusion])
    used = variables(parts(rule))
    fresh: Iterator[Variable] = (Variable(f"v{n}") for n in count(1))
    fresh = (variable for variable in fresh if variable not in (*used, *wanted))
    renaming: dict[Term, Term] = {v: next(fresh) for v in used if v in wanted and v not in own}
    renaming.update(zip(own, wanted, strict=False))
    if len(own) != len(wanted) or substitute(rule.conclusion, renaming) != conclusion:
        return None
    return Rule(tuple(substitute(part, renaming) for part in rule.conditions), conclusion)


def _as_rule(rule: Rule | str) -> Rule:
    if isinstance(rule, Rule):
        return rule
    from rulelearn.language.parsing import parse_statements

    rules = parse_statements(str(rule)).rules
    if len(rules) != 1:
        raise RulelearnError(f"an operator takes one rule, and this text has {len(rules)}.")
    return rules[0]
