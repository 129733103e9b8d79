"""The report on rules about predicates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog import Proof, judge
from rulelearn.engine.datalog.planning import concluded
from rulelearn.engine.evaluation import evaluate_examples, from_verdict
from rulelearn.language.conditions import Atom
from rulelearn.language.printing import IF_THEN
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.output.palette import NEUTRAL
from rulelearn.output.report import evidence
from rulelearn.output.report.cards import MOST_RULES, ROWS
from rulelearn.output.report.confusion import matrix
from rulelearn.output.report.evidence import Finding, Kind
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
    if is_one := len(worlds) == 1:
        verdict = judge(rule_set, worlds[0])
        evaluation, is_closed = from_verdict(verdict), verdict.closed_world
        world = evidence.without_targets(worlds[0], verdict.targets)
        findings = evidence.in_one_world(verdict, world)
    else:
        evaluation, is_closed = evaluate_examples(rule_set, worlds), False
        findings = evidence.in_own_worlds(rule_set, worlds)
    found: Findings = defaultdict(list)
    for finding in findings:
        found[finding.kind, finding.rule].append(finding)
    return render(
        "facts.html",
        title,
        worlds[0].source if worlds else "",
        rule_set=rule_set,
        targets=list(dict.fromkeys(concluded(score.rule).name for score in evaluation.rules)),
        scores={score.rule: score for score in evaluation.rules},
        most_rules=MOST_RULES,
        examples={key: [_example(f, is_one) for f in few[:ROWS]] for key, few in found.items()},
        proofs=[(f.kind, _steps(f, rule_set)) for f in _to_prove(found, rule_set)],
        is_closed=is_closed,
        matrix=matrix(evaluation),
        palette=_PALETTE,
    )


def _example(finding: Finding, is_one_world: bool) -> str:
    """An example that has a world of its own means nothing without that world's facts."""
    given = () if is_one_world else tuple(islice(finding.world.atoms(), 100))
    return f"{finding.fact}, given {IF_THEN.conjunction(given)}" if given else str(finding.fact)


def _to_prove(found: Findings, rule_set: RuleSet) -> list[Finding]:
    """A right conclusion of each of the first rules, and a wrong one if there is any."""

    def firsts(kind: Kind) -> list[Finding]:
        return [found[kind, rule][0] for rule in rule_set.rules if (kind, rule) in found]

    wrong = firsts("wrong")[:1]
    return firsts("right")[: MOST_PROOFS - len(wrong)] + wrong


def _steps(finding: Finding, rule_set: RuleSet) -> Step:
    """The top of the finding's proof, breadth first."""
    assert finding.rule
    whole = evidence.proof_by(finding.rule, finding.fact, rule_set, finding.world)
    top = list[Step]()
    assert whole
    waiting = [(whole, top)]
    for proof, siblings in waiting:
        is_cut = bool(proof.premises) and len(waiting) >= MOST_STEPS
        reason = _reason(proof, rule_set) + "; cut off here" * is_cut
        siblings.append(Step(str(proof.fact), reason, []))
        if not is_cut:
            waiting += [(premise, siblings[-1].premises) for premise in proof.premises]
    return top[0]


def _reason(proof: Proof, rule_set: RuleSet) -> str:
    if proof.rule is None:
        return "stated" if isinstance(proof.fact, Atom) else "holds"
    if proof.rule in rule_set.rules:
        return f"by rule {rule_set.rules.index(proof.rule) + 1}"
    return "by a rule in the data"
