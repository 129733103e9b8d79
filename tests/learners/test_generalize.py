"""The generalisation policy, case by case, and its promise on random examples."""

import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn import RulelearnError
from rulelearn.data.readers.logic import read_logic


def learned(text, **options):
    return rulelearn.learn(read_logic(text, "e.facts"), **options)


def is_consistent(model, text):
    """Judged by the Datalog engine, on the printed rules."""
    return rulelearn.parse(str(model)).evaluate(read_logic(text, "")).accuracy == 1


POLICY = {
    "a shared value stays": (
        "windy(d1, no) → play(d1, no). windy(d2, no) → play(d2, no)",
        "IF windy(?d1, no) THEN play(?d1, no)",
    ),
    "numbers become an interval": (
        "age(p, 30) → adult(p). age(p, 21) → adult(p). age(p, 64) → adult(p)",
        "IF age(?p) >= 21 AND age(?p) <= 64 THEN adult(?p)",
    ),
    "an end that no counter-example needs goes": (
        "age(p, 30) → adult(p). age(p, 21) → adult(p). age(p, 9) → ¬adult(p)",
        "IF age(?p) >= 21 THEN adult(?p)",
    ),
    "a counter-example inside the interval splits it": (
        "t(p, 1) → ok(p). t(p, 2) → ok(p). t(p, 5) → ¬ok(p). t(p, 8) → ok(p). t(p, 9) → ok(p)",
        "IF t(?p) <= 2 THEN ok(?p)\nIF t(?p) >= 8 THEN ok(?p)",
    ),
    "an example may give a range": (
        "age(p) > 30 → old(p). age(p, 25) → old(p)",
        "IF age(?p) >= 25 THEN old(?p)",
    ),
    "an exact formula": (
        ". ".join(f"side(s, {n}) → area(s, {n * n})" for n in (2, 3, 5, 7, 10)),
        "IF side(?s, ?x) AND ?y = ?x^2 THEN area(?s, ?y)",
    ),
    "a value carried to the conclusion": (
        "father(a, b) ∧ name(b, Li) → surname(a, Li). name(d, Wu) ∧ father(c, d) → surname(c, Wu)",
        "IF father(?a, ?b) AND name(?b, ?x) THEN surname(?a, ?x)",
    ),
    "individuals that are in no head": (
        "parent(ann, bob) ∧ parent(bob, cy) → gp(ann, cy). parent(v, w) ∧ parent(u, v) → gp(u, w)",
        "IF parent(?a, ?c) AND parent(?c, ?b) THEN gp(?a, ?b)",
    ),
    "without counter-examples, other structure is another rule": (
        "red(a) ∧ round(a) → apple(a). green(a) ∧ round(a) → apple(a)",
        "IF green(?a) AND round(?a) THEN apple(?a)\nIF red(?a) AND round(?a) THEN apple(?a)",
    ),
    "with one, it is dropped": (
        "red(a) ∧ round(a) → apple(a). green(a) ∧ round(a) → apple(a). red(a) → ¬apple(a)",
        "IF round(?a) THEN apple(?a)",
    ),
    "a set stays when only it binds the head": (
        "rank(c, J) → face(c). rank(c, Q) → face(c). colour(c, red) → ¬face(c)",
        "IF rank(?c) IN {J, Q} THEN face(?c)",
    ),
    "an extra condition gives a NOT": (
        "bird(a) ∧ size(a, s) → flies(a). bird(b) ∧ size(b, l) → flies(b). "
        "bird(c) ∧ size(c, l) ∧ penguin(c) → ¬flies(c)",
        "IF bird(?b) AND NOT penguin(?b) THEN flies(?b)",
    ),
    "individuals that must differ": (
        "parent(p, a) ∧ parent(p, b) → sibling(a, b). parent(p, a) → ¬sibling(a, a)",
        "IF parent(?p, ?a) AND parent(?p, ?b) AND ?a != ?b THEN sibling(?a, ?b)",
    ),
    "a tie is limited when a counter-example needs it": (
        "s(a, h) ∧ s(b, h) → ok(a, b). s(a, d) ∧ s(b, d) → ok(a, b). s(a, c) ∧ s(b, c) → ¬ok(a, b)",
        "IF s(?a, ?x) AND ?x IN {d, h} AND s(?b, ?x) THEN ok(?a, ?b)",
    ),
    "another conclusion keeps a rule from spreading": (
        "o(d, sun) ∧ w(d, hi) → play(d, no). o(d, rain) ∧ w(d, lo) → play(d, no). "
        "o(d, sun) ∧ w(d, lo) → play(d, yes)",
        "IF o(?d, rain) AND w(?d, lo) THEN play(?d, no)\n"
        "IF o(?d, sun) AND w(?d, hi) THEN play(?d, no)\n"
        "IF o(?d, sun) AND w(?d, lo) THEN play(?d, yes)",
    ),
}


