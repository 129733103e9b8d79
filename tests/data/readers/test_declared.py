"""ARFF and C4.5's files, which declare their columns; and `.facts` files of each kind."""

from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn import RulelearnError
from rulelearn.data.readers.arff import read_arff

ARFF = r"""% A comment
@RELATION 'the weather'
@attribute 'sky, seen' {'very clear', rain, 'it\'s odd'}
@attribute	level {1,2,3}
@Attribute size REAL  % in metres
@attribute day date "yyyy-MM-dd"
@attribute play{yes,no}
@data
'very clear', 2, 1.5, 2024-03-01, yes
"it's odd",?,?,?,no, {2.5}
% Another
{1 3, 3 '2024-03-02', 4 no}
{0 rain, 2 7, 3 ?} {3}
"""
WEKA = sorted(Path("/usr/share/doc/weka/examples").glob("*.arff"))


def cells(table):
    return {column.name: column.cells() for column in table.columns}


def test_arff_with_quoted_sparse_and_weighted_rows(write):
    table = rulelearn.read(write("w.arff", ARFF))
    assert cells(table) == {
        "sky, seen": ["very clear", "it's odd", "very clear", "rain"],
        "level": [2, None, 3, 1],
        "size": [1.5, None, 0, 7],
        "day": [date(2024, 3, 1), None, date(2024, 3, 2), None],
        "play": ["yes", "no", "no", "yes"],
    }
    assert dict(rulelearn.learn(table, method="id3").default.counts) == {"yes": 4, "no": 3.5}


@pytest.mark.skipif(not WEKA, reason="needs Weka's sample files")
def test_all_of_wekas_samples():
    for path in WEKA:
        lines = path.read_text("latin-1").lower().partition("\n@data")[2].split("\n")
        assert len(rulelearn.read(path)) == sum(bool(x.strip()) and x[0] != "%" for x in lines)


PIECES = [
    "@attribute ",
    "@data\n",
    "a ",
    "real",
    "{",
    "}",
    ",",
    "'",
    "%",
    "\n",
    "1 ",
    "?",
    "\\",
    "-",
]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(ARFF)), st.integers(0, 9), st.sampled_from(PIECES))))
def test_any_arff_gives_a_table_or_our_own_error(edits):
    text = ARFF
    for place, cut, piece in edits[:3]:
        text = text[:place] + piece + text[place + cut :]
    try:
        assert rulelearn.read(read_arff(text, "w.arff")).columns
    except RulelearnError as error:
        assert str(error).startswith("w.arff")  # noqa: PT017


def test_c45s_names_and_data(write):
    names = "Play, Don't Play.  | the classes\n\nid: ignore.\nsky: sun,\n  rain\\, cold."
    names += "\nheat: continuous.\n"
    path = write("golf.names", names)
    data = write("golf.data", "1, sun, 85.5, Don't Play.\n\n2, rain\\, cold, ?, Play | a note\n")
    expected = {"sky": ["sun", "rain, cold"], "heat": [85.5, None], "class": ["Don't Play", "Play"]}
    for source in (path, data, [path, data]):
        assert cells(rulelearn.read(source)) == expected


def test_c50s_named_target(write):
    write("t.names", "risk.\nrisk: low, high.\nage: continuous.\n")
    assert cells(rulelearn.read(write("t.data", "low,3\n"))) == {"age": [3], "risk": ["low"]}


def test_rows_as_logic_and_tuples(write):
    rows = write("r.facts", "sky = sun ∧ heat = 3 → play = no\nsky = rain → play = yes")
    assert cells(rulelearn.read(rows)) == {
        "sky": ["sun", "rain"],
        "heat": [3, None],
        "play": ["no", "yes"],
    }
    assert cells(rulelearn.read(write("t.facts", "(t, s)\n(1, 2)"))) == {"t": [1], "s": [2]}
    assert rulelearn.read(write("t.facts", "(1, 2, 3, 4)")).names == ["x1", "x2", "x3", "y"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_facts_from_notepad_or_a_slide(write, examples, encoding):
    text = "rank（c1，“J”）\u00a0→ face(c1)。\r\n\r\n• rank (c1, Q) ⇒ face(c1)"
    text += "\r\n\trank(c1,K)->face(c1);"
    assert rulelearn.learn(write("f.txt", text, encoding)) == rulelearn.learn(
        examples / "face.facts"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing\n", "the file is empty"),
        ("(1, 2)\n(1, 2, 3)", "line 2: this tuple has 3 values"),
        ("p(a)\np(b) → q(b)", "line 2: examples with → begin here"),
        ("p(a)\np(a, b)", "line 2: p has 2 arguments here but 1 on line 1"),
        ("a > 1 → b = c", "line 1: a row gives each column one value"),
        ("p(a) → ¬q(a)", "only counter-examples"),
    ],
)
def test_bad_facts_are_explained(write, text, cause):
    with pytest.raises(RulelearnError, match=cause):
        rulelearn.learn(write("f.facts", text))
