"""Rules coloured and aligned for a terminal. Only spaces and line ends are added, so they parse."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from rulelearn.language.printing import IF_THEN, LOGIC, counts_text
from rulelearn.language.rules import Assignment, Rule, RuleSet
from rulelearn.language.terms import Value, sort_key

# The printer escapes control characters, so these can only be our own marks.
_AND, _THEN = "\x1e", "\x1f"

_TOKEN = re.compile(
    r"""(?P<name>`(?:[^`\\]|\\.)*`)|(?P<value>"(?:[^"\\]|\\.)*"|-?\d[\d.]*(?:e?[-+]\d+)*)"""
    r"""|(?P<variable>\?[^\s,()]+)"""
    r"""|(?P<keyword>(?:IF|THEN|ELSE|AND|OR|NOT|IN|IS|MISSING|SCORE(?=\())(?![^\s()])|[∧∨¬→∈∉])"""
    r"""|[^\s,(){}¬*/^]+|\s+|."""
)
_STYLES = {
    "keyword": Style(color="blue", bold=True),
    "value": Style(color="cyan"),
    "variable": Style(color="magenta"),
}
_CLASS_COLOURS = ("green", "yellow", "magenta", "red", "cyan")
_FAINT = Style(dim=True)


class _Line(NamedTuple):
    """A rule's conditions, each but the first with its AND; then the rest of its text."""

    conditions: list[str]
    then: str
    conclusion: str
    counts: str
    style: Style


def show(rule_set: RuleSet, form: str, console: Console | None = None) -> None:
    """Print the rules in the form `rules` or `logic`."""
    console = console or Console()
    heading, lines = _lines(rule_set, form)
    segments = [Segment(f"{text}\n", _FAINT) for text in heading]
    segments += _aligned(lines, console.width)
    console.print(Segments(segments), soft_wrap=True, end="")


def _lines(rule_set: RuleSet, form: str) -> tuple[list[str], list[_Line]]:
    plain = LOGIC if form == "logic" else IF_THEN
    marked = replace(plain, and_=_AND + plain.and_, then=_THEN)
    rules, styles = rule_set.with_default, _conclusion_styles(rule_set)
    texts = marked.rule_set(rule_set).split("\n") if rules else []
    heading, lines = texts[: len(texts) - len(rules)], []
    for rule, text, style in zip(rules, texts[len(heading) :], styles, strict=True):
        counts = counts_text(rule.counts)
        body, then, conclusion = text.removesuffix(counts).rpartition(_THEN)
        if rule is rule_set.default:
            then, conclusion = " ELSE ", conclusion.removeprefix("ELSE ")
        then = then.replace(_THEN, plain.then)
        lines.append(_Line(body.split(_AND), then, conclusion, counts, style))
    return heading, lines


def _conclusion_styles(rule_set: RuleSet) -> list[Style]:
    def said(rule: Rule) -> Value:
        return rule.conclusion.value if isinstance(rule.conclusion, Assignment) else ""

    styles = [Style(color=colour, bold=True) for colour in _CLASS_COLOURS]
    classes = sorted(set(map(said, rule_set.with_default)), key=sort_key)
    by_class = {value: styles[place % len(styles)] for place, value in enumerate(classes)}
    return [by_class[said(rule)] for rule in rule_set.with_default]


def _aligned(lines: list[_Line], width: int) -> Iterator[Segment]:
    """The conclusions stand in one column. Conditions that reach it go on to further lines."""
    then = max((len(line.then) for line in lines), default=0)
    conclusion = max((cell_len(line.conclusion) for line in lines), default=0)
    counts = max((cell_len(line.counts) for line in lines), default=0)
    room = max(width - then - conclusion - counts, width // 2)
    bodies = [_folded(line.conditions, room) for line in lines]
    column = min(room, max((cell_len(body[-1]) for body in bodies), default=0))
    for line, body in zip(lines, bodies, strict=True):
        yield from _coloured("\n".join(body))
        gap = " " * (column - cell_len(body[-1]) + then - len(line.then))
        yield from _coloured(gap + line.then if column else line.then.lstrip())
        yield Segment(line.conclusion, line.style)
        if line.counts:
            yield Segment(" " * (conclusion - cell_len(line.conclusion)) + line.counts, _FAINT)
        yield Segment.line()


def _folded(conditions: list[str], room: int) -> list[str]:
    lines = conditions[:1]
    for condition in conditions[1:]:
        if cell_len(lines[-1]) + cell_len(condition) > room:
            lines.append("  ")
        lines[-1] += condition
    return lines


def _coloured(text: str) -> Iterator[Segment]:
    for token in _TOKEN.finditer(text):
        yield Segment(token[0], _STYLES.get(token.lastgroup or ""))
