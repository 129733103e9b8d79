"""Each operator on a rule by itself."""

import doctest

import pytest

from rulelearn import RulelearnError
from rulelearn.operators import add_disjunct, constant_to_variable, drop_condition, rewriting


def test_the_docstrings_examples():
    failed, tried = doctest.testmod(rewriting)
    assert (failed, tried) == (0, 3)


def test_one_constant_becomes_a_variable():
    rule = constant_to_variable("suit(?a, clubs) ∧ suit(?b, clubs) → suited(?a, ?b)", "clubs", "s")
    assert str(rule) == "IF suit(?a, ?s) AND suit(?b, ?s) THEN suited(?a, ?b)"
    with pytest.raises(RulelearnError, match="hearts is not an argument"):
        constant_to_variable(rule, "hearts")


def test_a_condition_is_dropped_by_index_value_or_text():
    rule = constant_to_variable("red(a) ∧ round(a) → apple(a)")
    for condition in (0, rule.conditions[0], "red(?a)"):
        assert str(drop_condition(rule, condition)) == "IF round(?a) THEN apple(?a)"
    with pytest.raises(RulelearnError, match=r"nothing binds \?a"):
        drop_condition(drop_condition(rule, 0), 0)
    with pytest.raises(RulelearnError, match="one at a time"):
        drop_condition(rule, "red(?a) AND round(?a)")


@pytest.mark.parametrize(
    ("first", "second", "as_set", "joined"),
    [
        ("r(?a) IN {J, Q} → f(?a)", "r(?b, K) → f(?b)", True, "r(?a) IN {J, Q, K} THEN f(?a)"),
        ("r(?a, J) → f(?a)", "r(?a, Q) → f(?a)", False, "r(?a, J) OR r(?a, Q) THEN f(?a)"),
        (
            "a = 1 ∧ b = 2 → c = d",
            "b = 3 ∧ a = 1 → c = d",
            True,
            "a = 1 AND b IN {2, 3} THEN c = d",
        ),
        ("a = 1 ∧ b = 2 → c = d", "a = 2 → c = d", True, "(a = 1 AND b = 2) OR a = 2 THEN c = d"),
        ("p(?a, ?b) → f(?a)", "q(?b, ?a) → f(?b)", True, "p(?a, ?b) OR q(?a, ?v1) THEN f(?a)"),
    ],
)
def test_a_disjunct_is_added(first, second, as_set, joined):
    assert str(add_disjunct(first, second, as_set=as_set)) == f"IF {joined}"


def test_a_disjunct_needs_the_same_conclusion():
    with pytest.raises(RulelearnError, match="do not conclude the same"):
        add_disjunct("a = 1 → c = d", "a = 2 → c = e")
