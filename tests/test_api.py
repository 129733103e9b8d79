"""The Python API, and the choices that it makes for a table."""

import pickle

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn import RulelearnError

METHODS = ["rules", "id3", "c45", "cart", "cls", "ible"]


@pytest.fixture
def penguins(examples):
    return pd.read_csv(examples / "penguins.csv")


@pytest.mark.parametrize("method", METHODS)
def test_the_printed_text_is_the_model(penguins, method, tmp_path):
    model = rulelearn.learn(penguins[::3], "species", method)
    model.save(tmp_path / "m.rules")
    strange = penguins.assign(island=penguins.island.replace("Dream", "Atlantis")).iloc[:, ::-1]
    for twin in (rulelearn.load(tmp_path / "m.rules"), pickle.loads(pickle.dumps(model))):
        assert twin == model
        assert (twin.predict(strange) == model.predict(strange)).all()
        np.testing.assert_allclose(
            twin.predict_proba(strange), model.predict_proba(strange), atol=1e-3
        )
    assert model.evaluate(penguins[1::3]).accuracy > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_facts_about_individuals_feed_every_method(examples, method):
    table = rulelearn.learn(examples / "weather.csv", method=method)
    facts = rulelearn.learn(examples / "weather.facts", "play", method)
    expected = {
        f"play(d{n}, {c})" for n, c in enumerate(table.predict(examples / "weather.csv"), 1)
    }
    for model in (rulelearn.parse(str(facts)), table):
        assert set(map(str, model.derive(examples / "weather.facts"))) == expected


def test_facts_with_one_argument_are_yes_or_no(write):
    text = "bird(a). bird(b). bird(c). penguin(c). fish(d). flies(a). flies(b). bird(e). flies(e)"
    model = rulelearn.learn(write("f.facts", text), "flies", "id3")
    assert str(model) == "IF bird(?a) AND NOT penguin(?a) THEN flies(?a)"


@pytest.mark.parametrize(
    ("target", "is_class"),
    [([0, 1, 0], True), ([1, 2, 3] * 3, True), ([1, 2, 3] * 2, False), ([0.5, 1] * 9, False)],
)
def test_whole_numbers_may_be_classes(target, is_class):
    data = {"x": [value + 0.25 for value in target], "y": target}
    model = rulelearn.learn(data)
    assert (model.formula is None) == is_class
    assert model.predict(data).dtype.kind == ("i" if is_class else "f")


def test_booleans_come_back_as_booleans():
    frame = pd.DataFrame({"wet": [True, False] * 3, "stay": [False, True] * 3})
    assert rulelearn.learn(frame).predict(frame).tolist() == frame.stay.tolist()


@pytest.mark.parametrize(
    "names",
    [
        {"customer": [f"c{n}" for n in range(14)]},
        {"user_id": range(500, 528, 2)},
        {"Day": range(1, 15)},
    ],
)
def test_a_column_that_names_the_rows_is_left_out(examples, names):
    weather = pd.read_csv(examples / "weather.csv")
    model = rulelearn.learn(pd.DataFrame(names).join(weather), method="id3")
    assert model == rulelearn.learn(weather, method="id3")
    assert f"Left out {next(iter(names))}" in model.summary[0]


@pytest.mark.parametrize("method", ["rules", "id3"])
def test_spellings_of_a_word_go_together(method):
    data = {
        "smokes": ["Yes", "yes", " yes", "no", "no", "No"],
        "ill": ["Yes", " yes", "Yes", "no", "no", "NO"],
    }
    model = rulelearn.learn(data, method=method)
    assert model.classes == ["Yes", "no"]
    assert "{Yes, yes}" in str(model) or "{No, no}" in str(model)
    assert model.evaluate(data).accuracy == 1


def test_a_spelling_that_training_never_had_is_pointed_out():
    model = rulelearn.parse("IF sky = sunny THEN k = a\nELSE k = b")
    with pytest.warns(UserWarning, match="sky holds 'SUNNY', which is not the rules' 'sunny'"):
        assert model.predict({"sky": ["SUNNY", " sunny"]}).tolist() == ["b", "a"]


@pytest.mark.parametrize("method", ["rules", "id3"])
@pytest.mark.parametrize("respell", [str.upper, str.title])
def test_a_table_in_another_letter_case_gets_the_same_predictions(method, respell):
    data = {"sky": ["sunny", "sunny", "rain", "rain"] * 3, "wind": ["no", "yes"] * 6}
    model = rulelearn.learn(data | {"k": list("abbb") * 3}, method=method)
    other = {name: list(map(respell, cells)) for name, cells in data.items()}
    with pytest.warns(UserWarning, match="(sky|wind) is in another letter case"):
        assert model.predict(other).tolist() == list("abbb") * 3


