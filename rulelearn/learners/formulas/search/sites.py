"""The places in an expression where it can change, and the values wanted at each.

The target is carried down from the top, through the inverse of each function on the way. Where
there is no inverse, a step along the tangent stands in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeAlias, TypeVar

import numpy as np

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import ONE, Put, Sum, call, put_within
from rulelearn.learners.formulas.algebra.fitting import Program, Sample
from rulelearn.learners.formulas.algebra.kernels import ADJOINT, BASE, INNER, VALUE
from rulelearn.learners.formulas.rows import Array
from rulelearn.learners.formulas.search.grammar import Shelf

Place = TypeVar("Place")
Proposal: TypeAlias = tuple[float, Callable[[], Sum]]
"""A merit (lower is better), and the expression, to be built only if its turn comes."""

_INVERSES: dict[int, Callable[[Array], tuple[Array, Array | float]]] = {
    k.GROUP: lambda y: (y, 1.0),
    k.EXP: lambda y: (np.log(y), y),
    k.LOG: lambda y: (np.exp(y), np.exp(-y)),
    k.TANH: lambda y: (np.arctanh(y), 1 - y * y),
    k.ASIN: lambda y: (np.sin(y), 1 / np.cos(y)),
    k.ACOS: lambda y: (np.cos(y), -1 / np.sin(y)),
    k.ATAN: lambda y: (np.tan(y), np.cos(y) ** 2),
}
"""From a function's result, its argument and its slope there."""


@dataclass(frozen=True, eq=False)
class Site:
    """A sum within an expression. Changing it by `d` changes the weighted whole by `slope * d`."""

    terms: Sum
    put: Put
    node: int
    term_nodes: list[int]
    wanted: Array
    slope: Array


class Anatomy:
    """An expression with the values of all its parts on a sample."""

    def __init__(self, expression: Sum, sample: Sample, random: Random) -> None:
        self.expression, self.sample, self._random = expression, sample, random
        self.program = Program.of(expression)
        self.trace, jacobian = self.program.run(sample)
        self._jacobian = np.where(np.abs(jacobian) < 1e150, jacobian, 0)
        count = len(self.program.nodes)
        self.children: list[list[int]] = [[] for _ in range(count)]
        self._ends = list(range(1, count + 1))
        for node, parent in reversed(list(enumerate(self.program.nodes[:, 1].tolist()))[1:]):
            self.children[parent].insert(0, node)
            self._ends[parent] = max(self._ends[parent], self._ends[node])
        top = Site(expression, tuple, 0, self.children[0], sample.target, sample.weights)
        self.sites = list(self._sites_from(top))

    def some(self, places: Sequence[Place], most: int) -> list[Place]:
        """A few places at random, so that a move costs the same on a long expression."""
        return self._random.sample(places, min(most, len(places)))

    def derivatives(self, without: int | None = None) -> Array:
        """How the weighted whole changes with each free number, except those under a node."""
        if without is None:
            return self._jacobian
        nodes = np.flatnonzero(self.program.free)
        return self._jacobian[(nodes < without) | (nodes >= self._ends[without])]

    def term_values(self, terms: Sum) -> Array:
        """The values of other terms on the same sample."""
        program = Program.of(terms)
        return np.asarray(program.run(self.sample)[0][VALUE, program.nodes[:, 1] == 0][1:])

    def parts(self) -> Shelf:
        """The expression's own sums and terms."""
        parts, values = [ONE], [np.ones(len(self.sample))]
        for site in self.sites:
            for term, node in zip(site.terms, site.term_nodes, strict=True):
                if term.factors:
                    parts.append(term)
                    values.append(self.trace[VALUE, node])
            if len(site.terms) > 1:
                parts.append(call(k.GROUP, site.terms))
                values.append(self.trace[INNER, site.node])
        return Shelf(np.array(values), np.full(len(parts), 2), parts.__getitem__)

    def wanted_term(self, site: Site, term: int) -> Array:
        """What a term should be, if it alone were to change."""
        others = self.trace[INNER, site.node] - self.trace[VALUE, site.term_nodes[term]]
        return np.asarray(site.wanted - others)

    def _sites_from(self, site: Site) -> Iterator[Site]:
        yield site
        for t, (term, term_node) in enumerate(zip(site.terms, site.term_nodes, strict=True)):
            for f, (factor, node) in enumerate(
                zip(term.factors, self.children[term_node], strict=True)
            ):
                if factor.terms:
                    put = put_within(site.put, site.terms, t, f)
                    wanted, slope = self._carried_down(site, t, factor.kind, factor.power, node)
                    inner = Site(factor.terms, put, node, self.children[node], wanted, slope)
                    yield from self._sites_from(inner)

    def _carried_down(
        self, site: Site, term: int, kind: int, power: float, node: int
    ) -> tuple[Array, Array]:
        residual = self.sample.weights * (self.sample.target - self.trace[INNER, 0])
        slope = self.trace[ADJOINT, node]
        wanted = self.trace[INNER, node] + residual / slope
        if kind in _INVERSES and power:
            wanted_term = self.wanted_term(site, term)
            ratio = wanted_term / self.trace[VALUE, site.term_nodes[term]]
            base = self.trace[BASE, node] * ratio ** (1 / power)
            argument, steepness = _INVERSES[kind](base)
            true_slope = site.slope * wanted_term * power * steepness / base
            known = np.isfinite(argument * true_slope)
            wanted, slope = np.where(known, argument, wanted), np.where(known, true_slope, slope)
        usable = (np.abs(wanted) < 1e100) & (np.abs(slope) < 1e100)
        return np.where(usable, wanted, 0), np.where(usable, slope, 0)


def first(proposals: Iterable[Proposal], count: int, skip: int = 0) -> Iterator[Sum]:
    """The expressions of the most promising proposals."""
    ordered = sorted(proposals, key=lambda proposal: proposal[0])
    return (build() for _, build in ordered[skip : skip + count])


def basis(*rows: Array) -> Array:
    """Orthonormal columns that span these rows."""
    return np.asarray(np.linalg.qr(np.vstack(rows).T).Q)


def beyond(known: Array, vector: Array) -> float:
    """The log of the length of what a basis leaves of a vector."""
    return float(np.log(np.linalg.norm(vector - known @ (vector @ known))))


def regress(rows: Array, target: Array) -> Array:
    """The least-squares coefficients, or zeros where there are none."""
    lengths = np.abs(rows).max(axis=1) + 1e-300
    if not np.isfinite(lengths.sum() + target.sum()):
        return np.zeros(len(rows))
    return np.asarray(np.linalg.lstsq(rows.T / lengths, target, rcond=1e-11)[0] / lengths)
