"""Rules as a data frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import narwhals as nw

from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import Assignment, Rule


def rules_frame(rules: Sequence[Rule], backend: Any) -> Any:
    """Each rule's text and size, its training rows, and the share of those that it gets right."""
    rows = [sum(count for _, count in rule.counts) for rule in rules]
    notation = IF_THEN.remembering()
    columns = {
        "rule": list(range(1, len(rules) + 1)),
        "conditions": [notation.conjunction(rule.conditions) for rule in rules],
        "conclusion": [str(rule.conclusion) for rule in rules],
        "size": [len(rule.conditions) for rule in rules],
        "rows": [float(n) if rule.counts else None for rule, n in zip(rules, rows, strict=True)],
        "confidence": list(map(_confidence, rules, rows)),
    }
    return nw.from_dict(columns, backend=backend).to_native()


def _confidence(rule: Rule, rows: float) -> float | None:
    if not (rows and isinstance(rule.conclusion, Assignment)):
        return None
    return dict(rule.counts).get(rule.conclusion.value, 0) / rows
