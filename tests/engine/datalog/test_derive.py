"""The engine against two judges: brute force over all bindings, and SWI-Prolog."""

import operator
import random
import shutil
import subprocess
from dataclasses import replace
from datetime import date
from itertools import product

import numpy as np
import pytest

from rulelearn.data.facts import Facts, Predicate
from rulelearn.engine.datalog import derive, explain
from rulelearn.engine.datalog.fixpoint import saturate
from rulelearn.engine.datalog.relations import Database, Relation
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import Atom, Comparison, Membership, Not, Or, variables
from rulelearn.language.parsing import parse_rules, parse_statements
from rulelearn.language.prolog_words import value_text
from rulelearn.language.rules import RuleSet
from rulelearn.language.terms import Chain, Compound, Variable
from rulelearn.output.prolog import to_prolog

VALUES = [0, 1, 2, 3, "a", "It's"]
SPELT = ["0", "1", "2", "3", "a", '"It\'s"']
STATED = {"u": 1, "e": 2, "f": 2, "t": 3}
DERIVED = {"p": 2, "q": 1, "r": 2}


def random_rule(rng, head):
    """p and q may recurse through each other; r may negate them."""
    arities = STATED | DERIVED

    def term():
        return rng.choice(SPELT) if rng.random() < 0.12 else "?" + rng.choice("xxyyz")

    def atom(names, less=0):
        name = rng.choice([name for name in names if arities[name] > less])
        return f"{name}({', '.join(term() for _ in range(arities[name] - less))})"

    def condition(depth=0):
        usable = [*STATED, "p", "q", *"r" * (head == "r")]
        deniable = [*STATED, *("pq" * (head == "r"))]
        x, y = rng.sample(["?x", "?y", "?z"], 2)
        order = rng.choice(["<", "<=", ">", ">="])
        choices = [
            *[lambda: atom(usable)] * 5,
            lambda: f"NOT {atom(deniable)}",
            lambda: f"{x} {rng.choice(['=', '!='])} {rng.choice([y, *SPELT[3:]])}",
            lambda: f"{x} {order} {rng.choice([y, '1', '1.5'])}",
            lambda: f"{x} {rng.choice(['IN', 'NOT IN'])} {{{', '.join(rng.sample(SPELT, 2))}}}",
            lambda: f"{atom(usable, 1)} {rng.choice(['> 1', '!= a', 'IN {0, a}', '= ' + y])}",
            lambda: f"NOT ({atom(deniable, 1)} {order} 1)",
            lambda: f"{x} = {y} + 1 AND {x} <= 3",
            *[lambda: f"({condition(1)} OR {condition(1)} AND {condition(1)})"] * (2 - 2 * depth),
        ]
        return rng.choice(choices)()

    while True:
        body = " AND ".join(condition() for _ in range(rng.randint(1, 4)))
        try:
            (rule,) = parse_rules(f"IF {body} THEN {atom([head])}").rules
        except RulelearnError:
            continue
        # Where a variable is bound in some branches only, each judge would need our own reading.
        if set(variables(rule.conditions)) == bound_variables(rule.conditions) or "OR" not in body:
            return rule


def random_case(seed):
    rng = random.Random(seed)
    atoms = [
        Atom(name, tuple(rng.choices(VALUES, k=arity)))
        for name, arity in STATED.items()
        for _ in range(3 * arity + 1)
    ]
    return RuleSet(tuple(random_rule(rng, head) for head in "ppqqrr")), atoms


CASES = [random_case(seed) for seed in range(80)]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def holds(condition, values, known):
    def value(term):
        if isinstance(term, Chain):
            return value(term.first) + 1 if isinstance(value(term.first), int) else None
        return values[term] if isinstance(term, Variable) else term

    match condition:
        case Atom(name, arguments):
            return Atom(name, tuple(map(value, arguments))) in known
        case Not(inner):
            free = [variable for variable in variables([inner]) if variable not in values]
            return not any(holds(inner, values | more, known) for more in bindings(free))
        case Or(branches):
            return any(all(holds(c, values, known) for c in branch) for branch in branches)
        case Comparison(Atom(name, arguments)) | Membership(Atom(name, arguments)):
            return any(
                holds(Atom(name, (*arguments, last)), values, known)
                and holds(replace(condition, subject=last), values, known)
                for last in VALUES
            )
        case Membership(subject, members, negated):
            return (value(subject) in members) != negated
    x, sign, y = value(condition.subject), condition.operator, value(condition.value)
    if sign in ORDERS:
        return not isinstance(x, str) and not isinstance(y, str) and ORDERS[sign](x, y)
    return (x == y) == (sign == "=")


