"""Semi-naive evaluation, a stratum at a time (Abiteboul, Hull and Vianu 1995, chapters 13, 15)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from rulelearn.data.facts import Facts, Predicate
from rulelearn.data.rows import Codes, distinct_rows
from rulelearn.engine.datalog.joins import NOTHING_BOUND, Bindings, TooLarge, solve
from rulelearn.engine.datalog.planning import (
    concluded,
    head_of,
    strata,
    unfolded,
    uses,
    variables_of,
)
from rulelearn.engine.datalog.relations import Database, Mask, Relation, no_rows
from rulelearn.errors import RulelearnError
from rulelearn.language.checks import bound_variables
from rulelearn.language.conditions import Atom, Conjunction, Or
from rulelearn.language.rules import Rule, RuleSet

MOST_COMPUTING_ROUNDS = 10_000
"""How long a recursion may go on making numbers that no fact holds."""

LATEST = "\0"
"""Before a predicate's name: only the facts that the last round added."""

Witness: TypeAlias = Callable[[Rule, Conjunction, Bindings], None]
"""Is shown a rule, its conditions as they were run, and a binding for each new fact."""


def derive(rules: RuleSet, facts: Facts) -> Facts:
    """The facts that the rules conclude. A stated fact is among them only if a rule gives it."""
    database = Database.of(facts)
    heads = list(dict.fromkeys(map(concluded, rules.with_default)))
    _, derived = saturate((*facts.rules, *rules.rules), database, heads)
    relations = {head: derived[head] for head in heads if len(derived[head])}
    return Facts(database.constants.values, relations, source=facts.source)


def saturate(
    rules: Sequence[Rule],
    database: Database,
    wanted: Collection[Predicate],
    witness: Witness | None = None,
) -> tuple[Database, dict[Predicate, Codes]]:
    """The database with all that follows for the wanted predicates, and the derived rows alone."""
    derived: dict[Predicate, Codes] = {}
    for stratum in strata(rules, wanted):
        found = _fixpoint(stratum, database, witness)
        database = _adding(database, found)
        derived |= found
    return database, derived


class _Growing:
    """A set of rows in runs of falling size, so that a long recursion seldom sorts a row again."""

    def __init__(self, predicate: Predicate) -> None:
        self._runs = [Relation(no_rows(predicate))]

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    @property
    def rows(self) -> Codes:
        return np.concatenate([run.rows for run in self._runs])

    def add(self, rows: Codes) -> Mask:
        """Add distinct rows, and say which were new."""
        is_new = ~np.logical_or.reduce([run.has(rows) for run in self._runs])
        rows = rows[is_new]
        while self._runs and len(self._runs[-1]) <= 2 * len(rows):
            rows = np.concatenate([self._runs.pop().rows, rows])
        if len(rows) or not self._runs:
            self._runs.append(Relation(rows))
        return is_new  # type: ignore[no-any-return]


def _fixpoint(rules: list[Rule], base: Database, witness: Witness | None) -> dict[Predicate, Codes]:
    found = {head: _Growing(head) for head in map(concluded, rules)}
    bodies = [(rule, unfolded(_checked(rule).conditions)) for rule in rules]
    repeated = [(rule, variant) for rule, body in bodies for variant in _variants(body, found)]
    reads_all = any(used in found for _, body in repeated for used, _ in uses(body))
    database, computing_rounds = base, 0
    while bodies:
        latest = {head: [no_rows(head)] for head in found}
        constants = len(base.constants.values)
        for rule, body in bodies:
            head = concluded(rule)
            latest[head].append(_fire(rule, body, database, found[head], witness))
        added = {Predicate(LATEST + p.name, p.arity): np.concatenate(latest[p]) for p in found}
        bodies = repeated if any(map(len, added.values())) else []
        computing_rounds += len(base.constants.values) > constants
        if computing_rounds > MOST_COMPUTING_ROUNDS:
            message = (
                f"`{repeated[0][0]}` still makes new numbers after {MOST_COMPUTING_ROUNDS:,} "
                "rounds. Add a condition that bounds them."
            )
            raise TooLarge(message, *repeated[0][0].place)
        database = _adding(base, {p: found[p].rows for p in found}) if reads_all else base
        database = database.with_rows(added)
    return {head: rows.rows for head, rows in found.items()}


def _checked(rule: Rule) -> Rule:
    if unbound := variables_of(head_of(rule)) - bound_variables(rule.conditions):
        name = min(variable.name for variable in unbound)
        message = f"no condition of `{rule}` gives ?{name} a value. Use it in a predicate."
        raise RulelearnError(message, *rule.place)
    return rule


def _variants(body: Conjunction, recursive: Collection[Predicate]) -> Iterator[Conjunction]:
    """The body once for each recursive atom, with that atom reading only the latest facts."""
    for place, condition in enumerate(body):
        before, after = body[:place], body[place + 1 :]
        if isinstance(condition, Atom) and Predicate.of(condition) in recursive:
            yield (*before, Atom(LATEST + condition.predicate, condition.arguments), *after)
        elif isinstance(condition, Or):
            for branch in condition.branches:
                yield from (before + variant + after for variant in _variants(branch, recursive))


def _fire(
    rule: Rule, body: Conjunction, database: Database, found: _Growing, witness: Witness | None
) -> Codes:
    """Add what the rule concludes to what was found, and return the new rows."""
    head = head_of(rule)
    try:
        table = solve(body, NOTHING_BOUND, database, variables_of(head), witness is not None)
    except TooLarge as error:
        raise TooLarge(f"in `{rule}`, {error}", *rule.place) from None
    rows = table.rows(head, database)
    is_new = found.add(rows)
    if len(found) > database.most_rows:
        message = f"`{rule}` derives over {database.most_rows:,} facts, the limit. Use fewer facts."
        raise TooLarge(message, *rule.place)
    if witness:
        witness(rule, body, table.where(is_new))
    return rows[is_new]


def _adding(database: Database, derived: dict[Predicate, Codes]) -> Database:
    stated = database.relations
    return database.with_rows(
        {
            head: distinct_rows(np.concatenate([stated[head].rows, rows]))
            if head in stated
            else rows
            for head, rows in derived.items()
        }
    )
