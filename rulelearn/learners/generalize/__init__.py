"""Rules from examples that carry their own conditions, by the generalisation operators.

docs/generalize.md gives the policy. In short: pair the examples' individuals, keep what they
share, turn what differs into variables, sets, intervals and formulas, and let the
counter-examples decide what may be dropped and when one rule is not enough.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from rulelearn.data.bridge import to_examples
from rulelearn.data.examples import Case, Examples, individual_places
from rulelearn.data.restating import about_columns
from rulelearn.data.table import Categories
from rulelearn.engine.cover import with_counts
from rulelearn.engine.matching import TooHard, World
from rulelearn.errors import RulelearnError, counted, suggestion
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Assignment, Rule, RuleSet
from rulelearn.learners.generalize.covering import Coverer, cluster_of, grouped, rivals_of
from rulelearn.learners.generalize.excluding import CounterExamples, Draft
from rulelearn.learners.generalize.single import apply_operator
from rulelearn.learners.generalize.writing import Writer
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

MOST_TABLE_ROWS = 10_000


def generalize(examples: Examples, options: Options, log: Log) -> RuleSet:
    """Rules that cover every example and no counter-example."""
    cases = _chosen(examples, options)
    positives = sum(case.is_positive for case in cases)
    negatives = len(cases) - positives
    log.note(
        f"Learning by method generalize, from {counted(positives, 'example')} and "
        f"{counted(negatives, 'counter-example')}."
    )
    return _rules(cases, individual_places(cases), options, log, is_table=False)


def generalize_table(task: Task, options: Options, log: Log) -> RuleSet:
    """Rules for each class, with the rows of the others as its counter-examples."""
    target = task.target
    assert isinstance(target, Categories)
    if len(task) > MOST_TABLE_ROWS:
        message = f"generalize takes up to {MOST_TABLE_ROWS:,} rows. Use --method rules."
        raise RulelearnError(message, task.source)
    cases = to_examples(task.table, target.name).cases()
    places = {(column.name, 0) for column in task.table.columns}
    stating = [case for case in cases if case.facts]
    rules = about_columns(_rules(stating, places, options, log, is_table=True))
    commonest = Assignment(target.name, target.values[int(np.argmax(target.counts()))])
    default = Rule((), commonest) if len(target.values) > 1 or not rules else None
    return with_counts(RuleSet(tuple(rules), default), task.table)


def _chosen(examples: Examples, options: Options) -> list[Case]:
    """The cases of the target, without the conditions to ignore."""
    cases = examples.cases()
    heads = dict.fromkeys(case.head.predicate for case in cases)
    if options.target is not None and options.target not in heads:
        message = f"no example concludes {options.target!r}. {suggestion(options.target, heads)}"
        raise RulelearnError(message, examples.source)
    cases = [case for case in cases if options.target in (None, case.head.predicate)]
    used = sorted({atom.predicate for case in cases for atom in (*case.facts, *case.denied)})
    for name in options.ignore:
        if name not in used:
            raise RulelearnError(f"no condition uses {name!r}. {suggestion(name, used)}")

    def kept(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
        return tuple(atom for atom in atoms if atom.predicate not in options.ignore)

    if options.ignore:
        cases = [replace(case, facts=kept(case.facts), denied=kept(case.denied)) for case in cases]
    if not any(case.is_positive for case in cases):
        raise RulelearnError("there are only counter-examples. Add an example.", examples.source)
    return cases


def _rules(
    cases: list[Case], places: set[tuple[str, int]], options: Options, log: Log, is_table: bool
) -> RuleSet:
    # The order of examples, of conditions and the individuals' names must play no part.
    worlds = sorted((World(case, places) for case in cases), key=_canonical)
    examples = [world for world in worlds if world.is_positive]
    writer = _writer(worlds, log)
    rules: list[tuple[int, Rule]] = []
    try:
        for alike in grouped(examples, _head_shape):
            target = alike[0].case.head.predicate
            counters = [w for w in worlds if not w.is_positive and w.case.head.predicate == target]
            if options.operator:
                found = apply_operator(options.operator, alike, counters, writer, is_table)
                rules += [(0, rule) for rule in found]
                continue
            drafts = list(_drafts(alike, counters, is_table))
            rules += [(_first_line(d), writer.rule(d.pattern, d.cluster)) for d in drafts]
            if not (counters or is_table) and (len(drafts) > 1 or drafts[0].domains):
                log.note(f"With counter-examples (… → ¬{target}(…)), the rule could be shorter.")
    except TooHard:
        message = "these examples have too many alike individuals to match. Tell some apart."
        raise RulelearnError(message, cases[0].place[0]) from None
    rules.sort(key=lambda pair: pair[0])
    return RuleSet((*dict.fromkeys(rule for _, rule in rules), *writer.helpers))


def _drafts(examples: list[World], counters: list[World], is_table: bool) -> Iterator[Draft]:
    """Conclusions that differ in a value are learned apart, unless the conditions give it."""
    groups = grouped(examples, lambda world: world.head_values)
    if len(groups) == 1 or cluster_of(examples, is_table).binds_head:
        groups = [examples]
    for group in groups:
        rivals = rivals_of(group, examples, is_table)
        may_drop = bool(counters or (is_table and rivals))
        yield from Coverer(CounterExamples(counters + rivals), may_drop, is_table).cover(group)


def _canonical(world: World) -> tuple[int, list[str], str]:
    return len(world.masked), sorted(map(repr, world.masked)), repr(world.head_values)


def _head_shape(world: World) -> tuple[str | int | None, ...]:
    head = world.head
    shape = (head.index(name) if world.is_individual(n) else None for n, name in enumerate(head))
    return world.case.head.predicate, *shape


def _first_line(draft: Draft) -> int:
    return min(world.case.place[1] or 0 for world in draft.cluster.worlds)


def _writer(worlds: list[World], log: Log) -> Writer:
    @cache
    def is_single_valued(predicate: str) -> bool:
        listed = (world.index.get(predicate, ()) for world in worlds)
        return all(len({arguments[:-1] for arguments in facts}) == len(facts) for facts in listed)

    names = {atom.predicate for world in worlds for atom in (world.case.head, *world.case.facts)}
    return Writer(log, is_single_valued, names)
