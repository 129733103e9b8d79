"""One disjunctive rule for each conclusion."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from rulelearn.language.conditions import (
    Atom,
    Condition,
    Conjunction,
    Membership,
    Or,
    disjunction,
)
from rulelearn.language.exclusive import alternatives, exclusive
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Conclusion, Counts, Rule, RuleSet
from rulelearn.language.terms import Value
from rulelearn.operators.rewriting import concluding


def disjunctive(rule_set: RuleSet) -> RuleSet:
    """Rules that mean the same in any order. The ELSE stays."""
    branches: dict[Conclusion, list[Conjunction]] = defaultdict(list)
    if rule_set.target is not None:
        for rule in exclusive(rule_set.rules):
            branches[rule.conclusion].append(rule.conditions)
    else:
        for rule in rule_set.rules:
            renamed = next(filter(None, (concluding(rule, head) for head in branches)), rule)
            branches[renamed.conclusion] += alternatives(tuple(map(_spelt_out, renamed.conditions)))
    counts = _counts(rule_set)
    rules = (
        Rule(disjunction(dict.fromkeys(found)), conclusion, counts[conclusion])
        for conclusion, found in branches.items()
    )
    return replace(rule_set, rules=tuple(rules))


def _counts(rule_set: RuleSet) -> dict[Conclusion, Counts]:
    totals: dict[Conclusion, Counter[Value]] = defaultdict(Counter)
    for rule in rule_set.rules:
        totals[rule.conclusion].update(dict(rule.counts))
    return {
        conclusion: tuple((value, plain(round(rows, 9))) for value, rows in total.items())
        for conclusion, total in totals.items()
    }


def _spelt_out(condition: Condition) -> Condition:
    """`rank(?c) IN {J, Q}` as `rank(?c, J) OR rank(?c, Q)`."""
    match condition:
        case Membership(Atom(predicate, arguments), values, False):
            return disjunction((Atom(predicate, (*arguments, value)),) for value in values)[0]
        case Or(branches):
            return Or(tuple(tuple(map(_spelt_out, branch)) for branch in branches))
    return condition
