"""Small, awkward tables: each gets rules that read back and give every row a number."""

import numpy as np
import pandas as pd
import pytest

import rulelearn


def odd_column(random, rows, kinds):
    match random.integers(kinds):
        case 0:
            return random.integers(-1, 2, rows).astype(float)
        case 1:
            return random.normal(size=rows).round(1) * 10.0 ** random.choice([-200, -9, 0, 9, 200])
        case 2:
            return np.where(random.random(rows) < 0.8, 0, random.exponential(size=rows))
        case 3:
            return 1e9 + np.arange(rows)
        case 4:
            return np.exp(random.normal(0, 8, rows))
        case 5:
            return np.where(random.random(rows) < 0.4, np.nan, random.uniform(0, 9, rows))
        case 6:
            return np.full(rows, 3.0)
    return random.choice(["p", "q", ""], rows)


@pytest.mark.parametrize("seed", range(40))
def test_every_row_gets_a_number(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([2, 3, 5, 9, 20, 120]))
    columns = {f"x{j}": odd_column(random, rows, 8) for j in range(random.integers(1, 4))}
    frame = pd.DataFrame(columns).assign(y=odd_column(random, rows, 5))
    model = rulelearn.learn(frame, method="formula", timeout=0.05)
    assert rulelearn.parse(str(model)).rule_set == model.rule_set
    assert np.isfinite(model.predict(frame)).all()
