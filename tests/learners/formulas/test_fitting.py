"""The kernels and the normal form, judged by a naive evaluator and by finite differences."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from rulelearn.engine.arithmetic import compute
from rulelearn.learners.formulas.algebra import fitting
from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.constants import simplest
from rulelearn.learners.formulas.algebra.expressions import (
    FUNCTIONS,
    Factor,
    Term,
    call,
    column,
    normal,
)
from rulelearn.learners.formulas.algebra.fitting import (
    Program,
    Sample,
    fit_and_round,
    loosened,
    predict,
)
from rulelearn.learners.formulas.algebra.variants import variants
from rulelearn.learners.formulas.algebra.writing import written
from rulelearn.learners.formulas.search.bank import Bank
from rulelearn.learners.formulas.search.grammar import grammar_shelf, shaped_shelves
from rulelearn.learners.formulas.search.rounds import Budget
from rulelearn.learners.formulas.search.sites import basis

COLUMNS = np.random.default_rng(0).uniform(0.3, 0.9, (3, 12))
SAMPLE = Sample.of(COLUMNS, np.ones(12))
ATOMS = [Term(1.0, (column(j),)) for j in range(3)]

whole_powers = st.sampled_from([1.0, -1.0, 2.0])
powers = whole_powers | st.sampled_from([0.5, -1.5])
columns = st.builds(column, st.integers(0, 2), powers)


def sums_of(factors):
    numbers = st.sampled_from([1.0, -1.0, 0.5, 0.7])
    terms = st.builds(
        lambda *fields: Term(*fields), numbers, st.lists(factors, max_size=2).map(tuple)
    )
    return st.lists(terms, min_size=1, max_size=3).map(tuple)


def with_calls(inner):
    kinds = st.sampled_from([k.GROUP] * 4 + list(FUNCTIONS))
    return st.builds(lambda *fields: Factor(*fields), kinds, sums_of(inner), whole_powers)


expressions = sums_of(st.recursive(columns, with_calls, max_leaves=4))


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def naive(terms):
    def value(f):
        base = COLUMNS[f.column] if f.kind == k.COLUMN else FUNCTIONS[f.kind][1](naive(f.terms))
        return np.where((np.abs(base) > 1e-3) & (np.abs(base) < 50), base, np.nan) ** f.power

    ones = np.ones(COLUMNS.shape[1])
    return sum(
        (t.coefficient * np.prod([ones, *map(value, t.factors)], 0) for t in terms), 0 * ones
    )


def defined(expression):
    values = naive(expression)
    assume(np.isfinite(values).all())
    return pytest.approx(values, rel=1e-7, abs=1e-7)


@given(expressions)
def test_the_kernel_evaluates_like_the_naive_twin(expression):
    expected, program = defined(expression), Program.of(expression)
    for run in (k.run.plain, k.run.compiled):
        trace, _ = run(*program, SAMPLE.columns, SAMPLE.logs, SAMPLE.weights)
        assert trace[k.INNER, 0] == expected


@given(expressions)
@settings(max_examples=50)
def test_the_jacobian_matches_finite_differences(expression):
    expression = loosened(expression, (0, 1))
    defined(expression)
    program = Program.of(expression)
    for row, node in zip(program.run(SAMPLE)[1], np.flatnonzero(program.free), strict=True):
        step = 1e-7 * (np.arange(len(program.numbers)) == node)
        high, low = (
            naive(program._replace(numbers=program.numbers + s).written_into(expression))
            for s in (step, -step)
        )
        assume(np.isfinite(high - low).all())
        assert row == pytest.approx((high - low) / 2e-7 * SAMPLE.weights, rel=1e-3, abs=1e-5)


@given(expressions)
@settings(phases=[Phase.generate])
def test_the_normal_form_and_its_variants_keep_the_values(expression):
    expected = defined(expression)
    for form in variants(normal(expression)):
        assert predict(form, SAMPLE) == expected


@given(expressions)
@settings(max_examples=25, phases=[Phase.generate])
def test_tidying_keeps_the_values(expression):
    expected = defined(expression)
    formula = written(expression, {}, "012", (0, 1, 2))
    assert compute(formula, lambda leaf: COLUMNS[int(leaf.name)]) + np.zeros(12) == expected


def test_free_powers_are_fitted_and_rounded():
    a, b, c = np.random.default_rng(1).uniform(1, 4, (3, 40))
    sample = Sample.of(np.array([a, b, c]), 3 * a * a / np.sqrt(b) + 5 * c)
    start = loosened((Term(1.0, (column(0),)), Term(1.0, (column(2),))), (0, 1, 2))
    *_, best = fit_and_round(start, sample)
    found = {term.factors: term.coefficient for term in best.expression}
    assert found == pytest.approx({(column(0, 2), column(1, -0.5)): 3, (column(2),): 5})


def test_every_entry_of_the_bank_has_the_values_of_its_expression():
    terms = grammar_shelf(ATOMS, COLUMNS, 600)
    for shelf in (terms, *shaped_shelves(grammar_shelf(ATOMS, COLUMNS, 12), waves=2)):
        for entry in range(0, len(shelf.sizes), 5):
            values = naive((shelf.build(entry),))
            known = np.isfinite(values)
            assert shelf.values[entry][known] == pytest.approx(values[known], rel=1e-2, abs=1e-4)


def test_the_grammar_repeats_no_values():
    values = grammar_shelf(ATOMS, COLUMNS, 2000).values
    shapes = np.round(
        values / np.abs(values).max(axis=1, keepdims=True) * np.sign(values[:, :1]), 9
    )
    assert len(np.unique(shapes, axis=0)) > 0.99 * len(values)


@pytest.mark.parametrize("entry", [30, 400, 1500])
def test_the_sketched_ranking_finds_what_full_least_squares_does(entry):
    random = np.random.default_rng(entry)
    shelf = grammar_shelf(ATOMS, random.uniform(1, 3, (3, 64)), 2000)
    bank, known, ones = Bank([shelf]), random.normal(size=(3, 64)), np.ones(64)
    target = bank.values[entry] + known[0] + random.normal(0, 1e-4, 64)
    errors = [np.linalg.lstsq(np.vstack([known, row]).T, target)[1].sum() for row in bank.values]
    best = bank.best(bank.values, ones, basis(known), target)[0]
    assert best.entry == np.argmin(errors * bank.tolls)


def test_a_planted_pair_is_found():
    inputs = np.random.default_rng(0).uniform(1, 5, (3, 64))
    sample, bank = Sample.of(inputs, np.ones(64)), Bank([grammar_shelf(ATOMS, inputs, 2000)])
    wanted = call(k.SIN, ATOMS[:1]), Term(1.0, (column(1), column(2, -1.0)))
    target = predict(wanted, sample)
    pair = bank.best_pairs(bank.values, np.ones(64), basis(np.ones((1, 64))), target)[0]
    assert predict(tuple(bank.term(match.entry) for match in pair), sample) == pytest.approx(target)


@pytest.mark.parametrize(
    ("value", "doubt", "expected"),
    [
        (2.003, 0.002, 2),
        (2.003, 0.0002, 2.003),
        (0.33335, 0.0001, 1 / 3),
        (12.56637, 1e-5, 4 * np.pi),
        (2.357, 0.002, 2.357),
        (0.01, 0.02, 0),
        (1 / 8.314, 1e-14, 1 / 8.314),
    ],
)
def test_a_constant_snaps_only_when_the_data_supports_it(value, doubt, expected):
    assert simplest(value, doubt, spare=1000).value == pytest.approx(expected, rel=1e-12)


def test_compiling_is_not_counted_wherever_it_starts(monkeypatch):
    """Here a first fit to many rows starts it, and it seems to take an hour."""
    now = iter([0, 0, 3600, 3601])
    monkeypatch.setattr(fitting, "time", SimpleNamespace(monotonic=lambda: next(now)))
    monkeypatch.setattr(fitting, "_compiling_seconds", [])
    budget, x = Budget.of(10), np.linspace(1, 2, 100_000)
    fitting.fit((Term(1.0, (column(0),)),), Sample.of(x[None], 2 * x))
    assert not budget.is_late
    assert next(now, None) is None
