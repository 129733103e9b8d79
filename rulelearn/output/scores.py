"""An evaluation as text and as JSON."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import date
from typing import Any

from rulelearn.engine.evaluation import ClassEvaluation, Evaluation, RuleScore
from rulelearn.errors import counted
from rulelearn.language.printing import IF_THEN, Notation, term_text
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Value

NO_RULE = "(no rule)"


def rule_text(score: RuleScore, notation: Notation = IF_THEN) -> str:
    """The rule without its training counts, which would sit oddly beside the new ones."""
    return "ELSE " * score.is_default + notation.rule(
        Rule(score.rule.conditions, score.rule.conclusion)
    )


def size_text(rule_set: RuleSet) -> str:
    """The summary's last line."""
    rules, size = len(rule_set.rules), rule_set.size
    text = f"{counted(rules, 'rule')} with {counted(size, 'condition')}"
    if rule_set.is_quantity and not size:
        return "One formula."
    return text + "."


def scores_text(evaluation: Evaluation) -> str:
    is_class = isinstance(evaluation, ClassEvaluation)
    rules = [["cover", "errors" if is_class else "RMSE", "rule"]]
    notation = IF_THEN.remembering()
    rules += [[str(s.cover), _errors(s), rule_text(s, notation)] for s in evaluation.rules]
    if not isinstance(evaluation, ClassEvaluation):
        headline = (
            f"RMSE {evaluation.rmse:.6g}, mean absolute error {evaluation.mae:.6g}, "
            f"R² {evaluation.r2:.6g} on {evaluation.rows} rows"
        )
        left = f", of which {evaluation.unanswered} got no number" * bool(evaluation.unanswered)
        return f"{headline}{left}\n\n{_aligned(rules, text_column=2)}"
    headline = (
        f"accuracy {evaluation.accuracy:.2%} ({evaluation.right} of {evaluation.rows}), "
        f"balanced accuracy {evaluation.balanced_accuracy:.2%}"
    )
    return f"{headline}\n\n{_confusion(evaluation)}\n\n{_aligned(rules, text_column=2)}"


def _errors(score: RuleScore) -> str:
    return str(score.errors) if isinstance(score.errors, int) else f"{score.errors:.6g}"


def _confusion(evaluation: ClassEvaluation) -> str:
    predicted, recall = next(iter(evaluation.confusion.values())), evaluation.recall
    names = [NO_RULE if value is None else term_text(value) for value in predicted]
    rows = [["actual \\ predicted", *names, "recall"]]
    for actual, counts in evaluation.confusion.items():
        share = f"{recall[actual]:.1%}" if actual in recall else "-"
        rows.append([term_text(actual), *map(str, counts.values()), share])
    return _aligned(rows, text_column=0)


def _aligned(rows: Sequence[Sequence[str]], text_column: int) -> str:
    def cell_len(text: str) -> int:
        if text.isascii():
            return len(text)
        from rich import cells

        return cells.cell_len(text)

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        room = " " * (widths[index] - cell_len(cell))
        return cell + room if index == text_column else room + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in rows)


def scores_json(evaluation: Evaluation) -> str:
    is_class = isinstance(evaluation, ClassEvaluation)
    names = ["accuracy", "balanced_accuracy"] if is_class else ["rmse", "mae", "r2", "unanswered"]
    document: dict[str, Any] = {name: getattr(evaluation, name) for name in ("rows", *names)}
    if isinstance(evaluation, ClassEvaluation):
        document["recall"] = {_key(value): share for value, share in evaluation.recall.items()}
        document["confusion"] = {
            _key(actual): {_key(predicted): rows for predicted, rows in row.items()}
            for actual, row in evaluation.confusion.items()
        }
    notation, errors = IF_THEN.remembering(), "errors" if is_class else "rmse"
    document["rules"] = [
        {"rule": rule_text(s, notation), "cover": s.cover, errors: s.errors}
        for s in evaluation.rules
    ]
    return json.dumps(document, ensure_ascii=False, indent=2)


def _key(value: Value | None) -> str:
    if value is None:
        return NO_RULE
    return str(value) if isinstance(value, str | date) else term_text(value)
