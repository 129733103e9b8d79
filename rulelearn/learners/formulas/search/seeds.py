"""Where a search starts, and the banks that it draws on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

import numpy as np

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import (
    ONE,
    Factor,
    Sum,
    Term,
    bare,
    call,
    column,
    times,
)
from rulelearn.learners.formulas.algebra.fitting import Sample, loosened, predict
from rulelearn.learners.formulas.search.additions import rebuild_sum, two_terms
from rulelearn.learners.formulas.search.bank import Bank
from rulelearn.learners.formulas.search.grammar import Shelf, grammar_shelf, shaped_shelves
from rulelearn.learners.formulas.search.products import Product
from rulelearn.learners.formulas.search.sites import Anatomy, first

_SMALL_TERMS, _SMALL_ARGUMENTS = 2500, 100
_LARGE_TERMS, _LARGE_ARGUMENTS = 15_000, 1000
_MOTIF_TERMS, _MOTIF_ARGUMENTS = 600, 30


class Banks:
    """Small expressions in the sample's columns and some motifs. Each bank is built when needed."""

    def __init__(self, sample: Sample, motifs: Sequence[Term]) -> None:
        self._atoms = [*(bare(j) for j in sample.used), *motifs]
        self._values = np.array([predict((atom,), sample) for atom in self._atoms])
        self._width = len(sample.used)
        # The cost of a bank grows with its rows, and more rows mean noise, which hides the rare.
        self._share = min(1, 64 / len(sample), len(sample) / 32)

    @cached_property
    def terms(self) -> Shelf:
        return grammar_shelf(self._atoms, self._values, int(_SMALL_TERMS * self._share**0.5))

    @cached_property
    def quadratic(self) -> Shelf:
        """The constant, the atoms and their products in pairs."""
        atoms = [ONE, *self._atoms]
        values = np.vstack([np.ones_like(self._values[0]), self._values])
        left, right = np.triu_indices(len(atoms))
        sizes = 2 * (np.sign(left) + np.sign(right))
        return Shelf(
            values[left] * values[right], sizes, lambda n: times(atoms[left[n]], atoms[right[n]])
        )

    @cached_property
    def small(self) -> Bank:
        return self._bank(self.terms, _SMALL_ARGUMENTS, waves=3 if self._width < 3 else 0)

    @cached_property
    def large(self) -> Bank:
        terms = grammar_shelf(self._atoms, self._values, int(_LARGE_TERMS * self._share))
        return self._bank(terms, int(_LARGE_ARGUMENTS * self._share), waves=self._width + 1)

    def of_each_motif(self) -> Iterator[Bank]:
        """With a single atom, a small bank reaches deep."""
        for place in range(self._width, len(self._atoms)):
            atom = self._atoms[place : place + 1], self._values[place : place + 1]
            arguments = grammar_shelf(*atom, _MOTIF_ARGUMENTS, surcharge=1)
            yield Bank([grammar_shelf(*atom, _MOTIF_TERMS), *shaped_shelves(arguments, waves=2)])

    def _bank(self, terms: Shelf, arguments: int, waves: int) -> Bank:
        shelf = grammar_shelf(self._atoms, self._values, arguments, surcharge=1)
        return Bank([terms, *shaped_shelves(shelf, waves)])


def plain_seeds(sample: Sample, random: Random) -> list[Sum]:
    """A constant, a power law, and a plane with and without its constant."""
    plain = Anatomy((ONE,), sample, random)
    plane = tuple(bare(j) for j in sample.used)
    return [(ONE,), Product(plain, plain.sites[0]).with_no_more()[1](), plane, (ONE, *plane)]


