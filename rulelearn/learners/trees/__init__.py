"""Decision trees: ID3, C4.5, CART, CLS and IBLE, as recipes over one grower."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulelearn.data.table import Numbers, Series
from rulelearn.engine.compiling import expect
from rulelearn.engine.flat_nodes import Array, Nodes
from rulelearn.engine.flat_tree import FlatTree
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.learners.trees.cost_complexity import FOLDS, Grow, cut_back, prune_by_cost
from rulelearn.learners.trees.encoding import encode
from rulelearn.learners.trees.finishing import finish
from rulelearn.learners.trees.jobs import Grower, steps_to_grow
from rulelearn.learners.trees.pessimistic import prune_pessimistically
from rulelearn.learners.trees.recipes import RECIPES, UNLIMITED, Recipe
from rulelearn.learners.trees.steps import grow_with_steps
from rulelearn.learners.trees.thresholds import settle_thresholds
from rulelearn.learners.trees.window import windowed
from rulelearn.operators.log import Log

MOST_CODES = 10
"""ID3 and CLS take a column of at most so many whole numbers for codes."""


def learn_tree(task: Task, method: str, options: Options, log: Log) -> FlatTree:
    """Grow a tree by a named method, and prune it as that method does."""
    if method in ("id3", "cls"):
        task = replace(task, inputs=tuple(map(_codes_as_categories, task.inputs)))
    with log.progress("Growing a tree (the first large one compiles the code)") as show:
        least = options.min_leaf or 0
        tree = finish(_grow_and_prune(task, method, options, log, show), task, least, options.cores)
    if options.timeout is not None:
        log.note("A tree is always grown to its end; --max-depth is what shortens the work.")
    if len(tree.shape.nodes) == 1:
        log.note("The tree is a single leaf: no split that is allowed predicts better.")
    return tree


def _grow_and_prune(
    task: Task, method: str, options: Options, log: Log, show: Callable[[float], None]
) -> Nodes:
    # Weights count as rows, so shares that sum to 1 would be too few to split.
    unit = 1.0 if task.weights is None else min(1.0, float(task.weights.mean()))
    if task.weights is not None:
        task = replace(task, weights=task.weights / unit)
    grower = Grower(task, encode(task), _recipe(method, options, unit), options.cores, show)
    grow = _grow(grower, options, log)
    if method == "cart" and options.prune:
        expect(FOLDS * steps_to_grow(grower.data, len(task)))
        return prune_by_cost(task, grow, _grow(grower, options, Log()), log)
    shape = grow(np.arange(len(task), dtype=np.uint32), task.weights)
    if method == "c45":
        cut_back(shape, 1e-6)  # Splits that mend no training error go even from an unpruned tree.
        if options.prune:
            prune_pessimistically(shape, grower)
        settle_thresholds(shape, task.inputs)
    return shape


def _recipe(method: str, options: Options, unit: float) -> Recipe:
    recipe = RECIPES[method]
    return recipe._replace(
        least_branch=options.min_leaf / unit if options.min_leaf else recipe.least_branch,
        collapses=recipe.release_8 and not options.window,
        min_gain=float(options.min_gain or 0),
        max_depth=UNLIMITED if options.max_depth is None else int(options.max_depth),
    )


def _grow(grower: Grower, options: Options, log: Log) -> Grow:
    """How some rows become a whole tree with its thresholds: at once, or by windows."""
    explainer = replace(grower, recipe=grower.recipe._replace(shows_working=True, collapses=False))

    def grow(rows: Array, weights: Array | None) -> Nodes:
        if log.shows_steps:
            shape = grow_with_steps(explainer, rows, weights, log)
        else:
            shape = grower.grow(rows, weights)
        return settle_thresholds(shape, grower.task.inputs, rounded=not grower.recipe.release_8)

    return windowed(grower.task, grow, options.window, log) if options.window else grow


def _codes_as_categories(column: Series) -> Series:
    if not isinstance(column, Numbers) or column.are_dates:
        return column
    for sample in (column.numbers[:200], column.numbers):
        values = np.unique(sample[~np.isnan(sample)])
        if len(values) > MOST_CODES or (values != np.floor(values)).any():
            return column
    return column.as_categories()
