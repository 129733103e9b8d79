"""Every export of rules about a column says what `predict` says, in the program it is for."""

import math
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings

import rulelearn
from rulelearn.language.printing import term_text
from rulelearn.language.words import name_text
from tests.output import export_judges as judges
from tests.output.export_cases import NAMES, WORDS, Case, case_of, cases
from tests.servers import postgres, postgres_url  # noqa: F401

DATABASES = ["duckdb", "sqlite", "postgres"]
PROGRAMS = [*DATABASES, "python", "prolog", "pmml"]


@pytest.fixture(scope="module", params=[*PROGRAMS, "json"])
def judge(request):
    if request.param in DATABASES:
        yield judges.sql_judge(judges.database(request, request.param), request.param)
    elif request.param == "pmml":
        with judges.pmml_judge() as running:
            yield running
    else:
        yield getattr(judges, f"{request.param}_judge")


def agrees_or_stops(judge, case):
    try:
        found = judge(case)
    except Exception as error:
        assert not isinstance(error, rulelearn.RulelearnError)  # noqa: PT017
    else:
        case.check(found)


@settings(max_examples=40)
@given(case=cases)
def test_random_rules(judge, case):
    case.check(judge(case))


def test_every_awkward_name_and_word_survives(judge):
    pairs = [(NAMES[index % len(NAMES)], word) for index, word in enumerate(WORDS)]
    lines = (f"IF {name_text(n)} = {term_text(w)} THEN y = {term_text(w)}" for n, w in pairs)
    columns = {name: [w if n == name else "other" for n, w in pairs] for name in NAMES}
    case = case_of("\n".join(lines), dict.fromkeys(NAMES, "text"), **columns)
    assert judge(case) == WORDS


def test_rows_on_a_threshold(judge):
    thresholds = [1e-300, 0.1, 0.1 + 0.2, 2.45, 123456.789, 16777217, 2**53, 1e22]
    text = "\n".join(f"IF x <= {t} THEN y = {n}" for n, t in enumerate(thresholds))
    cells = [c for t in thresholds for c in (float(t), math.nextafter(t, math.inf))]
    found = judge(case_of(f"{text}\nELSE y = 8", {"x": "number"}, x=cells))
    assert list(map(int, found)) == [n + above for n in range(8) for above in (0, 1)]


def test_single_precision_is_widened_not_rounded(judge):
    cells = [float(np.float32(x)) for x in (0.1, 0.7, 2.5)]
    text = "IF x <= 0.1 THEN y = a\nIF x >= 0.7 THEN y = b\nELSE y = c"
    assert judge(case_of(text, {"x": "single"}, x=cells)) == ["c", "c", "b"]


def test_unseen_values_and_gaps_get_the_else(judge):
    text = "IF c = red THEN y = a\nIF c != green THEN y = b\nELSE y = other"
    case = case_of(text, {"c": "text"}, c=[" red ", "RED", "green", None, "", " ", "?"])
    assert judge(case) == ["a", "b", *["other"] * 5]


def test_whole_numbers_are_not_divided_or_multiplied_as_such(judge):
    case = case_of("y = a/b + 1/2 + a*a", {"a": "whole", "b": "whole"}, a=[1, 100_000], b=[2, 8])
    assert judge(case) == [2, 10_000_012_500.5]


@pytest.mark.parametrize(
    "formula",
    ["1/x", "sqrt(x)", "log(x)", "x^0.5", "x^-1", "x^0", "1^x", "asin(x)", "exp(1000*x)",
     "cosh(1000*x)", "min(x, 1)", "mod(5, x)", "floor(x*10^15)", "tanh(1000*x)"],
)  # fmt: skip
def test_an_undefined_step_gives_no_value(judge, formula):
    case = case_of(f"y = {formula}", {"x": "number"}, x=[None, -2.0, 0.0, 0.25, 3.0])
    case.check(judge(case))


def test_a_formula_without_a_value_does_not_fall_to_the_next_rule(judge):
    case = case_of("QUANTITY y\nIF x < 1 THEN y = 1/x\nELSE y = 5", {"x": "whole"}, x=[0, 1])
    case.check(judge(case))


def test_only_an_else(judge):
    assert judge(case_of("ELSE y = a", {"x": "whole"}, x=[1, None])) == ["a", "a"]


def test_no_else(judge):
    assert judge(case_of("IF x > 1 THEN y = a", {"x": "whole"}, x=[2, 1])) == ["a", None]


def test_thousands_of_rules(judge):
    text = "\n".join(f"IF x <= {n} THEN y = c{n}" for n in range(2500))
    assert judge(case_of(text, {"x": "whole"}, x=[0, 2499, 2500])) == ["c0", "c2499", None]


def test_a_tree_1500_levels_deep(judge):
    branches = (f"{'|   ' * n}x <= {n}: c{n}\n{'|   ' * n}x > {n}" for n in range(1500))
    case = case_of("\n".join(branches) + ": last", {"x": "whole"}, x=[0, 1499, 1500])
    assert judge(case) == ["c0", "c1499", "last"]


def test_a_rule_of_1500_conditions(judge):
    text = f"IF {' AND '.join(f'x != {n}' for n in range(1500))} THEN y = a\nELSE y = b"
    assert judge(case_of(text, {"x": "whole"}, x=[1499, 1500])) == ["b", "a"]


@pytest.mark.parametrize("judge", PROGRAMS, indirect=True)
@pytest.mark.parametrize("raw", ["$1,200", "1,200", "?", "", "NA", "15%", " 20 "])
@pytest.mark.parametrize("rules", ["IF x > 10 THEN y = a\nELSE y = b", "y = x + 1"])
def test_a_raw_amount_is_converted_or_an_error(judge, rules, raw):
    agrees_or_stops(judge, case_of(rules, {"x": "text"}, x=["3.5", "100.5", raw]))


@pytest.mark.parametrize("judge", PROGRAMS, indirect=True)
@pytest.mark.parametrize("test", ["x > 10", "x != 3", "x IS MISSING", "(x < 1 OR x IS MISSING)"])
def test_nan_is_missing_or_an_error(judge, test):
    rules = f"IF {test} THEN y = a\nELSE y = b"
    agrees_or_stops(judge, case_of(rules, {"x": "number"}, x=[3.0, math.nan]))


@pytest.mark.parametrize("judge", PROGRAMS, indirect=True)
@pytest.mark.parametrize("raw", ["3 Mar 2024", "25/12/2023", "?", "2024-03-01 23:59:00"])
def test_a_raw_date_is_converted_or_an_error(judge, raw):
    rules = "IF x <= 2024-03-01 THEN y = a\nELSE y = b"
    agrees_or_stops(judge, case_of(rules, {"x": "text"}, x=["2024-03-02", raw]))


def test_dates_are_ordered(judge):
    days = [date(2023, 12, 31), date(2024, 3, 1), date(2024, 3, 2), None]
    rules = "IF signed_up <= 2024-03-01 THEN y = old\nELSE y = new"
    assert judge(case_of(rules, {"signed_up": "date"}, signed_up=days)) == ["old"] * 2 + ["new"] * 2


def test_a_learned_model(judge, examples):
    table = rulelearn.read(examples / "weather_zh.csv")
    columns = {column.name: column.cells() for column in table.columns[:-1]}
    model = rulelearn.learn(table, method="id3")
    assert judge(Case(model, dict.fromkeys(columns, "text"), columns)) == table.columns[-1].cells()