def seeds(sample: Sample, banks: Banks, random: Random) -> Iterator[Sum]:
    """The best product or sum that the banks offer, alone and inside each frame."""
    yield from plain_seeds(sample, random)
    plain = Anatomy((ONE,), sample, random)
    product = Product(plain, plain.sites[0])
    for bank in banks.of_each_motif():
        yield from first(product.with_factor(bank, each_family=True), 20)
        yield from first(product.with_two_factors(bank), 5)
    yield from _oscillations(sample)
    yield from first(product.with_factor(banks.small), 6)
    yield from first(product.with_two_factors(banks.small), 3)
    yield from first(two_terms(plain, plain.sites[0], banks.small), 3)
    power_law = [factor for term in product.with_no_more()[1]() for factor in term.factors]
    for frame in _frames(sample, random):
        yield from _filled(Anatomy(frame, sample, random), banks, power_law)
    yield from first(product.with_factor(banks.large), 4)
    for expression in first(product.with_factor(banks.large, each_family=True), 18):
        yield from (expression, loosened(expression, sample.loose))
    yield from first(product.with_two_factors(banks.large), 3)


def _oscillations(sample: Sample) -> Iterator[Sum]:
    """Each column's strongest wave in the periodogram: steady, on a slope, and dying away."""
    centred = sample.target - sample.target.mean()
    for j in sample.used:
        x, line = sample.columns[j], (column(j),)
        speeds = np.linspace(2, 1.5 * len(x), 200) / (np.ptp(x) or 1)
        waves = np.exp(1j * np.outer(speeds, x)) @ centred * 2 / len(x)
        best = int(np.abs(waves).argmax())
        if abs(waves[best]) ** 2 > 0.4 * centred.var():
            angle = Term(float(speeds[best]), line), Term(-float(np.angle(waves[best])))
            wave = Term(float(abs(waves[best])), (Factor(k.COS, angle),))
            level, slight = Term(float(sample.target.mean())), Term(float(-1e-3 * speeds[0]), line)
            yield from ((level, wave), (level, wave, slight))
            yield level, times(wave, call(k.EXP, (slight,)))


def _frames(sample: Sample, random: Random) -> Iterator[Sum]:
    """Each is an offset plus a function or power of a placeholder."""
    low, high = float(sample.target.min()), float(sample.target.max())
    peak, margin = max(-low, high), (high - low) * 10 ** random.uniform(-2.5, -0.5)
    offsets = [low - margin, high + margin]
    offsets += [unit for unit in (1.0, -1.0) if peak < 100 and not low < unit < high]
    frames = [(0.0, k.GROUP, power) for power in (1.0, -1.0, 0.5, -0.5)] + [(0.0, k.EXP, 1.0)]
    frames += [(0.0, k.LOG, 1.0)] * (peak < 30)
    frames += [(0.0, kind, 1.0) for kind in (k.ACOS, k.ASIN, k.ATAN) if peak <= np.pi]
    frames += [(offset, kind, 1.0) for offset in offsets for kind in (k.GROUP, k.EXP)]
    for offset, kind, power in frames:
        sign = -1.0 if kind in (k.GROUP, k.EXP) and sample.target.mean() < offset else 1.0
        yield Term(sign, (Factor(kind, (Term(0.5),), power),)), Term(offset, (), False)


def _filled(frame: Anatomy, banks: Banks, power_law: list[Factor]) -> Iterator[Sum]:
    outer, offset = frame.expression
    kind, power, site = outer.factors[0].kind, outer.factors[0].power, frame.sites[1]
    product = Product(frame, site)
    yield product.with_no_more()[1]()
    yield from first(rebuild_sum(frame, site, banks.quadratic), 1)
    if kind != k.GROUP or offset.coefficient:
        yield from first(product.with_factor(banks.small), 2)
    if kind != k.GROUP or not offset.coefficient:
        yield from first(rebuild_sum(frame, site, banks.terms), 2)
    if kind == k.GROUP and not offset.coefficient:
        whole = tuple(column(f.column, float(round(f.power / power))) for f in power_law)
        yield from first(rebuild_sum(frame, site, banks.terms, Term(1.0, whole)), 2)
