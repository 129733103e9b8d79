"""Tests on columns, and conclusions, as sqlglot expressions."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

from sqlglot import exp

from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import (
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Or,
    Score,
)
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.output.expected import (
    GAPS,
    NUMBER,
    Operands,
    Type,
    are_truths,
    class_values,
    column_of,
    operands,
)
from rulelearn.output.sql.dialects import (
    Dialect,
    Sql,
    all_of,
    among,
    any_of,
    call,
    case,
    cast,
    compare,
    is_null,
    number,
)
from rulelearn.output.sql.formulas import Arithmetic


@dataclass(frozen=True)
class Writer:
    """Writes rules about a table whose columns have the given types. Every call makes a new tree.

    `maybe_boolean` are the text columns that the database may hold as Booleans. `cells` gives
    the SQL to read in place of a column, for a caller that must convert it first.
    """

    dialect: Dialect
    types: Mapping[str, Type]
    maybe_boolean: Collection[str] = ()
    cells: Mapping[str, Sql] = field(default_factory=dict)

    def outcomes(self, rule_set: RuleSet) -> Callable[[Rule], Sql]:
        """A function that gives what each of these rules concludes, all in one type."""
        classes = class_values(rule_set)
        is_boolean = are_truths(rule_set) and self.dialect.booleans != "digits"
        arithmetic = Arithmetic(self.dialect, lambda leaf: self.cell(leaf.name))

        def outcome(rule: Rule) -> Sql:
            if isinstance(rule.conclusion, Equation):
                return arithmetic.value(rule.conclusion.formula)
            assert isinstance(rule.conclusion, Assignment)
            value = classes[rule.conclusion.value]
            return exp.Boolean(this=value == "True") if is_boolean else self.dialect.literal(value)

        return outcome

    def all_hold(self, conditions: Conjunction) -> Sql:
        return all_of(map(self.holds, conditions))

    def holds(self, condition: Condition) -> Sql:
        """TRUE where the condition holds. Elsewhere it is FALSE or NULL: do not negate it."""
        match condition:
            case Missing(column, negated):
                return self._missing(column.name, negated)
            case Comparison() | Membership():
                name = column_of(condition)
                test = self._passes(name, operands(condition, self.types[name]))
                return any_of([test, self._missing(name)]) if condition.or_missing else test
            case Score():
                return self._score(condition)
            case Or(branches):
                return any_of(map(self.all_hold, branches))
        raise RulelearnError(f"`{condition}` is not a test on a column.")

    def cell(self, name: str) -> Sql:
        return self.cells[name].copy() if name in self.cells else self.dialect.column(name)

    def value(self, name: str) -> Sql:
        """A cell as the rules see it: text without its spaces, a timestamp as its date."""
        cell, dialect = self.cell(name), self.dialect
        match self.types[name]:
            case "number":
                return cell
            case "date" if dialect.name == "sqlite":  # Its DATE would move a time zone to UTC.
                return call("SUBSTR", cell, number(1), number(10))
            case "date":
                return cast(cell, "DATE")
        if self.types[name] == "any" or name in self.maybe_boolean:
            cell = dialect.as_text(cell)
        trims_more = dialect.name in ("duckdb", "bigquery")
        text = call("TRIM", cell, *[exp.Literal.string(" ")] * trims_more)
        if dialect.collation:
            return exp.Collate(this=text, expression=exp.Var(this=dialect.collation))
        return text

    def _missing(self, name: str, negated: bool = False) -> Sql:
        if self.types[name] in ("number", "date"):
            return is_null(self.cell(name), negated)
        marks = GAPS if self.types[name] == "text" else (*GAPS, "NaN", "nan")
        text = self.value(name)
        text = text if negated else call("COALESCE", text, exp.Literal.string(""))
        return among(text, [self.dialect.literal(mark) for mark in marks], negated)

    def _passes(self, name: str, test: Operands) -> Sql:
        if self.types[name] == "text":
            ways = self._ways_to_equal(name, test)
            return all_of(ways) if test.operator == "!=" else any_of(ways)
        values = [self.dialect.threshold(value) for value in test.values]
        if test.operator not in ("=", "!="):
            return compare(self.value(name), test.operator, values[0])
        if values:
            return among(self.value(name), values, test.operator == "!=")
        return self._missing(name, True) if test.operator == "!=" else any_of([])

    def _ways_to_equal(self, name: str, test: Operands) -> Iterator[Sql]:
        """Tests of which `=` needs one: as a Boolean, as text, as a number. For `!=`, all."""
        negated, literal = test.operator == "!=", self.dialect.literal
        words = list(map(str, test.values))
        if name in self.maybe_boolean and words:
            yield self.dialect.boolean_among(self.cell(name), words, negated)
        if listed := [*words, *GAPS] if negated else words:
            yield among(self.value(name), [literal(word) for word in listed], negated)
        if test.spelt:
            numbers = [self.dialect.threshold(value) for value in test.spelt]
            spells = among(spelt_number(self.dialect, self.value(name)), numbers)
            yield compare(_weight(spells, 1), "=", number(0)) if negated else spells

    def _score(self, score: Score) -> Sql:
        votes = (_weight(self.holds(test), weight) for test, weight in score.votes)
        total = reduce(lambda left, right: exp.Add(this=left, expression=right), votes)
        return compare(total, score.operator, self.dialect.threshold(score.value))


def spelt_number(dialect: Dialect, text: Sql) -> Sql:
    """The number that some text spells, or NULL. A code such as `007` spells none."""
    double = cast(text.copy(), "DOUBLE")
    if dialect.name not in ("sqlite", "tsql"):  # These two have no regular expressions.
        pattern = dialect.literal(f"^{NUMBER}$")
        return case([(exp.RegexpLike(this=text.copy(), expression=pattern), double)])
    like, anything = (exp.Glob, "*") if dialect.name == "sqlite" else (exp.Like, "%")
    patterns = (p.replace("*", anything) for p in ("", "0[0-9]*", "[+-]0[0-9]*", "*[^-+.eE0-9]*"))
    is_odd = any_of(like(this=text.copy(), expression=dialect.literal(p)) for p in patterns)
    if dialect.name == "tsql":
        return case([(is_odd, exp.Null())], exp.TryCast(**double.args))
    return case([(is_odd, exp.Null()), (compare(double.copy(), "=", text.copy()), double)])


def _weight(test: Sql, weight: int | float) -> Sql:
    """The weight where the test holds. Fractions are doubles: decimals would add up otherwise."""
    written = number(weight) if isinstance(weight, int) else cast(number(weight), "DOUBLE")
    return case([(test, written)], number(0))