@pytest.mark.parametrize(("text", "rules"), POLICY.values(), ids=POLICY)
def test_policy(text, rules):
    model = learned(text)
    assert sorted(str(model).split("\n")) == sorted(rules.split("\n"))
    assert is_consistent(model, text)


def test_an_extra_that_is_two_steps_away_gets_a_helper_predicate():
    text = "has(t, a) ∧ blue(a) → ok(t)\nhas(t, a) ∧ blue(a) ∧ has(t, b) ∧ red(b) → ¬ok(t)"
    model = learned(text)
    assert "NOT except_ok(?t)" in str(model.rules[0])
    assert is_consistent(model, text)


def test_a_contradiction_names_both_lines():
    with pytest.raises(RulelearnError, match=r"line 1: .* on line 3"):
        learned("p(a, x) ∧ q(a) → t(a)\np(a, y) → t(a)\nq(b) ∧ p(b, x) → ¬t(b)")


def written(facts, head, chance):
    """An example with its conditions shuffled and its individuals renamed."""
    names = sorted({name for _, *rest in facts for name in rest if isinstance(name, int)})
    new = dict(zip(names, chance.sample(range(100), len(names)), strict=True))
    shown = [
        f"{p}({', '.join(f'i{new[n]}' if n in new else n for n in rest)})" for p, *rest in facts
    ]
    chance.shuffle(shown)
    return f"{' ∧ '.join(shown)} → {head}(i{new[0]})"


def test_the_car_that_matters_is_found_among_others():
    chance = random.Random(1)

    def train(is_eastbound):
        kinds = [("long", "open"), ("long", "closed"), ("short", "open")]
        cars = [*chance.choices(kinds, k=3), ("short", "closed") if is_eastbound else kinds[0]]
        facts = [
            fact
            for car, (length, roof) in enumerate(cars, 1)
            for fact in [("has", 0, car), ("length", car, length), ("roof", car, roof)]
        ]
        return written(facts, "east" if is_eastbound else "¬east", chance)

    model = learned("\n".join(train(n % 2) for n in range(30)))
    (rule,) = model.rules
    short, closed = (
        {c.arguments[0] for c in rule.conditions if word in c.arguments}
        for word in ("short", "closed")
    )
    assert short & closed


@pytest.mark.parametrize(
    "links",
    [
        [(n, n + 1) for n in range(12)],
        [(n, (n + 1) % 12) for n in range(12)],
        [(0, n + 1) for n in range(12)],
        [(a, b) for a in range(4) for b in range(4) if a != b],
    ],
    ids=["chain", "ring", "star", "clique"],
)
def test_twelve_conditions_of_one_predicate(links):
    chance = random.Random(0)
    facts = [("start", 0), *(("link", a, b) for a, b in links)]
    facts += [("node", n) for n in {b for _, b in links}]
    (rule,) = learned("\n".join(written(facts, "shape", chance) for _ in range(30))).rules
    assert len(rule.conditions) == len(facts)