def test_codes_in_another_letter_case_are_other_codes():
    model = rulelearn.parse("IF genes IN {Aa, AaBb} THEN k = a\nELSE k = b")
    with pytest.warns(UserWarning, match="genes holds 'aabb', which is not the rules' 'AaBb'"):
        assert model.predict({"genes": ["aa", "aabb"]}).tolist() == ["b", "b"]


def test_a_models_one_column_is_not_cut_at_its_spaces(write, run):
    rules = write("m.rules", 'IF `street address` = "7 Main" THEN k = a\nELSE k = b')
    path = write("one.csv", "street address\n12 Broadway\n7 Main\n")
    assert rulelearn.load(rules).predict(path).tolist() == ["b", "a"]
    assert run("predict", rules, path).stdout.splitlines()[1:] == ["12 Broadway,b", "7 Main,a"]


def test_case_that_carries_meaning_is_kept():
    data = {"genes": ["AA", "Aa", "aa"] * 2, "letter": ["A", "B", "a"] * 2}
    assert rulelearn.learn(data, method="id3").predict(data).tolist() == data["letter"]


def test_columns_are_read_as_the_rules_use_them(write):
    model = rulelearn.parse(
        'IF code = "007" THEN k = a\nIF doors = 2 AND x1 > 1 THEN k = b\nELSE k = c'
    )
    rows = write("t.csv", "x10,X1,doors,code\n0,5,5more,007\n0,$2,2,7\n9,NA,2,7\n")
    assert model.predict(rows).tolist() == ["a", "b", "c"]
    assert model.predict({"code": [7], "doors": [2.0], "x1": ["3"]}).tolist() == ["b"]
    with pytest.raises(RulelearnError, match=r"no column 'doors'\. Did you mean 'door'"):
        model.predict({"code": [7], "door": [2], "x1": [3]})
    with pytest.raises(RulelearnError, match="'x1' is used as numbers, but it holds 'big'"):
        model.predict({"code": [7], "doors": [2], "x1": ["big"]})


def test_counts_give_the_probabilities():
    model = rulelearn.parse("IF a = 1 THEN k = p [p: 3, q: 1]\nELSE k = q")
    assert model.predict_proba({"a": [1, 2]}).tolist() == [[0.75, 0.25], [0, 1]]
    assert model.rules.to_frame().iloc[0].tolist() == [1, "a = 1", "k = p", 1, 4, 0.75]
    assert model.why({"a": [1, 2]}) == [model.rules[0], model.default]


@pytest.mark.parametrize("method", ["rules", "cart"])
def test_a_class_weight_changes_the_aim_but_not_the_counts(method):
    data = {"a": ["p"] * 40 + ["q"] * 40, "k": ["no"] * 70 + ["yes"] * 10}
    assert rulelearn.learn(data, method=method).predict({"a": "q"}).tolist() == ["no"]
    model = rulelearn.learn(data, method=method, class_weight={"yes": 9})
    (rule,) = model.why({"a": "q"})
    assert (rule.conclusion.value, dict(rule.counts)) == ("yes", {"no": 30, "yes": 10})


def test_rows_without_a_class_are_left_out_and_weights_count(examples):
    weather = pd.read_csv(examples / "weather.csv")
    weighted = pd.concat([weather.assign(n=2), weather[:1].assign(n=1, play=None)])
    model = rulelearn.learn(weighted, method="id3", weights="n")
    assert model == rulelearn.learn(pd.concat([weather, weather]), method="id3")
    assert model.summary[0] == "Left out 1 row with no play."


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "paly"}, "Did you mean 'play'"),
        ({"method": "c5"}, "Did you mean 'c45'"),
        ({"ignore": "wnd"}, "Did you mean 'wind'"),
        ({"maxdepth": 2}, "Did you mean 'max_depth'"),
        ({"method": "id3", "max_depth": -1}, "--max-depth is a whole number of 0 or more"),
        ({"window": 5}, "--window does not apply to method rules"),
        ({"method": "formula"}, "'play' is used as numbers"),
        ({"weights": [1, 2]}, "2 weights for 14 rows"),
        ({"folds": 15}, "needs as many rows"),
    ],
)
def test_bad_options_are_explained(examples, options, cause):
    with pytest.raises(RulelearnError, match=cause):
        rulelearn.learn(examples / "weather.csv", **options)


def test_cross_validation_whatever_the_order_of_rows(penguins):
    lines = [
        rulelearn.learn(rows, "species", "c45", folds=4).summary[-1]
        for rows in (penguins, penguins[::-1])
    ]
    assert lines[0] == lines[1]
    assert lines[0].startswith("4-fold cross-validation: accuracy 9")
