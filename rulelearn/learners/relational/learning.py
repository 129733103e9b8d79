"""The learner's passes: flat rules, then recursive ones, then both again with more effort."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulelearn.data.facts import Facts
from rulelearn.data.rows import Codes, distinct_rows
from rulelearn.engine.datalog.store import Relation
from rulelearn.language.conditions import Conjunction
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.relational.bodies import head_atom
from rulelearn.learners.relational.covering import Theory, covering, flat_theory, selected
from rulelearn.learners.relational.examples import (
    MOST_NEGATIVES,
    MOST_POSITIVES,
    shuffled,
    unstated,
    wrongly_covered,
)
from rulelearn.learners.relational.features import Features
from rulelearn.learners.relational.presenting import guarded, presented
from rulelearn.learners.relational.problem import Problem, problem_of
from rulelearn.learners.relational.recursion import Recursion, is_recursive
from rulelearn.learners.relational.schema import Schema
from rulelearn.learners.relational.task import Effort, OutOfTime, Task
from rulelearn.operators.log import Log

TIMEOUT = 60.0
MOST_ROUNDS = 8

EFFORTS = (
    Effort(
        beam=2,
        examples=250,
        rows=4000,
        pairs=48,
        branch_bytes=128,
        path_rows=30_000,
        thorough=False,
    ),
    Effort(
        beam=5,
        examples=600,
        rows=12_000,
        pairs=128,
        branch_bytes=1024,
        path_rows=400_000,
        thorough=True,
    ),
)


def learn_relational(facts: Facts, options: Options, log: Log) -> RuleSet:
    """Rules for the target. At the time limit or on Ctrl-C they are the best found so far."""
    deadline = time.monotonic() + (options.timeout or TIMEOUT)
    problem = problem_of(facts, options, log)
    learner = Learner(problem, options, deadline, log)
    try:
        learner.run()
    except (OutOfTime, KeyboardInterrupt) as stop:
        cause = "at the time limit" if isinstance(stop, OutOfTime) else "on request"
        log.note(f"Stopped {cause}; these are the best rules so far.")
    return learner.result()


class Learner:
    """Holds the best theory so far, and the task on which it was judged."""

    def __init__(self, problem: Problem, options: Options, deadline: float, log: Log) -> None:
        self.problem, self.options, self.log = problem, options, log
        self.is_closed = not len(problem.negatives)
        self.pool: dict[Conjunction, None] = {}
        features = self._features(loose=False)
        negatives = (
            unstated(features.schema, problem.positives) if self.is_closed else problem.negatives
        )
        positives = problem.positives[:MOST_POSITIVES]
        rows = np.concatenate([positives, negatives[:MOST_NEGATIVES]])
        self.task = Task(
            features,
            problem.database,
            rows,
            len(positives),
            problem.positives,
            EFFORTS[0],
            deadline,
            self._fits,
        )
        self.best = flat_theory(self.task, [])

    def _features(self, loose: bool) -> Features:
        problem = self.problem
        examples = np.concatenate([problem.positives, problem.negatives])
        return Features(Schema(problem.database, problem.target, examples, loose))

    def _fits(self, body: Conjunction) -> bool:
        most = self.options.max_conditions
        return (
            most is None or len(presented(head_atom(self.problem.target), body).conditions) <= most
        )

    def run(self) -> None:
        for effort in EFFORTS:
            self.task = replace(self.task, effort=effort)
            for _ in range(MOST_ROUNDS):
                self._pass()
                if not self._add_mistakes():
                    break
            if self.best.is_exact:
                return

    def _pass(self) -> None:
        task, most = self.task, self.options.max_rules
        bodies: list[Conjunction] = []
        for bodies in covering(task, self.pool):
            self._offer(flat_theory(task, bodies[:most]))
        flat = min(
            selected(task, self.pool, bodies, most),
            selected(task, self.pool, [], most),
            key=lambda t: t.cost,
        )
        self._offer(flat)
        if not (flat.is_exact and len(flat.bodies) == 1):
            for program in Recursion(task, most).best(flat):
                self._offer(program)

    def _offer(self, theory: Theory) -> None:
        if self.log.shows_steps:
            self.log.step(
                f"{theory.cost:.1f} bits, {theory.p}+ {theory.n}-: "
                + "".join(f"\n  {presented(self.task.head, b)}" for b in theory.bodies[-12:])
            )
        if theory.cost < self.best.cost:
            self.best = theory

    def _add_mistakes(self) -> bool:
        task = self.task
        if not self.is_closed and task.negatives == len(self.problem.negatives):
            return False
        wrong = wrongly_covered(
            task, self.best.bodies, None if self.is_closed else self.problem.negatives
        )
        if not len(wrong) or (
            not self.is_closed and self.best.n and len(wrong) > 3 * task.positives
        ):
            return False
        if self.best.n > len(wrong) * 4:
            return False
        negatives = shuffled(
            np.concatenate([task.rows[task.positives :], wrong[: 2 * task.positives + 200]])
        )
        self.task = replace(task, rows=np.concatenate([task.rows[: task.positives], negatives]))
        self.best = replace(self.best, cost=np.inf, is_exact=False)
        return True

    def result(self) -> RuleSet:
        task = replace(self.task, deadline=np.inf)
        bodies = (guarded(task, body) for body in self.best.bodies)
        return RuleSet(tuple(presented(task.head, body) for body in bodies if body is not None))
