"""The ways to get a model, and to read data."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from rulelearn.applying import in_memory
from rulelearn.data.examples import Examples
from rulelearn.data.facts import Facts
from rulelearn.data.locations import lives_elsewhere
from rulelearn.data.readers.duck import reading_on
from rulelearn.data.readers.sources import Data, read_data
from rulelearn.data.readers.text import read_text, source_name
from rulelearn.data.reading import Reading
from rulelearn.data.table import Kind, Table
from rulelearn.errors import RulelearnError, suggestion
from rulelearn.language.printed import read_printed
from rulelearn.language.rules import RuleSet
from rulelearn.learners.methods import Learned, learn_from
from rulelearn.learners.options import Options
from rulelearn.model import Model
from rulelearn.operators.log import Log

__all__ = ["Examples", "Facts", "Model", "Table", "convert", "learn", "load", "parse", "read"]

READING_OPTIONS = ("encoding", "sheet", "decimal", "dates", "memory", "table")


def learn(data: Any, target: str | None = None, method: str | None = None, **options: Any) -> Model:
    """Learn rules from a path, some paths, a data frame, or what `read` returned.

    Each option of `rulelearn learn` is a keyword: `ignore=["id"]`, `max_depth=3`, `prune=False`.
    Bad input raises `RulelearnError`.
    """
    log = Log(shows_steps=bool(options.get("steps")))
    return learn_with_log(data, {**options, "target": target, "method": method}, log)


def learn_with_log(data: Any, given: dict[str, Any], log: Log) -> Model:
    known = [*(field.name for field in fields(Options)), *READING_OPTIONS]
    for name in given.keys() - known:
        raise RulelearnError(f"there is no option {name!r}. {suggestion(name, known)}")
    options = Options(**{name: given[name] for name in given if name not in READING_OPTIONS})
    kinds: dict[str, Kind] = dict.fromkeys(options.categorical, "value")
    of_reading = {name: given[name] for name in READING_OPTIONS if name in given}
    reading = Reading(**of_reading, ignore=options.ignore, kinds=kinds)
    with reading_on(options.threads):
        return Model(_learned(data, reading, options, log), log.summary)


def _learned(data: Any, reading: Reading, options: Options, log: Log) -> Learned:
    if lives_elsewhere(data, reading):
        from rulelearn import databases

        return databases.learn(data, reading, options, log)
    found = read_data(data, reading)
    if found is not data and not log.shows_summary:
        _warn_of_changes(found, stacklevel=5)
    return learn_from(found, options, log)


def read(data: Any, *, categorical: Sequence[str] = (), **reading: Any) -> Data:
    """Read data once, to learn from it more than once: a `Table`, `Facts` or `Examples`."""
    found = in_memory(data, Reading(**reading, kinds=dict.fromkeys(categorical, "value")))
    _warn_of_changes(found, stacklevel=3)
    return found


def _warn_of_changes(data: Data, stacklevel: int) -> None:
    for note in data.notes if isinstance(data, Table) else ():
        warnings.warn(note, stacklevel=stacklevel)


def parse(text: str, *, target: str | None = None) -> Model:
    """The model that some text states, as rules or as a tree."""
    return _parsed(text, "", target)


def load(
    path: str | os.PathLike[str], *, target: str | None = None, encoding: str | None = None
) -> Model:
    """The model in a `.rules` or `.tree` file, or in what Weka or scikit-learn printed."""
    source = source_name(Path(path))
    if Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet", ".arff"):
        raise RulelearnError("this is data, not a model. Give the model first.", source)
    model = _parsed(read_text(Path(path), encoding), source, target)
    if model.tree is None and not model.rule_set.with_default:
        raise RulelearnError("there is no rule here. Write one as IF … THEN ….", source)
    return model


def _parsed(text: str, source: str, target: str | None) -> Model:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    may_be_rules = not source.lower().endswith(".tree")
    if found := read_printed(text, source, may_be_rules):
        return Model(Learned(found) if isinstance(found, RuleSet) else Learned(tree=found))
    from rulelearn.language.parsing import parse_rules
    from rulelearn.language.tree_parsing import is_tree_text, parse_tree

    if may_be_rules:
        try:
            return Model(Learned(parse_rules(text, source)))
        except RulelearnError:
            if not is_tree_text(text):
                raise
    return Model(Learned(tree=parse_tree(text, source, target)))


def convert(tree: Any, *, target: str | None = None, names: Any = None) -> Model:
    """The rules of a `networkx.DiGraph`, a fitted scikit-learn tree, or a model's file.

    `target` names what a tree concludes, and `names` the columns of a tree fitted on an array.
    """
    if isinstance(tree, str | os.PathLike):
        return load(tree, target=target)
    if hasattr(tree, "get_params"):
        from rulelearn.language.fitted_trees import from_sklearn

        return Model(Learned(tree=from_sklearn(tree, target, names)))
    if not hasattr(tree, "is_directed"):
        message = "Give a path, a networkx graph or a fitted scikit-learn tree."
        raise RulelearnError(f"a {type(tree).__name__} is not a tree. {message}")
    from rulelearn.language.graphs import from_graph

    return Model(Learned(tree=from_graph(tree, target)))
