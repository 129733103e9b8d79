"""Rules about predicates as one query, with a named part for each predicate."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from rulelearn.data.facts import Predicate
from rulelearn.engine.datalog.planning import (
    concluded,
    dependencies,
    head_of,
    strata,
    unfolded,
    uses,
)
from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.conditions import Atom, Condition, Not, Or
from rulelearn.language.exclusive import alternatives
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Variable
from rulelearn.language.words import name_text
from rulelearn.output.expected import unused_name
from rulelearn.output.sql.bodies import TAG, Body, Source, argument, union
from rulelearn.output.sql.dialects import Dialect, Sql, cast, comment, compare, number
from rulelearn.output.sql.places import Places

_WITHOUT_DISTINCT = ("spark", "bigquery", "snowflake", "tsql")
"""Their recursion takes only UNION ALL, so it does not end on a cycle."""


def predicate_sql(rule_set: RuleSet, dialect: Dialect, table: str | None) -> str:
    """A query for the facts of the predicate called `table`, or of those that no other uses."""
    wanted = _wanted(rule_set, table)
    groups = [_linear(_plain_rules(group)) for group in strata(rule_set.with_default, wanted)]
    query = _Query(dialect, [rule for group in groups for rule in group])
    for group in groups:
        query.define(group)
    select = query.results(wanted)
    select.set("with_", exp.With(expressions=query.parts, recursive=query.recurses))
    return f"{comment(list(query.heading(wanted)))}\n{dialect.text(select, pretty=True)}"


def _wanted(rule_set: RuleSet, table: str | None) -> list[Predicate]:
    below = dependencies(rule_set.with_default)
    if table is None:
        return [p for p in below if all(q in below[p] for q in below if p in below[q])]
    if not (named := [predicate for predicate in below if predicate.name == table]):
        cure = suggestion(table, (predicate.name for predicate in below))
        message = "for rules about predicates, --table names the one to select, and none is"
        raise RulelearnError(f"{message} {table!r}. {cure}")
    return named


def _plain_rules(rules: list[Rule]) -> list[Rule]:
    """Rules without OR, whose tests are all on variables. NOT may hold one conjunction."""

    def opened(condition: Condition) -> Condition:
        is_test = isinstance(condition, Not) and not isinstance(condition.condition, Atom)
        return Not(Or((unfolded([condition.condition]),))) if is_test else condition  # type: ignore[union-attr]

    return [
        replace(rule, conditions=tuple(map(opened, conditions)))
        for rule in rules
        for conditions in alternatives(unfolded(rule.conditions))
    ]


def _self_uses(rule: Rule, heads: set[Predicate]) -> int:
    return sum(used in heads for used, _ in uses(rule.conditions))


def _linear(rules: list[Rule]) -> list[Rule]:
    """Rules that each use their own group once at most, as SQL's recursion demands."""
    heads = set(map(concluded, rules))
    steps = [rule for rule in rules if _self_uses(rule, heads)]
    if len(steps) == 1 and _is_transitive(steps[0]):
        bases = [rule for rule in rules if rule != steps[0]]
        return [*bases, *map(_extending, bases)]
    for rule in steps:
        if _self_uses(rule, heads) > 1:
            cure = "Make it recurse once, or use --as prolog."
            raise RulelearnError(f"`{rule}` recurses twice, which SQL cannot. {cure}", *rule.place)
    return rules


def _is_transitive(rule: Rule) -> bool:
    match rule.conclusion, rule.conditions:
        case Atom(p, (a, c)), (Atom(q, (w, x)), Atom(r, (y, z))) if p == q == r:
            are_three = len({a, c, w, x, y, z}) == 3 and a != c
            is_path = ((w, z) == (a, c) and x == y) or ((y, x) == (a, c) and z == w)
            return are_three and is_path and all(isinstance(v, Variable) for v in (w, x, y, z))
    return False


def _extending(base: Rule) -> Rule:
    """A transitive closure is also the base case, followed by the closure."""
    head, end = head_of(base), Variable(" end")
    start, middle = head.arguments
    conditions = (*base.conditions, Atom(head.predicate, (middle, end)))
    return replace(base, conditions=conditions, conclusion=Atom(head.predicate, (start, end)))


