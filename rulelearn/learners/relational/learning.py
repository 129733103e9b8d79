"""The learner's passes: flat rules, then recursive ones, then both again with more effort."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog.relations import Relation
from rulelearn.language.conditions import Conjunction
from rulelearn.language.rules import RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.relational import reporting
from rulelearn.learners.relational.covering import (
    Pool,
    exact_rules,
    likely_rules,
    lists_many,
    repolished,
    sound_rules,
    stricter_rules,
)
from rulelearn.learners.relational.effort import EFFORTS, LAST_RESORT, Effort, Meter, OutOfTime
from rulelearn.learners.relational.examples import (
    MOST_NEGATIVES,
    first_examples,
    shuffled,
    wrongly_covered,
)
from rulelearn.learners.relational.features import Features
from rulelearn.learners.relational.incomplete import likeliest
from rulelearn.learners.relational.presenting import guarded, presented
from rulelearn.learners.relational.problem import Problem, problem_of
from rulelearn.learners.relational.recursion import (
    Recursion,
    derived_by,
    is_recursive,
    looks_unrolled,
    repeats_a_base,
)
from rulelearn.learners.relational.schema import Schema
from rulelearn.learners.relational.selecting import (
    Theory,
    flat_theory,
    selected,
    theory,
    unexplained,
)
from rulelearn.learners.relational.task import Task
from rulelearn.operators.log import Log

TIMEOUT = 60.0
MOST_ROUNDS = 8
FEW_POSITIVES, FEW_NEGATIVES = 15, 10
PLAIN_CONDITIONS = 3
"""Rules no longer than this that give just the stated facts are not doubted."""


def learn_relational(facts: Facts, options: Options, log: Log) -> RuleSet:
    """Rules for the target. At the time limit or on Ctrl-C they are the best found so far."""
    deadline = time.monotonic() + (TIMEOUT if options.timeout is None else options.timeout)
    problem = problem_of(facts, options, log)
    learner = Learner(problem, options, deadline, log)
    try:
        if 0 < len(problem.negatives) < min(FEW_NEGATIVES, len(problem.positives)):
            learner = _as_closed_world(learner) or learner
        learner.run(EFFORTS)
        if learner.task.positives > EFFORTS[-1].examples and not learner.best.bodies:
            learner.run([LAST_RESORT])
        if rules := _as_sample(learner, problem):
            return rules
    except (OutOfTime, KeyboardInterrupt) as stop:
        cause = "at the time limit" if isinstance(stop, OutOfTime) else "on request"
        log.note(f"Stopped {cause}, with the best rules so far.")
        return learner.result(was_stopped=True)
    return learner.result()


def _as_closed_world(marked: Learner) -> Learner | None:
    """A handful of counter-examples rules out little, but the positives may be complete."""
    closed = marked.without_negatives()
    closed.run(EFFORTS[:1])
    return closed if closed.best.is_exact else None


def _as_sample(learner: Learner, problem: Problem) -> RuleSet | None:
    """Better rules than the learner's, if a handful of positives are only some of those true."""
    found, is_closed = learner.best.bodies, not len(learner.problem.negatives)
    are_few = len(problem.positives) <= FEW_POSITIVES and len(problem.negatives) < FEW_NEGATIVES
    is_plain = is_closed and learner.best.is_exact and sum(map(len, found)) <= PLAIN_CONDITIONS
    if is_plain or not (found and are_few):
        return None
    task = replace(learner.without_negatives().task, effort=EFFORTS[1])
    if not 2 * len(problem.negatives) < task.negatives < MOST_NEGATIVES:
        return None  # Most facts are marked, or there are too many to count what a rule derives.
    rivals = [found, *((body,) for body in learner.pool)]
    program = found
    with task.meter.allowing(1, cuts_short=True):
        program = likeliest(task, problem.negatives, rivals) or found
    if set(program) == set(found):
        return None
    reporting.summarise_sample(problem, task, program, learner.log)
    return RuleSet(tuple(presented(task.head, guarded(task, body) or body) for body in program))


