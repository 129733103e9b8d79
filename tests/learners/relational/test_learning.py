"""Each kind of target, planted in a small world and judged in another."""
# ruff: noqa: E501

import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from rulelearn.data.facts import Facts
from rulelearn.data.readers.logic import read_logic
from rulelearn.engine.datalog import derive, judge
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Atom
from rulelearn.language.parsing import parse_rules
from rulelearn.learners.options import Options
from rulelearn.learners.relational import learn_relational
from rulelearn.learners.relational.effort import Meter
from rulelearn.operators.log import Log

EXAMPLES = Path(__file__).parents[3] / "examples"
SIZE = 240


def world(seed, numbered=False):
    rng = random.Random(seed)
    people = [1000 * seed + i if numbered else f"p{seed}_{i}" for i in range(SIZE)]
    atoms = []
    for i, one in enumerate(people):
        atoms += [Atom("person", (one,)), Atom("age", (one, rng.randrange(80)))]
        atoms += [Atom("eyes", (one, rng.choice(["blue", "brown", "green", "grey", "hazel"])))]
        atoms += [Atom(flag, (one,)) for flag in ("tall", "rich") if rng.random() < 0.5]
        atoms += [Atom("knows", (one, rng.choice(people))) for _ in range(rng.randrange(4))]
        atoms += [Atom("rates", (one, rng.choice(people), rng.choice(["good", "bad"])))]
        younger = people[i + 1 : min(i + 6, i - i % 20 + 20)]
        atoms += [Atom("parent", (one, kid)) for kid in younger if rng.random() < 0.25]
    return atoms


def consequences(rules, atoms):
    return list(derive(rules, Facts.of(atoms)).atoms())


def learned(facts, **options):
    log = Log()
    rules = learn_relational(facts, Options(**options), log)
    assert not rules.rules or parse_rules(str(rules)) == rules
    return rules, "\n".join(log.summary)


TARGETS = {
    "chain": "IF parent(?c, ?a) AND parent(?d, ?c) AND knows(?d, ?e) AND parent(?e, ?b) THEN t(?a, ?b)",
    "branches": "IF knows(?a, ?b) AND tall(?b) AND parent(?a, ?c) AND knows(?c, ?d) AND rich(?d) THEN t(?a)",
    "two rules": "IF knows(?a, ?b) AND rich(?b) THEN t(?a, ?b)\nIF parent(?b, ?a) AND tall(?a) THEN t(?a, ?b)",
    "constant": "IF rates(?a, ?c, good) AND knows(?c, ?b) AND eyes(?b, blue) THEN t(?a, ?b)",
    "value set": "IF knows(?a, ?b) AND eyes(?b) IN {blue, grey} THEN t(?a)",
    "threshold": "IF parent(?a, ?b) AND age(?b) > 40 AND age(?a) <= 60 THEN t(?a, ?b)",
    "comparison": "IF knows(?a, ?b) AND age(?a, ?x) AND age(?b, ?y) AND ?x < ?y THEN t(?a)",
    "same value": "IF knows(?a, ?b) AND eyes(?a, ?x) AND eyes(?b, ?x) THEN t(?a)",
    "unequal": "IF parent(?c, ?a) AND parent(?c, ?b) AND ?a != ?b THEN t(?a, ?b)",
    "two that differ": "IF knows(?a, ?b) AND knows(?a, ?c) AND tall(?b) AND tall(?c) AND ?b != ?c THEN t(?a)",
    "negation": "IF knows(?a, ?b) AND NOT parent(?b, ?c) AND NOT tall(?a) THEN t(?a)",
    "class in the head": "IF tall(?a) THEN t(?a, yes)\nIF person(?a) AND NOT tall(?a) THEN t(?a, no)",
    "ancestor": "IF parent(?a, ?b) THEN t(?a, ?b)\nIF parent(?a, ?c) AND t(?c, ?b) THEN t(?a, ?b)",
    "guarded reach": "IF parent(?a, ?b) THEN t(?a, ?b)\nIF parent(?a, ?c) AND tall(?c) AND t(?c, ?b) THEN t(?a, ?b)",
    "inherited": "IF eyes(?a, grey) THEN t(?a)\nIF parent(?c, ?a) AND t(?c) THEN t(?a)",
}


