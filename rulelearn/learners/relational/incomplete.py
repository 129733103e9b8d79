"""Rules from a handful of positives, which may be only some of the facts that hold.

Taking all else as false would fit the rules to the choice of examples, and a few negatives alone
rule out too little. So the positives are read as a sample of what the rules derive: the less they
derive, the likelier the sample (Muggleton 1996, "Learning from positive data").
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cache
from operator import attrgetter

import numpy as np

from rulelearn.data.rows import Codes
from rulelearn.engine.datalog.relations import Relation
from rulelearn.language.conditions import variables
from rulelearn.learners.relational.bodies import linked_to, without
from rulelearn.learners.relational.recursion import Program, Recursion, derived_by, is_recursive
from rulelearn.learners.relational.refining import refinements
from rulelearn.learners.relational.search import search
from rulelearn.learners.relational.task import Task

SAMPLE_BITS = 4.0
"""What it costs to suppose that any fact was left out: users often state them all."""

THRIFT = 2 / 3
"""What a bit of rule weighs. Prices allow for far more rules than a small world tells apart."""

APART_BITS = 6.0
"""For a rule that links the head's arguments by nothing, as a relation seldom does."""

STARTS = 4
REFINEMENTS = 6


def likeliest(task: Task, negatives: Codes, rivals: Iterable[Program]) -> Program | None:
    """The cheapest program met that gives every positive and none of the marked negatives.

    The task's own negatives are all the facts that are not stated.
    """
    first, *others = variables([task.head])

    @cache
    def cost(program: Program) -> float:
        derived = derived_by(task, program, for_examples=False) if task.fits(program) else None
        # Rules that hold of most things explain no sample.
        if derived is None or not 0 < len(derived) <= task.positives + task.negatives / 2:
            return math.inf
        if not Relation(derived).has(task.known).all() or Relation(derived).has(negatives).any():
            return math.inf
        choices = math.comb(len(derived), len(task.known))
        sample = math.log2(choices) + SAMPLE_BITS * (choices > 1)
        apart = sum(not linked_to({first}, body).issuperset(others) for body in program)
        return THRIFT * task.features.prices.of_rules(program) + APART_BITS * apart + sample

    def improved(program: Program) -> Program:
        while (better := min([program, *_changes(task, program)], key=cost)) != program:
            program = better
        return program

    starts = sorted(dict.fromkeys([*rivals, *_starts(task)]), key=cost)
    ends = [improved(program) for program in starts[:STARTS] if cost(program) < math.inf]
    return min(ends, key=cost, default=None)


def _starts(task: Task) -> Iterator[Program]:
    """Single rules that cover every positive, and the closures of links."""
    nodes = search(task, np.arange(len(task.rows)), attrgetter("merit"), task.effort.patience)
    yield from ((node.body,) for node in nodes if node.body and node.p == task.positives)
    yield from (theory.bodies for theory in Recursion(task).closures())


def _changes(task: Task, program: Program) -> Iterator[Program]:
    """With one rule less, or one rule shorter or longer."""
    for place, body in enumerate(program):
        before, after = program[:place], program[place + 1 :]
        yield before + after
        others = [without(body, condition) for condition in body]
        if not is_recursive(body, task.schema.target):
            others += refinements(task, body, task.covered_by([body]).nonzero()[0], REFINEMENTS)
        yield from ((*before, other, *after) for other in others if other)
