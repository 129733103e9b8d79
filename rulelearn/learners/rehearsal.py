"""Shortens the first run of a tree method, most of which is the compiling of the grower.

Meanwhile a second process runs the method on a toy table with the grower uncompiled. That leaves
the kernels that come after it in the disk cache. If it fails, they are compiled in their turn.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from rulelearn.data.table import Categories
from rulelearn.engine import compiling
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.learners.trees import learn_tree
from rulelearn.learners.trees.grower import grow_nodes
from rulelearn.learners.trees.votes import grow_ballots
from rulelearn.operators.log import Log

GROWERS = (grow_nodes, grow_ballots)


def plan_rehearsal(options: Options) -> None:
    """Arrange for one, should the grower have to be compiled and a second core be allowed."""
    is_possible = options.cores > 1 and sys.executable and not hasattr(sys, "frozen")
    words = [str(options.method), *["simplify"] * options.simplify]
    for grower in GROWERS:
        compiling.sidelines.pop(grower.plain, None)
        if is_possible:
            compiling.sidelines[grower.plain] = partial(_rehearsing, words)


@contextmanager
def _rehearsing(words: list[str]) -> Iterator[None]:
    # With -P it imports nothing from the folder that the user happens to be in.
    command, nothing = [sys.executable, "-P", "-m", __name__, *words], subprocess.DEVNULL
    try:
        process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
    except OSError:  # No more processes are allowed.
        yield
        return
    with process:
        try:
            yield
            process.wait()
        finally:
            process.kill()


def _rehearse(method: str, *then: str) -> None:
    compiling.PLAIN_STEPS = -1
    for grower in GROWERS:
        grower.keep_plain()
    column = Categories("x", np.arange(60, dtype=np.int8) % 2, (0, 1))
    task, options = Task((column,), Categories("y", column.codes, (0, 1))), Options(threads=1)
    tree = learn_tree(task, method, options, Log())
    if then:
        from rulelearn.learners.rule_lists import simplify

        simplify(tree, task, options, Log())


if __name__ == "__main__":
    _rehearse(*sys.argv[1:])