def bindings(names):
    return (dict(zip(names, row, strict=True)) for row in product(VALUES, repeat=len(names)))


def brute_force(rules, atoms):
    known = set(atoms)
    for heads in ("pq", "r"):
        size = 0
        while size != len(known):
            size = len(known)
            for rule in (rule for rule in rules.rules if rule.conclusion.predicate in heads):
                for values in bindings(list(bound_variables(rule.conditions))):
                    if all(holds(condition, values, known) for condition in rule.conditions):
                        arguments = (values.get(term, term) for term in rule.conclusion.arguments)
                        known.add(Atom(rule.conclusion.predicate, tuple(arguments)))
    return known - set(atoms)


def test_agrees_with_brute_force():
    sizes = []
    for rules, atoms in CASES:
        derived = list(derive(rules, Facts.of(atoms)).atoms())
        assert set(derived) == brute_force(rules, atoms), str(rules)
        assert len(derived) == len(set(derived))
        sizes.append(len(derived))
    assert np.median(sizes) > 4


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog (swipl)")
def test_agrees_with_swi_prolog(tmp_path):
    goals = []
    for number, (rules, atoms) in enumerate(CASES):
        facts = (f"{a.predicate}({', '.join(map(value_text, a.arguments))})." for a in atoms)
        text = "\n".join([f":- module(m{number}, []).", *facts, to_prolog(rules), ""])
        (tmp_path / f"m{number}.pl").write_text(text)
        goals.append(
            f":- use_module(m{number}), forall((member(G, [p(_,_), q(_), r(_,_)]), m{number}:G),"
            f" (G =.. L, atomic_list_concat([{number}|L], ' ', Line), writeln(Line)))."
        )
    (tmp_path / "all.pl").write_text("\n".join([*goals, ":- halt.", ""]))
    ran = subprocess.run(["swipl", "-q", "all.pl"], cwd=tmp_path, capture_output=True, text=True)
    ours = {
        " ".join(map(str, (number, atom.predicate, *atom.arguments)))
        for number, (rules, atoms) in enumerate(CASES)
        for atom in derive(rules, Facts.of(atoms)).atoms()
    }
    assert "ERROR" not in ran.stderr
    assert set(ran.stdout.splitlines()) == ours


def test_every_proof_rests_on_what_holds():
    for rules, atoms in CASES[:40]:
        facts = Facts.of(atoms)
        derived = list(derive(rules, facts).atoms())
        proofs = list(explain(rules, facts))
        assert [proof.fact for proof in proofs] == derived
        for proof in proofs:
            assert proof.rule in rules.rules
            for premise in proof.premises:
                assert holds(premise.fact, {}, {*atoms, *derived}), str(proof)
                assert (premise.rule is not None) == (premise.fact in derived)


def facts_of(text):
    statements = parse_statements(text).rules
    stated = [rule.conclusion for rule in statements if not rule.conditions]
    return Facts.of(stated, rules=[rule for rule in statements if rule.conditions])


def derived_text(rules, facts):
    return sorted(map(str, derive(parse_rules(rules), facts_of(facts)).atoms()))


ANCESTOR = parse_rules(
    "IF p(?a, ?b) THEN anc(?a, ?b)\nIF p(?a, ?c) AND anc(?c, ?b) THEN anc(?a, ?b)"
)


def test_a_proof_shows_its_rules_and_facts():
    facts = facts_of("p(ann, bob). p(bob, cy)")
    *_, proof = explain(ANCESTOR, facts)
    assert str(proof).splitlines() == [
        "anc(ann, cy)  # IF p(?a, ?c) AND anc(?c, ?b) THEN anc(?a, ?b)",
        "  p(ann, bob)",
        "  anc(bob, cy)  # IF p(?a, ?b) THEN anc(?a, ?b)",
        "    p(bob, cy)",
    ]


