"""The counts that the bit tables give for a refinement are those of running it."""

import math
import random

import numpy as np
import pytest

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog.joins import ROW
from rulelearn.language.conditions import Atom
from rulelearn.language.parsing import parse_conditions
from rulelearn.learners.options import Options
from rulelearn.learners.relational import extensions, pairs, refining
from rulelearn.learners.relational.bodies import normal
from rulelearn.learners.relational.effort import EFFORTS
from rulelearn.learners.relational.learning import Learner
from rulelearn.learners.relational.problem import problem_of
from rulelearn.operators.log import Log


def random_task():
    rng = random.Random(0)
    things, shades = [f"x{i}" for i in range(40)], ["red", "green", "blue"]
    columns = {
        "link": (things, things),
        "flag": (things,),
        "shade": (things, shades),
        "rated": (things, things, shades),
        "beats": (shades, shades),
    }
    atoms = [
        Atom(name, tuple(map(rng.choice, choices)))
        for name, choices in columns.items()
        for _ in range(4 if name == "beats" else 20 * len(choices))
    ]
    for thing in things[:33]:
        atoms += [Atom("size", (thing, rng.random())), Atom("paint", (thing, rng.choice(shades)))]
    examples = list({Atom("t", tuple(map(rng.choice, columns["rated"]))): 0 for _ in range(160)})
    problem = problem_of(Facts.of(atoms, examples[:70], examples[70:]), Options(), Log())
    task = Learner(problem, Options(), math.inf, Log()).task
    object.__setattr__(task, "effort", EFFORTS[-1])
    return task


@pytest.mark.parametrize("dense_bytes", [0, 1 << 20])
@pytest.mark.parametrize("start", ["flag(?h0)", "link(?h0, ?v0) AND size(?v0, ?v1) AND ?v1 > 0.1"])
def test_every_proposal_counts_what_it_covers(start, dense_bytes, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_DENSE_BYTES", dense_bytes)
    monkeypatch.setattr(refining, "HOPE", 0)
    task, body = random_task(), parse_conditions(start)
    cover = task.covered(body, np.arange(len(task.rows)))
    domains = extensions.open_variables(task, body)
    table = extensions.sample(task, body, cover, list(domains))
    assert set(table[ROW]) == set(cover)
    refiner = refining.Refiner(task, body, domains, table, 30)
    proposals = [*refiner.near(), *next(refiner.far())[:60]]
    assert len(proposals) > 150
    for proposal in proposals:
        longer = normal((*body, *proposal.conditions))
        assert task.counts(task.covered(longer, cover)) == proposal.counts, list(map(str, longer))
