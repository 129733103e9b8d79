"""Choosing a form, and what is particular to Python, Prolog, JSON and PMML."""

import json
import subprocess
import sys
from importlib.resources import files

import jsonschema
import pandas as pd
import pytest
from hypothesis import given, settings

import rulelearn
from rulelearn.language.terms import FUNCTIONS
from tests.output.export_cases import cases
from tests.output.export_judges import run_prolog

RULES = "IF outlook = sunny AND humidity > 77.5 THEN play = no [no: 3, yes: 1]\nELSE play = yes"
PREDICATES = """
IF parent(?a, ?b) AND NOT age(?a) > 3 AND (rank(?b) IN {J, 7} OR at(?b, [1, a])) THEN p(?a, x)
IF age(?a, ?n) AND ?m = 2*?n + sqrt(?n) AND born(?a) < 2024-03-01 THEN q(?m)
"""
SCHEMA = json.loads((files("rulelearn.output") / "model.schema.json").read_text("utf-8"))
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


@pytest.mark.parametrize(
    ("suffix", "form"),
    {"sql": "sql", "py": "python", "pl": "prolog", "json": "json", "PMML": "pmml", "tree": "tree",
     "dot": "dot", "gv": "dot", "svg": "svg", "txt": "rules"}.items(),
)  # fmt: skip
def test_a_suffix_implies_a_form(run, examples, tmp_path, suffix, form):
    path = tmp_path / f"model.{suffix}"
    assert run("convert", examples / "birds.tree", "-o", path).status == 0
    assert path.read_text("utf-8") == run("convert", examples / "birds.tree", "--as", form).stdout


@pytest.mark.parametrize(
    ("text", "form", "options", "message"),
    [
        (RULES, "pyton", {}, "Did you mean 'python'"),
        (RULES, "svg", {}, "needs a tree"),
        (RULES, "dot", {}, "needs a tree"),
        (RULES, "python", {"dialect": "mysql"}, "--dialect is for the form sql"),
        (RULES, "rules", {"table": "t"}, "--table is for the form sql"),
        (PREDICATES, "python", {}, "about predicates"),
        (PREDICATES, "pmml", {}, "about predicates"),
        ('IF a = "\\u0007" THEN y = b', "pmml", {}, "control character"),
    ],
)
def test_refusals(text, form, options, message):
    with pytest.raises(rulelearn.RulelearnError, match=message):
        rulelearn.parse(text).export(form, **options)


def test_python_reads_like_the_rules_and_runs_without_packages(tmp_path):
    rulelearn.parse(RULES).save(tmp_path / "play.py")
    assert '    if outlook == "sunny" and humidity > 77.5:\n        return "no"' in (
        tmp_path / "play.py"
    ).read_text("utf-8")
    use = "import play; print(play.predict({'outlook': 'sunny', 'humidity': '80'}))"
    done = subprocess.run([sys.executable, "-S", "-c", use], cwd=tmp_path, capture_output=True)
    assert done.stdout.strip() == b"no"


def test_python_takes_the_rows_of_a_data_frame():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int64"),
            "code": [7, 8, None],
            "day": pd.to_datetime(["2024-03-01 10:00", None, "2024-03-02 00:00"]),
        }
    )
    model = rulelearn.parse(
        "IF n > 2 AND day > 2024-03-01 THEN y = True\n"
        'IF code = "8" AND n IS MISSING THEN y = True\n'
        "ELSE y = False"
    )
    exec(model.export("python"), module := {})
    assert frame.apply(module["predict"], axis=1).tolist() == [False, True, True]
    assert model.predict(frame).tolist() == [False, True, True]
    with pytest.raises(ValueError, match=r"column 'n' must hold numbers, not '\$1,200'"):
        module["predict"]({"n": "$1,200", "code": 1, "day": None})


def test_prolog_lists_the_rows_of_facts_as_derive_does(write):
    facts = "flies(ann). flies(bob). size(bob, 3). size(cy, 9)."
    model = rulelearn.parse("IF flies = no THEN kind = a\nIF size < 5 THEN kind = b\nELSE kind = c")
    program = f"{facts}\n{model.export('prolog')}"
    found = run_prolog(program, "forall(kind(X, Y), format('kind(~w, ~w)~n', [X, Y]))")
    derived = model.derive(write("a.pl", facts))
    assert found.splitlines() == sorted(map(str, derived))
    assert len(derived) == 3


@settings(max_examples=20)
@given(case=cases)
def test_json_fits_the_schema(case):
    VALIDATOR.validate(json.loads(case.model.export("json")))


def test_json_of_rules_about_predicates():
    model = rulelearn.parse(PREDICATES)
    VALIDATOR.validate(document := json.loads(model.export("json")))
    assert document["rules"][0]["conclusion"] == {
        "predicate": "p",
        "arguments": [{"variable": "a"}, "x"],
    }
    assert rulelearn.parse("\n".join(rule["text"] for rule in document["rules"])) == model


def test_json_holds_counts_and_types():
    document = json.loads(rulelearn.parse(RULES).export("json"))
    assert document["rules"][0]["counts"] == [
        {"value": "no", "rows": 3},
        {"value": "yes", "rows": 1},
    ]
    assert [column["type"] for column in document["columns"]] == ["text", "number"]


def test_the_schema_is_sound_and_strict():
    VALIDATOR.check_schema(SCHEMA)
    call = SCHEMA["$defs"]["formula"]["anyOf"][3]
    assert set(call["properties"]["function"]["enum"]) == {*FUNCTIONS, "neg", "pow", "pi"}
    document = json.loads(rulelearn.parse(RULES).export("json"))
    del document["rules"][0]["conditions"][0]["value"]
    assert not VALIDATOR.is_valid(document)
