"""Printing and parsing are inverses."""

from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.language.numbers import threshold
from rulelearn.language.parsing import parse_formula, parse_rules
from rulelearn.language.printing import IF_THEN, LOGIC, formula_text
from rulelearn.language.tree_parsing import parse_tree
from tests.language import strategies


@settings(max_examples=120)
@given(strategies.column_rules() | strategies.predicate_rules(), st.sampled_from([IF_THEN, LOGIC]))
def test_rules_parse_back(rule_set, notation):
    assert parse_rules(notation.rule_set(rule_set)) == rule_set


@given(strategies.formulas(strategies.columns))
def test_formulas_parse_back(formula):
    assert parse_formula(formula_text(formula)) == formula


@settings(max_examples=80)
@given(strategies.trees())
def test_trees_parse_back(tree):
    assert parse_tree(str(tree)) == tree


@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_threshold_parts_its_two_numbers(pair):
    assert pair[0] <= threshold(*pair) < pair[1]


def test_a_threshold_is_the_shortest_number_in_the_middle_half():
    gaps = {(2.43, 2.61): 2.5, (1, 2): 1.5, (-1, 1): 0, (70, 80): 75, (1234, 5678): 3000}
    assert {gap: threshold(*gap) for gap in gaps} == gaps
