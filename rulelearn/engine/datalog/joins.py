"""Runs a conjunction over a table of bindings, a whole column at a time."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, first_rows, marked, row_keys, spread
from rulelearn.engine.arithmetic import compute
from rulelearn.engine.datalog.planning import next_step, unfolded, variables_of
from rulelearn.engine.datalog.relations import ABSENT, Database, Floats, Mask, Ranks
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import Atom, Comparison, Condition, Membership, Not, Or
from rulelearn.language.numbers import plain
from rulelearn.language.terms import Call, Chain, Term, Variable

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class TooLarge(RulelearnError):
    """A join or a derived relation would pass the database's limit."""


@dataclass(frozen=True)
class Bindings:
    """A column of codes for each bound variable. Columns under other keys are carried along."""

    columns: dict[Hashable, Codes]
    size: int

    def __getitem__(self, key: Hashable) -> Codes:
        return self.columns[key]

    @property
    def variables(self) -> list[Variable]:
        return [key for key in self.columns if isinstance(key, Variable)]

    def take(self, rows: Codes) -> Bindings:
        return Bindings({key: codes[rows] for key, codes in self.columns.items()}, len(rows))

    def where(self, mask: Mask) -> Bindings:
        return self.take(mask.nonzero()[0])

    def plus(self, columns: dict[Any, Codes]) -> Bindings:
        return Bindings(self.columns | columns, self.size)

    def only(self, keys: Collection[Hashable]) -> Bindings:
        return Bindings({k: codes for k, codes in self.columns.items() if k in keys}, self.size)

    def distinct(self, keys: Collection[Hashable]) -> Bindings:
        """One row for each combination of values in these columns."""
        rows = first_rows(row_keys(self.only(keys).columns.values(), self.size))
        return self if isinstance(rows, slice) else self.take(rows)

    def codes(self, term: Term, database: Database) -> Codes:
        if isinstance(term, Variable):
            return self.columns[term]
        return np.full(self.size, database.constants.code(term), np.int32)

    def rows(self, atom: Atom, database: Database) -> Codes:
        """The fact that the atom becomes in each row."""
        columns = [self.codes(term, database) for term in atom.arguments]
        return np.array(columns, np.int32).reshape(len(columns), self.size).T


NOTHING_BOUND = Bindings({}, 1)
ROW = "row"


def solve(
    conditions: Iterable[Condition],
    table: Bindings,
    database: Database,
    keep: Collection[Hashable],
    witnesses: bool = False,
) -> Bindings:
    """The distinct values of the `keep` columns for which the conditions hold.

    A column is dropped as soon as nothing needs it, so that independent branches of a rule add
    up and do not multiply. With `witnesses` it stays, holding one of the values that did.
    """
    pending = list(unfolded(conditions))
    is_flat = all(isinstance(condition, Atom) for condition in pending)
    bindable = set() if is_flat else bound_variables(tuple(pending), table.variables)
    dropped: set[Hashable] = set()
    while pending:
        bound = set(table.variables)
        condition, pending = next_step(pending, bound, bindable, partial(_growth, bound, database))
        live = set(keep).union(*map(variables_of, pending))
        before, table = table.size, _apply(condition, table, database, live, witnesses)
        database.watch(before + table.size)
        if table.columns.keys() - live - dropped or isinstance(condition, Or):
            table = (table if witnesses else table.only(live)).distinct(live)
            dropped = table.columns.keys() - live
    return table


def satisfied(conditions: Iterable[Condition], table: Bindings, database: Database) -> Mask:
    """The rows of the table that some values of the other variables extend to a solution."""
    numbered = table.only(table.variables).plus({ROW: np.arange(table.size)})
    return marked(solve(conditions, numbered, database, [ROW])[ROW], table.size)


def matched(head: Atom, rows: Codes, database: Database) -> Bindings:
    """The bindings that make an atom one of the rows, whose numbers are kept under `ROW`."""
    return _bound(Bindings({ROW: np.arange(len(rows))}, len(rows)), head.arguments, rows, database)


def covers(head: Atom, conditions: Iterable[Condition], rows: Codes, database: Database) -> Mask:
    """Which of the rows, as facts of the head's predicate, a rule concludes."""
    return marked(solve(conditions, matched(head, rows, database), database, [ROW])[ROW], len(rows))


def _growth(bound: set[Variable], database: Database, condition: Condition) -> float:
    """About how many rows the condition makes of one. Tests go first."""
    if variables_of(condition) <= bound or isinstance(condition, Not):
        return 0
    if not isinstance(condition, Atom):
        return math.inf if isinstance(condition, Or) else 1 + len(getattr(condition, "values", ()))
    relation = database[Predicate.of(condition)]
    known = (len(relation.ranks(position)) for position in _known(condition, bound))
    return max(1, len(relation) / max(1, math.prod(known)))


def _known(atom: Atom, bound: Collection[Hashable]) -> tuple[int, ...]:
    arguments = enumerate(atom.arguments)
    return tuple(i for i, term in arguments if not isinstance(term, Variable) or term in bound)


