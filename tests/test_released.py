"""Models saved by a release open whole in every later one. Add files to released/; edit none."""

from pathlib import Path

import pytest

import rulelearn

FOLDER = Path(__file__).parent / "released"
ROWS = {
    "age": [50, None, 18, 35],
    "job title": ["night nurse", "cook", "cook", None],
    "城市": ["007", "北京", "上海", "x"],
    "joined": ["2024-03-01", None, "2025-01-01", "2025-01-01"],
}
PREDICTIONS = {
    "0.1-class.rules": ['very "high"', "high", "none", "low"],
    "0.1-quantity.rules": [-628, 1e-5, 1e-5, -(35**2) / 4 - 24**0.5],
    "0.1-class.tree": [2, 1, 3, 2],
}


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_nothing_is_lost_on_opening(path):
    assert rulelearn.load(path).export(path.suffix[1:]) + "\n" == path.read_text("utf-8")


@pytest.mark.parametrize(("name", "expected"), PREDICTIONS.items())
def test_predictions_are_the_same(name, expected):
    assert rulelearn.load(FOLDER / name).predict(ROWS).tolist() == expected


def test_the_same_facts_follow(write):
    facts = write("f.facts", "parent(a, b). parent(b, c). age(a, 3). kind(a, f(b))")
    derived = rulelearn.load(FOLDER / "0.1-predicate.rules").derive(facts)
    assert sorted(map(str, derived)) == [
        "ancestor(a, b)",
        "ancestor(a, c)",
        "ancestor(b, c)",
        "root(a, 7)",
    ]
