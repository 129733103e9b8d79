import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.data.readers.prolog import read_prolog
from rulelearn.engine.datalog import derive
from rulelearn.errors import RulelearnError
from rulelearn.language.conditions import Atom
from rulelearn.language.prolog import atom_of, parse_clause
from rulelearn.language.prolog_words import atom_text, value_text
from rulelearn.language.rules import RuleSet

needs_swipl = pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog (swipl)")


def read(folder, files, ignore=()):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return read_prolog([folder], ignore, None)


def shown(facts, relations=None):
    return sorted(map(str, facts.atoms(relations)))


WILD = r"""
:- style_check(-discontiguous).
:- dynamic lost/1, seen/2.
/* a comment. with p(no). inside
   it's long */
p(a,1). p( b , -2.5 ).p_(no). % p(no).
p('New York', 1.0e3). p('it''s', "text"). p('a\nb\x41\', 0'a). p('50% /* sure. ', 0x1F).
p(c,
  [1, [x, y], []]).
p(f(g(h(i(j(1))))), 'Q'(1)).
p(k /* here */, a-b).
p(007, '007').
p(红桃, +).
'odd name'(é).
ready.
p(1).
succ(a, b).
""".replace(".p_(no).", ".")


@needs_swipl
def test_reads_what_swi_prolog_reads(tmp_path):
    text = WILD.replace('"text"', "text")
    facts = read(tmp_path, {"wild.pl": text})
    ours = (
        atom_text(a.predicate)
        + (f"({', '.join(map(value_text, a.arguments))})" * bool(a.arguments))
        for a in facts.atoms()
    )
    (tmp_path / "ours.txt").write_text("".join(f"{fact}.\n" for fact in ours), encoding="utf-8")
    goal = (
        "read_file_to_terms('wild.pl', All, [encoding(utf8)]), exclude([T]>>(T = (:- _)), All, A),"
        "read_file_to_terms('ours.txt', B, [encoding(utf8)]), msort(A, S), msort(B, S), write(same)"
    )
    ran = subprocess.run(["swipl", "-g", goal, "-t", "halt"], cwd=tmp_path, capture_output=True)
    assert ran.stdout == b"same"


def test_values(tmp_path):
    found = shown(read(tmp_path, {"wild.pl": WILD}))
    assert len(found) == 15
    assert {'p("it\'s", text)', 'p("a\\nbA", 97)', "p(c, [1, [x, y], []])", 'p(7, "007")'} < {
        *found
    }


words = st.sampled_from(
    [
        "a",
        "aB_1",
        "7",
        "-3",
        "2.5",
        "1e3",
        "0'(",
        "0b11",
        "'A b'",
        "'(,)'",
        "'a''b'",
        '"s("',
        "[]",
        "é",
    ]
)
terms = st.recursive(
    words,
    lambda inner: st.tuples(
        st.sampled_from(["[{}]", "f({})", "'g h'({})", "[ {} ]"]),
        st.lists(inner, min_size=1, max_size=2),
    ).map(lambda parts: parts[0].format(",".join(parts[1]))),
    max_leaves=5,
)


@settings(max_examples=200)
@given(st.lists(st.lists(terms, min_size=1, max_size=3), min_size=1, max_size=3), st.booleans())
def test_the_bulk_path_gives_what_lark_gives(tmp_path_factory, rows, marked):
    clauses = [f"p({', '.join(row)})" for row in rows]
    text = " ".join(f"pos({clause})." if marked else f"{clause}." for clause in clauses)
    facts = read(tmp_path_factory.mktemp("bulk"), {"a.pl": text})
    found = facts.atoms(facts.positives if marked else None)
    assert set(found) == {atom_of(parse_clause(clause)) for clause in clauses}


def test_a_popper_folder_keeps_its_test_and_bias_out(tmp_path):
    files = {
        "bk.pl": "p(a). pos(3).",
        "exs.pl": "pos(f(a)).\nneg( f(b) ).",
        "test.pl": "pos(f(c)).",
    }
    facts = read(tmp_path, files | {"bias.pl": "type(f,(t,)). :- #count{"})
    assert shown(facts) == ["p(a)", "pos(3)"]
    assert (shown(facts, facts.positives), shown(facts, facts.negatives)) == (["f(a)"], ["f(b)"])


