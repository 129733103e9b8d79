"""The fast path for printed models, against the grammar's parser."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.language.parsing import parse_rules
from rulelearn.language.printed import read_printed
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.tree_parsing import parse_tree
from tests.language import strategies
from tests.language.strategies import counts, numbers, several, simple_tests, values, words


@st.composite
def plain_rules(draw):
    kind, said = draw(st.sampled_from([(Assignment, values), (Equation, numbers)]))
    outcomes = st.builds(kind, st.just(draw(words)), said)
    rules = several(st.builds(Rule, several(simple_tests), outcomes, counts))
    return RuleSet(draw(rules), draw(st.none() | st.builds(Rule, st.just(()), outcomes, counts)))


TREE = """(x <= 1.5 OR x IS MISSING)
|   `a b` IN {p, "q: r"}: yes [yes: 2, no: 0.5]
|   `a b` NOT IN {p, "q: r"}
|   |   day > 2024-03-01: no
|   |   day IS MISSING: 7
x > 1.5 AND x <= 1e+20: no [no: 3]
ELSE play = no [yes: 2, no: 3.5]"""
RULES = """# Checked in March.
QUANTITY y
IF x > -2 AND (c != "" OR c IS MISSING) THEN y = -0.5 [rows: 3]

IF c IS NOT MISSING THEN y = 4
ELSE y = 1e-05"""


def agrees(text):
    found = read_printed(text, "", may_be_rules=True)
    parse = parse_rules if isinstance(found, RuleSet) else parse_tree
    assert found is None or repr(found) == repr(parse(text))
    return found is not None


def test_what_the_learners_print_takes_the_fast_path():
    assert agrees(TREE)
    assert agrees(RULES)
    assert [rule.place for rule in read_printed(RULES, "m", True).rules] == [("m", 3), ("m", 5)]


@settings(max_examples=150)
@given(plain_rules() | strategies.trees())
def test_it_agrees_with_the_parser_or_declines(model):
    agrees(str(model))


def test_also_after_any_small_edit():
    for text in (TREE, RULES):
        pieces = re.findall(r"\|   |\w+|.|\n", text)
        for place in range(len(pieces)):
            for new in ("", "0", "AND", "null", "|   ", "-", pieces[place] * 2):
                agrees("".join([*pieces[:place], new, *pieces[place + 1 :]]))
