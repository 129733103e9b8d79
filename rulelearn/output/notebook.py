"""How a model shows itself in a notebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import cast

from rulelearn.language.conditions import Conjunction
from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import Value
from rulelearn.language.trees import Tree
from rulelearn.output.labels import clipped, counted, figure, label, outcome, phrase, shown
from rulelearn.output.palette import colours
from rulelearn.output.sketch import MOST_SHARES, shares
from rulelearn.output.svg import to_svg
from rulelearn.output.typeset import LATEX, latex_text

MOST_NODES = 300
MOST_RULES = 100
MOST_REGIONS = 12
_LONGEST_CELL = 2000


def mime_bundle(rule_set: RuleSet, tree: Tree | None) -> dict[str, str]:
    """The text, and one richer form: a tree's picture, a formula typeset, or a table of rules."""
    first = RuleSet(rule_set.rules[:MOST_RULES], rule_set.default)
    left_out = len(rule_set.rules) - len(first.rules)
    note = f"{counted(left_out, 'more rule')} not shown; print(model) has all." * bool(left_out)
    bundle = {"text/plain": str(first) + f"\n# {note}" * bool(note)}
    if tree:
        bundle["image/svg+xml"] = to_svg(tree, MOST_NODES)
    elif rule_set.is_quantity and len(rule_set.rules) <= MOST_REGIONS:
        bundle["text/latex"] = rf"$\displaystyle {_latex(rule_set.with_default)}$"
    elif rule_set.with_default:
        bundle["text/html"] = _table(first, note)
    return bundle


def _latex(rules: Sequence[Rule]) -> str:
    first = cast(Equation, rules[0].conclusion)
    if not rules[0].conditions:
        return "".join(LATEX.equation(first))
    cases = r" \\ ".join(map(_case, rules))
    return rf"{LATEX.name(first.column)} = \begin{{cases}} {cases} \end{{cases}}"


def _case(rule: Rule) -> str:
    when = " and ".join(str(phrase(condition)) for condition in rule.conditions)
    formula = LATEX.formula(cast(Equation, rule.conclusion).formula)
    return f"{formula} & {latex_text(f'if {when}' if when else 'otherwise')}"


def _table(rule_set: RuleSet, note: str) -> str:
    """The classes `tex2jax_ignore` and `mathjax_ignore` keep `$5` from starting a formula."""
    rules = rule_set.with_default
    said = [rule.conclusion.value for rule in rules if isinstance(rule.conclusion, Assignment)]
    palette = colours([*said, *(value for rule in rules if said for value, _ in rule.counts)])
    has_counts = any(rule.counts for rule in rules)
    names = ["", "if", f"then {escape(shown(rule_set.target or ''))}", *["rows"] * has_counts]
    rows = [_row("th", names)]
    for number, rule in enumerate(rules, 1):
        is_default = rule is rule_set.default
        cells = ["", "<i>else</i>"] if is_default else [str(number), _conditions(rule.conditions)]
        cells += [_conclusion(rule, palette), *[_counts(rule, palette)] * has_counts]
        rows.append(_row("td", cells))
    table = f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{note}</div>'


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{c}</{tag}>' for c in cells) + "</tr>"


def _text(text: str) -> str:
    """Each `$` is an element of its own, since JupyterLab pairs them whatever the class."""
    return escape(clipped(text, _LONGEST_CELL)).replace("$", "<code>$</code>")


def _conditions(conditions: Conjunction) -> str:
    return _text(" AND ".join(str(phrase(condition)) for condition in conditions))


def _conclusion(rule: Rule, palette: dict[Value, str]) -> str:
    match rule.conclusion:
        case Assignment(_, value):
            return (
                f'<span style="color:{palette[value]}">■</span>&nbsp;<b>{_text(label(value))}</b>'
            )
        case Equation() as equation:
            return _text(outcome(equation))
    return f"<b>{_text(IF_THEN.conclusion(rule.conclusion))}</b>"


def _counts(rule: Rule, palette: dict[Value, str]) -> str:
    counts = Counter[Value](dict(rule.counts))
    if not palette:
        return figure(counts.total())
    bar = "".join(
        f'<span style="display:inline-block;height:8px;width:{60 * share:.1f}px;'
        f'background-color:{colour}"></span>'
        for colour, share in shares(counts, palette)
    )
    largest = counts.most_common(MOST_SHARES)
    listed = ", ".join(f"{label(value)}: {figure(count)}" for value, count in largest)
    return f"{bar} {_text(listed)}{' …' * (len(counts) > MOST_SHARES)}"
