"""One disjunctive rule for each conclusion."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count

from rulelearn.language.checks import parts
from rulelearn.language.conditions import (
    Atom,
    Condition,
    Conjunction,
    Membership,
    Or,
    disjunction,
    substitute,
    variables,
)
from rulelearn.language.exclusive import alternatives, exclusive
from rulelearn.language.numbers import plain
from rulelearn.language.rules import Conclusion, Counts, Rule, RuleSet
from rulelearn.language.terms import Term, Value, Variable


def disjunctive(rule_set: RuleSet) -> RuleSet:
    """Rules that mean the same in any order. The ELSE stays."""
    branches: dict[Conclusion, list[Conjunction]] = defaultdict(list)
    if rule_set.target is not None:
        for rule in exclusive(rule_set.rules):
            branches[rule.conclusion].append(rule.conditions)
    else:
        for rule in rule_set.rules:
            head = next((h for h in branches if _shape(h) == _shape(rule.conclusion)), None)
            conditions = _with_head(rule, head) if head else rule.conditions
            branches[head or rule.conclusion] += alternatives(tuple(map(_spelt_out, conditions)))
    rules = (
        Rule(disjunction(dict.fromkeys(found)), conclusion, _counts(rule_set, conclusion))
        for conclusion, found in branches.items()
    )
    return replace(rule_set, rules=tuple(rules))


def _counts(rule_set: RuleSet, conclusion: Conclusion) -> Counts:
    listed = [rule.counts for rule in rule_set.rules if rule.conclusion == conclusion]
    total: dict[Value, float] = Counter()
    for counts in listed:
        for value, rows in counts:
            total[value] += rows
    return tuple((value, plain(round(rows, 9))) for value, rows in total.items())


def _spelt_out(condition: Condition) -> Condition:
    """`rank(?c) IN {J, Q}` as `rank(?c, J) OR rank(?c, Q)`."""
    match condition:
        case Membership(Atom(predicate, arguments), values, False):
            return disjunction((Atom(predicate, (*arguments, value)),) for value in values)[0]
        case Or(branches):
            return Or(tuple(tuple(map(_spelt_out, branch)) for branch in branches))
    return condition


def _shape(head: Conclusion) -> Atom:
    """A head without the names of its variables."""
    assert isinstance(head, Atom)
    return substitute(head, {v: Variable(str(n)) for n, v in enumerate(variables([head]))})


def _with_head(rule: Rule, head: Conclusion) -> Conjunction:
    """The rule's conditions, renamed to suit an equal head."""
    assert isinstance(head, Atom)
    own, wanted = variables(parts(rule)[-1:]), variables([head])
    used = variables(parts(rule))
    fresh = (v for n in count(1) if (v := Variable(f"v{n}")) not in (*used, *wanted))
    renaming: dict[Term, Term] = {v: next(fresh) for v in used if v in wanted and v not in own}
    renaming.update(zip(own, wanted, strict=True))
    return tuple(substitute(condition, renaming) for condition in rule.conditions)
