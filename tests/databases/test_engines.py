"""The same tests on every engine, judged by what the same rows give in memory."""

from collections import Counter
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import rulelearn
from rulelearn.errors import RulelearnError

pytestmark = pytest.mark.filterwarnings("ignore:Read seen as dates")

ROWS = 12_000
ODD = 'it\'s "odd" 50%'


def messy(rows=ROWS):
    """Cells as people keep them, with a class that depends on four of the columns."""
    random = np.random.default_rng(0)
    colour = random.choice(["red", " red ", "Red", "blue", "o'%\\", "", "?", None], rows)
    colour[rows // 2] = "RED"
    size = random.uniform(0, 10, rows).round(2)
    size[random.random(rows) < 0.05] = np.nan
    days, is_member = random.integers(0, 300, rows), random.random(rows) < 0.5
    is_red = np.array([str(word).strip().lower() == "red" for word in colour])
    churns = (is_red & (size > 5)) | (is_member & (days > 250))
    churns ^= random.random(rows) < 0.03
    label = np.where(churns, "yes", random.choice(["no", "no", " no", "No"], rows)).astype(object)
    label[:30] = [None, "", "?"] * 10
    return pa.table(
        {
            "id": np.arange(rows),
            "colour": pa.array(colour, pa.string()),
            ODD: size,
            "member": is_member,
            "seen": [datetime(2024, 1, 1, 13) + timedelta(days=day) for day in days.tolist()],
            "noise": random.random(rows),
            "churn": pa.array(label, pa.string()),
        }
    )


def twin(engine, placed, table):
    """The same rows for the in-memory path. A CSV file spells its Booleans its own way."""
    return rulelearn.read(placed.data) if engine == "csv" else table


def counts_in_memory(model, data):
    """For each rule, the rows of each class that it decides."""
    counts = {rule: Counter() for rule in model.rule_set.with_default}
    labels = rulelearn.read(data)["churn"].cells()
    for rule, label in zip(model.why(data), labels, strict=True):
        if word := (label or "").strip(" ?").lower():
            counts[rule][word] += 1
    return counts


def predictions(engine, said):
    if engine == "spark":
        return said.toArrow()["prediction"].to_pylist()
    return [row[-1] for row in said.fetchall()] if engine == "duckdb" else said.tolist()


def test_rules_are_found_counted_applied_and_judged_as_in_memory(engine, place):
    placed = place(engine, table := messy())
    same = twin(engine, placed, table)
    model = rulelearn.learn(placed.data, **placed.options)
    summary = "\n".join(model.summary)
    assert "12,000 rows do not fit in memory" in summary
    assert "Left out 30 rows with no churn" in summary
    assert "Left out id" in summary
    assert set(model.kinds) == {"colour", ODD, "member", "seen"}
    assert "RED" in str(model)
    assert model.evaluate(same).accuracy > 0.965
    for rule, counts in counts_in_memory(model, same).items():
        assert dict(rule.counts) == counts
    assert model.evaluate(placed.data, **placed.options) == model.evaluate(same)
    said = predictions(engine, model.predict(placed.data, **placed.options))
    assert said == model.predict(same).tolist()


def test_a_tree_has_the_counts_of_all_rows_and_is_the_same_on_every_run(engine, place):
    placed = place(engine, table := messy())
    model = rulelearn.learn(placed.data, method="cart", min_leaf=200, **placed.options)
    assert rulelearn.parse(model.export("tree")) == model
    counts = counts_in_memory(model, twin(engine, placed, table))
    for rule in model.rules:
        assert dict(rule.counts) == counts[rule]
        assert counts[rule].total() >= 200
    assert sum(count for _, count in model.default.counts) == ROWS - 30
    assert rulelearn.learn(placed.data, method="cart", min_leaf=200, **placed.options) == model


def test_a_formula_is_found_and_judged(engine, place):
    x, y = np.random.default_rng(0).integers(1, 1000, (2, ROWS)) / 4
    table = pa.table({"x": x, "y": y, "z": pa.array(2 * x + 3 * y + 1, mask=x == 1)})
    placed = place(engine, table)
    model = rulelearn.learn(placed.data, **placed.options)
    assert str(model.formula) == "2*x + 3*y + 1"
    rough = rulelearn.parse(
        "QUANTITY z\nIF x > 20 THEN z = sqrt(y - 30) + 2*x\nIF y > 9 THEN z = x"
    )
    there, here = rough.evaluate(placed.data, **placed.options), rough.evaluate(table)
    assert (there.rows, there.unanswered) == (here.rows, here.unanswered)
    assert (there.rmse, there.mae, there.r2) == pytest.approx((here.rmse, here.mae, here.r2))
    for got, wanted in zip(there.rules, here.rules, strict=True):
        assert (got.cover, got.errors) == pytest.approx((wanted.cover, wanted.errors))


def test_weights_and_whole_number_classes(engine, place):
    random = np.random.default_rng(0)
    x, weight = random.integers(0, 100, ROWS), random.integers(0, 4, ROWS)
    placed = place(engine, pa.table({"x": x, "grade": (x > 30) + 2 * (x > 80), "n": weight}))
    model = rulelearn.learn(placed.data, weights="n", method="c45", **placed.options)
    counts = dict(count for rule in model.rules for count in rule.counts)
    parts = {0: x <= 30, 1: (x > 30) & (x <= 80), 3: x > 80}
    assert counts == {grade: weight[rows].sum() for grade, rows in parts.items()}
    assert all(type(grade) is int for grade in counts)


def test_text_that_spells_numbers_and_dates_is_ordered(engine, place):
    x, days = np.random.default_rng(0).integers(0, 500, (2, ROWS))
    texts = ["n/a" if n % 50 == 0 else f" {n / 2}" for n in x.tolist()]
    dates = [str(date(2020, 1, 1) + timedelta(days=n)) for n in days.tolist()]
    table = pa.table({"x": texts, "day": dates, "ok": (x > 200) & (x % 50 > 0) & (days < 400)})
    placed = place(engine, table)
    model = rulelearn.learn(placed.data, method="c45", **placed.options)
    assert model.kinds == {"x": "number", "day": "date"}
    assert model.evaluate(placed.data, **placed.options) == model.evaluate(table)
    assert model.evaluate(table).accuracy == 1


def test_data_that_fits_is_learned_in_memory(engine, place):
    placed = place(engine, table := messy(300))
    model = rulelearn.learn(placed.data, method="c45", **placed.options)
    assert model == rulelearn.learn(twin(engine, placed, table), method="c45")
    assert not any("window" in line for line in model.summary)


def test_bad_input_is_refused(engine, place):
    x = np.arange(ROWS)
    words = np.where(x % 2, "odd", "even")
    placed = place(
        engine, pa.table({"x": x, "n": x - 1, "word": words, "none": pa.nulls(ROWS, "string")})
    )
    for options, message in [
        ({"target": "wrd"}, "no column 'wrd'. Did you mean 'word'"),
        ({"target": "word", "weights": "n"}, "weight of 1 row is empty or negative"),
        ({"target": "none"}, "no row has a value for 'none'"),
        ({"target": "x", "method": "rules"}, "the limit for a class is 2,000"),
    ]:
        with pytest.raises(RulelearnError, match=message):
            rulelearn.learn(placed.data, **options, **placed.options)
    for text, message in [("y > 1", "no column 'y'"), ("word > 1", "'word' is used as numbers")]:
        with pytest.raises(RulelearnError, match=message):
            rulelearn.parse(f"IF {text} THEN a = b").predict(placed.data, **placed.options)


@pytest.mark.parametrize("engine", ["duckdb", "postgres", "spark"])
def test_a_spelling_that_sql_cannot_read_stops_the_query(engine, place):
    placed = place(engine, pa.table({"price": ["5", "7", "$1,200"], "dear": ["n", "n", "y"]}))
    model = rulelearn.parse("IF price > 100 THEN dear = y\nELSE dear = n")
    with pytest.raises(RulelearnError, match=r"must be cast to a number .* \$1,200"):
        model.evaluate(placed.data, **placed.options)


@pytest.mark.parametrize("engine", ["duckdb", "spark"])
def test_predict_returns_the_same_kind_still_lazy(engine, place, tmp_path):
    placed = place(engine, pa.table({"x": [1, 5], "Prediction": ["a", "b"]}))
    files = {path: path.read_bytes() for path in tmp_path.glob("*/*.parquet")}
    for path, content in files.items():  # The first column cannot be read yet, but the footer can.
        path.write_bytes(content[:4] + bytes(40) + content[44:])
    said = rulelearn.parse("IF x > 2 THEN big = True\nELSE big = False").predict(placed.data)
    for path, content in files.items():
        path.write_bytes(content)
    assert type(said) is type(placed.data)
    assert said.columns == ["x", "Prediction", "prediction_"]
    rows = said.collect() if engine == "spark" else said.fetchall()
    assert sorted(map(tuple, rows)) == [(1, "a", False), (5, "b", True)]


@pytest.mark.parametrize("engine", ["parquet", "csv", "postgres"])
def test_the_commands(engine, place, run, tmp_path):
    placed, model = place(engine, table := messy()), tmp_path / "churn.rules"
    learned = run("learn", *placed.arguments, "--method=cart", "--folds=2", "-o", model)
    assert learned.status == 0, learned.stderr
    assert "2-fold cross-validation: accuracy 9" in learned.stderr
    small = placed.data if engine == "csv" else tmp_path / "whole.parquet"
    pa.parquet.write_table(table, tmp_path / "whole.parquet")
    for command in (["evaluate"], ["predict", "--why"]):
        there, here = run(*command, model, *placed.arguments), run(*command, model, small)
        assert there.status == 0
        assert there.stdout.splitlines() == here.stdout.splitlines()
    assert "do not fit in memory" in run("report", model, *placed.arguments, "--memory=1MB").stderr


@pytest.mark.parametrize("target", ["churn", "cost"])
def test_walking_a_tree_in_memory_counts_all_rows(target, place, monkeypatch):
    placed = place(
        "parquet", table := messy().append_column("cost", [np.arange(ROWS) % 97 // 96 * 9.5])
    )
    monkeypatch.setattr("rulelearn.databases.walking.MOST_RULES", 0)
    options = {"method": "cart", "max_depth": 4, "prune": False, "ignore": "id"}
    model = rulelearn.learn(placed.data, target, **options, **placed.options)
    assert any(line.startswith("Round 2") for line in model.summary)
    scores = model.evaluate(table)
    covers = [sum(dict(rule.counts).values()) for rule in model.rules]
    assert covers == [score.cover for score in scores.rules[:-1]]
    assert target == "cost" or model.evaluate(placed.data, **placed.options) == scores
