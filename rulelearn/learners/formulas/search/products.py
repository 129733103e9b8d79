"""Moves that change a term's factors. Taking logs makes that a linear problem in their powers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from rulelearn.learners.formulas.algebra.expressions import (
    Factor,
    Sum,
    Term,
    column,
    normal,
    scaled,
    spliced,
)
from rulelearn.learners.formulas.algebra.fitting import predict
from rulelearn.learners.formulas.algebra.kernels import EXP, GROUP, VALUE
from rulelearn.learners.formulas.rows import Array
from rulelearn.learners.formulas.search.bank import Bank, Match
from rulelearn.learners.formulas.search.sites import Anatomy, Proposal, Site, basis, beyond, regress


def multiply(anatomy: Anatomy, bank: Bank, replacing: bool = False) -> Iterator[Proposal]:
    """Give a term a new factor from the bank, perhaps in place of one or all of its own."""
    for product in _products(anatomy, replacing, most=3):
        yield from product.with_factor(bank)


def multiply_twice(anatomy: Anatomy, bank: Bank) -> Iterator[Proposal]:
    for product in _products(anatomy, True, most=1):
        yield from product.with_two_factors(bank)


def drop_factor(anatomy: Anatomy) -> Iterator[Proposal]:
    for product in _products(anatomy, True, most=6):
        yield product.with_no_more()


def _products(anatomy: Anatomy, replacing: bool, most: int) -> Iterator[Product]:
    places = []
    for site in anatomy.sites:
        for t, term in enumerate(site.terms):
            compound = tuple(f for f, factor in enumerate(term.factors) if factor.terms)
            choices = [(f,) for f in compound] + [compound] * (len(compound) > 1)
            places += [(site, t, dropped) for dropped in (choices if replacing else [()])]
    return (Product(anatomy, *place) for place in anatomy.some(places, most))


class Product:
    """A term to be rebuilt without some of its factors, and with new powers of the columns."""

    def __init__(
        self, anatomy: Anatomy, site: Site, term: int = 0, dropped: tuple[int, ...] = ()
    ) -> None:
        self._site, self._term, self._sample = site, term, anatomy.sample
        node, factors = site.term_nodes[term], site.terms[term].factors
        nodes = anatomy.children[node]
        kept = [f for f, factor in enumerate(factors) if factor.terms and f not in dropped]
        self._kept = tuple(factors[f] for f in kept)
        wanted = anatomy.wanted_term(site, term)
        self._weights = site.slope * wanted
        rest = wanted / anatomy.trace[VALUE, [nodes[f] for f in kept]].prod(axis=0)
        self._target = _logs(rest) * self._weights
        logs = self._sample.logs[list(self._sample.used)]
        self._monomial = np.vstack([np.ones(len(rest)), logs]) * self._weights
        gone = node if not kept else nodes[dropped[0]] if dropped else None
        self._known = basis(self._monomial, anatomy.derivatives(without=gone))

    def with_no_more(self) -> Proposal:
        return beyond(self._known, self._target), self._completed

    def with_factor(self, bank: Bank, each_family: bool = False) -> Iterator[Proposal]:
        """A power of an entry, or the exponential of a multiple of one."""
        problem = self._weights, self._known, self._target
        for match in bank.best(bank.logs, *problem, each_family):
            yield match.merit, partial(self._with_powers, bank, match)
        for match in bank.best(bank.values, *problem)[:3]:
            yield match.merit + 0.15, partial(self._with_exponential, bank, match)

    def with_two_factors(self, bank: Bank) -> Iterator[Proposal]:
        for pair in bank.best_pairs(bank.logs, self._weights, self._known, self._target):
            yield pair[0].merit, partial(self._with_powers, bank, *pair)

    def _with_powers(self, bank: Bank, *matches: Match) -> Sum:
        return self._completed(*(self._power(bank.term(m.entry), m.coefficient) for m in matches))

    def _power(self, base: Term, power: float) -> Factor:
        values, power = predict((base,), self._sample), _moderate(power)
        if values.min() < 0 < values.max():
            return Factor(GROUP, (base,), float(round(power) or np.sign(power)))
        return Factor(GROUP, scaled((base,), float(np.sign(values.sum()))), power, True)

    def _with_exponential(self, bank: Bank, match: Match) -> Sum:
        argument = bank.term(match.entry)
        ratio = match.coefficient / np.abs(predict((argument,), self._sample)).max()
        return self._completed(Factor(EXP, scaled((argument,), float(ratio))))

    def _completed(self, *new: Factor) -> Sum:
        """The whole expression, the term having these factors and the best powers of columns."""
        sample, site = self._sample, self._site
        rest = self._target - _logs(predict((Term(1.0, new),), sample)) * self._weights
        powers = map(_moderate, regress(self._monomial, rest)[1:].tolist())
        monomial = tuple(
            column(j, power, True) if j in sample.positive else column(j, float(round(power)))
            for j, power in zip(sample.used, powers, strict=True)
        )
        factors = monomial + self._kept + new
        values = predict((Term(1.0, factors),), sample) * site.slope
        term = Term(float(values @ self._weights / (values @ values)), factors)
        return normal(site.put(spliced(site.terms, self._term, term)))


def _moderate(power: float) -> float:
    return min(max(power, -14.0), 14.0) if power == power else 0.0


def _logs(values: Array) -> Array:
    logs = np.log(np.abs(values))
    return np.where(np.isfinite(logs), logs, 0)
