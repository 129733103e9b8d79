"""`.facts` files: plain facts, examples with their own conditions, a table's rows, or tuples."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import cast

from rulelearn.data.examples import Examples
from rulelearn.data.facts import Facts, merge
from rulelearn.data.readers.bulk import take_flat_facts
from rulelearn.data.readers.frames import as_column
from rulelearn.data.table import Table, Tuples, tuple_names
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import parts
from rulelearn.language.conditions import Atom, Comparison, Membership, Missing, Not, variables
from rulelearn.language.plain_examples import read_plain_examples
from rulelearn.language.rules import Assignment, Equation, Row, Rule, Statements
from rulelearn.language.terms import Column, Value

_PASTED = (
    (re.compile(r"(?m)^[ \t]*[•◦▪‣●■\uf0b7]|[\u200b\ufeff]"), ""),
    (re.compile(r"(?m)(?<=[)）])[;；](?=[ \t]*$)"), "."),
    (re.compile(r"[\v\u2028\u2029]"), "\n"),
    (re.compile(r"[\uf0e0\uf0ae⟶➔]"), "→"),
)
"""What slides and word processors add: bullets, unseen spaces, soft line ends, their own arrows."""


def read_logic(text: str, source: str) -> Table | Facts | Examples:
    for pasted, meant in _PASTED:
        text = pasted.sub(meant, text) if ";" in text or not text.isascii() else text
    if plain := read_plain_examples(text, source):
        return _of_one_kind(Facts.of((), source=source), plain, is_ground=True)
    flat, rest = take_flat_facts(text, source)
    if (flat.relations or flat.negatives) and not re.search(r"(?m)^[^\S\n]*+[^#%\s]", rest):
        return flat
    from rulelearn.language.parsing import parse_statements

    return _of_one_kind(flat, parse_statements(rest, source))


def _of_one_kind(
    flat: Facts, statements: Statements, is_ground: bool = False
) -> Table | Facts | Examples:
    (rules, default, tuples), source = statements, flat.source
    rows = [rule for rule in rules if isinstance(rule.conclusion, Assignment | Equation)]
    about_predicates = [rule for rule in rules if isinstance(rule.conclusion, Atom | Not)]
    examples = [
        r for r in about_predicates if r.conditions and (is_ground or not variables(parts(r)))
    ]
    has_facts = bool(flat.relations or flat.negatives) or len(examples) < len(about_predicates)
    held = {"tuples": tuples, "rows": rows, "examples with →": examples, "facts": has_facts}
    kinds = [name for name, found in held.items() if found]
    if default:
        raise RulelearnError("ELSE belongs in a model, not among examples.", *default.place)
    if not kinds:
        raise RulelearnError("the file is empty. Write some facts or examples.", source)
    if len(kinds) > 1:
        line = tuples[0].line if tuples else (rows or examples)[0].place[1]
        message = f"{kinds[0]} begin here, but there are {kinds[1]} too. Keep one kind to a file."
        raise RulelearnError(message, source, line)
    if tuples:
        return _tuples(tuples, source)
    if rows:
        return _rows(rows, source)
    if examples:
        return Examples(tuple(examples), source)
    return _facts(flat, about_predicates)


def _facts(flat: Facts, statements: list[Rule]) -> Facts:
    for rule in statements:
        if rule.conditions and isinstance(rule.conclusion, Not):
            message = "a rule cannot conclude NOT. A counter-example has no variables."
            raise RulelearnError(message, *rule.place)
    claims = [rule.conclusion for rule in statements if not rule.conditions]
    parsed = Facts.of(
        (claim for claim in claims if isinstance(claim, Atom)),
        negatives=(cast(Atom, claim.condition) for claim in claims if isinstance(claim, Not)),
        rules=(rule for rule in statements if rule.conditions),
    )
    return replace(merge([flat, parsed]), source=flat.source)


def _tuples(rows: list[Row], source: str) -> Table:
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            message = f"this tuple has {len(row.cells)} values, but the first has {width}."
            raise RulelearnError(f"{message} Give each the same number.", source, row.line)
    names = tuple_names(width)
    if all(isinstance(cell, str) for cell in rows[0].cells):
        names = list(map(str, rows.pop(0).cells))
    if len(set(names)) < width:
        raise RulelearnError("the first tuple names a column twice. Rename one.", source)
    for row in rows:
        if not isinstance(row.cells[-1], int | float):
            message = f"a tuple ends with its output, and {row.cells[-1]} is not a number."
            raise RulelearnError(message, source, row.line)
    columns = (as_column(name, [row.cells[at] for row in rows]) for at, name in enumerate(names))
    return Tuples(tuple(columns), source)


def _rows(rules: list[Rule], source: str) -> Table:
    """A column that a row does not mention is missing in it."""
    rows = [_cells(rule) for rule in rules]
    targets = dict.fromkeys(cast(Assignment, rule.conclusion).column for rule in rules)
    inputs = dict.fromkeys(name for row in rows for name in row if name not in targets)
    columns = (as_column(name, [row.get(name) for row in rows]) for name in (*inputs, *targets))
    return Table(tuple(columns), source)


def _cells(rule: Rule) -> dict[str, Value | None]:
    cells: dict[str, Value | None] = {}
    for part in (*rule.conditions, rule.conclusion):
        match part:
            case Comparison(Column(name), "=", value, False) if name not in cells:
                cells[name] = cast(Value, value)
            case Membership(Column(name), (value,), False, False) if name not in cells:
                cells[name] = value
            case Missing(Column(name), False):
                cells[name] = None
            case Assignment(name, value) | Equation(name, int() | float() as value):
                cells[name] = value
            case _:
                message = f"a row gives each column one value, which `{part}` does not."
                raise RulelearnError(f"{message} If this is a model, use `predict`.", *rule.place)
    return cells
