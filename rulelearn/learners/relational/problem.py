"""The target, its examples and the background that rules may use."""

from __future__ import annotations

from dataclasses import dataclass

from rulelearn.data.facts import Facts, Predicate
from rulelearn.data.rows import Codes
from rulelearn.engine.datalog.fixpoint import saturate
from rulelearn.engine.datalog.judging import examples_of
from rulelearn.engine.datalog.planning import dependencies
from rulelearn.engine.datalog.relations import Database, Relation
from rulelearn.errors import RulelearnError, listing, suggestion
from rulelearn.learners.options import Options
from rulelearn.learners.relational.examples import shuffled
from rulelearn.operators.log import Log

MOST_JOINED = 2_000_000
"""A candidate rule whose joins are larger is run on fewer examples at a time, or given up."""


@dataclass(frozen=True)
class Problem:
    """The database holds nothing that rests on the target. The examples are shuffled."""

    target: Predicate
    database: Database
    positives: Codes
    negatives: Codes


def problem_of(facts: Facts, options: Options, log: Log) -> Problem:
    below = dependencies(facts.rules)
    target = _target(facts, options.target, list(below))
    names = {p.name: None for p in (*facts.relations, *facts.positives, *below)}
    for name in (*options.ignore, *options.categorical):
        if name not in names and name not in facts.left_out:
            raise RulelearnError(
                f"there is no predicate {name!r}. {suggestion(name, names)}", facts.source
            )
    stated = Database.of(facts)
    positives, negatives = examples_of(target, facts, stated)
    if not len(positives):
        message = f"{target.name} has no positive example. State some facts for which it holds."
        raise RulelearnError(message, facts.source)
    if clashes := int(Relation(positives).has(negatives).sum()):
        log.note(f"{clashes} of the examples are marked both true and false.")
    circular = [head for head, used in below.items() if target in used and head != target]
    if circular:
        log.note(f"Left out, because {target.name} defines them: {listing(circular)}.")
    unused = {
        target,
        *circular,
        *(p for p in (*facts.relations, *below) if p.name in options.ignore),
    }
    database, _ = saturate(facts.rules, stated, [head for head in below if head not in unused])
    relations = {p: relation for p, relation in database.relations.items() if p not in unused}
    background = Database(database.constants, relations, MOST_JOINED)
    return Problem(target, background, shuffled(positives), shuffled(negatives))


def _target(facts: Facts, name: str | None, defined: list[Predicate]) -> Predicate:
    marked = list(facts.positives) or list(facts.negatives)
    known = list(dict.fromkeys([*facts.positives, *facts.negatives, *facts.relations, *defined]))
    if name is None:
        if len(marked) != 1:
            cause = "the examples mark several predicates" if marked else "no example is marked"
            names = listing(dict.fromkeys(p.name for p in marked or known), 12)
            raise RulelearnError(f"{cause}. Choose one with --target: {names}.", facts.source)
        found = marked
    else:
        named = [predicate for predicate in known if name in (predicate.name, str(predicate))]
        found = [predicate for predicate in named if predicate in marked] or named
    if not found:
        cure = suggestion(name or "", dict.fromkeys(predicate.name for predicate in known))
        raise RulelearnError(f"there is no predicate {name!r}. {cure}", facts.source)
    if len(found) > 1:
        message = f"{name} has several arities. Choose one with --target: {listing(found)}."
        raise RulelearnError(message, facts.source)
    if not found[0].arity:
        message = f"{found[0].name} has no arguments, so no rule can be learned. Choose another."
        raise RulelearnError(message, facts.source)
    return found[0]
