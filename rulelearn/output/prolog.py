"""Rules about predicates as Prolog that SWI-Prolog runs."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from itertools import count

from rulelearn.engine.datalog.planning import (
    concluded,
    dependencies,
    head_of,
    next_step,
    strata,
    unfolded,
)
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Not,
    Or,
)
from rulelearn.language.prolog_words import atom_text, value_text
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Call, Chain, Column, Formula, Term, Variable, leaves

ARITHMETIC = {"=": "=:=", "!=": "=\\=", "<": "<", "<=": "=<", ">": ">", ">=": ">="}
"""Prolog's spelling of each comparison between numbers."""

_IDENTITY = {"=": "=", "!=": "\\=="}


def to_prolog(rules: RuleSet) -> str:
    """The clauses, grouped by predicate, with `:- table` for those that recurse."""
    below = dependencies(rules.with_default)
    strata(rules.rules, below)  # Refuses negation through recursion.
    lines = [f":- table {atom_text(p.name)}/{p.arity}." for p in below if p in below[p]]
    places = {head: place for place, head in enumerate(below)}
    lines += map(_clause, sorted(rules.rules, key=lambda rule: places[concluded(rule)]))
    text = "\n".join(lines)
    return text if text.isascii() else f":- encoding(utf8).\n{text}"


def formula_text(formula: Formula, name: Callable[[Column | Variable], str]) -> str:
    """A formula for `is`. `name` gives the Prolog variable of a column or a variable."""

    def operand(part: Formula) -> str:
        text = formula_text(part, name)
        is_bare = not isinstance(part, Chain) and not text.startswith("-") and "**" not in text
        return text if is_bare else f"({text})"

    match formula:
        case Chain(first, rest):
            return operand(first) + "".join(f" {sign} {operand(part)}" for sign, part in rest)
        case Call("neg", (x,)):
            return f"-({formula_text(x, name)})"
        case Call("pow", (x, y)):
            return f"{operand(x)} ** {operand(y)}"
        case Call("mod", (x, y)):  # Prolog's own `mod` takes only whole numbers.
            return f"({operand(x)} - {operand(y)} * floor({operand(x)} / {operand(y)}))"
        case Call(function, arguments):
            listed = ", ".join(formula_text(argument, name) for argument in arguments)
            return f"{function}({listed})" if arguments else function
        case Column() | Variable():
            return name(formula)
    return value_text(formula)


def _clause(rule: Rule) -> str:
    head = head_of(rule)
    goals = list(_goals(rule.conditions, set()))
    text = f"{_atom(head)} :- {', '.join(goals)}." if goals else f"{_atom(head)}."
    return _named(text)


def _slot(variable: Column | Variable) -> str:
    """A variable's place in a clause's text. No quoted atom holds this character unescaped."""
    return f"\0{variable.name}\0"


def _named(text: str) -> str:
    """Give each variable a Prolog name: its own where that will do, and `_` if it stands once."""
    pieces = text.split("\0")
    uses = Counter(pieces[1::2])
    names: dict[str, str] = {}
    spare = (f"V{number}" for number in count(1))
    for name in uses:
        wanted = name.capitalize() if re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", name) else next(spare)
        while wanted in names.values():
            wanted = next(spare)
        names[name] = wanted if uses[name] > 1 else "_"
    pieces[1::2] = map(names.__getitem__, pieces[1::2])
    return "".join(pieces)


def _goals(conditions: Conjunction, given: set[Variable]) -> Iterator[str]:
    """The goals in their written order, except that each test waits for its variables."""
    pending, bound = list(unfolded(conditions)), set(given)
    bindable = bound_variables(tuple(pending), bound)
    while pending:
        # A computed number may be a float, which would not match a fact's whole number.
        condition, pending = next_step(pending, bound, bindable, _is_computed)
        yield from _goal(condition, bound)
        bound = bound_variables((condition,), bound)


def _is_computed(condition: Condition) -> bool:
    return isinstance(condition, Comparison) and isinstance(condition.value, Chain | Call)


def _goal(condition: Condition, bound: set[Variable]) -> Iterator[str]:
    match condition:
        case Atom():
            yield _atom(condition)
        case Not(inner):
            goals = list(_goals((inner,), bound))
            yield f"\\+ {goals[0]}" if len(goals) == 1 else f"\\+ ({', '.join(goals)})"
        case Or(branches):
            yield f"({' ; '.join(', '.join(_goals(branch, bound)) for branch in branches)})"
        case Membership(Variable() as x, values, negated):
            # The user's own facts may be called `member`.
            test = "\\+ memberchk" if negated else "memberchk" if x in bound else "lists:member"
            yield f"{test}({_slot(x)}, [{', '.join(map(value_text, values))}])"
        case Comparison(Variable() as x, operator, value):
            yield from _comparison(x, operator, value, bound)


def _comparison(
    x: Variable, operator: str, value: Term | Chain | Call, bound: set[Variable]
) -> Iterator[str]:
    if operator in ("=", "!=") and not isinstance(value, Chain | Call):
        yield f"{_slot(x)} {_IDENTITY[operator]} {_term(value)}"
    elif isinstance(value, date):
        yield f"{_is_date(x)}, {_slot(x)} @{ARITHMETIC[operator]} {value_text(value)}"
    elif isinstance(value, Variable):
        a, b, sign = _slot(x), _slot(value), ARITHMETIC[operator]
        as_dates = f"{_is_date(x)}, {_is_date(value)}, {a} @{sign} {b}"
        yield f"(number({a}), number({b}) -> {a} {sign} {b} ; {as_dates})"
    else:
        # Prolog raises an error where the rule language says false: on what is not a number.
        operands = dict.fromkeys(leaf for leaf in (x, *leaves(value)) if leaf in bound)
        yield from (f"number({_term(leaf)})" for leaf in operands if isinstance(leaf, Variable))
        sign = ARITHMETIC[operator] if x in bound else "is"
        goal = f"{_slot(x)} {sign} {formula_text(value, _slot)}"  # type: ignore[arg-type]
        yield f"catch({goal}, error(evaluation_error(_), _), fail)" if _can_fail(value) else goal


def _is_date(x: Variable) -> str:
    """Goals for an atom like `2024-03-01`. Prolog would put `unknown` after every date."""
    return f"atom({_slot(x)}), sub_atom({_slot(x)}, 4, 1, 5, -)"


def _can_fail(formula: Formula | Term) -> bool:
    """Whether some numbers leave the formula without a value, as a division by zero does."""
    match formula:
        case Chain(first, rest):
            divides = any(
                sign == "/" and not (isinstance(x, int | float) and x) for sign, x in rest
            )
            return divides or any(map(_can_fail, (first, *(part for _, part in rest))))
        case Call(function, arguments):
            is_total = function in ("neg", "abs", "floor", "min", "max", "sin", "cos", "pi")
            return not is_total or any(map(_can_fail, arguments))
    return False


def _term(term: Term) -> str:
    return _slot(term) if isinstance(term, Variable) else value_text(term)


def _atom(atom: Atom) -> str:
    listed = f"({', '.join(map(_term, atom.arguments))})" if atom.arguments else ""
    return atom_text(atom.predicate) + listed
