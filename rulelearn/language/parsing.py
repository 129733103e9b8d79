"""Text to values, by grammars/logic.lark."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

from lark import Lark, Token

from rulelearn.language.building import Builder, Quantity, Setting, Statement, joined
from rulelearn.language.checks import Mistake, check_arities, check_rule, check_variables_marked
from rulelearn.language.conditions import Atom, Conjunction, Not
from rulelearn.language.rules import (
    Assignment,
    Conclusion,
    Equation,
    Row,
    Rule,
    RuleSet,
    Statements,
)
from rulelearn.language.syntax import load_logic, run
from rulelearn.language.terms import Formula, Variable, leaves
from rulelearn.language.words import name_text


def parse_statements(text: str, source: str = "") -> Statements:
    """Everything in a `.facts` or `.rules` text."""
    with explaining(text, source):
        items = parse(text, "statements")
        quantities = {item.column for item in items if isinstance(item, Quantity)}
        rules, default = [], None
        for item in (item for item in items if isinstance(item, Statement)):
            conclusion = _conclusion(item, quantities)
            rule = Rule(item.conditions, conclusion, item.counts, (source, item.start.line))
            if default or (item.is_default and isinstance(conclusion, Atom | Not)):
                raise Mistake("one ELSE comes last, in rules about a column.", (rule, r"\S"))
            check_rule(rule)
            if item.is_default:
                default = rule
            else:
                rules.append(rule)
        check_arities(rules, text)
    return Statements(rules, default, [item for item in items if isinstance(item, Row)])


def parse_rules(text: str, source: str = "") -> RuleSet:
    """A model: rules about one column, or rules about predicates."""
    rules, default, rows = parse_statements(text, source)
    rule_set = RuleSet(tuple(rules), default)
    with explaining(text, source):
        if rows:
            line = Rule((), Atom(""), place=(source, rows[0].line))
            raise Mistake("a tuple is an example, not a rule. Use `learn` on it.", (line, r"\S"))
        for rule in rule_set.with_default:
            if problem := _misfit(rule, rule_set):
                raise Mistake(problem, (rule, r"\S"))
            check_variables_marked(rule, text)
    return rule_set


def parse_conditions(text: str, source: str = "") -> Conjunction:
    with explaining(text, source):
        return cast(Conjunction, parse(text.strip(), "conditions"))


def parse_formula(text: str, source: str = "") -> Formula:
    with explaining(text, source):
        return cast(Formula, parse(text.rstrip(), "formula"))


def parse(text: str, start: str) -> Any:
    """What the builder makes of text that matches one rule of the grammar. Raises `Mistake`."""
    return run(_parser(), text, start)


@contextmanager
def explaining(text: str, source: str) -> Iterator[None]:
    """Turn a `Mistake` in the text into the user's error."""
    try:
        yield
    except Mistake as mistake:
        raise mistake.shown_in(text, source) from None


def _reparse(tokens: list[Token], start: str) -> Any:
    try:
        return parse(joined(tokens), start)
    except Mistake as mistake:
        raise Mistake(str(mistake), (tokens[0].start_pos or 0) + cast(int, mistake.place)) from None


_BUILDER = Builder(_reparse)


@cache
def _parser() -> Lark:
    return load_logic(_BUILDER)


def _conclusion(statement: Statement, quantities: set[str]) -> Conclusion:
    if not isinstance(statement.conclusion, Setting):
        return statement.conclusion
    column, right = statement.conclusion
    conclusion: Conclusion
    if column in quantities or not (statement.conditions or statement.is_default):
        conclusion = Equation(column, _reparse(right, "formula"))
        used = list(leaves(conclusion.formula))
    else:
        cure = f" For a formula, first declare QUANTITY {name_text(column)}."
        conclusion = Assignment(column, _BUILDER.single(right, cure))
        used = [conclusion.value]
    if any(isinstance(leaf, Variable) for leaf in used):
        raise Mistake("a rule about a column has no variables.", right[0].start_pos or 0)
    return conclusion


def _misfit(rule: Rule, rule_set: RuleSet) -> str | None:
    """Why a rule cannot be part of this model."""
    conclusion = rule.conclusion
    if isinstance(conclusion, Not):
        return "a counter-example is not a rule. Use `learn` on examples."
    if getattr(conclusion, "column", None) != rule_set.target:
        first = rule_set.with_default[0].conclusion
        return f"a model concludes one column or else predicates, but it began with `{first}`."
    is_lone = isinstance(conclusion, Equation) and not rule.conditions
    if is_lone and rule is not rule_set.default and len(rule_set.with_default) > 1:
        return "a lone formula is a whole model. Among rules, put ELSE before it."
    return None