def _apply(
    condition: Condition, table: Bindings, database: Database, live: set[Hashable], witnesses: bool
) -> Bindings:
    match condition:
        case Atom():
            return _join(condition, table, database, live, witnesses)
        case Not(inner):
            return table.where(~satisfied([inner], table.only(variables_of(inner)), database))
        case Or(branches):
            parts = [solve(branch, table, database, live, witnesses) for branch in branches]
            return _union(condition, parts)
        case Membership(Variable() as variable, values, negated):
            codes = np.array([database.constants.code(value) for value in values], np.int32)
            if variable in table.columns:
                return table.where(Ranks(codes).has(table[variable]) != negated)
            product = table.take(np.arange(table.size).repeat(len(codes)))
            return product.plus({variable: np.tile(codes, table.size)})
        case Comparison(Variable() as left, sign, right):
            if variables_of(condition) <= table.columns.keys():
                return table.where(_compare(left, sign, right, table, database))
            if left in table.columns:
                return table.plus({right: table[left]})
            return _assign(left, right, table, database)
    raise RulelearnError(f"`{condition}` tests a table's column, so it needs a table, not facts.")


def lookup(atom: Atom, table: Bindings, database: Database) -> tuple[Codes, Codes, Codes]:
    """The facts that each row may join: `order[start : start + count]`, as those three arrays."""
    known = _known(atom, table.columns)
    index = database[Predicate.of(atom)].index(known)
    groups = index.groups([table.codes(atom.arguments[i], database) for i in known], table.size)
    return index.order, index.starts[groups], index.counts[groups]


def _join(
    atom: Atom, table: Bindings, database: Database, live: set[Hashable], witnesses: bool
) -> Bindings:
    relation = database[Predicate.of(atom)]
    order, starts, counts = lookup(atom, table, database)
    known = _known(atom, table.columns)
    positions = [i for i in range(len(atom.arguments)) if i not in known]
    new = [atom.arguments[i] for i in positions]
    if live.isdisjoint(new) and len(set(new)) == len(new):
        if not witnesses:
            return table.where(counts > 0)
        counts = np.minimum(counts, 1)
    if (size := int(counts.sum())) > database.most_rows:
        raise TooLarge(
            f"joining `{atom}` would make {size:,} rows, and the limit is {database.most_rows:,}. "
            "Link the rule's conditions by shared variables, or use fewer facts."
        )
    owners, members = spread(starts, counts)
    return _bound(table.take(owners), new, relation.rows[order[members]][:, positions], database)


def _bound(table: Bindings, terms: Sequence[Any], rows: Codes, database: Database) -> Bindings:
    """The table with each term given its column. Constants and repeated variables must agree."""
    columns, agreements = dict(table.columns), []
    for term, column in zip(terms, rows.T, strict=True):
        if not isinstance(term, Variable):
            agreements.append(column == database.constants.code(term))
        elif columns.setdefault(term, column) is not column:
            agreements.append(column == columns[term])
    table = Bindings(columns, table.size)
    return table.where(np.logical_and.reduce(agreements)) if agreements else table


def _union(choice: Or, parts: list[Bindings]) -> Bindings:
    """The rows of every branch. The column under the OR itself says which branch gave each."""
    parts = [part.plus({choice: np.full(part.size, i)}) for i, part in enumerate(parts)]
    keys = dict.fromkeys(key for part in parts for key in part.columns)
    columns = {
        key: np.concatenate([p.columns.get(key, np.full(p.size, ABSENT)) for p in parts])
        for key in keys
    }
    return Bindings(columns, sum(part.size for part in parts))


def _numbers(value: Term | Chain | Call, table: Bindings, database: Database) -> Floats:
    def column(term: Any) -> Floats:
        codes = table.codes(term, database)
        return database.constants.numbers[codes]

    if not isinstance(value, Chain | Call):
        return column(value)
    numbers = np.broadcast_to(compute(value, column), table.size)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _compare(
    left: Variable, sign: str, right: Term | Chain | Call, table: Bindings, database: Database
) -> Mask:
    """Order holds between two numbers or two dates. A formula without a value fails any test."""
    if isinstance(right, Chain | Call):
        x, y = _numbers(left, table, database), _numbers(right, table, database)
        return cast(Mask, (x < y) | (x > y) if sign == "!=" else _ORDERS.get(sign, np.equal)(x, y))
    a, b = table[left], table.codes(right, database)
    if sign not in _ORDERS:
        return cast(Mask, (a == b) == (sign == "="))
    holds, constants = _ORDERS[sign], database.constants
    mask = holds(constants.numbers[a], constants.numbers[b])
    if np.isnan(constants.numbers[a]).any():
        mask |= holds(constants.days[a], constants.days[b])
    return cast(Mask, mask)


def _assign(
    variable: Variable, value: Term | Chain | Call, table: Bindings, database: Database
) -> Bindings:
    if not isinstance(value, Chain | Call):
        return table.plus({variable: table.codes(value, database)})
    numbers = _numbers(value, table, database)
    results, which = np.unique(numbers[~np.isnan(numbers)], return_inverse=True)
    codes = np.array([database.constants.code(plain(x)) for x in results.tolist()], np.int32)
    return table.where(~np.isnan(numbers)).plus({variable: codes[which]})
