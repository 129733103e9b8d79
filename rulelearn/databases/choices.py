"""SQL that picks by the first rule that holds. Rules that begin alike, as a tree's paths do,
share the tests of that beginning, so that a row meets a few tests and not thousands."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby

from rulelearn.engine.cover import NO_RULE
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Condition, Conjunction
from rulelearn.language.rules import RuleSet
from rulelearn.learners.windowing.store import MOST_TESTS
from rulelearn.output.expected import reachable
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import cast

DEEPEST = 30
"""Tests are shared to this depth only: engines limit the depth of an expression."""

Numbered = list[tuple[int, Conjunction]]


def deciding_rule(rules: RuleSet, writer: Writer) -> str:
    return f"COALESCE({first_holding(rules, writer, str)}, {NO_RULE})"


def prediction(rules: RuleSet, writer: Writer) -> str:
    """The class or the number that the rules give a row; NULL where they give none."""
    outcome, listed, text = writer.outcomes(rules), rules.with_default, writer.dialect.text
    if not rules.is_quantity:
        return first_holding(rules, writer, lambda index: text(outcome(listed[index])))
    nan = text(cast(writer.dialect.literal("NaN"), "DOUBLE"))
    numbers = first_holding(rules, writer, lambda n: f"COALESCE({text(outcome(listed[n]))}, {nan})")
    return f"NULLIF({numbers}, {nan})"


def first_holding(rules: RuleSet, writer: Writer, outcome: Callable[[int], str]) -> str:
    """The outcome of the first rule that holds, given its index; NULL if none does.

    No outcome may be NULL, for the next rule would then be tried.
    """
    listed, default = reachable(rules)
    planned = 0

    @cache
    def written(condition: Condition) -> str:
        return f"({writer.dialect.text(writer.holds(condition))})"

    def tests(conditions: Conjunction) -> str:
        nonlocal planned
        if (planned := planned + len(conditions)) > 3 * MOST_TESTS:
            cure = "Learn a smaller model, or read the data into memory."
            raise RulelearnError(f"these rules have too many tests for one query. {cure}")
        return " AND ".join(map(written, conditions)) or "TRUE"

    def choices(numbered: Numbered, depth: int) -> Iterator[str]:
        """Expressions of which the first that is not NULL counts."""
        by_first_test = groupby(numbered, lambda pair: pair[1][:1])
        runs = [(shared if depth < DEEPEST else (), list(run)) for shared, run in by_first_test]
        for is_shared, alike in groupby(runs, lambda run: bool(run[0]) and len(run[1]) > 1):
            if is_shared:
                for shared, run in alike:
                    inner = choices([(index, rest[1:]) for index, rest in run], depth + 1)
                    yield f"CASE WHEN {tests(shared)} THEN {_first(inner)} END"
            else:
                whens = (f"WHEN {tests(c)} THEN {outcome(n)}" for _, run in alike for n, c in run)
                yield f"CASE {' '.join(whens)} END"

    numbered = [(index, rule.conditions) for index, rule in enumerate(listed)]
    return _first([*choices(numbered, 0), *([outcome(len(listed))] if default else [])])


def _first(choices: Iterable[str]) -> str:
    listed = list(choices) or ["NULL"]
    return listed[0] if len(listed) == 1 else f"COALESCE({', '.join(listed)})"
