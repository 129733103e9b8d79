"""The window's weights, the SQL that picks rules, and what the rounds find."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn.data.reading import Reading
from rulelearn.databases import choices
from rulelearn.databases.duck import Relation
from rulelearn.databases.sql_store import SqlStore
from rulelearn.databases.view import View
from rulelearn.engine.cover import NO_RULE, deciding_rule
from rulelearn.errors import RulelearnError
from rulelearn.language.rules import RuleSet
from rulelearn.learners.task import Task
from rulelearn.learners.windowing import rounds
from rulelearn.learners.windowing.store import Sorter
from rulelearn.learners.windowing.window import Draw, Window
from rulelearn.output.sql.conditions import Writer
from rulelearn.output.sql.dialects import dialect_named


def noisy(rows, noise=0.1):
    random = np.random.default_rng(0)
    x, y, z = random.uniform(0, 100, (3, rows)).round(3)
    label = np.where((x > 50) ^ (random.random(rows) < noise), "high", "low")
    return {"x": x, "y": y, "z": z, "label": label}


def relation(columns):
    return duckdb.connect().from_arrow(pa.table(columns))


def test_a_class_of_one_row_in_50_000_is_found_amid_noise():
    columns = noisy(2_000_000, noise=0.05)
    is_rare = (columns["y"] > 99.5) & (columns["z"] <= 0.4)
    columns["label"][is_rare] = "rare"
    assert 30 < is_rare.sum() < 50
    model = rulelearn.learn(relation(columns), memory="200MB")
    (rule,) = (rule for rule in model.rules if rule.conclusion.value == "rare")
    counts = dict(rule.counts)
    assert counts["rare"] >= 0.9 * max(is_rare.sum(), sum(counts.values()))
    assert model.rule_set.size <= 4


def test_wrong_rows_weigh_what_they_weigh_in_the_data(tmp_path):
    columns = noisy(200_000)
    view, classes = View(Relation(relation(columns), tmp_path)), {"high": "high", "low": "low"}
    store = SqlStore(view, ["x"], "label", None, classes, Reading())
    nothing = Sorter(RuleSet(()))
    first = Draw.of(nothing, store.count(nothing).weights, 4000)
    table = store.draw(nothing, first.rates, 0)
    window = Window.of(Task((table["x"],), table["label"]), first)
    sorter = Sorter(rulelearn.parse("IF x > 50 THEN label = high").rule_set)
    exact = store.count(sorter).weights
    second = Draw.of(sorter, {s: exact[s] for s in [(0, "low"), (NO_RULE, "high")]}, 8000)
    window = window.widened(store.draw(sorter, second.rates, 1), second)
    assert len(window) == pytest.approx(12_000, rel=0.05)
    strata, places = sorter.strata(window.rows.table, "label")
    assert dict(zip(strata, np.bincount(places, window.weights), strict=True)) == pytest.approx(
        exact, rel=0.06
    )


def test_noise_grows_no_rules():
    for method in ("rules", "c45", "cart"):
        model = rulelearn.learn(relation(noisy(100_000)), method=method, memory="50MB")
        assert model.rule_set.size <= 8, method
        assert model.evaluate(noisy(100_000, noise=0)).accuracy > 0.998


def test_balanced_aims_at_each_class_alike():
    columns = noisy(100_000)
    is_sick = (columns["x"] > 90) & (columns["y"] < 20) & (columns["label"] == "high")
    data = relation({"x": columns["x"], "sick": is_sick})
    assert not rulelearn.learn(data, memory="20MB").rules
    assert rulelearn.learn(data, memory="20MB", balanced=True).evaluate(data).recall["True"] > 0.99


def test_a_tree_too_large_for_a_query_is_grown_on_fewer_rows(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_TESTS", 200)
    model = rulelearn.learn(relation(noisy(30_000)), method="id3", memory="20MB")
    assert len(model.tree.nodes) <= 200
    assert sum(count for rule in model.rules for _, count in rule.counts) == 30_000
    assert any("too many for one query" in line for line in model.summary)


def test_a_regression_tree():
    columns = noisy(30_000)
    data = relation({"x": columns["x"], "cost": np.where(columns["x"] > 50, 2.5, 1.5)})
    model = rulelearn.learn(data, method="cart", memory="20MB")
    assert sum(dict(rule.counts)["rows"] for rule in model.rules) == 30_000
    assert model.evaluate(data).rmse == 0


@pytest.mark.parametrize("options", [{"method": "generalize"}, {"weights": np.ones(30_000)}])
def test_what_needs_all_rows_is_refused(options):
    with pytest.raises(RulelearnError, match=r"all the rows in memory|must be a column"):
        rulelearn.learn(relation(noisy(30_000)), memory="20MB", **options)


GRID = dict(zip("ab", np.array(np.meshgrid(*[[0, 1, 2, np.nan]] * 2)).reshape(2, -1), strict=True))
TESTS = st.sampled_from(["a > 0", "a <= 1", "b > 1", "b IS MISSING"])


@settings(max_examples=60)
@given(st.lists(st.lists(TESTS, min_size=1, max_size=3, unique=True), min_size=1), st.booleans())
def test_sharing_tests_picks_the_same_rule(bodies, has_default):
    lines = [f"IF {' AND '.join(body)} THEN y = {n}" for n, body in enumerate(bodies)]
    rules = rulelearn.parse("\n".join([*lines, *["ELSE y = 0"] * has_default])).rule_set
    sql = choices.deciding_rule(
        rules, Writer(dialect_named("duckdb"), dict.fromkeys("ab", "number"))
    )
    rows = duckdb.from_arrow(pa.table({n: pa.array(c, from_pandas=True) for n, c in GRID.items()}))
    found = [index for (index,) in rows.project(sql).fetchall()]
    assert found == deciding_rule(rules, rulelearn.read(GRID)).tolist()
