"""Weka's ARFF: dense, sparse and weighted rows."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.delimited import csv_line, read_lines
from rulelearn.data.table import Kind
from rulelearn.errors import RulelearnError
from rulelearn.language.words import NUMBER

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}]|%.*|[^\s,{}'"%]+|['"]""")
_PLAIN_CELL = r"""(?:[^\s,{}'"%]++|'[^'",\\]++')"""
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_KINDS: dict[str, Kind] = {"string": "text", "date": "date"}
_KINDS |= dict.fromkeys(("numeric", "real", "integer"), "number")


class _Fault(Exception):
    """What is wrong with one line."""


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Kind
    zero: str
    """What a sparse row means by leaving it out."""


def read_arff(text: str, source: str) -> Cells:
    attributes: list[_Attribute] = []
    rows, weights = [], []
    plain_row = None
    for number, line in enumerate(text.split("\n"), 1):
        if plain_row and plain_row.fullmatch(line):  # A fast path: but for its quotes, it is CSV.
            rows.append(line.replace(", ", ",").replace("'", '"'))
            weights.append(1.0)
            continue
        try:
            if not (tokens := _tokens(line)):
                continue
            if plain_row:
                cells, weight = _row(tokens, attributes)
                rows.append(csv_line(cells))
                weights.append(weight)
            elif (keyword := tokens[0].lower()) == "@attribute":
                attributes.append(_attribute(tokens[1:]))
            elif keyword == "@data" and attributes:
                plain_row = re.compile(
                    rf"(?:{_PLAIN_CELL}, ?){{{len(attributes) - 1}}}{_PLAIN_CELL}"
                )
            elif keyword != "@relation":
                raise _Fault("expected @relation, then @attribute lines, then @data.")
        except _Fault as fault:
            raise RulelearnError(str(fault), source, number) from None
    if not plain_row:
        raise RulelearnError("there is no @data line. Add it above the rows.", source)
    cells_read = read_lines([attribute.name for attribute in attributes], rows, source)
    declared = {attribute.name: attribute.kind for attribute in attributes}
    is_weighted = any(weight != 1 for weight in weights)
    return replace(
        cells_read, declared=declared, weights=np.array(weights) if is_weighted else None
    )


def _tokens(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise _Fault("a quote is never closed. Close it, or put a backslash before it.")
    return tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    controls = {"n": "\n", "t": "\t", "r": "\n"}
    return re.sub(r"\\(.)", lambda escape: controls.get(escape[1], escape[1]), token[1:-1])


def _attribute(tokens: list[str]) -> _Attribute:
    match tokens:
        case [name, "{", *values, "}"]:
            return _Attribute(_unquoted(name), "value", _unquoted(values[0]) if values else "?")
        case [name, kind, *_] if kind.lower() in _KINDS:
            return _Attribute(_unquoted(name), _KINDS[kind.lower()], "0")
        case [name, kind, *_] if kind.lower() == "relational":
            raise _Fault(f"{name} holds a table in each cell. Flatten it, or write it as facts.")
    raise _Fault("write @attribute NAME and then numeric, string, date or {the, values}.")


def _row(tokens: list[str], attributes: list[_Attribute]) -> tuple[list[str], float]:
    weight = 1.0
    match tokens:
        case [_, *_, "{", written, "}"]:
            if not re.fullmatch(NUMBER, written) or written[0] in "-−" or "−" in written:
                raise _Fault(f"the weight {written} is not a number of zero or more.")
            weight, tokens = float(written), tokens[:-3]
    if tokens[0] == "{":
        return _sparse(tokens, attributes), weight
    if len(tokens) != len(attributes):
        raise _Fault(
            f"this row has {len(tokens)} values for {len(attributes)} attributes. "
            "Write ? for a missing value, and quote one that holds a space."
        )
    return [(_unquoted(t) or "?") if t[0] in "'\"" else t for t in tokens], weight


def _sparse(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    cells, indexes = [attribute.zero or "?" for attribute in attributes], tokens[1:-1:2]
    are_known = all(_INDEX.fullmatch(index) and int(index) < len(cells) for index in indexes)
    if tokens[-1] != "}" or len(tokens) % 2 or not are_known:
        raise _Fault(f"a sparse row is {{index value, …}}, with indexes below {len(cells)}.")
    for index, token in zip(indexes, tokens[2:-1:2], strict=True):
        cells[int(index)] = _unquoted(token) or "?"
    return cells
