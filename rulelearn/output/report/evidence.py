"""Examples that rules about predicates get right, get wrong and miss, and proofs of a few."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from rulelearn.data.facts import Facts, Predicate
from rulelearn.data.rows import Codes
from rulelearn.engine.datalog import Proof, explain
from rulelearn.engine.datalog.fixpoint import saturate
from rulelearn.engine.datalog.joins import covers
from rulelearn.engine.datalog.judging import examples_of
from rulelearn.engine.datalog.planning import concluded, head_of, uses
from rulelearn.engine.datalog.store import Database, Relation
from rulelearn.language.conditions import Atom
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.output.report.cards import ROWS, spread

MOST_EXPLAINED = 30_000
"""With more derived facts than this beneath the rules, a proof gives only its last step."""

_ASKED, _ANSWER = "\1", "\2"
"""Before a predicate's name, which makes it no predicate of the user's."""

Kind = Literal["right", "wrong", "missed"]


class Finding(NamedTuple):
    """An example, and the rule that concludes it unless it is missed."""

    kind: Kind
    rule: Rule | None
    fact: Atom
    world: World


@dataclass(frozen=True, eq=False)
class World:
    """Facts without those of the targets, which prove nothing, and what follows from them."""

    facts: Facts
    database: Database
    examples: Mapping[Predicate, tuple[Codes, Codes]]

    @classmethod
    def of(cls, facts: Facts, rule_set: RuleSet, judged: Sequence[Rule], is_closed: bool) -> World:
        """In a closed world, a target without counter-examples has all that is not stated."""
        stated = Database.of(facts)
        examples = {p: examples_of(p, facts, stated) for p in dict.fromkeys(map(concluded, judged))}
        unmarked = [p for p, (_, negatives) in examples.items() if is_closed and not len(negatives)]
        hidden = replace(
            facts,
            relations={p: rows for p, rows in facts.relations.items() if p not in examples},
            rules=(*(r for r in facts.rules if concluded(r) not in examples), *rule_set.rules),
        )
        wanted = {*unmarked, *(used for rule in judged for used, _ in uses(rule.conditions))}
        start = replace(stated, relations={p: stated[p] for p in hidden.relations})
        database, _ = saturate(hidden.rules, start, wanted)
        for target in unmarked:
            positives, derived = examples[target][0], database[target].rows
            examples[target] = positives, derived[~Relation(positives).has(derived)]
        return cls(hidden, database, examples)

    def findings(self, judged: Sequence[Rule]) -> Iterator[Finding]:
        """For each rule a few examples, by choice ones that no earlier rule concludes."""
        for target, (positives, negatives) in self.examples.items():
            rows = np.concatenate([positives, negatives])
            is_true, is_new = np.arange(len(rows)) < len(positives), np.ones(len(rows), bool)
            for rule in (rule for rule in judged if concluded(rule) == target):
                covered = covers(head_of(rule), rule.conditions, rows, self.database)
                right = covered & is_true
                chosen = right & is_new if (right & is_new).any() else right
                yield from self._some("right", rule, target, rows[chosen])
                yield from self._some("wrong", rule, target, rows[covered & ~is_true])
                is_new &= ~covered
            yield from self._some("missed", None, target, rows[is_true & is_new])

    def _some(
        self, kind: Kind, rule: Rule | None, target: Predicate, rows: Codes
    ) -> Iterator[Finding]:
        values = self.database.constants.values
        for row in rows[spread(np.arange(len(rows)), ROWS)].tolist():
            yield Finding(kind, rule, Atom(target.name, tuple(values[c] for c in row)), self)

    @property
    def is_too_large_to_explain(self) -> bool:
        known = sum(map(len, self.database.relations.values()))
        return known - sum(map(len, self.facts.relations.values())) > MOST_EXPLAINED

    def proof(self, rule: Rule, fact: Atom) -> Proof:
        """`explain` proves all that a rule gives, so the rule is first narrowed to the one fact."""
        head = head_of(rule)
        asked, answer = (Atom(mark + head.predicate, head.arguments) for mark in (_ASKED, _ANSWER))
        facts = self.facts
        if self.is_too_large_to_explain:
            relations = {p: relation.rows for p, relation in self.database.relations.items()}
            facts = Facts(self.database.constants.values, relations)
        question = Rule((), Atom(asked.predicate, fact.arguments))
        narrowed = RuleSet((Rule((asked, *rule.conditions), answer),))
        (found,) = explain(narrowed, replace(facts, rules=(*facts.rules, question)))
        return Proof(fact, rule, found.premises[1:])
