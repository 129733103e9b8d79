import pytest

import rulelearn
from rulelearn.errors import RulelearnError
from rulelearn.language.words import name_text, quote
from tests.pictures import AWKWARD, section, words

FAMILY = "parent(ann, bob). parent(bob, cy). parent(bob, di). parent(cy, ed).\n"
GRANDPARENT = "IF parent(?a, ?b) AND parent(?b, ?c) THEN grandparent(?a, ?c)"
REACH = "IF edge(?a, ?b) THEN reach(?a, ?b)\nIF edge(?a, ?b) AND reach(?b, ?c) THEN reach(?a, ?c)"


@pytest.fixture
def report(write):
    return lambda rules, facts, name="a.facts": rulelearn.parse(rules).report(write(name, facts))


def test_right_wrong_and_missed_examples_in_a_closed_world(report):
    stated = "grandparent(ann, cy). grandparent(ann, di). grandparent(ed, ann)."
    page = report(GRANDPARENT, FAMILY + stated)
    assert "They find 2 of 3 true examples, and draw 1 false conclusion." in words(page)
    assert section(page, "rules").endswith(
        "3 examples 66.7% right 1 error ✓ right grandparent(ann, cy) ✓ right grandparent(ann, di) "
        "✗ wrong grandparent(bob, ed) "
        "Some true examples that no rule finds ✗ missed grandparent(ed, ann)"
    )
    assert section(page, "proofs").endswith(
        "grandparent(ann, cy) by rule 1 parent(ann, bob) stated parent(bob, cy) stated "
        "This follows from the rules, but it is false. "
        "grandparent(bob, ed) by rule 1 parent(bob, cy) stated parent(cy, ed) stated"
    )


def test_with_counter_examples_only_they_are_false(report):
    page = report(GRANDPARENT, FAMILY + "grandparent(ann, cy). ¬grandparent(ann, bob).")
    assert "draw no false conclusion" in words(page)
    assert "grandparent(bob, ed)" not in page


def test_a_proof_goes_through_helpers_and_never_rests_on_the_target_s_facts(report):
    rules = REACH.replace("edge", "link") + "\nIF edge(?a, ?b) AND NOT shut(?a) THEN link(?a, ?b)"
    page = report(rules, "edge(a, b). edge(b, c). shut(z). reach(a, b). reach(b, c). reach(a, c).")
    assert section(page, "proofs").endswith(
        "reach(a, c) by rule 2 link(a, b) by rule 3 edge(a, b) stated NOT shut(a) holds "
        "reach(b, c) by rule 1 link(b, c) by rule 3 edge(b, c) stated NOT shut(b) holds"
    )


def test_a_long_proof_says_where_it_stops(report):
    length = 100
    edges = "".join(f"edge({n}, {n + 1}).\n" for n in range(length))
    page = report(REACH, f"{edges}pos(reach(0, {length})).\nneg(reach(1, 0)).", "a.pl")
    assert f"reach(0, {length}) by rule 2 edge(0, 1) stated" in section(page, "proofs")
    assert section(page, "proofs").endswith("cut off here")


def test_examples_with_their_own_conditions_show_them(report):
    examples = "rank(c1, J) → face(c1)\nrank(c1, Q) → face(c1)\nrank(c1, 7) → ¬face(c1)"
    page = report("IF rank(?c) IN {J, 7} THEN face(?c)", examples)
    assert section(page, "rules").endswith(
        "✓ right face(c1), given rank(c1, J) ✗ wrong face(c1), given rank(c1, 7) "
        "Some true examples that no rule finds ✗ missed face(c1), given rank(c1, Q)"
    )
    assert "face(c1) by rule 1 rank(c1, J) stated" in section(page, "proofs")


def test_facts_without_examples_are_refused(report):
    with pytest.raises(RulelearnError, match="no example of grandparent"):
        report(GRANDPARENT, FAMILY)


def test_users_text_stays_text(report, browse):
    body, head, value = name_text(AWKWARD[7]), name_text(AWKWARD[8]), quote(AWKWARD[7], '"')
    page = browse(
        report(f"IF {body}(?x) THEN {head}(?x)", f"{body}({value})\n{head}({value})"), 360
    )
    assert page.locator("#proofs b").all_inner_texts() == [f"{head}({value})", f"{body}({value})"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
