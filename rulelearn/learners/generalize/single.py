"""One operator alone, as a homework question asks. Individuals still become variables."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from rulelearn.engine.matching import World, exactly, match
from rulelearn.engine.patterns import Binding, Computed, Constraint, Literal, OneOf, Pattern, Same
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import parts
from rulelearn.language.conditions import terms, variables
from rulelearn.language.rules import Rule
from rulelearn.learners.generalize.covering import by_structure, cluster_of, grouped, rivals_of
from rulelearn.learners.generalize.excluding import CounterExamples
from rulelearn.learners.generalize.sharing import Cluster
from rulelearn.learners.generalize.writing import ADD_DISJUNCT, DROP_CONDITION, Writer
from rulelearn.operators.rewriting import add_disjunct, drop_condition


def apply_operator(
    operator: str, examples: list[World], counters: list[World], writer: Writer, is_table: bool
) -> list[Rule]:
    """The rules for examples with one shape of head."""
    rules: list[Rule] = []
    if operator in ("add-disjunct", "drop-condition"):
        for alike in grouped(examples, lambda world: world.head_values):
            if operator == "add-disjunct":
                rules.append(_disjunction(alike, writer))
            else:
                excluded = CounterExamples(counters + rivals_of(alike, examples, is_table))
                rules += _without_conditions(alike, excluded, bool(counters), writer)
        return rules
    clusters = [cluster_of(worlds, is_table) for worlds in by_structure(examples)]
    if operator == "fit-curve":
        return [_curve(cluster, counters, writer) for cluster in clusters]
    return [rule for cluster in clusters for rule in _variables(cluster, counters, writer)]


def _variables(cluster: Cluster, counters: list[World], writer: Writer) -> list[Rule]:
    """Each value that differs becomes a variable; in a lone example, each that is repeated."""
    constraints = cluster.pattern.constraints
    tied = {slot for c in constraints if isinstance(c, Same) for slot in c.slots}
    is_lone = len(cluster.worlds) == 1
    gone = [
        c
        for c in constraints
        if isinstance(c, Computed) or (is_lone and isinstance(c, OneOf) and c.slots[0] in tied)
    ]
    cluster = replace(cluster, pattern=cluster.pattern.without(gone))
    groups = grouped(cluster.worlds, lambda world: world.head_values)
    if len(groups) > 1 and not cluster.binds_head:
        return [r for g in groups for r in _variables(cluster_of(g, False), counters, writer)]
    rule = _written(cluster.pattern, cluster, counters, writer)
    uses = list(terms(parts(rule)))
    for variable in variables(rule.conditions):
        if uses.count(variable) == 1:
            writer.log.note(
                f"Warning: ?{variable.name} ties nothing, so the rule holds whatever its value is."
            )
    return [rule]


def _curve(cluster: Cluster, counters: list[World], writer: Writer) -> Rule:
    has_curve = any(isinstance(c, Computed) for c in cluster.pattern.constraints)
    if not (has_curve and cluster.binds_head):
        message = "no curve fits these examples' numbers exactly. Add examples, or write tuples."
        raise RulelearnError(message, *cluster.worlds[0].case.place)
    free = (slot for slot in cluster.varying if slot not in cluster.explained)
    pattern = cluster.pattern.plus(c for slot in free for c in cluster.domain(slot) or ())
    return _written(pattern, cluster, counters, writer)


def _written(pattern: Pattern, cluster: Cluster, counters: list[World], writer: Writer) -> Rule:
    for world in [world for world in counters if match(pattern, world) is not None][:1]:
        line = world.case.place[1]
        writer.log.note(f"Warning: the rule covers the counter-example on line {line}.")
    return writer.rule(pattern, cluster)


def _instance(cluster: Cluster, binding: Binding) -> Pattern:
    """The cluster's pattern with one example's own values."""
    pattern = cluster.pattern
    slots = sorted({*pattern.head, *pattern.slots} - pattern.individuals)
    constants: list[Constraint] = [c for slot in slots for c in exactly(slot, binding[slot])]
    return replace(pattern, constraints=tuple(constants))


def _disjunction(examples: list[World], writer: Writer) -> Rule:
    rules = [
        writer.rule(_instance(cluster, binding), cluster, binding)
        for cluster in _whole_clusters(examples)
        for binding in cluster.bindings
    ]

    def joined(rule: Rule, other: Rule) -> Rule:
        writer.log.applied(ADD_DISJUNCT, [rule, other], wider := add_disjunct(rule, other))
        return wider

    return reduce(joined, dict.fromkeys(rules))


def _whole_clusters(examples: list[World]) -> list[Cluster]:
    """Clusters that lose no condition, with their examples in the order written."""
    clusters = []
    for worlds in by_structure(sorted(examples, key=lambda world: world.case.place[1] or 0)):
        cluster = cluster_of(worlds, False)
        is_whole = len(cluster.pattern.literals) == len(worlds[0].case.facts)
        clusters += [cluster] if is_whole else [cluster_of([world], False) for world in worlds]
    return clusters


def _without_conditions(
    examples: list[World], excluded: CounterExamples, has_counters: bool, writer: Writer
) -> list[Rule]:
    """Drop each condition that varies and ties nothing, unless a counter-example needs it.

    Where none varies, the counter-examples alone say what can go.
    """
    shared = cluster_of(examples, False)
    rules = []
    for cluster in _whole_clusters(examples):
        free = set(cluster.varying) - cluster.explained
        steady = {x.predicate for x in shared.pattern.literals}
        literals = cluster.pattern.literals
        loose = [x for x in literals if free.intersection(x.slots) or x.predicate not in steady]
        for binding in cluster.bindings:
            tried = loose or (list(literals) if has_counters else [])
            rules.append(_dropped(cluster, binding, tried, excluded, writer))
    if all(len(rule.conditions) == len(examples[0].case.facts) for rule in rules):
        writer.log.note("No condition could be dropped.")
    return list(dict.fromkeys(rules))


def _dropped(
    cluster: Cluster,
    binding: Binding,
    tried: list[Literal],
    excluded: CounterExamples,
    writer: Writer,
) -> Rule:
    pattern = _instance(cluster, binding)
    rule = writer.rule(pattern, cluster, binding)
    head = pattern.individuals.intersection(pattern.head)
    for literal in reversed(tried):
        shorter = pattern.without([literal])
        is_plain = len(rule.conditions) == len(pattern.literals)
        if is_plain and head <= shorter.slots and excluded.allow(shorter):
            wider = drop_condition(rule, pattern.literals.index(literal))
            writer.log.applied(DROP_CONDITION, rule, wider)
            pattern, rule = shorter, wider
    return rule
