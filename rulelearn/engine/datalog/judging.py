"""How well rules about predicates fit the examples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulelearn.data.facts import Facts, Predicate
from rulelearn.data.rows import Codes, distinct
from rulelearn.engine.datalog.fixpoint import saturate
from rulelearn.engine.datalog.joins import TooLarge, covers
from rulelearn.engine.datalog.planning import concluded, dependencies, head_of, uses
from rulelearn.engine.datalog.relations import Database, Mask, Relation, no_rows
from rulelearn.errors import RulelearnError, listing
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule, RuleSet

SHOWN = 5


@dataclass(frozen=True)
class RuleCover:
    """How many examples a rule concludes, and how many of those are false, and a few of each."""

    rule: Rule
    cover: int
    errors: int
    right: tuple[Atom, ...]
    wrong: tuple[Atom, ...]


@dataclass(frozen=True)
class Verdict:
    """`closed_world` says that what is not stated was taken as false."""

    targets: tuple[Predicate, ...]
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    rules: tuple[RuleCover, ...]
    closed_world: bool
    missed: tuple[Atom, ...]
    """A few of the positives that no rule concludes."""

    @property
    def accuracy(self) -> float:
        right = self.true_positives + self.true_negatives
        return right / (right + self.false_positives + self.false_negatives)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have examples."""
        classes = (
            (self.true_positives, self.false_negatives),
            (self.true_negatives, self.false_positives),
        )
        recalls = [right / (right + wrong) for right, wrong in classes if right + wrong]
        return sum(recalls) / len(recalls)


def examples_of(target: Predicate, facts: Facts, database: Database) -> tuple[Codes, Codes]:
    """The positives and negatives. Unless some are marked, the target's facts are the positives."""
    negatives = facts.negatives.get(target, no_rows(target))
    if target in facts.positives:
        return facts.positives[target], negatives
    return saturate(facts.rules, database, [target])[0][target].rows, negatives


def judge(rules: RuleSet, facts: Facts) -> Verdict:
    """Count the right and wrong conclusions. The target's own facts prove nothing."""
    stated = Database.of(facts)
    examples = {target: examples_of(target, facts, stated) for target in _targets(rules, facts)}
    unmarked = [target for target, (_, negatives) in examples.items() if not len(negatives)]
    judged = [rule for rule in rules.rules if concluded(rule) in examples]
    # Marked examples are tested one by one, which spares deriving all that a rule gives.
    wanted = {*unmarked, *(used for rule in judged for used, _ in uses(rule.conditions))}
    background = (rule for rule in facts.rules if concluded(rule) not in examples)
    hidden = stated.with_rows({target: no_rows(target) for target in examples})
    database, _ = saturate([*background, *rules.rules], hidden, wanted)
    hits = alarms = misses = rejections = 0
    rule_covers: dict[Rule, RuleCover] = {}
    missed: list[Atom] = []
    for target, (positives, negatives) in examples.items():
        total = len(negatives)
        if target in unmarked:
            derived = database[target].rows
            negatives = derived[~Relation(positives).has(derived)]
            total = _possible(np.concatenate([positives, negatives]), stated) - len(positives)
        found, raised = np.zeros(len(positives), bool), np.zeros(len(negatives), bool)
        for rule in (rule for rule in judged if concluded(rule) == target):
            right, wrong = (_concludes(rule, rows, database) for rows in (positives, negatives))
            few = (_few(target, rows, database) for rows in (positives[right], negatives[wrong]))
            rule_covers[rule] = RuleCover(
                rule, int(right.sum() + wrong.sum()), int(wrong.sum()), *few
            )
            found, raised = found | right, raised | wrong
        hits, misses = hits + int(found.sum()), misses + int((~found).sum())
        alarms, rejections = alarms + int(raised.sum()), rejections + total - int(raised.sum())
        missed += _few(target, positives[~found], database)
    by_rule = tuple(rule_covers[rule] for rule in judged)
    counts = hits, alarms, misses, rejections
    return Verdict(tuple(examples), *counts, by_rule, bool(unmarked), tuple(missed[:SHOWN]))


def _concludes(rule: Rule, rows: Codes, database: Database) -> Mask:
    """Which rows a rule concludes. Where their join is too large, they are taken in halves."""
    masks, parts = [], [rows]
    while parts:
        part = parts.pop()
        try:
            masks.append(covers(head_of(rule), rule.conditions, part, database))
        except TooLarge:
            if len(part) < 2:
                raise
            parts += reversed(np.array_split(part, 2))
    return np.concatenate(masks)


def _few(target: Predicate, rows: Codes, database: Database) -> tuple[Atom, ...]:
    return tuple(Facts(database.constants.values, {target: rows[:SHOWN]}).atoms())


def _targets(rules: RuleSet, facts: Facts) -> Sequence[Predicate]:
    """The concluded predicates with marked examples, or else those stated that serve no other."""
    marked = {**facts.positives, **facts.negatives}
    if not rules.with_default and marked:
        return list(marked)
    below = dependencies(rules.with_default)
    known = {*facts.relations, *map(concluded, facts.rules)}
    stated = [head for head in below if head in known]
    serving = {p for p in stated for q in stated if p in below[q] and q not in below[p]}
    if targets := [p for p in below if p in marked] or [p for p in stated if p not in serving]:
        return targets
    message = (
        f"there is no example of {listing(below) or 'a concluded predicate'} to compare the rules "
        "with. Add the file that holds the examples, or use `predict`."
    )
    raise RulelearnError(message, facts.source)


def _possible(rows: Codes, database: Database) -> int:
    """How many facts there could be: each argument may take any value of a column it meets."""
    columns = [column for relation in database.relations.values() for column in relation.rows.T]
    sizes = []
    for argument in rows.T:
        alike = [column for column in columns if np.isin(column, argument).any()]
        sizes.append(len(distinct(np.concatenate([argument, *alike]))))
    return math.prod(sizes)