individuals = st.integers(0, 2)
facts = st.one_of(
    st.tuples(st.sampled_from(["p", "q"]), individuals),
    st.tuples(st.just("link"), individuals, individuals),
    st.tuples(st.sampled_from(["colour", "shade"]), individuals, st.sampled_from("rgb")),
    st.tuples(st.just("size"), individuals, st.sampled_from("1234")),
)
bodies = st.lists(facts, max_size=5, unique=True).map(lambda found: [("thing", 0), *found])


@settings(max_examples=200)
@given(st.lists(bodies, min_size=1, max_size=5), st.lists(bodies, max_size=4), st.randoms())
def test_every_example_is_covered_and_no_counter_example(positives, negatives, chance):
    lines = [written(body, "t", chance) for body in positives]
    lines += [written(body, "¬t", chance) for body in negatives]
    lines.append("link(a, b) ∧ thing(b) → ¬t(a)")
    chance.shuffle(lines)
    text = "\n".join(lines)
    if any(is_renaming(one, other) for one in positives for other in negatives):
        with pytest.raises(RulelearnError, match="cannot be told apart"):
            learned(text)
    else:
        assert is_consistent(learned(text), text)


def is_renaming(one, other):
    swapped = {tuple({1: 2, 2: 1}.get(name, name) for name in fact) for fact in other}
    return set(one) in (set(other), swapped)


def test_a_table_feeds_the_operators(examples):
    model = rulelearn.learn(examples / "weather.csv", method="generalize")
    assert model.evaluate(examples / "weather.csv").accuracy == 1
    assert len(model.rules) == 5


def test_each_operator_alone(examples):
    def alone(name, operator):
        return [str(rule) for rule in rulelearn.learn(examples / name, operator=operator).rules]

    assert alone("face.facts", "add-disjunct") == ["IF rank(?c1) IN {J, Q, K} THEN face(?c1)"]
    hearts, clubs = alone("flush_ranks.facts", "drop-condition")
    assert (hearts.count("hearts"), clubs.count("clubs"), "rank" in hearts + clubs) == (5, 5, False)
    assert alone("plane.facts", "fit-curve") == ["z = 2*x + 3*y + 1"]
    with pytest.raises(RulelearnError, match="no curve fits"):
        alone("face.facts", "fit-curve")


def test_an_example_may_have_as_many_conditions_as_the_limit():
    lines = (" ∧ ".join(f"p{n}({name}, v)" for n in range(500)) + f" → t({name})" for name in "ab")
    assert learned("\n".join(lines)).rule_set.size == 500


def test_an_ignored_predicate_goes_from_under_a_not_too():
    model = learned("p(a) ∧ ¬r(a) → t(a)\np(b) ∧ ¬r(b) → t(b)", ignore=["r", "r"])
    assert str(model) == "IF p(?a) THEN t(?a)"


def test_a_name_that_is_only_denied_does_not_come_to_mean_anyone():
    assert str(learned("¬p(a) → t(a)")) == "IF NOT p(a) THEN t(a)"


@pytest.mark.parametrize("name", ["weather.csv", "weather.facts"])
def test_no_condition_is_dropped_that_another_class_needs(name, examples):
    model = rulelearn.learn(examples / name, method="generalize", operator="drop-condition")
    assert model.rule_set.size < 3 * len(model.rules)
    assert model.evaluate(examples / name).accuracy == 1


@settings(max_examples=40)
@given(st.lists(bodies, min_size=1, max_size=4), st.lists(bodies, max_size=12), st.randoms())
def test_sifting_the_counter_examples_changes_no_rule(positives, negatives, chance):
    lines = [written(body, "t", chance) for body in positives]
    others = (b for b in negatives if not any(is_renaming(one, b) for one in positives))
    text = "\n".join([*lines, *(written(body, "¬t", chance) for body in others)])
    texts = set()
    for unsifted in (0, 100):
        with patch("rulelearn.learners.generalize.excluding.FIRST_SUSPECTS", unsifted):
            texts.add(str(learned(text)))
    assert len(texts) == 1
