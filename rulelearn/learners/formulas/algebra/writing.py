"""An expression as a person would write it: the shortest of its equal forms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import sympy
from sympy.core.parameters import distribute

from rulelearn.language.symbolic import from_sympy, to_sympy
from rulelearn.language.terms import Call, Chain, Column, Formula
from rulelearn.learners.formulas.algebra.expressions import FUNCTIONS, Factor, Sum, columns_of
from rulelearn.learners.formulas.algebra.kernels import COLUMN, GROUP

_LONGEST_REWRITTEN = 45


def written(
    expression: Sum,
    formulas: Mapping[float, Formula] | None,
    names: Sequence[str],
    positive: Sequence[int],
    is_exact: bool = True,
) -> Formula:
    """`formulas` says how to write the numbers that are not whole or halves. Without it, nothing
    is tidied. Fractions give way to decimals beside other decimals, and in an inexact law."""
    symbols = [sympy.Symbol(name, positive=j in positive or None) for j, name in enumerate(names)]
    has_decimals = any(isinstance(f, float) and f % 1 for f in (formulas or {}).values())
    as_decimals = has_decimals or not (is_exact and columns_of(expression))
    # SymPy spreads a float over a bracket and never takes one out, so symbols stand in for them.
    stand_ins: dict[sympy.Expr, sympy.Expr] = {}

    def number(value: float, is_power: bool) -> sympy.Expr:
        is_plain = (2 * value).is_integer() and abs(value) < 1e6
        exact = sympy.Rational(value) if is_plain else to_sympy((formulas or {}).get(value, value))
        if as_decimals and exact.is_Rational and exact.q > 1 and 1000 % exact.q == 0:
            stays = exact.q <= 4 and (is_power or (abs(exact.p) == 1 and columns_of(expression)))
            exact = exact if stays else sympy.Float(value)
        if not exact.is_Float:
            return exact
        stand_in = stand_ins.setdefault(
            abs(exact), sympy.Dummy(f"#{len(stand_ins)}", positive=True)
        )
        return stand_in if value > 0 else -stand_in

    def factor(part: Factor) -> sympy.Expr:
        base = symbols[part.column] if part.kind == COLUMN else total(part.terms)
        if part.kind not in (COLUMN, GROUP):
            function = to_sympy(Call(FUNCTIONS[part.kind][0], (Column("u"),))).func
            base = function(base)
        return base ** number(part.power, True)

    def total(terms: Sum) -> sympy.Expr:
        kept = (term for term in terms if term.coefficient)
        return sympy.Add(
            *(sympy.Mul(number(t.coefficient, False), *map(factor, t.factors)) for t in kept)
        )

    shortest = tidy(total(expression)) if formulas is not None else total(expression)
    with distribute(False):
        return from_sympy(shortest.xreplace({symbol: value for value, symbol in stand_ins.items()}))


def tidy(expression: sympy.Expr) -> sympy.Expr:
    """From the inside out, put each part in the shortest form that a rewrite reaches."""
    if expression.is_Atom or expression.is_number:
        return expression
    best = expression.func(*map(tidy, expression.args))
    while (length := _length(best)) < _LONGEST_REWRITTEN:
        shortest = min(dict.fromkeys(_rewrites(best)), key=_length, default=best)
        if _length(shortest) >= length - 1e-9:
            break
        best = shortest
    return best


def _length(expression: sympy.Expr) -> float:
    """The symbols in its text. Brackets count too, and fractions within fractions most."""

    def marks(formula: Formula, below: bool) -> float:
        match formula:
            case Chain(first, rest) if rest[0][0] in "+-":
                return 0.8 + sum(
                    marks(part, below) for part in (first, *(part for _, part in rest))
                )
            case Chain(first, rest):
                parts = (
                    marks(part, below or sign == "/") + (sign == "/") * (0.1 + 1.2 * below)
                    for sign, part in rest
                )
                return marks(first, below) + sum(parts)
            case Call("pow", (base, int())):
                return 0.4 + marks(base, below)
            case Call(_, arguments):
                return 0.9 + sum(marks(argument, False) for argument in arguments)
            case int() | float():
                return 0.5 + 0.2 * len(repr(formula))
        return 1

    return marks(from_sympy(expression), False) - 0.8 * bool(expression.is_Add)


def _rewrites(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    if isinstance(expression, sympy.exp):
        yield from _as_powers(expression.exp)
    elif expression.is_Add:
        yield sympy.together(expression)
        yield from _regrouped(expression)
        yield from _squares_completed(expression)
    elif expression.is_Mul or expression.is_Pow:
        yield sympy.powsimp(expression, combine="exp")
        if expression.has(sympy.Add):
            yield sympy.together(expression)
            yield sympy.expand_mul(expression, deep=False)
            yield from _rescaled(expression)


def _as_powers(exponent: sympy.Expr) -> Iterator[sympy.Expr]:
    """exp(a*log(b)) is b^a."""
    for log in sorted(exponent.atoms(sympy.log), key=sympy.default_sort_key):
        rest, multiple = sympy.expand_mul(exponent).as_independent(log, as_Add=True)
        power = tidy(sympy.expand_mul(multiple / log))
        if not power.has(log):
            yield log.args[0] ** power * sympy.exp(rest)


def _regrouped(total: sympy.Expr) -> Iterator[sympy.Expr]:
    """With what some terms share taken out of them, and logs joined."""
    terms = total.as_ordered_terms()
    shared = dict.fromkeys(f for term in terms for f in sympy.Mul.make_args(term) if f.free_symbols)
    groups = [[term for term in terms if factor in sympy.Mul.make_args(term)] for factor in shared]
    for group in dict.fromkeys(map(tuple, [terms, *groups, *combinations(terms[:5], 2)])):
        if len(group) > 1:
            others = sympy.Add(*(term for term in terms if term not in group))
            product = sympy.factor_terms(sympy.Add(*group))
            yield others + product
            if product.has(sympy.log):
                parts = sympy.Mul.make_args(product)
                yield others + sympy.Mul(*(sympy.logcombine(part) for part in parts))


def _squares_completed(total: sympy.Expr) -> Iterator[sympy.Expr]:
    terms = total.as_ordered_terms()
    for one, other in combinations(terms, 2):
        for middle in terms:
            if middle not in (one, other) and middle**2 == 4 * one * other:
                others = (term for term in terms if term not in (one, other, middle))
                yield sympy.Add(*others, sympy.factor(one + other + middle))


def _rescaled(product: sympy.Expr) -> Iterator[sympy.Expr]:
    """With one bracket divided by -1 or by a part of the product, which is made up for outside."""
    factors = sympy.Mul.make_args(product)
    for place, factor in enumerate(factors):
        base, power = factor.as_base_exp()
        if not (base.is_Add and power.is_Rational):
            continue
        others = sympy.Mul(*factors[:place], *factors[place + 1 :])
        units = [sympy.S.NegativeOne, *base.args, *(term.as_coeff_Mul()[0] for term in base.args)]
        units += [f ** (-1 / power) for f in sympy.Mul.make_args(others) if f.is_positive]
        for unit in dict.fromkeys(units):
            if unit != 1 and (power.is_Integer or unit.is_positive) and not unit.has(sympy.Add):
                inside = sympy.Add(*(term / unit for term in base.args))
                yield sympy.Mul(others, unit**power, inside**power)
