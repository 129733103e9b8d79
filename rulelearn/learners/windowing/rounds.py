"""Learns from more rows than fit in memory, by windowing (Quinlan, 1979).

Any method learns from a window in memory. The store that holds the data counts what its rules
get right and wrong, and fetches some of the wrong rows for the next round.
"""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from rulelearn.data.table import Categories, Numbers
from rulelearn.engine.cover import NO_RULE, conclude, deciding_rule
from rulelearn.errors import RulelearnError, counted
from rulelearn.language.rules import Assignment, RuleSet
from rulelearn.language.terms import Value
from rulelearn.learners.methods import Learned, default_method, described, fit
from rulelearn.learners.options import Options
from rulelearn.learners.preparing import prepare
from rulelearn.learners.windowing.recounting import as_list, recounted, tests_in
from rulelearn.learners.windowing.store import FAR, MOST_TESTS, NEAR, Sorter, Store, Stratum, Tally
from rulelearn.learners.windowing.window import Draw, Window
from rulelearn.operators.log import Log

ROUNDS = 4
GROWTH = 0.08
"""What each later round may add, as a share of the first window. More would be mostly noise."""

SETTLED = 0.1
"""Rounds end when no class's loss has changed by more than this share."""

SMALL_WINDOW, LARGE_WINDOW = 200_000, 2_000_000
"""Between these the first window is 1 row in 50, which takes about as long to learn from as a
pass takes."""

MOST_WORDS = 1000
"""Rare spellings are sought in the columns that have no more words than this."""

Losses = dict[Value, float]


@dataclass(frozen=True)
class Census:
    """A store's rows, and the weight of each class. A quantity has the one label `FAR`."""

    rows: int
    weights: Mapping[Value, float]

    def aims(self, balanced: bool) -> dict[Value, float]:
        """What an error on each class costs."""
        mean = sum(self.weights.values()) / len(self.weights)
        return {label: mean / weight if balanced else 1.0 for label, weight in self.weights.items()}


@dataclass(frozen=True)
class Round:
    """What was learned from one window, with exact counts, and its losses over all the rows."""

    number: int
    learned: Learned
    notes: list[str]
    losses: Losses


def learn_by_windows(
    store: Store, census: Census, capacity: int, options: Options, log: Log
) -> Learned:
    """The best rules of a few rounds. The window holds about `capacity` rows at the most."""
    generalises = options.operator not in (None, "fit-curve")
    if generalises or options.method in ("relational", "generalize"):
        cure = "Raise --memory, or use --method rules or a tree."
        raise RulelearnError(f"this method needs all the rows in memory. {cure}")
    deadline = time.monotonic() + (math.inf if options.timeout is None else options.timeout)
    best = _best(list(_rounds(store, census, capacity, deadline, options, log)))
    log.note(f"Kept the rules of round {best.number}. Their counts are of all the rows.")
    for note in best.notes:
        log.note(note)
    return best.learned


