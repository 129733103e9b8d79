"""Why a fact follows: the tree of rules and facts that first derived it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from rulelearn.data.facts import Facts, Predicate
from rulelearn.engine.datalog.fixpoint import LATEST, saturate
from rulelearn.engine.datalog.joins import Bindings
from rulelearn.engine.datalog.planning import concluded, head_of
from rulelearn.engine.datalog.store import ABSENT, Database
from rulelearn.language.conditions import Atom, Condition, Conjunction, Or, substitute
from rulelearn.language.rules import Rule, RuleSet
from rulelearn.language.terms import Term, Variable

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
    database = Database.of(facts)
    values = database.constants.values
    proofs: dict[Condition, Proof] = {}
    usable: dict[Condition, Proof] = {}

    def witness(rule: Rule, body: Conjunction, table: Bindings) -> None:
        head = head_of(rule)
        are_stated = database[Predicate.of(head)].has(table.rows(head, database)).tolist()
        rows = np.column_stack([*table.columns.values(), np.arange(table.size)]).tolist()
        for row, is_stated in zip(rows, are_stated, strict=True):
            codes = dict(zip(table.columns, row, strict=False))
            mapping: dict[Term, Term] = {
                key: values[code]
                for key, code in codes.items()
                if isinstance(key, Variable) and code != ABSENT
            }
            grounds = (substitute(condition, mapping) for condition in _taken(body, codes))
            fact = substitute(head, mapping)
            proofs[fact] = Proof(fact, rule, tuple(usable.get(g) or Proof(g) for g in grounds))
            if not is_stated:
                usable[fact] = proofs[fact]

    heads = dict.fromkeys(map(concluded, rules.with_default))
    _, derived = saturate((*facts.rules, *rules.rules), database, heads, witness)
    return (proofs[fact] for fact in Facts(values, {p: derived[p] for p in heads}).atoms())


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