@pytest.mark.parametrize("kind", TARGETS)
def test_from_positives_alone(kind):
    planted, numbered = parse_rules(TARGETS[kind]), len(kind) % 2
    known, unseen = world(1, numbered), world(2, numbered)
    rules, _ = learned(Facts.of(known + consequences(planted, known)), target="t")
    assert set(consequences(rules, unseen)) == set(consequences(planted, unseen)), str(rules)
    assert len(rules.rules) == len(planted.rules)


def test_a_tenth_of_the_labels_wrong():
    planted, atoms, rng = parse_rules(TARGETS["value set"]), world(1), random.Random(0)
    true = set(consequences(planted, atoms))
    marked = {True: [], False: []}
    for example in (Atom("t", atom.arguments) for atom in atoms if atom.predicate == "person"):
        marked[(example in true) != (rng.random() < 0.1)].append(example)
    rules, _ = learned(Facts.of(atoms, marked[True], marked[False]))
    assert str(rules) == TARGETS["value set"]


def test_near_misses_count_among_many_easy_negatives():
    planted, atoms = parse_rules(TARGETS["constant"]), world(1)
    positives = consequences(planted, atoms)
    people = [atom.arguments[0] for atom in atoms if atom.predicate == "person"]
    negatives = {Atom("t", (a, b)): None for a in people for b in people}.keys() - set(positives)
    facts = Facts.of(atoms, positives, sorted(negatives, key=repr))
    assert judge(learned(facts)[0], facts).accuracy == 1


def test_numbers_that_name_individuals_are_not_compared():
    """The positives have the low numbers, and so do their cars."""
    rng = random.Random(0)
    atoms = [Atom("car", (train, 100 + 2 * train + k)) for train in range(40) for k in (0, 1)]
    atoms += [Atom("wheels", (car, rng.choice([2, 3]))) for car in range(100, 180)]
    examples = [Atom("t", (train,)) for train in range(40)]
    rules, summary = learned(Facts.of(atoms, examples[:20], examples[20:]))
    assert not rules.rules
    assert "No rule was found" in summary


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("p(a). p(b). t(x). ¬t(y)", "no other fact speaks of the values in argument 1 of t"),
        ("p(a). p(b). t(a). t(b)", "Add counter-examples"),
        ("p(a). p(b). t(a). ¬t(b)", "no condition holds more often"),
    ],
)
def test_says_why_there_is_no_rule(text, why):
    rules, summary = learned(read_logic(text, ""), target="t")
    assert not rules.rules
    assert why in summary


def test_shows_the_nearest_rule():
    rng = random.Random(3)
    atoms = [atom for atom in world(1) if atom.predicate in ("person", "tall", "eyes", "age")]
    examples = [Atom("t", atom.arguments) for atom in atoms if atom.predicate == "person"]
    rng.shuffle(examples)
    rules, summary = learned(Facts.of(atoms, examples[:120], examples[120:]))
    assert not rules.rules
    assert "The nearest covers" in summary
    assert "THEN t(?a)" in summary


@pytest.mark.parametrize(
    ("target", "message"),
    [(None, "Choose one with --target: parent, female"), ("sistre", "Did you mean 'sister'")],
)
def test_the_target_must_be_clear(target, message):
    with pytest.raises(RulelearnError, match=message):
        learned(read_logic((EXAMPLES / "family.facts").read_text("utf-8"), ""), target=target)


def two_rule_facts():
    atoms = [atom for atom in world(1) if atom.predicate in ("person", "tall", "rich", "eyes")]
    planted = parse_rules("IF tall(?a) AND rich(?a) THEN t(?a)\nIF eyes(?a, blue) THEN t(?a)")
    return Facts.of(atoms + consequences(planted, atoms))


def test_limits_and_ignored_predicates_hold():
    facts = two_rule_facts()
    assert len(learned(facts, target="t", max_rules=1)[0].rules) == 1
    short = learned(facts, target="t", max_conditions=2)[0]
    assert 0 < sum(len(rule.conditions) for rule in short.rules) <= 2
    assert "rich" not in str(learned(facts, target="t", ignore=["rich"])[0])


def test_a_predicate_defined_by_the_target_is_left_out():
    text = (EXAMPLES / "family.facts").read_text("utf-8")
    rule = "IF grandparent(?a, ?b) THEN grandchild(?b, ?a)"
    rules, summary = learned(read_logic(f"{text}\n{rule}", ""), target="grandparent")
    assert str(rules) == "IF parent(?a, ?c) AND parent(?c, ?b) THEN grandparent(?a, ?b)"
    assert "grandchild/2" in summary


