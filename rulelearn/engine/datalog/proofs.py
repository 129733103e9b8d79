"""Why a fact follows: the tree of rules and facts that first derived it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import TypeGuard, cast

from rulelearn.data.facts import Facts, Predicate
from rulelearn.engine.datalog.fixpoint import LATEST, saturate
from rulelearn.engine.datalog.joins import Bindings
from rulelearn.engine.datalog.planning import concluded, head_of
from rulelearn.engine.datalog.relations import ABSENT, Database
from rulelearn.language.conditions import Atom, Condition, Conjunction, Or, substitute
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Term, Value, Variable

MOST_INDENT = 40


@dataclass(frozen=True, slots=True)
class Proof:
    """A derived fact with its rule, or without a rule a stated fact or a test that holds."""

    fact: Condition
    rule: Rule | None = None
    premises: tuple[Proof, ...] = ()

    def __str__(self) -> str:
        """One line for each step, indented under the step that it supports."""
        lines, shown, stack = [], set(), [(self, 0)]
        while stack:
            proof, depth = stack.pop()
            line = "  " * min(depth, MOST_INDENT) + str(proof.fact)
            if proof.rule and proof.fact in shown:
                line += "  # as above"
            elif proof.rule:
                line += f"  # {Rule(proof.rule.conditions, proof.rule.conclusion)}"
                shown.add(proof.fact)
                stack += [(premise, depth + 1) for premise in reversed(proof.premises)]
            lines.append(line)
        return "\n".join(lines)


def explain(rules: RuleSet, facts: Facts) -> Iterator[Proof]:
    """A proof of each fact that `derive` gives, in the same order."""
    heads = list(dict.fromkeys(map(concluded, rules.with_default)))
    record = _Record((*facts.rules, *rules.rules), Database.of(facts), heads)
    derived = Facts(record.values, {head: record.derived[head] for head in heads})
    return map(record.proof, derived.atoms())


class _Record:
    """The binding that first gave each derived fact. A proof is built from it on request."""

    def __init__(
        self, rules: Sequence[Rule], database: Database, wanted: Collection[Predicate]
    ) -> None:
        self._database, self.values = database, database.constants.values
        self._firings: list[tuple[Rule, Conjunction, Bindings]] = []
        self._origins: dict[Predicate, dict[tuple[int, ...], tuple[int, int]]] = defaultdict(dict)
        self._stated: dict[Predicate, set[tuple[int, ...]]] = {}
        self._proofs: dict[Condition, Proof] = {}
        _, self.derived = saturate(rules, database, wanted, self._witness)

    def _witness(self, rule: Rule, body: Conjunction, table: Bindings) -> None:
        head = concluded(rule)
        rows = map(tuple, table.rows(head_of(rule), self._database).tolist())
        self._origins[head].update(
            zip(rows, zip(repeat(len(self._firings)), count()), strict=False)
        )
        self._firings.append((rule, body, table))
        if head not in self._stated:
            self._stated[head] = set(map(tuple, self._database[head].rows.tolist()))

    def _key(self, fact: Atom) -> tuple[int, ...]:
        return tuple(self._database.constants.code(cast(Value, term)) for term in fact.arguments)

    def _step(self, fact: Atom) -> tuple[Rule, list[Condition]]:
        """The rule that first gave a fact, and its conditions with their values."""
        firing, row = self._origins[Predicate.of(fact)][self._key(fact)]
        rule, body, table = self._firings[firing]
        codes = {key: int(column[row]) for key, column in table.columns.items()}
        mapping: dict[Term, Term] = {
            key: self.values[code]
            for key, code in codes.items()
            if isinstance(key, Variable) and code != ABSENT
        }
        return rule, [substitute(condition, mapping) for condition in _taken(body, codes)]

    def _needs_proof(self, premise: Condition) -> TypeGuard[Atom]:
        if not isinstance(premise, Atom) or Predicate.of(premise) not in self._stated:
            return False
        return self._key(premise) not in self._stated[Predicate.of(premise)]

    def proof(self, goal: Atom) -> Proof:
        stack = [goal]
        while stack:
            rule, premises = self._step(stack[-1])
            derived = list(filter(self._needs_proof, premises))
            if waiting := [premise for premise in derived if premise not in self._proofs]:
                stack.append(waiting[0])
            else:
                below = (self._proofs[p] if p in derived else Proof(p) for p in premises)
                fact = stack.pop()
                self._proofs[fact] = Proof(fact, rule, tuple(below))
        return self._proofs[goal]


def _taken(body: Conjunction, codes: dict[Hashable, int]) -> Iterator[Condition]:
    """The conditions of a body, with each OR replaced by the branch that held."""
    for condition in body:
        match condition:
            case Or(branches) if codes.get(condition, ABSENT) != ABSENT:
                yield from _taken(branches[codes[condition]], codes)
            case Atom(predicate, arguments):
                yield Atom(predicate.removeprefix(LATEST), arguments)
            case _:
                yield condition
