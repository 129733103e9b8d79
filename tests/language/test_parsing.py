"""What people may write, and what they are told when it is wrong."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn import RulelearnError
from rulelearn.language.parsing import parse_rules, parse_statements
from rulelearn.language.tree_parsing import parse_tree

SPELLINGS = {
    "a = 1 ∧ b ≠ 2 → c = d": "IF a = 1 AND b != 2 THEN c = d",
    "if a<=1 & b>=2 | c∈{x,y}->c = d.": "IF (a <= 1 AND b >= 2) OR c IN {x, y} THEN c = d",
    "IF a = 1\n  # why\n  AND b = 2 OR\n c = 3\nTHEN c = d": (
        "IF (a = 1 AND b = 2) OR c = 3 THEN c = d"
    ),
    "IF (a = 1\nOR\nb IN {1,\n2}) THEN c = 5.": "IF a = 1 OR b IN {1, 2} THEN c = 5",
    "IF a = 1 THEN c = d ELSE c = e % note": "IF a = 1 THEN c = d\nELSE c = e",
    "IF rate = 15% AND lang = C# THEN city = St.Louis": (
        'IF rate = "15%" AND lang = "C#" THEN city = "St.Louis"'
    ),
    "IF age = 10-14 AND code = 007 THEN c = −3": 'IF age = "10-14" AND code = "007" THEN c = -3',
    "IF state IN {OR, in} THEN c = not": 'IF state IN {"OR", "in"} THEN c = "not"',
    "IF score > 1 AND quantity = 2 THEN quantity = 3": (
        "IF score > 1 AND quantity = 2 THEN quantity = 3"
    ),
    "`p`(?a) ∧ p(?a, 1) → q(?a)": "IF `p`(?a) AND `p`(?a, 1) THEN q(?a)",
    "score(?a, ?b) → quantity(?a)": "IF score(?a, ?b) THEN quantity(?a)",
    "点数（?c）∈｛J，Q｝→脸（?c）。": "IF 点数(?c) IN {J, Q} THEN 脸(?c)",
    "IF a = “x y” AND b = 'z' THEN c = d": 'IF a = "x y" AND b = z THEN c = d',
    "IF NOT (a > 1 OR b IN {x}) THEN c = d": "IF a <= 1 AND b NOT IN {x} THEN c = d",
    "IF ¬(a = 1 ∧ ~(b > 2 OR b IS MISSING)) THEN c = d": (
        "IF a != 1 OR (b > 2 OR b IS MISSING) THEN c = d"
    ),
    "IF day >= 2024-03-01 THEN c = d": "IF day >= 2024-03-01 THEN c = d",
    "z = 2x^2 − 3(y + 1) × pi": "z = 2*x^2 - 3*(y + 1)*pi",
    "z = gamma*E**lambda": "z = gamma*E^lambda",
    "quantity t\nIF i > 5 THEN t = i/5-2\nELSE t = 0": (
        "QUANTITY t\nIF i > 5 THEN t = i/5 - 2\nELSE t = 0"
    ),
    "IF mark(?x, x) THEN p(?x)": "IF mark(?x, x) THEN p(?x)",
}


@pytest.mark.parametrize(("written", "printed"), SPELLINGS.items())
def test_spellings(written, printed):
    assert str(parse_rules(written)) == printed


MISTAKES = {
    "IF p(?a, ?b\nIF q(?a) THEN r(?a)": (1, "(?a, ?b", "never closed"),
    "IF (a = 1 THEN b = 2": (1, "(a = 1", "never closed"),
    "\nrank c1 ∈ {J} → face(c1)": (2, "c1 ∈", "write rank(c1)"),
    "IF p(?x) THEN q(?y)": (1, "?y", "no condition binds it"),
    "IF p(?x) AND ?y > 1 THEN q(?x)": (1, "?y", "no condition binds it"),
    "IF p(x) THEN q(?x)": (1, "x) THEN", "Write ?x"),
    "IF parent(x, y) THEN child(y, x)": (1, "x, y", "Write ?x"),
    "IF p(?a, z) AND p(z, ?b) THEN q(?a, ?b)": (1, "z) AND", "Write ?z"),
    "IF p(?x) THEN q(?x)\nIF p(?x, ?y) THEN q(?x)": (
        2,
        "p(?x, ?y)",
        "2 arguments here but 1 on line 1",
    ),
    "IF job = night nurse THEN b = c": (1, "night", '"night nurse"'),
    "IF a = 1 THEN tax = a/5 - 3": (1, "a/5", "QUANTITY tax"),
    'IF a = "x THEN b = 1': (1, '"x', "quote is never closed"),
    "IF a > big THEN b = 1": (1, "big", "numbers or dates"),
    "IF a IN x THEN b = 1": (1, "x THEN", "braces"),
    "IF a = 1, b = 2 THEN c = 1": (1, ", b", "AND"),
    "IF a = 1 THEN b = 1\nIF a = 2 THEN c = 1": (2, "IF", "one column"),
    "ELSE b = 1\nIF a = 2 THEN b = 1": (2, "IF", "ELSE comes last"),
    "IF p(?x) AND a = 1 THEN q(?x)": (1, "a = 1", "must be predicates"),
    "z = 2*foo(x)": (1, "foo", "not a function"),
    "z = 1e999*x": (1, "1e999", "too large"),
    "z = " + "(" * 61 + "x" + ")" * 61: (1, "(x", "nests more than 60"),
    "z = x" + "^x" * 61: (1, "^x", "nests more than 60"),
}


@pytest.mark.parametrize(("text", "expected"), MISTAKES.items())
def test_a_mistake_is_named_and_marked(text, expected):
    line, marked, cause = expected
    with pytest.raises(RulelearnError) as error:
        parse_rules(text, "m.rules")
    message, shown, mark = str(error.value).split("\n")
    assert message.startswith(f"m.rules, line {line}: ")
    assert cause in message
    assert shown[mark.index("^") :].startswith(marked)


WORDS = "IF THEN ELSE AND OR NOT IN IS MISSING SCORE QUANTITY TARGET a b p 1 2.5 ?x ?y null"
MARKS = '( ) { } [ ] , : . = < >= → ¬ | |--- + - * / ^ " ` # \\ 1e999 2024-02-30 class: (1/2)'
PIECES = [
    *f"{WORDS} {MARKS}".split(),
    *["\n", "\n", "\n|   ", "a = 1", "p(?x)", "p(a, b)", ": yes", "value: [1]", "\0"],
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from([" ", ""]))
def test_any_text_gives_a_model_or_our_own_error(pieces, gap):
    for parse in (parse_statements, parse_tree, lambda text: str(rulelearn.parse(text))):
        try:
            assert parse(gap.join(pieces)) is not None
        except RulelearnError as error:
            assert str(error)  # noqa: PT017


def test_long_chains_do_not_overflow_the_stack():
    assert len(parse_rules("IF " + "NOT " * 5000 + "a = 1 THEN b = 2").rules) == 1
    model = rulelearn.parse("y = " + " + ".join(["x"] * 5000))
    assert model.predict({"x": [2]}).tolist() == [10000]
