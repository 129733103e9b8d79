"""The value of a formula on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulelearn.language.terms import Call, Chain, Column, Formula, Variable

_UFUNCS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "pi": lambda: np.pi,
}


def compute(formula: Formula, lookup: Callable[[Column | Variable], Any]) -> NDArray[np.float64]:
    """The value on each row: NaN where an input is missing or any step is undefined or overflows.

    The result has no axis when the formula is a constant.
    """

    def apply(function: str, *arguments: Any) -> Any:
        result = (_UFUNCS.get(function) or getattr(np, function))(*arguments)
        if function == "pow":  # NaN^0 and 1^NaN would be 1.
            result = result + 0 * arguments[0] + 0 * arguments[1]
        return result if np.isfinite(result).all() else np.where(np.isinf(result), np.nan, result)

    def value(node: Formula) -> Any:
        match node:
            case Chain(first, rest):
                result = value(first)
                for operator, operand in rest:
                    result = apply(operator, result, value(operand))
                return result
            case Call(function, arguments):
                return apply(function, *map(value, arguments))
            case Column() | Variable():
                return np.asarray(lookup(node), np.float64)
        return float(node)

    with np.errstate(all="ignore"):
        return np.asarray(value(formula), np.float64)
