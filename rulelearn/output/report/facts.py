"""The report on rules about predicates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog import Proof
from rulelearn.engine.datalog.planning import concluded
from rulelearn.engine.evaluation import evaluate_examples, evaluate_facts
from rulelearn.language.conditions import Atom
from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.output.palette import NEUTRAL
from rulelearn.output.report.cards import MOST_RULES, ROWS
from rulelearn.output.report.confusion import matrix
from rulelearn.output.report.evidence import Finding, Kind, World
from rulelearn.output.report.page import render

MOST_PROOFS = 4
MOST_STEPS = 60
_PALETTE = {"true": "#2f74c0", "false": NEUTRAL}

Findings = dict[tuple[Kind, Rule | None], list[Finding]]


class Step(NamedTuple):
    """A line of a proof, and the lines that support it."""

    fact: str
    reason: str
    premises: list[Step]


def facts_report(rule_set: RuleSet, worlds: Sequence[Facts], title: str) -> str:
    """The page for one world, or for several that each mark one example."""
    is_one = len(worlds) == 1
    evaluation = (
        evaluate_facts(rule_set, *worlds) if is_one else evaluate_examples(rule_set, worlds)
    )
    judged = [score.rule for score in evaluation.rules]
    found: Findings = defaultdict(list)
    for facts in worlds:
        for finding in World.of(facts, rule_set, judged, is_closed=is_one).findings(judged):
            if len(kept := found[finding.kind, finding.rule]) < ROWS:
                kept.append(finding)
    numbers = {rule: number for number, rule in enumerate(rule_set.rules, 1)}
    return render(
        "facts.html",
        title,
        worlds[0].source if worlds else "",
        rule_set=rule_set,
        targets=list(dict.fromkeys(concluded(rule).name for rule in judged)),
        evaluation=evaluation,
        scores={score.rule: score for score in evaluation.rules},
        most_rules=MOST_RULES,
        examples={key: [_example(f, is_one) for f in listed] for key, listed in found.items()},
        proofs=[(f.kind, _steps(f, numbers)) for f in _to_prove(found, judged)],
        is_closed=is_one and not worlds[0].negatives,
        matrix=matrix(evaluation),
        palette=_PALETTE,
    )


def _example(finding: Finding, is_one_world: bool) -> str:
    """An example that has a world of its own means nothing without that world's facts."""
    given = () if is_one_world else tuple(islice(finding.world.facts.atoms(), 50))
    return f"{finding.fact}, given {IF_THEN.conjunction(given)}" if given else str(finding.fact)


def _to_prove(found: Findings, judged: Sequence[Rule]) -> list[Finding]:
    """A right conclusion of each of the first rules, and a wrong one if there is any."""

    def firsts(kind: Kind) -> list[Finding]:
        return [found[kind, rule][0] for rule in judged if (kind, rule) in found]

    wrong = firsts("wrong")[:1]
    return firsts("right")[: MOST_PROOFS - len(wrong)] + wrong


def _steps(finding: Finding, numbers: dict[Rule, int]) -> Step:
    """The top of the proof, breadth first."""
    assert finding.rule
    world, top = finding.world, list[Step]()
    derived = {concluded(rule).name for rule in world.facts.rules}

    def reason(proof: Proof) -> str:
        if proof.rule:
            return (
                f"by rule {numbers[proof.rule]}" if proof.rule in numbers else "by the data's rules"
            )
        if not isinstance(proof.fact, Atom):
            return "holds"
        is_unproved = proof.fact.predicate in derived and world.is_too_large_to_explain
        return "follows; its proof is not shown" if is_unproved else "stated"

    waiting = [(world.proof(finding.rule, finding.fact), top)]
    for proof, siblings in waiting:
        is_cut = bool(proof.premises) and len(waiting) >= MOST_STEPS
        siblings.append(Step(str(proof.fact), reason(proof) + "; cut off here" * is_cut, []))
        if not is_cut:
            waiting += [(premise, siblings[-1].premises) for premise in proof.premises]
    return top[0]
