"""Moves that change the terms of a sum."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import ONE, Sum, Term, normal, spliced, times
from rulelearn.learners.formulas.algebra.fitting import loosened, predict
from rulelearn.learners.formulas.algebra.kernels import VALUE
from rulelearn.learners.formulas.rows import Array
from rulelearn.learners.formulas.search.bank import Bank, Match
from rulelearn.learners.formulas.search.grammar import Shelf
from rulelearn.learners.formulas.search.sites import Anatomy, Proposal, Site, basis, beyond, regress

_MOST_SELECTED = 24
_MOST_KEPT = 12
_TERM_TOLL = 0.7


def add_term(anatomy: Anatomy, bank: Bank, loose: tuple[int, ...] = ()) -> Iterator[Proposal]:
    """Add an entry of the bank to a sum, alone or times one of its terms, and let the powers of
    the loose columns change."""

    def build(site: Site, multiplier: Term, match: Match) -> Sum:
        new = times(multiplier, bank.term(match.entry))
        return loosened(_with_terms(anatomy, site, (*site.terms, new)), loose)

    for site in anatomy.some(anatomy.sites, 2):
        values = anatomy.trace[VALUE, site.term_nodes] * site.slope
        powers = values[:, None] * anatomy.sample.logs[list(loose)]
        known = basis(anatomy.derivatives(), values, powers.reshape(-1, len(site.slope)))
        long = [
            (term, row)
            for term, row in zip(site.terms, values, strict=True)
            if len(term.factors) > 1 or any(factor.terms for factor in term.factors)
        ]
        for multiplier, row in [(ONE, site.slope), *anatomy.some(long, 2)]:
            for match in bank.best(bank.values, row, known, site.slope * site.wanted):
                yield match.merit, partial(build, site, multiplier, match)


def two_terms(anatomy: Anatomy, site: Site, bank: Bank) -> Iterator[Proposal]:
    """Replace a sum by a constant and two entries of the bank."""
    known = basis(site.slope[None])
    for pair in bank.best_pairs(bank.values, site.slope, known, site.slope * site.wanted):
        terms = (ONE, *(bank.term(match.entry) for match in pair))
        yield pair[0].merit, partial(_with_terms, anatomy, site, terms)


def drop_term(anatomy: Anatomy) -> Iterator[Proposal]:
    def build(site: Site, t: int) -> Sum:
        rest = _with_terms(anatomy, site, spliced(site.terms, t))
        return loosened(rest, anatomy.sample.loose)

    for site in anatomy.sites:
        values = anatomy.trace[VALUE, site.term_nodes] * site.slope
        for t, node in enumerate(site.term_nodes if len(site.terms) > 1 else ()):
            known = basis(anatomy.derivatives(without=node), np.delete(values, t, 0))
            yield beyond(known, values[t]), partial(build, site, t)


def rebuild_sum(
    anatomy: Anatomy, site: Site, shelf: Shelf, times_: Term = ONE
) -> Iterator[Proposal]:
    """Replace a sum by a sparse one: select too many terms, then drop the needless again."""

    def build(entries: list[int]) -> Sum:
        return _with_terms(anatomy, site, tuple(times(times_, shelf.build(e)) for e in entries))

    rows = shelf.values * (predict((times_,), anatomy.sample) * site.slope)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    rows = np.where((lengths > 0) & (lengths < np.inf), rows / lengths, 0)
    target = site.wanted * site.slope
    chosen = _select(
        rows, target, np.exp(-0.03 * shelf.sizes), min(_MOST_SELECTED, len(target) // 3)
    )
    for error, entries in _eliminate(rows, target, chosen):
        yield (
            np.log(error + anatomy.sample.noise) + _TERM_TOLL * len(entries),
            partial(build, entries),
        )


def _with_terms(anatomy: Anatomy, site: Site, terms: Sum) -> Sum:
    """The whole expression, with these terms at the site and scaled to give what it wants."""
    values = anatomy.term_values(terms)
    ratios = regress(values * site.slope, site.wanted * site.slope).tolist()
    pairs = zip(terms, ratios, strict=True)
    return normal(site.put(tuple(Term(t.coefficient * ratio, t.factors) for t, ratio in pairs)))


def _select(rows: Array, target: Array, favour: Array, most: int) -> list[int]:
    """Orthogonal least squares (Chen, Billings and Luo, 1989) over rows of length 1."""
    left, residual, chosen = np.ones(len(rows)), target, list[int]()
    directions = np.empty((0, len(target)))
    while len(chosen) < most and residual @ residual > 1e-22 * (target @ target):
        best = int(np.argmax(favour * (rows @ residual) ** 2 / np.maximum(left, 1e-13)))
        direction = rows[best]
        for _ in range(2):  # Once leaves too much rounding behind.
            direction = direction - directions @ direction @ directions
        if not direction @ direction > 1e-18:
            break
        direction = direction / np.linalg.norm(direction)
        chosen, directions = [*chosen, best], np.vstack([directions, direction])
        residual = residual - direction * (direction @ residual)
        left -= (rows @ direction) ** 2
    return chosen


def _eliminate(rows: Array, target: Array, chosen: list[int]) -> Iterator[tuple[float, list[int]]]:
    """Ever smaller subsets with their errors, each without the term least missed."""
    while chosen:
        q, r = np.linalg.qr(rows[chosen].T)
        inverse, fit = np.linalg.inv(r), target @ q
        if len(chosen) <= _MOST_KEPT:
            yield float(np.linalg.norm(target - q @ fit)), chosen
        weakest = int(np.argmin((inverse @ fit) ** 2 / np.square(inverse).sum(axis=1)))
        chosen = chosen[:weakest] + chosen[weakest + 1 :]
