"""Changes made at random, which leave it to the fit to find their numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

from rulelearn.learners.formulas.algebra import kernels as k
from rulelearn.learners.formulas.algebra.expressions import (
    ONE,
    Factor,
    Put,
    Sum,
    Term,
    bare,
    call,
    column,
    normal,
    scaled,
    spliced,
    sums,
    times,
)
from rulelearn.learners.formulas.algebra.fitting import Sample, loosened, predict


class Mutator:
    """Most of its changes keep the values about the same, so that the fit starts near its end."""

    def __init__(self, sample: Sample, random: Random) -> None:
        self._sample, self._random = sample, random
        self._donor: Sum = ()

    def mutated(self, expression: Sum, donor: Sum) -> Sum:
        """The expression with one sum changed. Parts may be copied from the donor."""
        random = self._random
        self._donor = donor
        changes: list[Callable[[Term, Sum], Sum]] = [
            self._split, self._bracket, self._spread, self._borrow, self._reform, self._shift
        ]  # fmt: skip
        for _ in range(8):
            places: list[tuple[Sum, Put]] = list(sums(expression))
            terms, put = random.choice(places)
            t = random.randrange(len(terms))
            change = random.choice(changes)
            if changed := change(terms[t], spliced(terms, t)):
                result = normal(put(changed))
                return loosened(result, self._sample.loose) if random.random() < 0.5 else result
        return expression

    def _like(self, new: Term, old: Term, share: float = 1.0) -> Term:
        """The new term, scaled to be this share of the old."""
        ours, theirs = (predict((term,), self._sample) for term in (new, old))
        ratio = abs(theirs).sum() / abs(ours).sum() * (1 if ours @ theirs >= 0 else -1)
        return Term(float(new.coefficient * ratio * share), new.factors)

    def _monomial(self) -> Term:
        columns = self._random.choices(self._sample.used, k=self._random.randint(0, 2))
        return Term(1.0, tuple(column(j, self._random.choice((1.0, 1.0, -1.0))) for j in columns))

    def _split(self, term: Term, others: Sum) -> Sum:
        """Add a relative of the term, which may lack a factor."""
        kept = tuple(factor for factor in term.factors if self._random.random() < 0.6)
        share = self._random.choice((0.3, -0.3))
        new = self._like(times(Term(1.0, kept), self._monomial()), term, share)
        return *others, *scaled((term,), 1 - share), new

    def _bracket(self, term: Term, others: Sum) -> Sum:
        """u + v becomes (u^(1/p) + v^(1/p))^p, where v may be new."""
        power, t = self._random.choice((0.5, 0.5, -1.0)), self._random.randrange(len(others) + 1)
        partner = others[t] if t < len(others) else self._like(self._monomial(), term)
        inside = tuple(call(k.GROUP, (part,), 1 / power) for part in (term, partner))
        whole = call(k.GROUP, (term, *others[t : t + 1]))
        return *spliced(others, t), self._like(call(k.GROUP, inside, power), whole)

    def _spread(self, term: Term, others: Sum) -> Sum:
        """Let a factor of one term multiply another term too."""
        compound = [f for f, factor in enumerate(term.factors) if factor.terms]
        if not (compound and others):
            return ()
        f = self._random.choice(compound)
        factor, rest = term.factors[f], Term(term.coefficient, spliced(term.factors, f))
        t = self._random.randrange(len(others))
        joined = self._like(Term(1.0, (*others[t].factors, factor)), others[t])
        moved = Term(joined.coefficient, others[t].factors)
        return *spliced(others, t), times(call(k.GROUP, (rest, moved)), Term(1.0, (factor,)))

    def _borrow(self, term: Term, others: Sum) -> Sum:
        """Multiply by a part of the donor, perhaps in place of a factor, or add that part."""
        parts = [f for terms, _ in sums(self._donor) for t in terms for f in t.factors if f.terms]
        if not parts:
            return ()
        part = self._random.choice(parts)
        part = part._replace(power=self._random.choice((part.power, 1.0, -1.0)), free=False)
        if self._random.random() < 0.3:
            return *others, term, self._like(times(Term(1.0, (part,)), self._monomial()), term, 0.1)
        kept = spliced(term.factors, self._random.randrange(len(term.factors) + 1))
        return *others, self._like(Term(1.0, (*kept, part)), term)

    def _reform(self, term: Term, others: Sum) -> Sum:
        """Put another function, or another power, around a factor's sum."""
        compound = [f for f, factor in enumerate(term.factors) if factor.terms]
        if not compound:
            return ()
        f = self._random.choice(compound)
        old = term.factors[f]
        kind = self._random.choice((k.GROUP, k.GROUP, k.EXP, k.EXP, k.LOG, k.SIN, k.COS, old.kind))
        terms = old.terms
        if (old.kind, kind) == (k.GROUP, k.EXP):
            terms = scaled(terms, old.power * terms[0].coefficient)
        elif kind in (k.GROUP, k.LOG) and old.kind not in (k.GROUP, k.LOG):
            terms = (ONE, *scaled(terms, self._random.choice((1, -1))))
        power = 1.0 if kind == k.EXP else self._random.choice((1.0, -1.0, 0.5, -0.5, 2.0))
        new = Term(1.0, spliced(term.factors, f, Factor(kind, terms, power, kind == k.GROUP)))
        return *others, self._like(new, term)

    def _shift(self, term: Term, others: Sum) -> Sum:
        """Put x + c, x + c*y or a function of x in place of a column x."""
        plain = [f for f, factor in enumerate(term.factors) if factor.kind == k.COLUMN]
        if not plain:
            return ()
        f = self._random.choice(plain)
        x, power = bare(term.factors[f].column), term.factors[f].power
        other = self._like(self._monomial(), x, self._random.choice((0.3, -0.3)))
        kind, terms = self._random.choice(
            [(k.GROUP, (x, other))] * 4
            + [(k.LOG, (ONE, x)), (k.LOG, (x,)), (k.SIN, (x,)), (k.TAN, (x,))]
        )
        new = Term(1.0, spliced(term.factors, f, Factor(kind, terms, float(round(power) or 1))))
        return *others, self._like(new, term)


def removals(expression: Sum) -> Iterator[Sum]:
    """The expression without each of its terms, factors and functions in turn."""
    for terms, put in sums(expression):
        for t, term in enumerate(terms):
            if len(terms) > 1:
                yield normal(put(spliced(terms, t)))
            for f, factor in enumerate(term.factors):
                simpler = (
                    [()]
                    if factor.kind in (k.COLUMN, k.GROUP, k.EXP)
                    else [(), (factor._replace(kind=k.GROUP),)]
                )
                for new in simpler:
                    changed = Term(term.coefficient, spliced(term.factors, f, *new))
                    yield normal(put(spliced(terms, t, changed)))
