"""The fast path for files of examples, against the grammar's parser."""

import re

import pytest

from rulelearn.language.parsing import parse_statements
from rulelearn.language.plain_examples import read_plain_examples

TEXTS = [
    "# Cards\nrank(c1, J) ∧ ¬suit(c1,红桃) → face(c1).\n\nIF p(a, -1.5) AND q(007) THEN NOT r(a)",
    "sky = rain & day = 2024-03-01 -> play = no\n% More\nage = 10-14 → play = 1e3 \n",
    "(x, y)\n(0,-2.5).\n(1, 3)\n",
]
EDITS = ["", ".", "-", " ", "\n", "¬", "NOT ", "AND", "if", "score", "quantity", "(a)", ", 1", "?"]


def agrees(text):
    if (found := read_plain_examples(text, "s")) is not None:
        parsed = parse_statements(text, "s")
        assert repr(found) == repr(parsed)
        assert [rule.place for rule in found.rules] == [rule.place for rule in parsed.rules]
    return found is not None


@pytest.mark.parametrize("text", TEXTS)
def test_it_agrees_with_the_parser_and_after_any_small_edit_agrees_or_declines(text):
    assert agrees(text)
    pieces = re.findall(r"\w+|.|\n", text)
    for place in range(len(pieces)):
        for new in EDITS:
            agrees("".join([*pieces[:place], new, *pieces[place + 1 :]]))
