"""A rule about predicates, without OR, as one SELECT."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from typing import cast as as_type

from sqlglot import exp

from rulelearn.data.facts import Predicate
from rulelearn.engine.datalog.planning import next_step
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
)
from rulelearn.language.printing import term_text
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Call, Chain, Column, Compound, Term, Value, Variable
from rulelearn.output.expected import Type
from rulelearn.output.sql.conditions import spelt_number
from rulelearn.output.sql.dialects import (
    Dialect,
    Sql,
    all_of,
    among,
    call,
    case,
    compare,
    is_null,
    number,
)
from rulelearn.output.sql.formulas import Arithmetic
from rulelearn.output.sql.places import Places

TAG = "tag"
"""The column that says which predicate a row is of, where several recurse through each other."""


@dataclass(frozen=True)
class Source:
    """The named query that holds a predicate's facts: all its rows, or those with a tag."""

    name: str
    tag: int | None = None


def argument(position: int) -> str:
    return f"arg{position + 1}"


@dataclass
class Body:
    """Builds the joins and tests of one rule, and knows the SQL of each bound variable."""

    rule: Rule
    dialect: Dialect
    places: Places
    sources: Mapping[Predicate, Source]
    bound: dict[Variable, Sql] = field(default_factory=dict)
    aliases: Iterator[int] = field(default_factory=lambda: count(1))
    tables: list[tuple[Sql, list[Sql]]] = field(default_factory=list)
    tests: list[Sql] = field(default_factory=list)

    def select(self, conditions: Conjunction, columns: Callable[[], list[Sql]]) -> exp.Select:
        """The SELECT of some columns, which are asked for once the variables are bound."""
        pending = list(conditions)
        bindable = bound_variables(conditions, self.bound)
        while pending:
            step, pending = next_step(pending, set(self.bound), bindable, _comes_late)
            self._add(step)
        query = exp.Select(expressions=columns())
        for index, (table, links) in enumerate(self.tables):
            if index == 0:
                query.from_(table, copy=False)
                self.tests[:0] = links
            else:
                how = {"on": all_of(links)} if links else {"kind": "CROSS"}
                query.append("joins", exp.Join(this=table, **how))
        if self.tests:
            if not self.tables:  # Some engines take no WHERE without a FROM.
                query.from_(self._rows([number(1)]), copy=False)
            query.set("where", exp.Where(this=all_of(self.tests)))
        return query

    def term(self, term: Term, type_: Type) -> Sql:
        if isinstance(term, Variable):
            return self.bound[term].copy()
        if isinstance(term, Compound):
            message = f"SQL has no structured values such as {term_text(term)}. Use --as prolog."
            raise RulelearnError(message, *self.rule.place)
        return self.dialect.literal(str(term)) if type_ == "text" else self.dialect.threshold(term)

    def _add(self, condition: Condition) -> None:
        match condition:
            case Atom():
                self._join(condition)
            case Not(inner):
                conditions = inner.branches[0] if isinstance(inner, Or) else (inner,)
                within = replace(self, bound=dict(self.bound), tables=[], tests=[])
                found = within.select(conditions, lambda: [number(1)])
                self.tests.append(exp.Not(this=exp.Exists(this=found)))
            case Membership(Variable() as x, values, negated):
                self._membership(x, values, negated)
            case Comparison(Variable() as x, operator, Chain() | Call() as formula):
                self._calculation(x, operator, formula)
            case Comparison(Variable() as x, operator, value):
                self._comparison(x, operator, as_type(Term, value))

    def _join(self, atom: Atom) -> None:
        predicate, alias = Predicate.of(atom), f"t{next(self.aliases)}"
        source = self.sources[predicate]
        links = []
        if source.tag is not None:
            links.append(compare(exp.column(TAG, alias), "=", number(source.tag)))
        for position, term in enumerate(atom.arguments):
            cell = exp.column(argument(position), alias)
            if isinstance(term, Variable) and term not in self.bound:
                self.bound[term] = cell
            else:
                value = self.term(term, self.places.type_of(predicate, position))
                links.append(compare(cell, "=", value))
        table = exp.Table(this=self.dialect.identifier(source.name), alias=_alias(alias))
        self.tables.append((table, links))

    def _membership(self, x: Variable, values: tuple[Value, ...], negated: bool) -> None:
        listed = [self.term(value, self._type(x)) for value in values]
        if x in self.bound:
            self.tests.append(among(self.bound[x].copy(), listed, negated))
        else:
            self.tables.append((rows := self._rows(listed), []))
            self.bound[x] = exp.column(argument(0), rows.alias)

    def _rows(self, values: list[Sql]) -> exp.Subquery:
        selects = [exp.Select(expressions=[exp.alias_(value, argument(0))]) for value in values]
        return exp.Subquery(this=union(selects), alias=_alias(f"t{next(self.aliases)}"))

    def _comparison(self, x: Variable, operator: str, value: Term) -> None:
        type_ = self._type(x)
        if x not in self.bound:
            self.bound[x] = self.term(value, type_)
        elif isinstance(value, Variable) and value not in self.bound:
            self.bound[value] = self.bound[x]
        elif operator in ("=", "!=") or type_ in ("any", "date"):
            self.tests.append(compare(self.term(x, type_), operator, self.term(value, type_)))
        else:
            right = self._number(value) if isinstance(value, Variable) else self.term(value, "any")
            self.tests.append(compare(self._number(x), operator, right))

    def _calculation(self, x: Variable, operator: str, formula: Chain | Call) -> None:
        value = Arithmetic(self.dialect, self._number).value(formula)
        if x in self.bound:
            self.tests.append(compare(self._number(x), operator, value))
        else:
            self.bound[x] = exp.Paren(this=value)
            self.tests.append(is_null(self.bound[x].copy(), True))

    def _number(self, x: Column | Variable) -> Sql:
        """A variable's number. A word has none, so that it fails every test of order."""
        assert isinstance(x, Variable)
        sql = self.bound[x]
        if self._type(x) == "text":
            return spelt_number(self.dialect, sql)
        if self.dialect.name == "sqlite" and isinstance(sql, exp.Column):  # Its columns may mix.
            is_number = compare(call("TYPEOF", sql.copy()), "!=", exp.Literal.string("text"))
            return case([(is_number, sql.copy())])
        return sql.copy()

    def _type(self, x: Variable) -> Type:
        return self.places.type_of(self.rule, x)


def _comes_late(condition: Condition) -> bool:
    return not isinstance(condition, Atom)


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=exp.to_identifier(name))


def union(queries: list[exp.Select] | list[Sql], distinct: bool = False) -> Sql:
    def joined(left: Sql, right: Sql) -> Sql:
        return exp.Union(this=left, expression=right, distinct=distinct)

    return reduce(joined, queries)
