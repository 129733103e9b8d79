import pytest

from rulelearn.data.readers.logic import read_logic
from rulelearn.engine.datalog import judge
from rulelearn.errors import RulelearnError
from rulelearn.language.parsing import parse_rules

FAMILY = "p(a, b). p(b, c). p(c, d)\n"
TWO_STEPS = "IF p(?x, ?z) AND p(?z, ?y) THEN g(?x, ?y)"


def verdict(rules, facts):
    return judge(parse_rules(rules), read_logic(FAMILY + facts, "f.facts"))


def counts(found):
    return found.true_positives, found.false_positives, found.false_negatives, found.true_negatives


def test_marked_examples():
    found = verdict(TWO_STEPS, "g(a, c). g(a, d). ¬g(b, d). ¬g(d, a). ¬g(a, a)")
    assert counts(found) == (1, 1, 1, 2)
    assert found.accuracy == 3 / 5
    assert found.balanced_accuracy == (1 / 2 + 2 / 3) / 2
    (rule,) = found.rules
    assert (rule.cover, rule.errors, found.closed_world) == (2, 1, False)
    assert [str(atom) for atom in (*rule.right, *rule.wrong, *found.missed)] == [
        "g(a, c)",
        "g(b, d)",
        "g(a, d)",
    ]


def test_without_negatives_what_is_not_stated_is_false():
    found = verdict(TWO_STEPS, "g(a, c)")
    assert counts(found) == (1, 1, 0, 14)
    assert found.closed_world


def test_stated_facts_do_not_prove_each_other():
    found = verdict("IF g(?y, ?x) THEN g(?x, ?y)", "g(a, c). g(c, a). ¬g(a, b)")
    assert counts(found) == (0, 0, 2, 1)


def test_a_helper_predicate_is_not_judged():
    rules = f"IF q(?x, ?y) THEN p(?x, ?y)\n{TWO_STEPS}"
    found = verdict(rules, "q(d, e). g(a, c). g(b, d). g(c, e)")
    assert counts(found)[:3] == (3, 0, 0)


def test_no_examples():
    with pytest.raises(RulelearnError, match="no example of g/2"):
        verdict(TWO_STEPS, "")
