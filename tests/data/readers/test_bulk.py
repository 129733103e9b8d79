"""The bulk path gives what the grammar gives."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.data.facts import Facts, merge
from rulelearn.data.readers.bulk import take_flat_facts
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Atom, Not
from rulelearn.language.parsing import parse_statements
from rulelearn.language.rules import Rule

WORDS = [
    *["a", "J", "7", "-2", "1.5", "007", "1e3", "10-14", "2024-03-01", "St.Louis", "C#", "15%"],
    *["红桃", "and", "not", "a-b", "x_1", ".5", "5.", "#a", '"a, b"', '"(x"', '"# no"', "'q'"],
    *["“z”", '"\\"("', "it's", "?v", "f(a)", "[1, 2]", "a->b"],
]
NAMES = ["p", "or_else", "then1", "花色", "`a b`", "`p`", "in", "score", "pos", "neg", "not", "7"]
JOINTS = [
    *["\n"] * 6,
    *[".\n", ". ", ".", "\r\n", "\n\n", "。\n", " # it's (\n", ".% c\n", "\n  ", "\n# c\n", " \n"],
    *[" AND\n", "\nAND ", " →\n", "\n→ ", "\n\n# c\n  ∧ ", " then\n", " ∧ # c\n\n", "\nor "],
]


@st.composite
def facts(draw):
    opening, comma, closing = draw(st.sampled_from(["(,)", "(,)", "（，）", ("( ", ", ", " )")]))
    words = st.sampled_from(WORDS[:5]) | st.sampled_from(WORDS)
    arguments = comma.join(draw(st.lists(words, min_size=2, max_size=2)))
    sign = draw(st.sampled_from(["", "", "", "", "¬", "~", "NOT ", "¬ "]))
    fact = sign + draw(st.sampled_from(["p"] * 8 + NAMES)) + opening + arguments + closing
    return draw(
        st.sampled_from(["{}"] * 12 + ["(\n{}\n) → q(a)", "r(\n{}\n)", "IF\n{}\nTHEN q(a)"])
    ).format(fact)


def outcome(read):
    try:
        return read()
    except RulelearnError:
        return "refused"


@settings(max_examples=1500)
@given(st.lists(st.tuples(facts(), st.sampled_from(JOINTS)), min_size=1, max_size=4))
def test_gives_what_lark_gives(parts):
    text = "".join(fact + joint for fact, joint in parts)

    def in_bulk():
        flat, rest = take_flat_facts(text, "")
        assert rest.count("\n") == text.count("\n")
        claims = [*flat.atoms(), *map(Not, flat.atoms(flat.negatives))]
        return {*parse_statements(rest).rules, *(Rule((), claim) for claim in claims)}

    assert outcome(in_bulk) == outcome(lambda: set(parse_statements(text).rules))


def test_takes_the_usual_spellings():
    text = 'p(a, 1)\n¬q(a). q(b).  # two\n  name(a, "Ann, B.")\r\n花色（甲，红桃）。\nNOT q(c)'
    flat, rest = take_flat_facts(text, "")
    assert not rest.strip()
    assert list(map(str, flat.atoms())) == [
        "p(a, 1)",
        "q(b)",
        'name(a, "Ann, B.")',
        "花色(甲, 红桃)",
    ]
    assert list(map(str, flat.atoms(flat.negatives))) == ["q(a)", "q(c)"]


def test_many_facts_with_repeats():
    text = "".join(f"e(n{i % 30000}, {i % 3})\n" for i in range(50_000))
    flat, _ = take_flat_facts(text, "")
    assert list(flat.atoms()) == [Atom("e", (f"n{i}", i % 3)) for i in range(30_000)]


def test_two_arities_name_both_lines():
    with pytest.raises(RulelearnError, match=r"f, line 3: p has 1 argument here but 2 on line 1"):
        take_flat_facts("p(a, b)\nq(a)\np(c)\n", "f")


def test_merging_joins_constants_and_drops_repeats():
    one = Facts.of([Atom("p", ("a", 1.0))], negatives=[Atom("q", ("a",))])
    other = Facts.of([Atom("p", ("b", 2)), Atom("p", ("a", 1))])
    merged = merge([one, other])
    assert list(map(str, merged.atoms())) == ["p(a, 1)", "p(b, 2)"]
    assert list(merged.atoms(merged.negatives)) == [Atom("q", ("a",))]
