"""`--method rules`: the best short ordered list for a table with a class."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rulelearn.language.rules import RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.coding import cuts_in, decode, encode, examples_of
from rulelearn.learners.rule_lists.features import Feature, Thresholds, features_of, with_cuts
from rulelearn.learners.rule_lists.polishing import counted, polish
from rulelearn.learners.rule_lists.prices import prices_for
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import UNLIMITED, Found, Goal, anneal, best_of, shrink
from rulelearn.learners.rule_lists.teaching import Teacher
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

LITTLE = 32
SAMPLE = 20_000
ANYWHERE = 64
PS = 25
PN = 2
TS = 50
TN = 4
WORTH = 200
LS = 12
FS = 12
TEACH = True
TSLACK = 1
TFLOOR = 0.5
TSLOPE = 0.25
OPT = 2.0
FH = 0.3
INFO = {}


def learn_rules(task: Task, options: Options, log: Log) -> RuleSet:
    rows = Rows.of(task)
    features = features_of(rows)
    deadline = time.monotonic() + (options.timeout or math.inf)
    classes = rows.commonest()
    if not features or len(classes) == 1:
        return counted(decode(Found((), classes[0]), features, rows), task)
    fresh = [Found((), label) for label in classes[:2]]
    slack = ANYWHERE if len(rows) <= SAMPLE else 2
    own = partial(prices_for, worth=rows.worth)
    sample = rows.first(SAMPLE)
    goal = Goal(examples_of(features, sample), own, deadline=deadline)
    if len(rows) <= LITTLE:
        goal = replace(goal, prices=lambda *_: 0.2 * rows.worth)
        found = best_of(goal, fresh, LS, WORTH)
    else:
        found = best_of(goal, fresh * (PN // 2), PS, WORTH)
        rules = polish(decode(found, features, rows), features, rows, slack)
        cuts = cuts_in(rules)
        finer = [
            with_cuts(f, cuts[f.column.name]) if isinstance(f, Thresholds) else f for f in features
        ]
        found, finer = encode(rules, finer, rows)
        goal = replace(goal, examples=examples_of(finer, rows))
        found = anneal(goal, found, FS, FH)
        loss = rows.weights.sum() - found.score
        errors = found.errors
        INFO["path"] = "own"
        if TEACH and len(rows) <= SAMPLE and errors > 0:
            teacher = Teacher.of(rows, options.cores)
            INFO["r"] = (round(errors), round(loss), round(teacher.errors))
            if errors + OPT * (loss - errors) > teacher.errors:
                prices = prices_for(
                    teacher.confusion, np.arange(rows.classes), rows.worth, TFLOOR, TSLOPE
                )
                goal = Goal(teacher.examples(finer), lambda *_: prices, deadline=deadline)
                found = best_of(goal, [found, *fresh, *fresh, *fresh, *fresh][:TN], TS, WORTH)
                slack = TSLACK
                INFO["path"] = "taught"
        features = finer
    limited = replace(
        goal,
        most_rules=options.max_rules or UNLIMITED,
        most_conditions=options.max_conditions or UNLIMITED,
    )
    found = shrink(limited, found, 20)
    return counted(polish(decode(found, features, rows), features, rows, slack), task)
