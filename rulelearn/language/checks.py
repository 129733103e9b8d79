"""Mistakes that are not of syntax: in one rule, or between the rules of a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from rulelearn.errors import RulelearnError, counted
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Not,
    Or,
    terms,
    tests,
    variables,
)
from rulelearn.language.rules import Assignment, Equation, Rule
from rulelearn.language.terms import Column, Variable, leaves
from rulelearn.language.words import name_text, quote


class Mistake(Exception):
    """A fault at a place in a text; the parser turns it into a message that shows the line.

    The place is an offset, or a pattern to find from the start of a rule's line.
    """

    def __init__(self, message: str, place: int | tuple[Rule, str]) -> None:
        super().__init__(message)
        self.place = place

    def shown_in(self, text: str, source: str) -> RulelearnError:
        """The error for the user: the cause, then the line with a mark under the place."""
        from rich.cells import cell_len

        offset = self.place if isinstance(self.place, int) else _find(text, *self.place)
        start = text.rfind("\n", 0, offset) + 1
        before = text[max(start, offset - 70) : offset]
        line = before + text[offset : offset + 50].partition("\n")[0].rstrip()
        line = "".join(c if c.isprintable() else " " for c in line)
        mark = " " * cell_len(line[: len(before)]) + "^"
        number = text.count("\n", 0, offset) + 1
        return RulelearnError(f"{self}\n    {line}\n    {mark}", source, number)


def _find(text: str, rule: Rule, pattern: str) -> int:
    start = len(text) - len(text.split("\n", (rule.place[1] or 1) - 1)[-1])
    found = re.compile(pattern).search(text, start)
    return found.start() if found else start


def _word(word: str) -> str:
    return rf"(?<![\w?]){re.escape(word)}(?!\w)"


def parts(rule: Rule) -> Conjunction:
    """The conditions, and the conclusion too when it is about a predicate."""
    head = rule.conclusion
    return (*rule.conditions, head) if isinstance(head, Atom | Not) else rule.conditions


def bound_variables(conditions: Conjunction, given: Iterable[Variable] = ()) -> set[Variable]:
    """The variables to which the conditions give a value whenever they hold."""
    bound, known = set(given), -1
    while known != len(bound):
        known = len(bound)
        for condition in conditions:
            bound |= _binds(condition, bound)
    return bound


def _binds(condition: Condition, bound: set[Variable]) -> set[Variable]:
    match condition:
        case (Atom() as atom) | Membership(Atom() as atom):
            return set(variables([atom]))
        case Comparison(Atom() as atom, operator, value):
            return set(variables([condition if operator == "=" and _is_variable(value) else atom]))
        case Comparison(Variable() as left, "=", value):
            others = {leaf for leaf in leaves(value) if isinstance(leaf, Variable)}
            if others <= bound or (_is_variable(value) and left in bound):
                return {left, *others}
        case Membership(Variable() as variable, negated=False):
            return {variable}
        case Or(branches):
            return set.intersection(*(bound_variables(branch, bound) for branch in branches))
    return set()


def _is_variable(value: object) -> bool:
    return isinstance(value, Variable)


def _unbound(conditions: Conjunction, given: set[Variable]) -> Iterator[Variable]:
    bound = bound_variables(conditions, given)
    for condition in conditions:
        if isinstance(condition, Or):
            for branch in condition.branches:
                yield from _unbound(branch, bound)
        elif not isinstance(condition, Not):
            yield from (variable for variable in variables([condition]) if variable not in bound)


def check_rule(rule: Rule) -> None:
    """A rule is about columns or about predicates, and binds every variable that it uses."""
    about_columns = isinstance(rule.conclusion, Assignment | Equation)
    for test in tests(rule.conditions):
        if about_columns != isinstance(getattr(test, "subject", None), Column):
            wanted = "tests on columns, as in `wind = calm`" if about_columns else "predicates"
            message = f"`{test}` does not fit this rule, whose conditions must be {wanted}."
            raise Mistake(message, (rule, re.escape(str(test)[:3])))
    if about_columns or not variables(parts(rule)):
        return
    bound = bound_variables(rule.conditions)
    in_head = [v for v in variables(parts(rule)[-1:]) if v not in bound]
    for variable in (*in_head, *_unbound(rule.conditions, set())):
        name = variable.name
        if name in terms(rule.conditions):
            message = f"?{name} is never bound, since a bare {name} is a constant. Write ?{name}."
            raise Mistake(message, (rule, _word(name)))
        where = "the conclusion" if in_head else "a test"
        message = f"?{name} stands in {where}, but no condition binds it. Use it in a predicate."
        raise Mistake(message, (rule, _word(f"?{name}")))


def second_arities(rules: Iterable[Rule]) -> Iterator[tuple[str, int, Rule, int, Rule]]:
    """Each use of a predicate with another arity than at first: its name, the arity and rule of
    this use, and those of the first."""
    first_use: dict[str, tuple[int, Rule]] = {}
    for rule in (rule for rule in rules if isinstance(rule.conclusion, Atom | Not)):
        for test in tests(parts(rule)):
            if isinstance(atom := getattr(test, "subject", test), Atom):
                arity = len(atom.arguments) + (atom is not test)
                first = first_use.setdefault(atom.predicate, (arity, rule))
                if arity != first[0]:
                    yield atom.predicate, arity, rule, *first


def check_arities(rules: Iterable[Rule], text: str) -> None:
    """A predicate has one arity, unless backquotes show that Prolog's `p/1` and `p/2` are meant."""
    for name, arity, rule, expected, first in second_arities(rules):
        if quote(name, "`") not in text or not variables(parts(rule)):
            message = (
                f"{name_text(name)} has {counted(arity, 'argument')} here but {expected} on line "
                f"{first.place[1]}. A predicate has one arity: add the missing argument, or use "
                "another name."
            )
            raise Mistake(message, (rule, re.escape(name)))


def variable_like(rule: Rule) -> frozenset[str]:
    """The constants of a rule that were likely meant as variables.

    Such a word has the name of a variable that stands only once. Or it stands first in an atom,
    where individuals do, and has a variable's name or is a late letter that links two places.
    """
    if not (rule.conditions and isinstance(rule.conclusion, Atom)):
        return frozenset()
    uses = Counter(terms(parts(rule)))
    atoms = (getattr(test, "subject", test) for test in tests(parts(rule)))
    arguments = [atom.arguments for atom in atoms if isinstance(atom, Atom) and atom.arguments]
    first = {listed[0] for listed in arguments}
    return frozenset(
        word
        for listed in arguments
        for word in listed
        if isinstance(word, str)
        and (
            (uses[Variable(word)] == 1 and word in rule.conclusion.arguments)
            or (word in first and uses[Variable(word)] > 0)
            or (word in first and uses[word] > 1 and re.fullmatch("[w-zW-Z]", word))
        )
    )


def check_variables_marked(rule: Rule, text: str) -> None:
    """Refuse `x` written for `?x`, unless the text shows by quoting it that it is a constant."""
    for word in sorted(variable_like(rule)):
        if f'"{word}"' not in text:
            message = (
                f"a bare {word} is a constant. Write ?{word} for a variable, "
                f'or "{word}" if you mean the constant.'
            )
            raise Mistake(message, (rule, _word(word)))
