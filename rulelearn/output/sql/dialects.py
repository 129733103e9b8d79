"""What the SQL dialects do differently, where sqlglot does not know or does not say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from struct import pack, unpack
from typing import Any, Literal, TypeAlias

import sqlglot
from sqlglot import exp

from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.numbers import LARGEST_WHOLE
from rulelearn.output.expected import Scalar

Sql: TypeAlias = exp.Expr

OPERATORS: dict[str, Any] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}

LONGEST_CHAIN = 50
"""A longer run of ANDs or ORs is bracketed in groups: engines limit an expression's depth."""


@dataclass(frozen=True)
class Dialect:
    """One engine's habits. `name` is sqlglot's."""

    name: str
    title: str
    collation: str | None = None
    """Makes `=` heed case and accents, where by default it does not."""
    booleans: Literal["words", "digits", "cast"] = "words"
    """What a Boolean column equals: words such as 'True' and 'yes', digits, or text if cast."""
    rounds_decimals: bool = False
    """Whether `0.1` may be compared as something other than the nearest double."""
    folds_names: bool = True
    """Whether even quoted names are the same in any letter case."""

    @cached_property
    def _generator(self) -> Any:
        return sqlglot.Dialect.get_or_raise(self.name).generator()

    def text(self, sql: Sql, pretty: bool = False) -> str:
        """The SQL, on one line unless it is to be pretty. The tree is used up."""
        root = exp.Paren(this=sql)
        for negation in list(root.find_all(exp.Not)):
            if isinstance(test := negation.this, exp.In):  # sqlglot would write `NOT x IN (…)`.
                test.set("this", exp.Var(this=f"{self.text(test.this)} NOT"))
                negation.replace(test)
        if pretty:
            return str(root.this.sql(self.name, copy=False, pretty=True))
        return str(self._generator.generate(root.this, copy=False))

    def identifier(self, name: str) -> Sql:
        """A name, always quoted: unquoted, `user` or `current_date` would run, and be wrong."""
        _check_text(name)
        if self.name == "sqlite":  # It takes "name" for text when there is no such column.
            return exp.Var(this="`" + name.replace("`", "``") + "`")
        return exp.Identifier(this=name, quoted=True)

    def check_names(self, names: Collection[str], what: str) -> None:
        """Refuse names that this engine would take for one."""
        fold = str.lower if self.folds_names else str
        uses = Counter(map(fold, names))
        if twins := [name for name in names if uses[fold(name)] > 1]:
            listed = " and ".join(map(repr, twins))
            raise RulelearnError(f"{self.title} cannot tell the {what} {listed} apart. Rename one.")

    def column(self, name: str) -> Sql:
        return exp.Column(this=self.identifier(name))

    def table(self, name: str) -> Sql:
        """A table, after its schema and catalogue where the name has dots."""
        parts = name.rsplit(".", 2)
        if not all(parts):
            raise RulelearnError(f"{name!r} is no table's name. Give NAME or SCHEMA.NAME.")
        places = zip(("this", "db", "catalog"), reversed(parts), strict=False)
        return exp.Table(**{place: self.identifier(part) for place, part in places})

    def literal(self, value: Scalar) -> Sql:
        match value:
            case str():
                _check_text(value)
                if self.name == "spark" and "${" in value:  # It would put a variable's value there.
                    text = self.text(exp.Literal.string(value))
                    return exp.Var(this=text.replace("${", "$\\{"))
                is_national = self.name == "tsql" and not value.isascii()
                return exp.National(this=value) if is_national else exp.Literal.string(value)
            case date():
                day = exp.Literal.string(value.isoformat())
                return day if self.name == "sqlite" else cast(day, "DATE")
        return number(value)

    def as_text(self, sql: Sql) -> Sql:
        return cast(sql, "NVARCHAR" if self.name == "tsql" else "TEXT")

    def is_truth(self, word: str) -> bool:
        """Whether a column that is tested for this word may be held as Booleans."""
        if self.booleans == "words":  # These engines load such words as Booleans.
            return word.lower() in ("true", "false", "yes", "no", "t", "f")
        return word in ("True", "False")

    def boolean_among(self, cell: Sql, words: list[str], negated: bool) -> Sql:
        """Whether a Boolean is one of the words. It is a valid test of text too."""
        if self.booleans == "digits":
            words = [str(int(word == "True")) for word in words]
        elif self.booleans == "cast":
            cell, words = self.as_text(cell), [word.lower() for word in words]
        return among(cell, [self.literal(word) for word in words], negated)

    def threshold(self, value: Scalar) -> Sql:
        """A value to compare with. An exponent makes a number a double, not a decimal."""
        if isinstance(value, int | float) and self.rounds_decimals and not _is_exact(value):
            text = repr(float(value))
            return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)
        return self.literal(value)


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("duckdb", "DuckDB", rounds_decimals=True),
        Dialect("sqlite", "SQLite", booleans="digits"),
        Dialect("postgres", "PostgreSQL", folds_names=False),
        Dialect("mysql", "MySQL", "utf8mb4_bin", "digits", rounds_decimals=True),
        Dialect("spark", "Spark", rounds_decimals=True),
        Dialect("bigquery", "BigQuery", booleans="cast"),
        Dialect("snowflake", "Snowflake", folds_names=False),
        Dialect("tsql", "T-SQL", "Latin1_General_BIN2", "digits", rounds_decimals=True),
    )
}
_OTHER_NAMES = {"postgresql": "postgres", "t-sql": "tsql", "mssql": "tsql", "sqlserver": "tsql"}