def test_ctrl_c_returns_the_best_rules_so_far(monkeypatch):
    def interrupt(meter, seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr(Meter, "extend", interrupt)
    rules, summary = learned(two_rule_facts(), target="t")
    assert rules.rules
    assert "Stopped on request" in summary


def test_the_time_limit():
    rules, summary = learned(two_rule_facts(), target="t", timeout=0)
    assert not rules.rules
    assert "Stopped at the time limit" in summary
    assert "No rule was found" not in summary


def test_the_same_rules_whatever_the_hash_seed_and_without_numba():
    script = (
        "import sys, rulelearn; print(rulelearn.learn(sys.argv[1]));"
        "assert not {'numba', 'lark'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, EXAMPLES / "rivers"]
    texts = {subprocess.check_output(command, env={"PYTHONHASHSEED": seed}) for seed in "12"}
    assert texts == {
        b"IF flows_into(?a, ?b) THEN drifts(?a, ?b)\n"
        b"IF flows_into(?a, ?c) AND NOT dammed(?c) AND drifts(?c, ?b) THEN drifts(?a, ?b)\n"
    }


@pytest.mark.parametrize("target", ["grandparent", "sister"])
def test_a_small_family_gives_the_same_rules_with_numbers_for_names(target):
    named = read_logic((EXAMPLES / "family.facts").read_text("utf-8"), "")
    numbered = replace(named, constants=range(1, len(named.constants) + 1))
    assert learned(numbered, target=target) == learned(named, target=target)


def test_a_misspelt_predicate_to_ignore_is_an_error():
    with pytest.raises(RulelearnError, match="Did you mean 'rich'"):
        learned(two_rule_facts(), target="t", ignore=["ritch"])


def test_a_rare_class_among_far_more_wrong_labels():
    """One pair in 200 is a positive, and a tenth of all labels are flipped."""
    planted, rng = parse_rules("IF knows(?a, ?b) AND tall(?b) THEN t(?a, ?b)"), random.Random(0)
    atoms = [atom for atom in world(1) if atom.predicate in ("person", "knows", "tall", "rich")]
    true = set(consequences(planted, atoms))
    people = [atom.arguments[0] for atom in atoms if atom.predicate == "person"]
    marked = {True: [], False: []}
    for example in (Atom("t", (a, b)) for a in people for b in people):
        marked[(example in true) != (rng.random() < 0.1)].append(example)
    assert learned(Facts.of(atoms, marked[True], marked[False]))[0] == planted


KIN = """
parent(ann, bob). parent(ann, cat). parent(abe, bob). parent(abe, cat). parent(bob, dan)
parent(bob, eve). parent(cat, fay). parent(cat, gus). parent(dan, hal). parent(eve, ivy)
female(ann). female(cat). female(eve). female(fay). female(ivy)
male(abe). male(bob). male(dan). male(gus). male(hal)
"""


@pytest.mark.parametrize(
    "negatives", ["", "¬t(ann, bob). ¬t(dan, ann). ¬t(bob, cat). ¬t(ann, hal)"]
)
def test_a_few_of_the_true_facts_are_taken_as_a_sample(negatives):
    facts = read_logic(f"{KIN}t(ann, dan). t(abe, fay). t(bob, ivy)\n{negatives}", "")
    rules, summary = learned(facts, target="t")
    assert str(rules) == "IF parent(?a, ?c) AND parent(?c, ?b) THEN t(?a, ?b)"
    assert negatives or "the rules also give t(" in summary


def test_a_sample_never_excuses_a_marked_negative():
    facts = read_logic(f"{KIN}t(ann, dan). t(ann, fay). t(ann, eve). ¬t(abe, dan)", "")
    assert judge(learned(facts, target="t")[0], facts).accuracy == 1


@pytest.mark.parametrize("negatives", ["", "¬even(1). ¬even(3). ¬even(5)"])
def test_even_numbers(negatives):
    text = "".join(f"next({n}, {n + 1}). even({n + n % 2})\n" for n in range(10))
    rules, _ = learned(read_logic(f"zero(0)\n{text}{negatives}", ""), target="even")
    longer = [Atom("zero", (0,)), *(Atom("next", (n, n + 1)) for n in range(41))]
    assert {atom.arguments[0] for atom in consequences(rules, longer)} == set(range(0, 41, 2))