@dataclass
class _Query:
    """Collects the named parts: first the user's tables, then what is derived from them."""

    dialect: Dialect
    rules: list[Rule]
    parts: list[exp.CTE] = field(default_factory=list)
    recurses: bool = False

    def __post_init__(self) -> None:
        heads = list(dict.fromkeys(map(concluded, self.rules)))
        used = dict.fromkeys(p for rule in self.rules for p, _ in uses(rule.conditions))
        self.stated = [predicate for predicate in used if predicate not in heads]
        self.dialect.check_names([p.name for p in (*heads, *self.stated)], "predicates")
        self.taken = {predicate.name.lower() for predicate in (*heads, *self.stated)}
        self.sources = {head: Source(head.name) for head in heads}
        self.places = Places()
        for rule in self.rules:
            self.places.note(rule)
        for predicate in self.stated:
            self._read(predicate)

    def heading(self, wanted: list[Predicate]) -> Iterator[str]:
        names = ", ".join(name_text(predicate.name) for predicate in wanted)
        yield f"The facts of {names} that follow from the rules, in {self.dialect.title}."
        if self.stated:
            how = "called arg1, arg2…" if self.dialect.name == "bigquery" else "of any names"
            yield f"Expects these tables, with a row for each fact and just these columns, {how}:"
        for predicate in self.stated:
            types = (self.places.type_of(predicate, n) for n in range(predicate.arity))
            yield f"  {name_text(predicate.name)}({', '.join(types)})"
        yield "No cell may be NULL." + " Text needs a binary collation." * bool(
            self.dialect.collation
        )
        if self.recurses and self.dialect.name in _WITHOUT_DISTINCT:
            yield "The facts may form no cycle: this engine's recursion would not end."

    def define(self, rules: list[Rule]) -> None:
        """Add the part for a group of predicates that recurse through each other, or for one."""
        heads = list(dict.fromkeys(map(concluded, rules)))
        name = (
            heads[0].name if len(heads) == 1 else self._unused("_or_".join(h.name for h in heads))
        )
        if len(heads) > 1:
            self.sources |= {head: Source(name, tag) for tag, head in enumerate(heads, 1)}
        width = max(1, *(head.arity for head in heads))
        bases = [rule for rule in rules if not _self_uses(rule, set(heads))]
        steps = [rule for rule in rules if _self_uses(rule, set(heads))]
        if not bases:
            message = f"every rule for {heads[0].name} recurses. SQL needs one that does not."
            raise RulelearnError(message, *rules[0].place)
        first = [self._select(rule, width, bool(steps)) for rule in bases]
        query = first[0].distinct(copy=False) if len(rules) == 1 else union(first, True)
        if steps:
            query = self._recursion(query, steps, width)
        self._add(name, query)

    def results(self, wanted: list[Predicate]) -> Sql:
        """The facts of one predicate; of several, as text beside the predicate's name."""
        width, selects = max(1, *(predicate.arity for predicate in wanted)), []
        for predicate in wanted:
            cells: list[Sql] = [exp.column(argument(n)) for n in range(predicate.arity)]
            if len(wanted) > 1:
                cells = [*cells, *(exp.Null() for _ in range(width - len(cells)))]
                cells = [exp.alias_(cast(c, "TEXT"), argument(n)) for n, c in enumerate(cells)]
            if len(wanted) > 1 or not cells:
                cells.insert(0, exp.alias_(self.dialect.literal(predicate.name), "predicate"))
            source = self.sources[predicate]
            select = exp.Select(expressions=cells).from_(self._table(source.name), copy=False)
            if source.tag is not None:
                select.where(compare(exp.column(TAG), "=", number(source.tag)), copy=False)
            repeats = self.recurses and self.dialect.name in _WITHOUT_DISTINCT
            selects.append(select.distinct(copy=False) if repeats else select)
        return union(selects)

    def _read(self, predicate: Predicate) -> None:
        """Name a table's columns by their places."""
        if self.dialect.name == "bigquery" or not predicate.arity:  # BigQuery cannot.
            self.sources[predicate] = Source(predicate.name)
            return
        self.sources[predicate] = Source(name := self._unused(f"{predicate.name}_facts"))
        rows = exp.select("*").from_(self._table(predicate.name), copy=False)
        self._add(name, rows, [argument(n) for n in range(predicate.arity)])

    def _recursion(self, first: Sql, steps: list[Rule], width: int) -> Sql:
        self.recurses, engine = True, self.dialect.name
        distinct = engine not in _WITHOUT_DISTINCT
        if len(steps) > 1 and engine in ("spark", "bigquery"):
            message = f"{self.dialect.title} takes one recursive rule for a predicate, not several."
            raise RulelearnError(f"{message} Use another dialect.", *steps[1].place)
        if len(steps) == 1 or engine not in ("duckdb", "postgres"):
            return union([first, *(self._select(rule, width, True) for rule in steps)], distinct)
        # These two take one mention of the recursive part, so it gets a second name.
        sources, name = self.sources, self._unused("latest")
        own = sources[concluded(steps[0])].name
        self.sources = {
            p: replace(s, name=name) if s.name == own else s for p, s in sources.items()
        }
        later = union([self._select(rule, width, True) for rule in steps])
        self.sources = sources
        latest = self._named(name, exp.select("*").from_(self._table(own), copy=False))
        later.set("with_", exp.With(expressions=[latest]))
        return union([first, exp.Subquery(this=later)], distinct)

    def _select(self, rule: Rule, width: int, recurses: bool) -> exp.Select:
        head, body = concluded(rule), Body(rule, self.dialect, self.places, self.sources)

        def cell(position: int) -> Sql:
            type_ = self.places.type_of(head, position)
            sql = body.term(head_of(rule).arguments[position], type_).unnest()
            # The first rule sets the type of a recursive column.
            is_cast = recurses and type_ != "text" and self.places.is_computed(head, position)
            return cast(sql, "DOUBLE") if is_cast else sql

        def columns() -> list[Sql]:
            # A short row is filled up with its first cell, since NULL would have no type.
            places = (n if n < head.arity else 0 for n in range(width))
            cells = (cell(n) if head.arity else number(1) for n in places)
            named = [exp.alias_(sql, argument(n)) for n, sql in enumerate(cells)]
            tag = self.sources[head].tag
            return named if tag is None else [exp.alias_(number(tag), TAG), *named]

        return body.select(rule.conditions, columns)

    def _unused(self, wanted: str) -> str:
        self.taken.add(name := unused_name(wanted.lower(), self.taken))
        return name

    def _table(self, name: str) -> Sql:
        return exp.Table(this=self.dialect.identifier(name))

    def _named(self, name: str, query: Sql, columns: list[str] | None = None) -> exp.CTE:
        listed = [exp.to_identifier(column) for column in columns or ()]
        alias = exp.TableAlias(this=self.dialect.identifier(name), columns=listed)
        return exp.CTE(this=query, alias=alias)

    def _add(self, name: str, query: Sql, columns: list[str] | None = None) -> None:
        self.parts.append(self._named(name, query, columns))