def dialect_named(name: str | None) -> Dialect:
    """The dialect asked for; DuckDB when none is."""
    key = (name or "duckdb").lower()
    if (key := _OTHER_NAMES.get(key, key)) not in DIALECTS:
        raise RulelearnError(f"there is no dialect {name!r}. {suggestion(key, DIALECTS)}")
    return DIALECTS[key]


def comment(lines: list[str]) -> str:
    """A block comment that nothing in the lines can end or nest."""
    text = "\n   ".join(lines)
    return "/* " + re.sub(r"\*(?=/)|/(?=\*)", r"\g<0> ", text) + " */"


def _check_text(text: str) -> None:
    if "\0" in text:
        raise RulelearnError(f"SQL cannot hold the NUL character in {text!r}. Take it out.")


def _is_exact(value: float) -> bool:
    """Whether the number is the same as a decimal, a double and a single-precision float."""
    return abs(value) < 1e15 and len(repr(value)) < 12 and unpack("f", pack("f", value))[0] == value


def number(value: int | float) -> Sql:
    text = repr(value if abs(value) <= LARGEST_WHOLE else float(value))
    return exp.Literal(this=text, is_string=False)


def cast(sql: Sql, to: str) -> Sql:
    return exp.Cast(this=sql, to=exp.DataType(this=exp.DataType.Type[to]))


def call(function: str, *arguments: Sql) -> Sql:
    """A function that is written just so, without sqlglot's translation."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def compare(left: Sql, operator: str, right: Sql) -> Sql:
    return OPERATORS[operator](this=left, expression=right)  # type: ignore[no-any-return]


def among(sql: Sql, values: list[Sql], negated: bool = False) -> Sql:
    """`=` or `IN`, or their negation, for one value or more."""
    if len(values) == 1:
        return compare(sql, "!=" if negated else "=", values[0])
    test = exp.In(this=sql, expressions=values)
    return exp.Not(this=test) if negated else test


def is_null(sql: Sql, negated: bool = False) -> Sql:
    return exp.Is(this=sql, expression=exp.Not(this=exp.Null()) if negated else exp.Null())


def case(branches: Iterable[tuple[Sql, Sql]], default: Sql | None = None) -> Sql:
    """A CASE or, without branches, what it would give."""
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(ifs=ifs, default=default) if ifs else default or exp.Null()


def all_of(parts: Iterable[Sql]) -> Sql:
    listed = [exp.Paren(this=part) if isinstance(part, exp.Or) else part for part in parts]
    return _chain(exp.And, listed) if listed else compare(number(1), "=", number(1))


def any_of(parts: Iterable[Sql]) -> Sql:
    listed = [exp.Paren(this=part) if isinstance(part, exp.And) else part for part in parts]
    return _chain(exp.Or, listed) if listed else compare(number(1), "=", number(0))


def _chain(connective: Callable[..., Sql], parts: list[Sql]) -> Sql:
    if len(parts) == 1:
        return parts[0].unnest()
    if len(parts) > LONGEST_CHAIN:
        groups = (parts[n : n + LONGEST_CHAIN] for n in range(0, len(parts), LONGEST_CHAIN))
        return _chain(connective, [exp.Paren(this=_chain(connective, group)) for group in groups])
    return reduce(lambda left, right: connective(this=left, expression=right), parts)
