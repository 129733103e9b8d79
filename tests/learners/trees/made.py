"""Generated tasks, and a short way to fit them."""

import numpy as np

from rulelearn.data.table import Categories, Numbers
from rulelearn.learners.options import Options
from rulelearn.learners.task import Task
from rulelearn.learners.trees import learn_tree
from rulelearn.operators.log import Log


def words(name, cells):
    values = list(dict.fromkeys(cells))
    codes = {value: code for code, value in enumerate(values)}
    return Categories.of(name, np.array([codes[cell] for cell in cells]), values)


def made_task(seed, rows=80, classes=3, gaps=0.0, weighted=False, noise=0.15):
    """Columns of every kind that the grower stores, and a noisy target; 0 classes is a quantity."""
    random = np.random.default_rng(seed)
    cells = {
        "real": random.normal(size=rows),
        "coarse": random.integers(0, 6, rows) / 4,
        "whole": random.integers(-3, 12, rows).astype(float),
        "pair": random.integers(0, 2, rows),
        "few": random.integers(0, 4, rows),
        "rare": random.integers(0, 5, rows) * 50,
    }
    signal = (cells["real"] > 0) + cells["few"] % 2 + (cells["whole"] > 4) * (1 + cells["pair"])
    signal += (cells["rare"] == 50) + (cells["coarse"] > 0.6)
    inputs = []
    for name, column in cells.items():
        is_gap = random.random(rows) < gaps
        if column.dtype.kind == "f":
            inputs.append(Numbers(name, np.where(is_gap, np.nan, column)))
        else:
            count = 201 if name == "rare" else column.max() + 1  # Too many for a byte.
            values = [f"v{code:03}" for code in range(count)]
            inputs.append(Categories.of(name, np.where(is_gap, -1, column), values))
    if classes:
        labels = np.where(random.random(rows) < noise, random.integers(0, 99, rows), signal)
        target = words("y", [f"c{label}" for label in labels % classes])
    else:
        target = Numbers("y", 1e6 + signal + random.normal(size=rows) * noise)
    return Task(tuple(inputs), target, random.integers(1, 4, rows) * 1.0 if weighted else None)


def fit(task, method, log=None, **options):
    return learn_tree(task, method, Options(**{"threads": 1, **options}), log or Log())


def leaves(tree):
    return [node for node in tree.to_tree().nodes if node.conclusion]
