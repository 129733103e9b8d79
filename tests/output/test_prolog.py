"""The text itself. tests/engine/datalog has SWI-Prolog run it on random programs."""

import shutil
import subprocess

import pytest

from rulelearn.language.parsing import parse_rules
from rulelearn.language.prolog_words import atom_text
from rulelearn.output.prolog import to_prolog


@pytest.mark.parametrize(
    ("rules", "prolog"),
    [
        ("IF p(?a, ?c) AND p(?c, ?b) THEN g(?a, ?b)", "g(A, B) :- p(A, C), p(C, B)."),
        ("IF NOT q(?a, ?z) AND p(?a, ?y) THEN g(?a)", "g(A) :- p(A, _), \\+ q(A, _)."),
        ("IF age(?p) > 30 THEN old(?p)", "old(P) :- age(P, V1), number(V1), V1 > 30."),
        ("IF rank(?c) IN {J, 10} THEN f(?c)", "f(C) :- rank(C, V1), memberchk(V1, ['J', 10])."),
        ("IF p(?x, ?X) AND ?x != ?X THEN `G`(?x)", "'G'(X) :- p(X, V1), X \\== V1."),
        (
            "IF e(?a, ?b) THEN t(?a, ?b)\nIF e(?a, ?a) THEN l(?a)\nIF t(?b, ?a) THEN t(?a, ?b)",
            ":- table t/2.\nt(A, B) :- e(A, B).\nt(A, B) :- t(B, A).\nl(A) :- e(A, A).",
        ),
    ],
)
def test_text(rules, prolog):
    assert to_prolog(parse_rules(rules)) == prolog


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog (swipl)")
def test_swi_prolog_loads_it_silently_and_text_stays_text(tmp_path):
    hostile = "x'). :- halt(3). %\\ \n红"
    rules = (
        f'IF p(?值, "{hostile.replace(chr(92), chr(92) * 2).replace(chr(10), chr(92) + "n")}") '
        "AND n(?值, ?n) AND ?y = (-2)^2*mod(?n, 4)/?n - -1e-7 AND ?y > 2 THEN table(?值)"
    )
    facts = (
        f"p(a, {atom_text(hostile)}). p(b, {atom_text(hostile)}).\nn(a, 3). n(b, 0). n(b, no).\n"
    )
    (tmp_path / "all.pl").write_text(f"{to_prolog(parse_rules(rules))}\n{facts}", encoding="utf-8")
    command = ["swipl", "-q", "-g", "forall('table'(X), writeln(X))", "-t", "halt", "all.pl"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("a\n", "")


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog (swipl)")
@pytest.mark.parametrize(("sign", "found"), [(">", "late"), ("<=", "early")])
@pytest.mark.parametrize("day", ["2024-03-01", "?due"])
def test_only_a_date_is_before_or_after_a_date(sign, found, day, tmp_path):
    rules = to_prolog(parse_rules(f"IF due(?due) AND on(?x) {sign} {day} THEN t(?x)"))
    facts = "on(early, '2023-12-31'). on(late, '2024-03-02'). on(a, unknown). on(b, 7). on(c, [])."
    (tmp_path / "all.pl").write_text(f"{rules}\n{facts}\ndue('2024-03-01').\n")
    command = ["swipl", "-q", "-g", "forall(t(X), writeln(X))", "-t", "halt", "all.pl"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{found}\n"
