"""Rows to fit, and the fitting of an expression's numbers to them."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Rows
from rulelearn.engine.compiling import Function, Kernel
from rulelearn.learners.formulas.algebra import descent, kernels
from rulelearn.learners.formulas.algebra.expressions import Factor, Sum, Term, column, normal
from rulelearn.learners.formulas.algebra.kernels import COLUMN, GROUP, INNER, TERM
from rulelearn.learners.formulas.rows import Array, Indices, Mask

CHUNK_ROWS = 8192
"""A trace takes much room, so it is made for this many rows at a time."""

EXACT = 1e-14
"""A relative error that floating point alone can explain."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Complete rows of numbers; `columns[j]` is input `j`.

    The weights make the target's length 1, so the length of the weighted residuals is a relative
    error. `noise` is the error that the true law is expected to have.
    """

    columns: Array
    target: Array
    weights: Array
    used: tuple[int, ...]
    """The columns that a search may use."""
    positive: tuple[int, ...]
    """The columns that may take any power."""
    noise: float = EXACT

    @classmethod
    def of(cls, columns: Array, target: Array) -> Sample:
        positive = tuple(np.flatnonzero((columns >= 0).all(axis=1)).tolist())
        rows = np.ascontiguousarray(columns), np.ascontiguousarray(target)
        ones = np.ones(len(target))
        return cls(*rows, ones, tuple(range(len(columns))), positive).weighted(ones)

    def __len__(self) -> int:
        return len(self.target)

    @cached_property
    def logs(self) -> Array:
        return np.where(self.columns == 0, -1e4, np.log(np.abs(self.columns)))

    @cached_property
    def loose(self) -> tuple[int, ...]:
        return tuple(j for j in self.used if j in self.positive)

    def weighted(self, weights: Array) -> Sample:
        return replace(self, weights=weights / (np.linalg.norm(weights * self.target) or 1.0))

    def take(self, rows: Rows) -> Sample:
        columns = np.ascontiguousarray(self.columns[:, rows])
        return replace(self, columns=columns, target=self.target[rows]).weighted(self.weights[rows])


class Program(NamedTuple):
    """An expression laid out for the kernels."""

    nodes: Indices
    numbers: Array
    free: Mask

    @classmethod
    def of(cls, expression: Sum) -> Program:
        nodes, numbers, free = [GROUP, 0, 0], [1.0], [False]

        def add(terms: Sum, parent: int) -> None:
            for term in terms:
                place = len(numbers)
                nodes.extend((TERM, parent, 0))
                numbers.append(term.coefficient)
                free.append(term.free)
                for factor in term.factors:
                    nodes.extend((factor.kind, place, factor.column))
                    numbers.append(factor.power)
                    free.append(factor.free)
                    if factor.terms:
                        add(factor.terms, len(numbers) - 1)

        add(expression, 0)
        return cls(np.array(nodes, np.int64).reshape(-1, 3), np.array(numbers), np.array(free))

    def written_into(self, expression: Sum) -> Sum:
        """The expression that this was made from, with the present numbers."""
        numbers, free = iter(self.numbers[1:].tolist()), iter(self.free[1:].tolist())

        def rebuilt(terms: Sum) -> Sum:
            result = []
            for term in terms:
                coefficient, is_free, factors = next(numbers), next(free), []
                for kind, argument, _, _, index in term.factors:
                    power, loose = next(numbers), next(free)
                    factors.append(
                        Factor(kind, argument and rebuilt(argument), power, loose, index)
                    )
                result.append(Term(coefficient, tuple(factors), is_free))
            return tuple(result)

        return rebuilt(expression)

    @property
    def has_free_powers(self) -> bool:
        return bool(self.nodes[self.free, 0].any())

    def run(self, sample: Sample) -> tuple[Array, Array]:
        """The trace of every node, and the weighted derivative by each free number."""
        run = _sized(kernels.run, 2 * len(self.nodes) * len(sample))
        return run(*self, sample.columns, sample.logs, sample.weights)

    def fitted(self, sample: Sample, tolerance: float) -> tuple[Program, float]:
        """With the numbers that fit best nearby, and their error."""
        descend = _sized(descent.descend, 12 * len(self.nodes) * len(sample))
        rows = sample.columns, sample.logs, sample.weights, sample.target
        numbers, squares = descend(*self, *rows, tolerance)
        return Program(self.nodes, numbers, self.free), math.sqrt(squares)

    def rounded(self, sample: Sample, allowance: float) -> Program:
        round_powers = _sized(descent.round_powers, 2 * len(self.nodes) * len(sample))
        rows = sample.columns, sample.logs, sample.weights
        return Program(self.nodes, *round_powers(*self, *rows, allowance))


_compiling_seconds: list[float] = []


def clock() -> float:
    """Seconds, less those spent compiling, so that a first run searches as long as any other."""
    return time.monotonic() - sum(_compiling_seconds)


def _sized(kernel: Kernel[Function], steps: float) -> Function:
    if (function := kernel.sized(steps)) is not kernel.plain:
        compile_kernels()
    return function


def compile_kernels() -> None:
    """Have all the kernels ready."""
    if _compiling_seconds:
        return
    start = time.monotonic()
    sample, program = Sample.of(np.ones((1, 2)), np.ones(2)), Program.of((Term(1.0),))
    rows = sample.columns, sample.logs, sample.weights
    kernels.run.sized(math.inf)(*program, *rows)
    descent.descend.compiled(*program, *rows, sample.target, 1.0)
    descent.round_powers.compiled(*program, *rows, 1.0)
    _compiling_seconds.append(time.monotonic() - start)


class Fit(NamedTuple):
    """`error` is relative, and enlarged to allow for the numbers that were fitted."""

    expression: Sum
    error: float
    parameters: int


def predict(expression: Sum, sample: Sample) -> Array:
    if len(sample) > CHUNK_ROWS:
        starts = range(0, len(sample), CHUNK_ROWS)
        return np.concatenate(
            [predict(expression, sample.take(slice(s, s + CHUNK_ROWS))) for s in starts]
        )
    program = Program.of(expression)
    return np.asarray(program._replace(free=program.free & False).run(sample)[0][INNER, 0])


def fit(expression: Sum, sample: Sample, tolerance: float = 1e-5) -> Fit:
    """Fit the free numbers, and change nothing else."""
    return _result(expression, *Program.of(expression).fitted(sample, tolerance), sample)


def _result(expression: Sum, program: Program, error: float, sample: Sample) -> Fit:
    parameters = int(np.count_nonzero(program.free))
    spare = max(len(sample) - parameters, parameters <= 1)
    error = error * math.sqrt(len(sample) / spare) if spare > 0 else math.inf
    return Fit(program.written_into(expression), max(error, EXACT), parameters)


def fit_and_round(expression: Sum, sample: Sample) -> Iterator[Fit]:
    """The fit with the powers rounded that cost little to round, and then with all rounded."""
    tolerance = 0.02 if sample.noise < 1e-6 else 1 / len(sample)
    program, error = Program.of(expression).fitted(sample, tolerance)
    if not program.has_free_powers:
        yield _result(expression, program, error, sample)
    misfit = max(error**2 - sample.noise**2, 0)
    for allowance in (0.5 * misfit + 9 * sample.noise**2 / len(sample), math.inf):
        if not (program.has_free_powers and error < 2):
            return
        expression = normal(program.rounded(sample, allowance).written_into(expression))
        program, error = Program.of(expression).fitted(sample, tolerance)
        yield _result(expression, program, error, sample)


def loosened(terms: Sum, columns: tuple[int, ...]) -> Sum:
    """With a free power of each of these columns in every term, and of each rooted bracket."""
    return tuple([_loosened_term(term, columns) for term in terms]) if columns else terms


def _loosened_term(term: Term, columns: tuple[int, ...]) -> Term:
    absent, factors = dict.fromkeys(columns if term.free else ()), []
    for factor in term.factors:
        if factor.kind == COLUMN and factor.column in absent:
            del absent[factor.column]
            factor = column(factor.column, factor.power, True)
        elif factor.terms:
            free = factor.free or factor.power % 1 != 0
            factor = Factor(factor.kind, loosened(factor.terms, columns), factor.power, free)
        factors.append(factor)
    return Term(term.coefficient, (*factors, *[column(j, 0.0, True) for j in absent]), term.free)
