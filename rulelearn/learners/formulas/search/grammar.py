"""The small expressions that the search builds with.

A grammar grows them by size, dropping any whose values repeat an earlier one's. The smallest then
go, at several scales, into shapes such as 1 + c*u and sin(c*u).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import (
    FUNCTIONS,
    ONE,
    Term,
    call,
    scaled,
    times,
)
from rulelearn.learners.formulas.rows import Array, Indices


class Production(NamedTuple):
    """A rule of the grammar: what it adds to the size, to the values and to the expression."""

    size: int
    arity: int
    values: Callable[..., Any]
    build: Callable[..., Term]
    size_on_atoms: int | None = None
    """Sums of bare columns are common, and so count for less."""


def _power(size: int, power: float) -> Production:
    return Production(size, 1, lambda u: u**power, lambda u: call(k.GROUP, (u,), power))


def _function(size: int, kind: int, sign: int = 1) -> Production:
    function = FUNCTIONS[kind][1]
    return Production(
        size, 1, lambda u: function(sign * u), lambda u: call(kind, scaled((u,), sign))
    )


_COLUMN_SIZE = 2
_RECIPROCAL = _power(0, -1.0)
_GRAMMAR = (
    Production(0, 2, np.multiply, times),
    _power(1, 2.0),
    _power(3, 0.5),
    Production(3, 2, np.subtract, lambda u, v: call(k.GROUP, (u, *scaled((v,), -1))), 1),
    Production(3, 2, np.add, lambda u, v: call(k.GROUP, (u, v)), 1),
    Production(3, 1, lambda u: 1 + u, lambda u: call(k.GROUP, (ONE, u)), 2),
    Production(3, 1, lambda u: 1 - u, lambda u: call(k.GROUP, (ONE, *scaled((u,), -1))), 2),
    _function(2, k.LOG),
    _function(4, k.EXP, -1),
    _function(3, k.SIN),
    _function(3, k.COS),
    _function(5, k.TAN),
)


class Block(NamedTuple):
    """Expressions that one production makes from earlier ones, which are given by position."""

    production: Production
    operands: Indices
    size: int


@lru_cache(maxsize=8)
def _grow(width: int, count: int, surcharge: int) -> list[Block]:
    """About `count` distinct expressions, which follow the constant 1 and the columns."""
    probes = np.random.default_rng(0).uniform(0.3, 0.9, (width + 1, 3)).astype(complex)
    probes[0] = 1
    sizes = np.array([0] + [_COLUMN_SIZE] * width)
    seen, blocks = _signatures(probes), []
    for size in range(_COLUMN_SIZE, 30):
        for production in (*_GRAMMAR, _RECIPROCAL):
            cost = production.size + surcharge * (production.size > 1)
            if size - production.arity * _COLUMN_SIZE == production.size_on_atoms:
                cost = size - production.arity * _COLUMN_SIZE
            operands = _operands(sizes, size - cost, production.arity)[:, : 8 * count]
            values = production.values(*probes[operands])
            signatures, first = np.unique(_signatures(values), return_index=True)
            new = np.sort(first[np.isfinite(signatures) & ~np.isin(signatures, seen)])
            new = new[: count - len(sizes)]
            blocks.append(Block(production, operands[:, new], size))
            probes, sizes = np.vstack([probes, values[new]]), np.append(sizes, [size] * len(new))
            seen = np.append(seen, signatures)
            if len(sizes) >= count:
                return blocks
    return blocks


def _signatures(probes: NDArray[Any]) -> Array:
    """Equal for expressions that differ only by a constant factor."""
    ratios = (probes[:, 1] + np.e * probes[:, 2]) / probes[:, 0]
    return np.asarray(np.round(np.log(np.abs(ratios)), 9))


def _operands(sizes: Indices, total: int, arity: int) -> Indices:
    if arity == 1:
        return np.flatnonzero((sizes == total) & (sizes > 0))[None]
    pairs = [
        np.reshape(
            np.meshgrid(*(np.flatnonzero(sizes == s) for s in (left, total - left))), (2, -1)
        )
        for left in range(_COLUMN_SIZE, total // 2 + 1)
    ]
    return np.hstack([np.empty((2, 0), np.int64), *pairs])


@dataclass(frozen=True)
class Shape:
    """`outer + function(inner + c*u)`. The scales `c` are as they stand, or over the typical, the
    largest or the smallest size of `u`."""

    size: int
    kind: int
    inner: int = 0
    outer: int = 0
    plain: tuple[float, ...] = (1,)
    typical: tuple[float, ...] = ()
    largest: tuple[float, ...] = ()
    smallest: tuple[float, ...] = ()

    def build(self, argument: Term) -> Term:
        inside = (Term(self.inner), argument) if self.inner else (argument,)
        result = call(self.kind, inside)
        return call(k.GROUP, (Term(self.outer), result)) if self.outer else result


_ANGLES = (1, 2, 0.5, np.pi, 2 * np.pi, np.pi / 180)
_SHAPES = (
    Shape(3, k.GROUP, 1, 0, (1, -1), (0.3, 1, 3, -1), (-0.5, -0.9), (-1.2, -2.5)),
    Shape(4, k.LOG, 0, 0, (1,), (), (0.5,), (2,)),
    Shape(6, k.LOG, 1, 0, (1, -1), (1, 5), (-0.8,)),
    Shape(4, k.EXP, 0, 0, (-1,), (-0.5, -1.5, -4), (3,)),
    Shape(6, k.EXP, 0, -1, (-1,), (-0.4, -1, -2.5)),
    Shape(6, k.EXP, 0, -1, (1,), (0.2, 0.6, 1.5)),
    Shape(7, k.EXP, 0, 1, (1, -1), (-1, -3, 2)),
    Shape(4, k.SIN, 0, 0, _ANGLES, (), (2.5,)),
    Shape(4, k.COS, 0, 0, _ANGLES, (), (1.3,)),
    Shape(6, k.TAN, 0, 0, (1, 0.5, np.pi)),
    Shape(6, k.TANH, 0, 0, (1,), (0.4, 1)),
    Shape(6, k.COSH, 0, 0, (1,), (1,)),
    Shape(7, k.SINH),
    Shape(6, k.ASIN, 0, 0, (1,), (), (0.9,)),
    Shape(7, k.ACOS),
    Shape(6, k.ATAN, 0, 0, (1,), (1,)),
    Shape(5, k.ABS),
)
_WAVES = tuple(Shape(7, kind, plain=(), largest=tuple(range(2, 100))) for kind in (k.SIN, k.COS))


class Shelf(NamedTuple):
    """Expressions of one family, with their values (one row each) and the way to build them."""

    values: NDArray[np.floating[Any]]
    sizes: Indices
    build: Callable[[int], Term]


def grammar_shelf(atoms: Sequence[Term], values: Array, count: int, surcharge: int = 0) -> Shelf:
    """The grammar's smallest expressions in some atoms, where they are finite.

    A surcharge on sums and functions leaves more room for products.
    """
    blocks = _grow(len(atoms), count, surcharge)
    lengths = [1, len(atoms), *(block.operands.shape[1] for block in blocks)]
    sizes = np.repeat([0, _COLUMN_SIZE, *(block.size for block in blocks)], lengths)
    starts = np.cumsum(lengths)[1:]
    values = np.vstack(
        [np.ones(values.shape[1]), values, np.empty((sum(lengths[2:]), values.shape[1]))]
    )
    for block, start, stop in zip(blocks, starts, starts[1:], strict=False):
        values[start:stop] = block.production.values(*values[block.operands])

    def build(index: int) -> Term:
        if index <= len(atoms):
            return atoms[index - 1] if index else ONE
        place = int(np.searchsorted(starts, index, "right")) - 1
        production, operands, _ = blocks[place]
        return production.build(*map(build, operands[:, index - starts[place]]))

    finite = np.flatnonzero(np.abs(values).max(axis=1) < 1e100)
    return Shelf(values[finite], sizes[finite], lambda index: build(finite[index]))


def shaped_shelves(source: Shelf, waves: int = 0) -> Iterator[Shelf]:
    """Every shape around each entry of a shelf, and many frequencies of the first few."""
    magnitudes = np.sort(np.abs(source.values), axis=1)
    units = 1 / magnitudes[:, [magnitudes.shape[1] // 2, -1, 0]]
    yield from (_shaped(shape, source, units) for shape in _SHAPES)
    if waves:
        yield from (_shaped(shape, source, units[:waves]) for shape in _WAVES)


def _shaped(shape: Shape, source: Shelf, units: Array) -> Shelf:
    grids = shape.plain, shape.typical, shape.largest, shape.smallest
    which = [place for place, grid in enumerate(grids) for _ in grid]
    scales = np.column_stack([np.ones(len(units)), units])[:, which] * sum(grids, ())
    arguments = (scales[:, :, None] * source.values[: len(units), None]).astype(np.float32)
    values = FUNCTIONS[shape.kind][1](arguments + shape.inner) + shape.outer

    def build(index: int) -> Term:
        (argument,) = scaled((source.build(index // len(which)),), float(scales.flat[index]))
        return shape.build(argument)

    sizes = source.sizes[: len(units), None] + shape.size + np.minimum(which, 1)
    return Shelf(values.reshape(scales.size, -1), sizes.ravel(), build)
