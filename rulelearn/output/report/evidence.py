"""Examples that rules about predicates get right, get wrong and miss, and their proofs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from rulelearn.data.facts import Facts, Predicate
from rulelearn.engine.datalog import Proof, Verdict, explain
from rulelearn.engine.datalog.planning import concluded, head_of
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule, RuleSet

MOST_WORLDS = 500

_ASKED, _ANSWER = "\1", "\2"
"""Before a predicate's name, which makes it no predicate of the user's."""

Kind = Literal["right", "wrong", "missed"]


class Finding(NamedTuple):
    """An example, and the rule that concludes it unless it is missed."""

    kind: Kind
    rule: Rule | None
    fact: Atom
    world: Facts


def in_one_world(verdict: Verdict, world: Facts) -> Iterator[Finding]:
    for cover in verdict.rules:
        yield from (Finding("right", cover.rule, fact, world) for fact in cover.right)
        yield from (Finding("wrong", cover.rule, fact, world) for fact in cover.wrong)
    yield from (Finding("missed", None, fact, world) for fact in verdict.missed)


def in_own_worlds(rule_set: RuleSet, worlds: Sequence[Facts]) -> Iterator[Finding]:
    """From an even sample of worlds that each mark one example."""
    for world in worlds[:: len(worlds) // MOST_WORLDS + 1]:
        (fact,) = world.atoms({**world.positives, **world.negatives})
        rules = [rule for rule in rule_set.rules if concluded(rule) == Predicate.of(fact)]
        holding = [rule for rule in rules if proof_by(rule, fact, rule_set, world)]
        kind: Kind = "right" if world.positives else "wrong"
        yield from (Finding(kind, rule, fact, world) for rule in holding)
        if world.positives and not holding:
            yield Finding("missed", None, fact, world)


def without_targets(world: Facts, targets: Sequence[Predicate]) -> Facts:
    """The world less what it says of the targets itself, which proves nothing."""
    relations = {p: rows for p, rows in world.relations.items() if p not in targets}
    rules = tuple(rule for rule in world.rules if concluded(rule) not in targets)
    return replace(world, relations=relations, rules=rules)


def proof_by(rule: Rule, fact: Atom, rule_set: RuleSet, world: Facts) -> Proof | None:
    """A proof that ends in this rule, which is narrowed to the one fact to spare deriving more."""
    head = head_of(rule)
    asked, answer = (Atom(mark + head.predicate, head.arguments) for mark in (_ASKED, _ANSWER))
    question = Rule((), Atom(asked.predicate, fact.arguments))
    narrowed = RuleSet((Rule((asked, *rule.conditions), answer),))
    known = replace(world, rules=(*world.rules, *rule_set.rules, question))
    found = next(explain(narrowed, known), None)
    return found and Proof(fact, rule, found.premises[1:])