def _rounds(
    store: Store, census: Census, capacity: int, deadline: float, options: Options, log: Log
) -> Iterator[Round]:
    wanted = min(max(SMALL_WINDOW, census.rows // 50), LARGE_WINDOW)
    size = min(wanted, capacity / (1 + GROWTH * (ROUNDS - 1)))
    window = _first_window(store, census, size, options, log)
    options = _with_method(window, census, options, log)
    aims, before = census.aims(options.balanced), dict.fromkeys(census.weights, math.inf)
    for number in range(1, ROUNDS + 1):
        with log.progress(f"Round {number}: learning from {len(window):,} rows"):
            learned, notes, rows = _fit_within_limit(window, deadline, options)
        rules = as_list(learned)
        sorter = Sorter(rules, _tolerance(rules, window))
        with log.progress(f"Round {number}: counting all the rows"):
            tally = store.count(sorter)
        wrong = _wrong(rules, tally)
        log.note(f"Round {number}: learned from {rows:,} rows; {_verdict(rules, tally, wrong)}.")
        losses = _losses(rules, tally, aims, window)
        extra = _surcharge(learned, losses, window, number)
        losses = {label: loss + extra for label, loss in losses.items()}
        yield Round(number, recounted(learned, tally, aims), notes, losses)
        is_stuck = rows < len(window) or _has_settled(before, losses)
        if not wrong or is_stuck or number == ROUNDS or time.monotonic() > deadline:
            return
        before, draw = losses, Draw.of(sorter, wrong, GROWTH * size)
        with log.progress(f"Round {number + 1}: fetching rows that the rules get wrong"):
            window = window.widened(store.draw(sorter, draw.rates, seed=number), draw)


def _first_window(store: Store, census: Census, size: float, options: Options, log: Log) -> Window:
    strata = {(NO_RULE, label): weight for label, weight in census.weights.items()}
    draw = Draw.of(Sorter(RuleSet(())), strata, size)
    with log.progress("Drawing a sample"):
        table = store.draw(draw.sorter, draw.rates, seed=0)
    for note in table.notes:
        log.note(f"In the sample: {note}")
    task = prepare(table, replace(options, ignore=(), weights=None), log)
    words = {
        column.name: cast(tuple[str, ...], column.values)
        for column in task.inputs
        if isinstance(column, Categories) and 0 < len(column.values) <= MOST_WORDS
        if isinstance(column.values[0], str)
    }
    with log.progress("Looking for other spellings"):
        return Window.of(task, draw).knowing(store.other_spellings(words))


def _with_method(window: Window, census: Census, options: Options, log: Log) -> Options:
    options = replace(options, method=options.method or default_method(window.rows, options))
    options.check_suit(options.method or "")
    log.note(described(window.rows, options.method or "", census.rows))
    if options.folds:
        from rulelearn.learners.folds import cross_validate

        log.note(f"Cross-validating on a sample of {counted(len(window), 'row')}.")
        task, scale = window.in_proportion()
        quiet = _scaled(replace(options, steps=False), scale)
        cross_validate(task, lambda part: fit(part, quiet, Log()).as_rules(), options.folds, log)
    return options


def _fit_within_limit(
    window: Window, deadline: float, options: Options
) -> tuple[Learned, list[str], int]:
    """The model, its notes and the rows used: fewer, if it would be too large for an engine."""
    cause: list[str] = []
    while True:
        log = Log(shows_steps=options.steps)
        learned = _fit(window, deadline, options, log)
        if (tests := tests_in(learned)) <= MOST_TESTS:
            return replace(learned, tree=learned.as_tree()), [*cause, *log.summary], len(window)
        window = window.thinned(0.8 * MOST_TESTS / tests)
        cause = [f"A larger window gave over {MOST_TESTS:,} tests, too many for one query."]


def _fit(window: Window, deadline: float, options: Options, log: Log) -> Learned:
    if options.timeout is not None:  # Half of what is left, so that another round may follow.
        options = replace(options, timeout=max(0.0, deadline - time.monotonic()) / 2)
    if isinstance(window.rows.target, Categories) and not options.min_leaf:
        return fit(window.by_class(), options, log)
    task, scale = window.in_proportion()
    return fit(task, _scaled(options, scale), log)


def _scaled(options: Options, scale: float) -> Options:
    """`--min-leaf` in rows of the window, with a margin for the luck of the draw."""
    if not options.min_leaf:
        return options
    rows = options.min_leaf / scale
    return replace(options, min_leaf=math.ceil((rows**0.5 + 2) ** 2))


def _tolerance(rules: RuleSet, window: Window) -> float:
    """For a quantity, how far off a number may be before its row is wrong."""
    table, actual = window.rows.table, window.rows.target
    if not isinstance(actual, Numbers):
        return 0.0
    said = cast(Numbers, conclude(rules, table, deciding_rule(rules, table)))
    squares = np.nan_to_num((said.numbers - actual.numbers) ** 2)
    error = np.average(squares, weights=window.weights) ** 0.5
    return float(f"{max(3 * error, 1e-9 * np.abs(actual.numbers).max()):.3g}")


def _wrong(rules: RuleSet, tally: Tally) -> dict[Stratum, float]:
    """The strata that contradict their rules."""
    conclusions = (rule.conclusion for rule in rules.with_default)
    right = {(n, c.value if isinstance(c, Assignment) else NEAR) for n, c in enumerate(conclusions)}
    return {stratum: weight for stratum, weight in tally.weights.items() if stratum not in right}


def _losses(rules: RuleSet, tally: Tally, aims: Mapping[Value, float], window: Window) -> Losses:
    """For each class, half the cost of the errors that involve it. A quantity has its squares."""
    if isinstance(target := window.rows.target, Numbers):
        return {FAR: tally.squares + tally.unanswered * float(np.var(target.numbers))}
    losses, listed = dict.fromkeys(aims, 0.0), rules.with_default
    for (index, label), weight in _wrong(rules, tally).items():
        said = label if index == NO_RULE else cast(Assignment, listed[index].conclusion).value
        for involved in (label, said):
            losses[involved] += weight * aims[label] / 2
    return losses


def _surcharge(learned: Learned, losses: Losses, window: Window, number: int) -> float:
    """A test must put a row right, and a later formula, which may be longer, must gain 1%."""
    if isinstance(window.rows.target, Numbers):
        return losses[FAR] * 0.01 * number
    row = 1.0 if window.rows.weights is None else float(np.median(window.rows.weights))
    return row * (1 + tests_in(learned)) / len(losses)


def _best(rounds: list[Round]) -> Round:
    """Of the rounds that are about as good in all, the one that is best class by class. Luck on
    a common class would otherwise outweigh all the rows of a rare one."""
    limit = 1.01 * min(sum(done.losses.values()) for done in rounds)
    close = (done for done in rounds if sum(done.losses.values()) <= limit)
    return min(close, key=lambda done: sum(math.log(x or 1e-300) for x in done.losses.values()))


def _has_settled(before: Losses, after: Losses) -> bool:
    return all(math.isclose(before[c], after[c], rel_tol=SETTLED) for c in after)


def _verdict(rules: RuleSet, tally: Tally, wrong: Mapping[Stratum, float]) -> str:
    total = sum(tally.weights.values())
    if rules.is_quantity:
        answered = total - tally.unanswered
        return (
            f"RMSE {(tally.squares / answered) ** 0.5 if answered else math.nan:.6g} over all rows"
        )
    return f"right on {1 - sum(wrong.values()) / total:.3%} of all rows"
