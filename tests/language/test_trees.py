"""Trees from text, graphs and other programs, and their paths as rules."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn import tree as sklearn_tree

import rulelearn
from rulelearn import RulelearnError

J48 = """=== Classifier model (full training set) ===

J48 pruned tree
------------------

on thyroxine = f
|   status = <0: bad (10.0/2.5)
|   status = 0<=X<200: very good (4.0)
|   status = no checking: bad (0.0)
on thyroxine = t: very good (6.0/1.0)

Number of Leaves  : \t4

Size of the tree : \t6
"""


def lines(model):
    return str(model).split("\n")


def test_wekas_j48_with_its_header_and_counts():
    assert lines(rulelearn.parse(J48, target="risk")) == [
        'IF `on thyroxine` = f AND status = "<0" THEN risk = bad [bad: 7.5, "very good": 2.5]',
        'IF `on thyroxine` = f AND status = "0<=X<200" THEN risk = "very good" ["very good": 4]',
        'IF `on thyroxine` = f AND status = "no checking" THEN risk = bad [bad: 0]',
        'IF `on thyroxine` = t THEN risk = "very good" [bad: 1, "very good": 5]',
    ]


def test_a_null_leaf_gives_no_rule_and_a_tree_may_name_its_target():
    model = rulelearn.parse("TARGET play\na = x: null\na = y: yes\nELSE: no")
    assert lines(model) == ["IF a = y THEN play = yes", "ELSE play = no"]


def test_repeated_tests_on_a_column_are_merged():
    text = """x > 1
|   x > 3
|   |   x <= 9: a
|   |   x <= 2: never
|   c IN {p, q, r}
|   |   c != q: b
(x <= 1 OR x IS MISSING)
|   (x <= 0 OR x IS MISSING): c
|   x > 0: d"""
    assert [str(rule) for rule in rulelearn.parse(text).rules] == [
        "IF x > 3 AND x <= 9 THEN class = a",
        "IF x > 1 AND c IN {p, r} THEN class = b",
        "IF (x <= 0 OR x IS MISSING) THEN class = c",
        "IF x > 0 AND x <= 1 THEN class = d",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a = 1\n|   |   b = 2: c", "line 2: no open branch"), ("a = 1\nb = 2: c", "leads nowhere")],
)
def test_a_broken_outline_is_explained(write, text, cause):
    with pytest.raises(RulelearnError, match=cause):
        rulelearn.load(write("m.tree", text))


def test_a_users_graph_may_share_its_leaves():
    graph = nx.DiGraph()
    graph.add_edge("outlook", "yes", value="overcast")
    graph.add_edge("outlook", "humidity", value="sunny")
    graph.add_edge("humidity", "yes", label="<= 75")
    graph.add_edge("humidity", "no", label="> 75")
    assert lines(rulelearn.convert(graph, target="play")) == [
        "IF outlook = overcast THEN play = yes",
        "IF outlook = sunny AND humidity <= 75 THEN play = yes",
        "IF outlook = sunny AND humidity > 75 THEN play = no",
    ]
    graph.add_edge("no", "outlook", value=1)
    with pytest.raises(RulelearnError, match="without cycles"):
        rulelearn.convert(graph)


def test_a_tree_survives_networkx(examples):
    model = rulelearn.learn(examples / "weather.csv", method="id3")
    assert nx.is_arborescence(model.tree.to_networkx())
    assert rulelearn.convert(model.tree.to_networkx()) == model


def test_a_tree_1500_levels_deep():
    levels = (f"{'|   ' * n}x <= {n}: c{n % 2}\n{'|   ' * n}x > {n}" for n in range(1500))
    model = rulelearn.parse("\n".join(levels) + ": last")
    assert str(model.rules[-2]) == "IF x > 1498 AND x <= 1499 THEN class = c1"
    assert rulelearn.parse(model.export("tree")).predict({"x": [7, 2000]}).tolist() == [
        "c1",
        "last",
    ]


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_a_fitted_sklearn_tree_is_matched_on_every_row(kind):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)).round(3), columns=["a", "b b", "c"])
    frame.loc[random.random(300) < 0.2, "a"] = np.nan
    target = (frame["b b"] + random.normal(size=300) + frame["a"].isna() > 0).astype(int)
    fitted = getattr(sklearn_tree, f"DecisionTree{kind}")(random_state=0).fit(frame, target)
    model = rulelearn.parse(str(rulelearn.convert(fitted)))
    edges = [c.value for rule in model.rules for c in rule.conditions if hasattr(c, "value")]
    near = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9), [np.nan] * 99])
    probes = pd.DataFrame(random.choice(near, (20_000, 3)), columns=frame.columns)
    for rows in (frame, probes):
        assert (model.predict(rows) == fitted.predict(rows)).all()


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_sklearns_export_text(kind):
    frame = pd.DataFrame({"length (cm)": [1, 2, 3, 4, 5, 6]})
    fitted = getattr(sklearn_tree, f"DecisionTree{kind}")().fit(frame, [0, 0, 1, 1, 2, 2])
    model = rulelearn.parse(sklearn_tree.export_text(fitted, feature_names=frame.columns))
    assert model.predict(frame).tolist() == [0, 0, 1, 1, 2, 2]
