"""Rules about predicates as a query: it gives the facts that `derive` gives."""

import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn.data.facts import Facts
from rulelearn.language.conditions import Atom
from rulelearn.output.sql.dialects import DIALECTS
from tests.output.export_judges import database, fill
from tests.servers import postgres, postgres_url  # noqa: F401

PEOPLE = ["ann", "Ann", "bob", "o'neil", "张三", "two\nlines"]
TABLES = {
    "parent": ["text", "text"],
    "order": ["text", "text"],
    'is "tall"': ["text"],
    "age": ["text", "whole"],
    "rank": ["text", "text"],
}
STEP = "IF parent(?a, ?b) THEN anc(?a, ?b)\n"
PROGRAMS = {
    "join": "IF parent(?a, ?b) AND parent(?b, ?c) THEN grand(?a, ?c)",
    "inequality": "IF parent(?p, ?a) AND parent(?p, ?b) AND ?a != ?b THEN sibling(?a, ?b)",
    "constants": 'IF parent(?a, "o\'neil") AND order(?a, ?a) THEN p(?a, 张三, 2)',
    "product": 'IF `is "tall"`(?a) AND age(?b) >= 2 THEN p(?a, ?b)',
    "negation": "IF parent(?a, ?b) AND NOT parent(?b, ?any) AND NOT age(?a) > 2 THEN p(?a)",
    "or": 'IF parent(?a, ?b) AND (order(?b, ?c) OR `is "tall"`(?b) OR age(?b) < 2) THEN p(?a)',
    "sets": 'IF age(?a) IN {1, 3} AND ?a NOT IN {ann, "two\\nlines"} '
    "AND ?k IN {u, v} THEN p(?a, ?k)",
    "words and numbers": "IF rank(?c) IN {J, 10} OR rank(?c) < 8 THEN p(?c)",
    "arithmetic": "IF age(?a, ?x) AND age(?b, ?y) AND ?z = 6/?x + 1/2 AND ?y < ?z/2 THEN p(?b, ?z)",
    "equal": "IF parent(?a, ?b) AND ?c = ?b AND ?d = bob AND ?a != ?d THEN p(?c, ?d)",
    "layers": STEP + "IF order(?a, ?b) AND NOT anc(?b, ?a) THEN p(?a)",
    "right recursion": STEP + "IF parent(?a, ?b) AND anc(?b, ?c) THEN anc(?a, ?c)",
    "transitive": STEP + "IF order(?b, ?a) THEN anc(?a, ?b)\n"
    "IF anc(?b, ?c) AND anc(?a, ?b) THEN anc(?a, ?c)",
    "two steps": STEP + "IF anc(?a, ?b) AND order(?b, ?c) THEN anc(?a, ?c)\n"
    "IF anc(?a, ?b) AND NOT age(?a) > 2 THEN anc(?b, ?a)",
    "counting": "IF age(?a, ?n) THEN far(?a, ?n)\n"
    "IF far(?a, ?m) AND parent(?a, ?b) AND ?m < 3 AND ?n = ?m + 1/2 THEN far(?b, ?n)",
    "mutual": 'IF `is "tall"`(?a) THEN even(?a)\nIF odd(?a, ?b) THEN even(?b)\n'
    "IF even(?a) AND parent(?a, ?b) THEN odd(?a, ?b)\nIF odd(?a, ?b) AND even(?b) THEN p(?a)",
    "a fact and a test": "IF NOT parent(ann, ?x) THEN p(bob)",
    "a name in use": "IF parent(?a, ?b) THEN parent_facts(?b)",
}


def random_facts(random):
    def cell(table, position, kind):
        if (table, position) == ("rank", 1):
            return random.choice(["J", "Q", 7, 9, 10])
        return random.choice(PEOPLE) if kind == "text" else random.randint(0, 4)

    return {
        table: [
            tuple(cell(table, position, kind) for position, kind in enumerate(kinds))
            for _ in range(random.randint(0, 8))
        ]
        for table, kinds in TABLES.items()
    }


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def query(request):
    connection = database(request, request.param)

    def run(model, facts, **options):
        for table, rows in facts.items():
            kinds = {f"any name {n}": kind for n, kind in enumerate(TABLES[table])}
            fill(connection, request.param, table, kinds, rows)
        return connection.execute(model.export("sql", dialect=request.param, **options)).fetchall()

    return run


@settings(max_examples=12)
@given(facts=st.builds(random_facts, st.randoms(use_true_random=True)))
def test_the_query_gives_each_derived_fact_once(query, facts):
    stated = Facts.of(Atom(table, row) for table, rows in facts.items() for row in rows)
    for index, (name, text) in enumerate(PROGRAMS.items()):
        model = rulelearn.parse(text)
        head = model.rules[-1].conclusion.predicate
        derived = [atom.arguments for atom in model.derive(stated) if atom.predicate == head]
        assert sorted(query(model, {} if index else facts)) == sorted(derived), name


def test_several_predicates_are_named_in_the_first_column(query):
    model = rulelearn.parse(
        "IF age(?a, ?n) THEN old(?a, ?n)\nIF parent(?a, ?b) THEN child(?b)\n"
        "IF parent(ann, ?b) THEN busy"
    )
    facts = {"age": [("ann", 3)], "parent": [("ann", "bob")]}
    everything = [("busy", None, None), ("child", "bob", None), ("old", "ann", "3")]
    assert sorted(query(model, facts)) == everything
    assert query(model, facts, table="child") == [("bob",)]
    assert query(model, facts, table="busy") == [("busy",)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses(dialect):
    for name, text in PROGRAMS.items():
        if dialect in ("spark", "bigquery") and name in ("transitive", "two steps", "mutual"):
            with pytest.raises(rulelearn.RulelearnError, match="one recursive rule"):
                rulelearn.parse(text).export("sql", dialect=dialect)
        else:
            sql = rulelearn.parse(text).export("sql", dialect=dialect)
            assert isinstance(sqlglot.parse_one(sql, dialect), sqlglot.exp.Query), name


def test_a_recursion_that_cannot_drop_repeats_says_so():
    sql = rulelearn.parse(PROGRAMS["right recursion"]).export("sql", dialect="tsql")
    assert "no cycle" in sql
    assert "UNION ALL" in sql
    assert "SELECT DISTINCT" in sql


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (STEP + "IF anc(?a, ?b) AND anc(?a, ?c) THEN anc(?b, ?c)", {}, "line 2: .* recurses twice"),
        ("IF p(?a) AND q(?a, ?b) THEN p(?b)", {}, "every rule for p recurses"),
        ("IF q(?a, [1, 2]) THEN p(?a)", {}, "no structured values"),
        ("IF q(?a) AND Q(?a) THEN p(?a)", {}, "cannot tell the predicates 'q' and 'Q' apart"),
        (STEP, {"table": "ancs"}, "Did you mean 'anc'"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(rulelearn.RulelearnError, match=message):
        rulelearn.parse(text).export("sql", **options)
