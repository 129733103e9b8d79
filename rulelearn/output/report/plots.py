"""The fit and the residuals of a formula, as positions from 0 to 100 along each axis."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from rulelearn.data.table import Kind, Numbers, Table
from rulelearn.engine.cover import conclude, deciding_rule
from rulelearn.language.rules import RuleSet
from rulelearn.output.report.cards import Indices, Outcomes

MOST_POINTS = 2000
_WORST = 20
_CURVE_POINTS = 400

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Axis:
    name: str
    low: float
    high: float

    @classmethod
    def of(cls, name: str, *numbers: Floats) -> Axis:
        """An axis that holds the numbers, with some room at both ends."""
        low, high = min(map(np.min, numbers)), max(map(np.max, numbers))
        size = max(abs(low), abs(high))
        room = (high - low) / 16 if high - low > max(size * 1e-12, 1e-300) else max(size / 16, 1)
        return cls(name, float(low - room), float(high + room))

    def place(self, numbers: Floats) -> list[float]:
        shares = (numbers - self.low) / (self.high - self.low)
        return cast(list[float], np.round(100 * np.clip(shares, -1, 2), 2).tolist())

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Up to six round numbers, each with its place and its text."""
        least = (self.high - self.low) / 6
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= least)
        ticks = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        digits = max(6, math.ceil(math.log10(max(abs(self.low), abs(self.high)) / step)) + 1)
        return list(zip(self.place(ticks), (f"{t:,.{digits}g}" for t in ticks), strict=True))


class Plot(NamedTuple):
    """Dots, and an SVG path for where a perfect fit would put them."""

    title: str
    x: Axis
    y: Axis
    dots: list[tuple[float, float]]
    path: str


def plots(rule_set: RuleSet, outcomes: Outcomes, kinds: Mapping[str, Kind]) -> list[Plot]:
    """The data against its one input, or else against the prediction; then the residuals."""
    actual, predicted = (cast(Numbers, c).numbers for c in (outcomes.actual, outcomes.predicted))
    rows = _plotted(actual - predicted)
    actual, predicted, target = actual[rows], predicted[rows], outcomes.actual.name
    inputs = [outcomes.table[name].take(rows) for name in kinds]
    if list(kinds.values()) == ["number"] and not inputs[0].missing.any():
        along = cast(Numbers, inputs[0]).numbers
        x, y = Axis.of(inputs[0].name, along), Axis.of(target, actual, predicted)
        fit = _plot("The data and the formula", x, y, (along, actual), _curve(rule_set, x))
    else:
        along = predicted
        x, y = (Axis.of(f"{word} {target}", actual, predicted) for word in ("predicted", "actual"))
        ends = np.array([x.low, x.high])
        fit = _plot("Actual against predicted", x, y, (along, actual), (ends, ends))
    misses = actual - predicted
    y = Axis.of("actual − predicted", misses, -misses)
    level = np.array([x.low, x.high]), np.zeros(2)
    return [fit, _plot("Residuals", x, y, (along, misses), level)]


def _plotted(misses: Floats) -> Indices:
    """A fixed random sample of the rows, and the worst of them, which it might have hidden."""
    rows = np.flatnonzero(np.isfinite(misses))
    if len(rows) <= MOST_POINTS:
        return rows
    worst = rows[np.argpartition(np.abs(misses[rows]), -_WORST)[-_WORST:]]
    return np.union1d(worst, np.random.default_rng(0).choice(rows, MOST_POINTS - _WORST, False))


def _curve(rule_set: RuleSet, x: Axis) -> tuple[Floats, Floats]:
    grid = np.linspace(x.low, x.high, _CURVE_POINTS)
    table = Table((Numbers(x.name, grid),))
    return grid, cast(Numbers, conclude(rule_set, table, deciding_rule(rule_set, table))).numbers


def _plot(
    title: str, x: Axis, y: Axis, dots: tuple[Floats, Floats], line: tuple[Floats, Floats]
) -> Plot:
    def placed(points: tuple[Floats, Floats]) -> list[tuple[float, float]]:
        return list(zip(x.place(points[0]), y.place(points[1]), strict=True))

    return Plot(title, x, y, placed(dots), "".join(_steps(placed(line))))


def _steps(points: list[tuple[float, float]]) -> Iterator[str]:
    """The pen lifts where the formula has no value."""
    command = "M"
    for x, y in points:
        if not math.isnan(y):
            yield f"{command}{x} {100 - y:.2f}"
        command = "M" if math.isnan(y) else "L"
