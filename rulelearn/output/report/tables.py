"""The report on rules about a column."""

from __future__ import annotations

from typing import Any

from markupsafe import Markup

from rulelearn.data.table import Table
from rulelearn.engine.cover import column_kinds, conclude, deciding_rule
from rulelearn.engine.evaluation import ClassEvaluation, actual_values, classes_of, evaluate_table
from rulelearn.language.rules import Equation, RuleSet
from rulelearn.language.trees import Tree
from rulelearn.output.palette import colours
from rulelearn.output.report import folding
from rulelearn.output.report.cards import MOST_WITH_ROWS, Outcomes, cards
from rulelearn.output.report.case_form import case_form
from rulelearn.output.report.confusion import matrix
from rulelearn.output.report.page import render
from rulelearn.output.report.plots import plots
from rulelearn.output.typeset import MATHML


def table_report(rule_set: RuleSet, tree: Tree | None, table: Table, title: str) -> str:
    """The page for a table that has the target, and the rules' columns typed as they are used."""
    kinds, decided = column_kinds(rule_set), deciding_rule(rule_set, table)
    evaluation = evaluate_table(rule_set, table, decided)
    actual = actual_values(rule_set, table)
    outcomes = Outcomes(table, decided, actual, conclude(rule_set, table, decided))
    context: dict[str, Any]
    if isinstance(evaluation, ClassEvaluation):
        template, palette = "classes.html", colours([*classes_of(rule_set), *evaluation.confusion])
        form = case_form(evaluation.rules, kinds, table, palette)
        context = {"matrix": matrix(evaluation), "form": form}
    else:
        template, palette = "quantity.html", {}
        context = {"plots": plots(rule_set, outcomes, kinds), "typeset": _typeset}
    if tree and len(tree.nodes) > 1:
        drawn = folding.recounted(tree, table, actual, palette)
        context |= {"tree": drawn, "levels_in_view": folding.levels_in_view(drawn)}
    return render(
        template,
        title,
        table.source,
        rule_set=rule_set,
        inputs=list(kinds),
        evaluation=evaluation,
        unjudged=len(table) - evaluation.rows,
        palette=palette,
        cards=cards(evaluation.rules, outcomes, list(kinds)),
        most_with_rows=MOST_WITH_ROWS,
        **context,
    )


def _typeset(equation: Equation) -> Markup:
    pieces = (f'<math displaystyle="true">{piece}</math>' for piece in MATHML.equation(equation))
    return Markup("<wbr>".join(pieces))