class Learner:
    """Holds the best theory so far, the best without recursion, and the task that judged them."""

    def __init__(self, problem: Problem, options: Options, deadline: float, log: Log) -> None:
        self.problem, self.options, self.log = problem, options, log
        self.meter = Meter(deadline)
        self.pool: Pool = {}
        features = self._features(loose=False)
        positives, negatives = first_examples(features.schema, problem.positives, problem.negatives)
        self.task = Task(
            features,
            replace(problem.database, watch=self.meter.rows),
            np.concatenate([positives, negatives]),
            len(positives),
            problem.positives,
            EFFORTS[0],
            self.meter,
            self._fits,
        )
        self.best = self.flat = flat_theory(self.task, [])
        # More data can hide more, and is worth a longer search.
        facts = sum(map(len, problem.database.relations.values()))
        self.allowance = min(0.25 + min(facts, 10 * len(self.task.rows)) / 3000, 6)

    def run(self, efforts: Sequence[Effort]) -> None:
        has_gained = True
        for effort in efforts:
            if not self.task.negatives or self._is_settled(effort):
                return
            features = self.task.features
            loose = self._features(loose=True) if effort.is_loose else None
            if loose and loose.schema.differs_from(features.schema):
                features, has_gained = loose, True
            self._move_to(replace(self.task, effort=effort, features=features))
            before = self.best.cost
            self._search(has_gained)
            has_gained = self.best.cost < 0.97 * before
            for _ in range(MOST_ROUNDS):
                if not self._add_mistakes():
                    break
                self._search(True)

    def without_negatives(self) -> Learner:
        """A fresh learner, which takes all that is not stated as false."""
        problem = replace(self.problem, negatives=self.problem.negatives[:0])
        return Learner(problem, self.options, self.meter.deadline, self.log)

    def _is_settled(self, effort: Effort) -> bool:
        """Whether so little is left to explain or to doubt that this effort would not repay."""
        best, flat = self.best, self.flat
        if best.is_exact and set(best.bodies) != set(flat.bodies):
            return True
        if lists_many(flat.bodies):
            return False
        if best.is_exact:
            return effort.is_loose or len(sound_rules(self.task, flat)) == len(flat.bodies)
        left = unexplained(self.task, best)
        is_affordable = self.meter.spent < 0.4 or self.allowance * left > 0.6
        return effort.is_loose and left < 0.7 and not is_affordable

    def result(self, was_stopped: bool = False) -> RuleSet:
        self.meter.deadline = self.meter.limit = math.inf
        task = self.task
        bodies = [body for body in (guarded(task, b) for b in self.best.bodies) if body is not None]
        reporting.summarise(self.problem, task, self.best, bodies, self.log)
        if not (bodies or was_stopped):
            self.log.note(f"No rule was found: {reporting.why_none(task, self.pool)}")
        return RuleSet(tuple(presented(task.head, body) for body in bodies))

    def _features(self, loose: bool) -> Features:
        problem = self.problem
        examples = np.concatenate([problem.positives, problem.negatives])
        names = self.options.categorical
        return Features(Schema(problem.database, problem.target, examples, names, loose))

    def _fits(self, bodies: Sequence[Conjunction]) -> bool:
        most_rules, most = self.options.max_rules, self.options.max_conditions
        if most_rules is not None and len(bodies) > most_rules:
            return False
        if most is None:
            return True
        shown = (presented(self.task.head, guarded(self.task, body) or body) for body in bodies)
        return sum(len(rule.conditions) for rule in shown) <= most

    def _search(self, is_hopeful: bool) -> None:
        """Each way of finding rules has an allowance, which a marked gain renews."""
        if self.task.effort is EFFORTS[0]:
            self._search_afresh()
        elif self.best.cost > 0.8 * self.flat.cost:
            self._search_further(is_hopeful)
        self.pool |= repolished(self.task, self.flat)
        self._select(self.flat.bodies)
        left = unexplained(self.task, self.best)
        may_recurse = left > 0.15 or looks_unrolled(self.flat.bodies)
        if may_recurse and (is_hopeful or left > 0.7):
            share = 2 if repeats_a_base(self.flat.bodies) else max(left, 0.1) / 3
            self._recurse(0.1 + self.allowance * share)

    def _search_afresh(self) -> None:
        task = self.task
        if len(task.head.arguments) > 1:  # Flat rules would spell a closure out length by length.
            with self.meter.allowing(0.1 + self.allowance / 20, cuts_short=True):
                for program in Recursion(task).closures():
                    if program.is_exact:
                        self._offer(program)
                        return
        self._try(stricter_rules(task, self.pool, self.flat), self.allowance / 3)
        if not self.flat.is_exact or len(self.flat.bodies) > 1:
            self._try(likely_rules(task, self.pool, ()), 3 + 3 * self.allowance)
        self._select(self.flat.bodies)
        if self.flat.n:
            self._try(likely_rules(task, self.pool, self.flat.bodies), self.allowance / 2)

    def _search_further(self, is_hopeful: bool) -> None:
        """The less is explained, the longer this goes on."""
        task, pool, left = self.task, self.pool, unexplained(self.task, self.best)
        allowance = self.allowance * (2 if left > 0.85 else left / 3)
        if lists_many(self.flat.bodies):
            allowance = max(allowance, self.allowance)
        self._try(stricter_rules(task, pool, self.flat), self.allowance / 3)
        if is_hopeful or left > 0.7:
            least = 0.15 if self.flat.is_exact or task.effort.is_loose else 0.25
            self._try(exact_rules(task, pool, self.flat), max(least, allowance / 2))
            self._try(likely_rules(task, pool, self.flat.bodies), allowance)
            if len(self.flat.bodies) > 1 or (self.flat.bodies and left > 0.55):
                self._try(likely_rules(task, pool, ()), allowance)

    def _recurse(self, allowance: float) -> None:
        program = self.flat
        with self.meter.allowing(allowance, cuts_short=True):
            for program in Recursion(self.task).best(self.flat):
                self._offer(program)
                if len(self.flat.bodies) > 1 and unexplained(self.task, program) < 0.75:
                    self.meter.extend(self.allowance / 3)
        # A base case found on the way may do better without the recursion.
        bases = [body for body in program.bodies if not is_recursive(body, self.problem.target)]
        self.pool |= dict.fromkeys(bases)
        self._select(bases)

    def _try(self, lists: Iterator[list[Conjunction]], allowance: float) -> None:
        """Take rules until two in a row have made their list worse, unless it may yet be exact."""
        least, misses = math.inf, 0
        with self.meter.allowing(allowance):
            for bodies in lists:
                reporting.show_rule(self.task, bodies[-1], self.log)
                self._select(bodies)
                listed = flat_theory(self.task, bodies)
                misses = misses + 1 if listed.n and listed.cost >= least else 0
                least = min(least, listed.cost)
                if misses == 2 or (misses and listed.cost > 1.2 * self.flat.cost):
                    return

    def _select(self, bodies: Sequence[Conjunction]) -> None:
        starts = dict.fromkeys([self.flat.bodies, tuple(bodies)])
        rivals = (selected(self.task, self.pool, start) for start in starts)
        self.flat = min(rivals, key=lambda theory: theory.cost)
        self._offer(self.flat)

    def _offer(self, theory: Theory) -> None:
        if theory.cost < self.best.cost - 1e-6:
            before, self.best = self.best, theory
            if theory.cost < 0.9 * before.cost:
                self.meter.extend(self.allowance / 2)
            reporting.show_theory(self.task, theory, self.log)

    def _add_mistakes(self) -> bool:
        """Add the other negatives that the best rules cover, if they say anything new."""
        task, marked = self.task, self.problem.negatives
        if task.negatives == len(marked):
            return False
        wrong = wrongly_covered(task, self.best.bodies, marked if len(marked) else None)
        is_more_of_the_same = len(marked) and self.best.n and len(wrong) > 3 * task.positives
        if is_more_of_the_same or len(wrong) * 4 <= self.best.n:
            return False
        positives, negatives = np.split(task.rows, [task.positives])
        negatives = shuffled(np.concatenate([negatives, wrong[: 2 * task.positives + 200]]))
        self._move_to(replace(task, rows=np.concatenate([positives, negatives])))
        return True

    def _move_to(self, task: Task) -> None:
        """Go on with another task, on which the theories so far are judged afresh."""
        bodies = self.best.bodies
        best = flat = flat_theory(task, self.flat.bodies)
        if any(is_recursive(body, self.problem.target) for body in bodies):
            rows = derived_by(task, bodies, for_examples=True)
            if rows is not None:
                best = theory(task, bodies, *task.tally(Relation(rows).has(task.rows)))
        self.task, self.flat, self.best = task, flat, best
