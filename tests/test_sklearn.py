"""The estimators, by scikit-learn's own checks and as people use them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from rulelearn.sklearn import FormulaRegressor, RuleClassifier, TreeClassifier


@parametrize_with_checks([RuleClassifier(), TreeClassifier(), FormulaRegressor()])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.fixture
def penguins(examples):
    frame = pd.read_csv(examples / "penguins.csv")
    return frame.drop(columns="species"), frame["species"]


@pytest.mark.parametrize("estimator", [RuleClassifier(), TreeClassifier("c45")])
def test_text_columns_and_gaps_go_in_as_they_are(estimator, penguins):
    X, y = penguins
    predicted = estimator.fit(X, y).predict(X)
    assert (predicted == y).mean() > 0.95
    assert "THEN species = Gentoo" in str(estimator.model_) or "ELSE species = Gentoo" in str(
        estimator.model_
    )
    assert (estimator.classes_[estimator.predict_proba(X).argmax(axis=1)] == predicted).all()
    assert (estimator.predict(pl.from_pandas(X)) == predicted).all()


def test_rules_are_the_models_once_it_is_fitted(penguins):
    tree = TreeClassifier(max_depth=1)
    assert not hasattr(tree, "rules_")
    rules = tree.fit(*penguins).rules_
    assert [str(rule) for rule in rules] == str(tree.model_).split("\n")[:2]
    assert rules.to_frame()["rows"].sum() == len(penguins[1])


def test_a_pipeline_in_a_grid_search(penguins):
    steps = [
        ("fewer", FunctionTransformer(lambda X: X.drop(columns="year"))),
        ("rules", RuleClassifier()),
    ]
    search = GridSearchCV(Pipeline(steps), {"rules__max_rules": [1, 5]}, cv=3).fit(*penguins)
    assert search.best_params_ == {"rules__max_rules": 5}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("labels", [[True, False], [3, 7], ["007", "1"], [" >50K", " <=50K"]])
def test_labels_come_back_as_they_were(labels):
    y = np.repeat(labels, 5)
    predicted = TreeClassifier("id3").fit(np.arange(10.0)[:, None] / 3, y).predict([[0], [3]])
    assert (predicted.tolist(), predicted.dtype) == (labels, y.dtype)


def test_a_formula_uses_the_frames_names():
    X = pd.DataFrame({"width": [1.0, 2, 3, 4, 5, 6, 7], "height": [3.0, 1, 4, 1, 5, 9, 2]})
    regressor = FormulaRegressor().fit(X, (X.width * X.height).rename("area"))
    assert str(regressor.formula_) == "height*width"
    assert str(regressor.model_).startswith("area = ")
