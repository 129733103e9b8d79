"""Tables and facts as each other: a row is an individual, and a column is a predicate."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.examples import Case, Examples, Span, individuals_of
from rulelearn.data.facts import Facts, Predicate, encode
from rulelearn.data.table import MISSING, Categories, Numbers, Series, Table, as_number
from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.conditions import Atom, substitute
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Term, Value, sort_key

YES, NO = "yes", "no"


class Flag(NamedTuple):
    """A yes/no column: whether `predicate(individual, *rest)` is stated."""

    predicate: str
    rest: tuple[Value, ...]


@dataclass(frozen=True)
class Individuals:
    """Facts as a table, with what is needed to state its rules about predicates again.

    `domain` lists predicates of which each individual has at least one.
    """

    table: Table
    names: Sequence[Value]
    flags: dict[str, Flag]
    domain: list[Predicate]


def to_table(facts: Facts, target: str | None = None, needed: Collection[str] = ()) -> Individuals:
    """A row for each individual that has the target, or else for each first argument.

    `p(i, v)` is a column of values. `p(i)`, and each value of a predicate with several for one
    individual, is a yes/no column. A `needed` column that no fact gives is all empty.
    """
    relations = {p: rows for p, rows in {**facts.relations, **facts.positives}.items() if len(rows)}
    usable = {p: rows for p, rows in relations.items() if p.arity in (1, 2)}
    goal = next((p for p in usable if p.name == target), None)
    if target is not None and goal is None:
        cure = suggestion(target, (predicate.name for predicate in usable))
        message = f"no predicate {target!r} of one or two arguments has facts. {cure}"
        raise RulelearnError(message, facts.source)
    inputs = {p: rows for p, rows in usable.items() if p != goal}
    firsts = [rows[:, 0] for rows in usable.values()]
    if goal and (goal.arity == 2 or goal in facts.negatives):
        firsts = [usable[goal][:, 0], *([facts.negatives[goal][:, 0]] if goal.arity == 1 else [])]
    codes = np.unique(np.concatenate([np.zeros(0, np.int32), *firsts]))
    row_of = np.full(len(facts.constants), MISSING)
    row_of[codes] = np.arange(len(codes))
    columns: dict[str, Series] = {}
    flags: dict[str, Flag] = {}
    for predicate, rows in (inputs | ({goal: usable[goal]} if goal else {})).items():
        rows = rows[row_of[rows[:, 0]] != MISSING]
        for column, flag in _columns(
            predicate, row_of[rows[:, 0]], rows, facts, len(codes), needed
        ):
            if predicate == goal and flag and flag.rest:
                message = f"an individual has several values of {target}. Use --method relational."
                raise RulelearnError(message, facts.source)
            columns[column.name] = column
            flags |= {column.name: flag} if flag else {}
    empty = (
        Categories(n, np.full(len(codes), MISSING, np.int8), ()) for n in needed if n not in columns
    )
    table = Table((*columns.values(), *empty), facts.source)
    names = [facts.constants[code] for code in codes.tolist()]
    return Individuals(table, names, flags, _domain(inputs, codes))


def _columns(
    predicate: Predicate,
    places: NDArray[np.intp],
    rows: NDArray[np.int32],
    facts: Facts,
    size: int,
    needed: Collection[str],
) -> Iterator[tuple[Series, Flag | None]]:
    def flagged(name: str, marked: NDArray[np.intp]) -> Categories:
        return Categories.of(name, np.isin(np.arange(size), marked).astype(np.int8), (NO, YES))

    if predicate.arity == 1:
        yield flagged(predicate.name, places), Flag(predicate.name, ())
        return
    distinct, codes = np.unique(rows[:, 1], return_inverse=True)
    values = [facts.constants[code] for code in distinct.tolist()]
    is_flagged = any(name.startswith(f"{predicate.name} ") for name in needed)
    if len(np.unique(places)) == len(places) and not is_flagged:
        cells = np.full(size, MISSING)
        cells[places] = codes
        yield _typed(Categories.of(predicate.name, cells, values)), None
        return
    for code, value in sorted(enumerate(values), key=lambda pair: sort_key(pair[1])):
        column = flagged(f"{predicate.name} {value}", places[codes == code])
        yield column, Flag(predicate.name, (value,))


def _typed(column: Categories) -> Series:
    for kind in (int | float, date):
        if column.values and all(isinstance(value, kind) for value in column.values):
            numbers = np.array([*(as_number(cast(float, v)) for v in column.values), np.nan])
            return Numbers(column.name, numbers[column.codes], kind is date)
    return column


def _domain(
    inputs: dict[Predicate, NDArray[np.int32]], codes: NDArray[np.int32]
) -> list[Predicate]:
    chosen = []
    while inputs and len(codes):
        best = max(inputs, key=lambda predicate: np.isin(codes, inputs[predicate][:, 0]).sum())
        if not (has := np.isin(codes, inputs[best][:, 0])).any():
            break
        chosen.append(best)
        codes = codes[~has]
    return chosen


def row_name(index: int) -> str:
    return f"row{index + 1}"


def to_facts(table: Table) -> Facts:
    """`column(row1, value)` for each cell that is not empty."""
    columns = [column.as_categories() for column in table.columns]
    names = [row_name(index) for index in range(len(table))]
    constants, codes = encode([*names, *(value for c in columns for value in c.values)])
    relations, start = {}, len(table)
    for column in columns:
        rows = np.flatnonzero(~column.missing)
        cells = codes[start + column.codes[rows].astype(np.intp)]
        relations[Predicate(column.name, 2)] = np.column_stack([codes[rows], cells])
        start += len(column.values)
    return Facts(constants, relations, source=table.source)


def to_examples(table: Table, target: str) -> Examples:
    """Each row as `column(r, value) ∧ … → target(r, class)`; its line is its number plus one."""
    names = [column.name for column in table.columns]
    examples = []
    for index, cells in enumerate(zip(*(column.cells() for column in table.columns), strict=True)):
        atoms = {n: Atom(n, ("r", c)) for n, c in zip(names, cells, strict=True) if c is not None}
        head = atoms.pop(target)
        examples.append(Rule(tuple(atoms.values()), head, place=(table.source, index + 2)))
    return Examples(tuple(examples), table.source)


def row_values(atoms: Sequence[Atom], rows: int) -> Categories:
    """What was derived about each row of `to_facts`: a value, or yes and no."""
    is_flag = all(len(atom.arguments) == 1 for atom in atoms) and bool(atoms)
    said = {atom.arguments[0]: YES if is_flag else atom.arguments[-1] for atom in reversed(atoms)}
    values = [said.get(row_name(index), NO if is_flag else None) for index in range(rows)]
    return Categories.of("prediction", np.arange(rows), cast(list[Value | None], values))


def worlds(examples: Examples) -> Iterator[Facts]:
    """Each example as facts of its own, with its conclusion marked."""
    for example in examples.cases():
        yield _as_facts([example], examples.source)


def examples_as_facts(examples: Examples) -> Facts:
    """All the examples in one world: `c1` of the third is `c1_3`."""
    cases = examples.cases()
    renamed = []
    for number, (case, names) in enumerate(zip(cases, individuals_of(cases), strict=True), 1):
        own: dict[Term, Term] = {name: f"{name}_{number}" for name in names}
        head, *facts = (substitute(atom, own) for atom in (case.head, *case.facts))
        renamed.append(replace(case, head=head, facts=tuple(facts)))
    return _as_facts(renamed, examples.source)


def _as_facts(cases: Sequence[Case], source: str) -> Facts:
    def definite(atom: Atom) -> Atom:
        values = (a.sample if isinstance(a, Span) else a for a in atom.arguments)
        return Atom(atom.predicate, tuple(values))

    return Facts.of(
        (definite(fact) for case in cases for fact in case.facts),
        (case.head for case in cases if case.is_positive),
        (case.head for case in cases if not case.is_positive),
        source=source,
    )
