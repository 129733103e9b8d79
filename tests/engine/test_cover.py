"""Rules on tables, against a row-by-row twin; and forms that must keep their meaning."""

import itertools
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn.data.bridge import to_facts, to_table
from rulelearn.data.restating import about_predicates
from rulelearn.engine.datalog import derive
from rulelearn.language.conditions import Comparison, Membership, Missing, Or, Score
from rulelearn.language.merging import narrowed
from rulelearn.language.rivals import earlier_rivals
from rulelearn.language.rules import Assignment, Rule, RuleSet
from rulelearn.language.terms import Column
from rulelearn.language.trees import Node, Tree
from rulelearn.output.dnf import disjunctive
from tests.language.strategies import conjunctions, equalities, orders, several

CELLS = {"x": [0, 1, 1.5, 2, None], "y": [0, 1, 2, None], "c": ["p", "q", "r", None]}
ROWS = [dict(zip(CELLS, row, strict=True)) for row in itertools.product(*CELLS.values())]
OPERATORS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

numeric, worded, flags = (
    st.sampled_from([Column("x"), Column("y")]),
    st.just(Column("c")),
    st.booleans(),
)
small, letters = st.integers(0, 2), st.sampled_from("pqs")
simple = st.one_of(
    st.builds(Comparison, numeric, orders | equalities, small, flags),
    st.builds(Comparison, worded, equalities, letters, flags),
    st.builds(Membership, numeric, several(small, unique=True), flags, flags),
    st.builds(Membership, worded, several(letters, unique=True), flags, flags),
    st.builds(Missing, numeric | worded, flags),
)
votes = st.builds(Score, several(st.tuples(simple, st.integers(1, 3))), orders, st.integers(1, 3))
classes = st.builds(Assignment, st.just("k"), st.sampled_from("abc"))
rule_sets = st.builds(
    RuleSet,
    several(st.builds(Rule, conjunctions(simple | votes), classes), most=4),
    st.none() | st.builds(Rule, st.just(()), classes),
)


def meets(row, condition):
    match condition:
        case Or(branches):
            return any(all(meets(row, part) for part in branch) for branch in branches)
        case Score(listed, sign, value):
            score = sum(weight for test, weight in listed if meets(row, test))
            return getattr(operator, OPERATORS[sign])(score, value)
        case Missing(column, negated):
            return (row[column.name] is None) != negated
    if (cell := row[condition.subject.name]) is None:
        return condition.or_missing
    if isinstance(condition, Membership):
        return (cell in condition.values) != condition.negated
    return getattr(operator, OPERATORS[condition.operator])(cell, condition.value)


def naive(rule_set):
    def first(row):
        holding = (r for r in rule_set.with_default if all(meets(row, c) for c in r.conditions))
        return next((rule.conclusion.value for rule in holding), None)

    return [first(row) for row in ROWS]


@given(rule_sets)
def test_predict_agrees_with_the_twin(rule_set):
    assert rulelearn.parse(str(rule_set)).predict(ROWS).tolist() == naive(rule_set)


@settings(max_examples=150)
@given(rule_sets)
def test_dnf_keeps_the_meaning_in_any_order(rule_set):
    dnf = disjunctive(rule_set)
    assert len({rule.conclusion for rule in dnf.rules}) == len(dnf.rules)
    assert naive(dnf) == naive(RuleSet(dnf.rules[::-1], dnf.default)) == naive(rule_set)


@settings(max_examples=40)
@given(rule_sets)
def test_rules_restated_about_predicates_keep_the_meaning(rule_set):
    facts = to_facts(rulelearn.read([row | {"id": "here"} for row in ROWS]))
    lifted = about_predicates(rule_set, to_table(facts), is_tree=False)
    derived = {atom.arguments for atom in derive(lifted, facts).atoms()}
    assert derived == {(f"row{n}", k) for n, k in enumerate(naive(rule_set), 1) if k is not None}


@settings(max_examples=150)
@given(st.lists(st.tuples(several(simple), classes), max_size=8))
def test_no_rival_is_missed(drawn):
    regions = [(r, said) for tests, said in drawn if (r := narrowed({}, tests)) is not None]
    for index, rivals in enumerate(map(list, earlier_rivals(regions))):
        region, said = regions[index]
        for other, other_said in regions[:index]:
            meets = all(region[key] & other[key] for key in region.keys() & other.keys())
            assert other in rivals or said == other_said or not meets


@st.composite
def trees(draw):
    """Their branches may overlap, lead nowhere or contradict those above."""
    nodes, path = [Node(-1)], [0]
    for _ in range(draw(st.integers(1, 8))):
        del path[draw(st.integers(1, len(path))) :]
        nodes.append(Node(path[-1], draw(several(simple, most=2)), draw(st.none() | classes)))
        path += [] if nodes[-1].conclusion else [len(nodes) - 1]
    return Tree(tuple(nodes), draw(st.builds(Rule, st.just(()), classes)))


@given(trees())
def test_a_tree_decides_as_its_rules_do(tree):
    model = rulelearn.parse(str(tree))
    assert model.predict(ROWS).tolist() == naive(model.rule_set)
    assert [rule.conclusion.value for rule in model.why(ROWS)] == naive(model.rule_set)


def test_dnf_is_refused_past_its_limit():
    rules = (f"IF a{n} = 1 AND b{n} = 1 AND c{n} = 1 THEN k = {n % 2}" for n in range(40))
    with pytest.raises(rulelearn.RulelearnError, match="limit of 20,000"):
        rulelearn.parse("\n".join(rules)).export("dnf")


def test_a_formula_gives_no_number_where_it_is_undefined():
    model = rulelearn.parse("y = 1/(1/x) + z^0")
    predicted = model.predict({"x": [2, 0, None, 2], "z": [1, 1, 1, None]})
    np.testing.assert_equal(predicted, [3, np.nan, np.nan, np.nan])