def test_a_proof_may_be_deeper_than_the_stack():
    facts = Facts.of([Atom("at", (0,)), *(Atom("next", (i, i + 1)) for i in range(1500))])
    rules = parse_rules("IF at(?a) AND next(?a, ?b) THEN at(?b)")
    assert len(str(list(explain(rules, facts))[-1]).splitlines()) == 3001


def test_a_stated_fact_is_a_premise_but_no_result():
    assert derived_text("IF e(?a, ?b) AND r(?a) THEN r(?b)", "r(a). e(a, b)") == ["r(b)"]


def test_background_rules_are_run():
    facts = "mother(ann, bob)\nIF mother(?a, ?b) THEN parent(?a, ?b)"
    assert derived_text("IF parent(?a, ?b) THEN child(?b)", facts) == ["child(bob)"]


def test_dates_compare_with_dates_alone():
    facts = "born(a, 2020-05-01). born(b, 1999-01-01). born(c, 900000). born(d, unknown)"
    assert derived_text("IF born(?p) > 2000-01-01 THEN young(?p)", facts) == ["young(a)"]


def test_a_formula_without_a_value_gives_no_fact():
    rule = "IF n(?x) AND ?y = 6/?x THEN share(?y)"
    assert derived_text(rule, "n(0). n(4). n(3). n(none)") == ["share(1.5)", "share(2)"]


def test_compounds_are_values_and_predicates_may_lack_arguments():
    facts = Facts.of([Atom("at", ("a", Compound("xy", (1, 2)))), Atom("at", ("b", date.max))])
    rules = parse_rules("IF at(?p, xy(1, 2)) THEN found\nIF found AND at(?p, ?q) THEN seen(?p)")
    assert list(map(str, derive(rules, facts).atoms())) == ["found", "seen(a)", "seen(b)"]


def test_ors_that_wait_for_each_other():
    rule = "IF (u(?x) AND ?y > 1 OR v(?x)) AND (u(?y) AND ?x > 1 OR w(?y)) THEN p(?x, ?y)"
    assert derived_text(rule, "u(1). u(2). v(0). w(0)") == ["p(0, 0)", "p(2, 2)"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("IF n(?x) AND NOT q(?x) THEN p(?x)\nIF p(?x) THEN q(?x)", "line 1: p depends on its own"),
        ("IF n(?x) AND ?y = ?x + 1 THEN n(?y)", "still makes new numbers"),
        ("IF wind = calm THEN play = yes", "need a table"),
    ],
)
def test_rules_that_cannot_be_run(rules, message, monkeypatch):
    monkeypatch.setattr("rulelearn.engine.datalog.fixpoint.MOST_COMPUTING_ROUNDS", 50)
    with pytest.raises(RulelearnError, match=message):
        derived_text(rules, "n(0)")


def test_a_join_past_the_limit_is_refused():
    facts = Facts.of(Atom("n", (i,)) for i in range(5000))
    with pytest.raises(RulelearnError, match="25,000,000 rows, and the limit is 20,000,000"):
        derive(parse_rules("IF n(?a) AND n(?b) THEN pair(?a, ?b)"), facts)


def test_independent_branches_do_not_multiply():
    facts = Facts.of(Atom("has", ("t", i)) for i in range(1000))
    body = " AND ".join(f"has(?t, ?c{k}) AND ?c{k} > {k}" for k in range(4))
    database = replace(Database.of(facts), most_rows=1000)
    _, derived = saturate(parse_rules(f"IF {body} THEN p(?t)").rules, database, [("p", 1)])
    assert len(derived[Predicate("p", 1)]) == 1


@pytest.mark.parametrize(("width", "codes"), [(1, 50), (2, 3000), (3, 9), (9, 300)])
def test_an_index_finds_what_a_set_does(width, codes):
    rng = np.random.default_rng(width)
    rows, others = rng.integers(codes, size=(2, 3000, width), dtype=np.int32)
    sought = np.concatenate([rows[::2], others + 1])
    stated = set(map(tuple, rows.tolist()))
    assert Relation(rows).has(sought).tolist() == [tuple(r) in stated for r in sought.tolist()]