def test_an_aleph_task(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "cars.pl").write_text("car(t1, c1).\n:- ['../t.b'].")
    background = (
        ":- modeh(1, east(+train)).\n:- modeb(*, load(+car, #shape, -int)).\n:- set(i, 2).\n"
        ":- determination(east/1, car/2).\nmodeb(*, car(+train, -car)).\n"
        ":- [library(lists), 'data/cars'].\nshort(c1)."
    )
    facts = read(tmp_path, {"t.b": background, "t.f": "east(t1). east(t(3)).", "t.n": "east(t2)."})
    assert shown(facts) == ["car(t1, c1)", "short(c1)"]
    assert shown(facts, facts.positives) == ["east(t(3))", "east(t1)"]
    assert shown(facts, facts.negatives) == ["east(t2)"]


def test_aleph_sections_in_one_file(tmp_path):
    text = ":- begin_in_pos. f(a). :- end_in_pos. p(a). :- begin_in_neg. f(b). :- end_in_neg."
    facts = read(tmp_path, {"t.pl": text})
    assert [shown(facts, r) for r in (None, facts.positives, facts.negatives)] == [
        ["p(a)"],
        ["f(a)"],
        ["f(b)"],
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("q(X) :- n(X), X > 1, X =< 7", [2, 7]),
        ("q(X) :- n(X), 2*X-1 =:= 3", [2]),
        ("q(Y) :- n(X), Y is X // 2", [-3, 0, 1, 3]),
        ("q(Y) :- n(X), X < 0, Y is X mod 3 + abs(X) - X rem 3", [10]),
        ("q(X) :- n(X), \\+ e(X, _), not(X = -7)", [7]),
        ("q(X) :- (e(X, 2) ; e(2, X)), X \\== 1", [7]),
        ("q(X) :- e(X, Y), dif(X, Y), member(Y, [2, 3]), number(Y)", [1]),
        (":- dynamic none/1.\nq(X) :- e(_, X), \\+ none(X)", [2, 7]),
        ("q(X) :- length(X, 1).\nlength(5, 1)", [5]),
    ],
)
def test_datalog_rules_are_run(tmp_path, rule, expected):
    facts = read(tmp_path, {"bk.pl": f"n(1). n(2). n(7). n(-7). e(1, 2). e(2, 7).\n{rule}."})
    derived = derive(RuleSet(facts.rules), facts)
    assert sorted(atom.arguments[0] for atom in derived.atoms()) == expected


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        ("q([H|_], H)", "takes a list apart"),
        ("q(X, X)", "has a variable, X, that no fact gives a value to"),
        ("q(X, Y) :- X > Y", "has a variable, X"),
        ("q(X) :- p(X), !", "uses a cut"),
        ("q(X) :- p(L), length(L, X)", "calls length/2"),
        ("q(w(X)) :- p(X)", "has a variable inside"),
        ("q(X) :- p(X), X #< 3", "cannot be read"),
        ("q(a, b", "cannot be read"),
        ("q(" + "[" * 5000 + "]" * 5000 + ")", "nests more than"),
    ],
)
def test_other_clauses_are_named_and_can_be_ignored(tmp_path, clause, cause):
    files = {"bk.pl": f"p(a).\n\n{clause}.\np(b).\n"}
    with pytest.raises(RulelearnError, match=f"bk.pl, line 3: `q.* {cause}.*--ignore q"):
        read(tmp_path, files)
    assert list(read(tmp_path, files, ["q"]).atoms()) == [Atom("p", ("a",)), Atom("p", ("b",))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(a).\np(b)", "line 2: the clause has no full stop"),
        ("p(a).\np('b).\n", "line 2: a quote is never closed"),
        ("p(a).\n/* p(b).", "line 2: a comment is never closed"),
        ("p(a)\np(b).", r"line 1: .* cannot be read \(at `p\(b\)`"),
        ("% nothing", "there are no facts"),
    ],
)
def test_broken_files(tmp_path, text, message):
    with pytest.raises(RulelearnError, match=message):
        read(tmp_path, {"bk.pl": text})


def test_a_folder_gives_every_file_that_would_be_prolog_alone(tmp_path):
    facts = read(tmp_path, {"a.pl": "p(a).", "b.pro": "p(b).", "notes.txt": "p(c)."})
    assert shown(facts) == ["p(a)", "p(b)"]
