"""`--simplify`: a tree's paths as a shorter list, by moves that only make rules more general."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Numbers
from rulelearn.engine.cover import deciding_rule
from rulelearn.language.conditions import Comparison, Membership
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.coding import (
    column_of,
    conditions_in,
    cuts_in,
    decode,
    encode,
    examples_of,
)
from rulelearn.learners.rule_lists.features import MOST_CUTS, Feature, Thresholds, sets_of
from rulelearn.learners.rule_lists.polishing import counted, polish
from rulelearn.learners.rule_lists.prices import prices_for
from rulelearn.learners.rule_lists.rows import Rows
from rulelearn.learners.rule_lists.search import UNLIMITED, Climber, Found, Goal, shrink
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

MOST_PATHS = 4000
SF = 0.5
SS = 0.1
NS = 10
START = 0.1
ND = 2


def simplify(rules: RuleSet, task: Task, options: Options, log: Log) -> RuleSet:
    rows = Rows.of(task)
    if not rules.rules:
        return counted(decode(Found((), rows.commonest()[0]), [], rows), task)
    features = _features(rules, rows)
    start, features = encode(rules, features, rows)
    goal = Goal(
        examples_of(features, rows),
        lambda c, l: prices_for(c, l, rows.worth, SF, SS),
        grows_rules=False,
    )
    results = []
    for default in rows.commonest()[:ND]:
        climber = Climber(goal, start._replace(default=default))
        for markup in [*np.geomspace(START, 1, NS), 1, 1]:
            climber.sweep(markup=markup)
            climber.relabel()
        results.append(climber.found())
    found = max(results, key=lambda f: f.score)
    limited = replace(
        goal,
        most_rules=options.max_rules or UNLIMITED,
        most_conditions=options.max_conditions or UNLIMITED,
    )
    found = shrink(limited, found, 20)
    return counted(polish(decode(found, features, rows), [], rows, 0), task)


def _features(rules: RuleSet, rows: Rows) -> list[Feature]:
    """Features in which the rules' own tests are masks. Thresholds stay the tree's."""
    cuts, features = cuts_in(rules), []
    tested = {column_of(condition) for condition in conditions_in(rules)}
    for column in (column for column in rows.inputs if column.name in tested):
        if isinstance(column, Numbers) and column.name in cuts:
            every = np.unique(cuts[column.name])
            pages = -(-len(every) // MOST_CUTS)
            features += [Thresholds(column, every[page::pages]) for page in range(pages)]
        else:
            features += sets_of(column.as_categories(), rows)
    return features
