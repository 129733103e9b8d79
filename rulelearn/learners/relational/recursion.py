"""Recursive rules: a base case, and steps that carry the target along a link.

What a recursive rule covers depends on the whole program, so each program is run to its fixpoint.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise, permutations
from operator import attrgetter

import numpy as np

from rulelearn.data.facts import Predicate
from rulelearn.data.rows import Codes, distinct, distinct_rows
from rulelearn.engine.datalog.fixpoint import saturate
from rulelearn.engine.datalog.joins import TooLarge
from rulelearn.engine.datalog.planning import uses
from rulelearn.engine.datalog.relations import Relation
from rulelearn.language.conditions import Atom, Conjunction, Membership, variables
from rulelearn.language.rules import Rule
from rulelearn.language.terms import Variable
from rulelearn.learners.relational.bodies import atom_with, in_head, normal, renamed, without
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.polishing import polished
from rulelearn.learners.relational.presenting import guarded
from rulelearn.learners.relational.refining import refinements
from rulelearn.learners.relational.scoring import gain
from rulelearn.learners.relational.search import search
from rulelearn.learners.relational.selecting import Theory, theory
from rulelearn.learners.relational.task import Task

Program = tuple[Conjunction, ...]

RIVALS = 3
"""How many bases, steps and tests are run for each choice."""


def is_recursive(body: Conjunction, target: Predicate) -> bool:
    return any(isinstance(atom, Atom) and Predicate.of(atom) == target for atom in body)


def looks_unrolled(bodies: Sequence[Conjunction]) -> bool:
    """Whether one rule has all the predicates of a shorter one, as a recursion spelt out would."""
    used = [(len(body), {predicate for predicate, _ in uses(body)}) for body in bodies]
    return len(used) > 2 or any(m < n and few <= many for m, few in used for n, many in used)


def repeats_a_base(bodies: Sequence[Conjunction]) -> bool:
    """Whether one rule is a single link and another follows that link twice or more."""
    used = [[predicate for predicate, _ in uses(body)] for body in bodies]
    links = [found[0] for found in used if len(found) == 1 and found[0].arity > 1]
    return any(found.count(link) > 1 for link in links for found in used)


class Recursion:
    """Hill-climbs over programs, and remembers what each derives."""

    def __init__(self, task: Task) -> None:
        self.task, self.target = task, task.schema.target
        self._steps = [step for step in _steps(task) if task.fits([step])]
        self._step_for = {base: step for step in self._steps if (base := _base_of(step))}
        self._runs: dict[frozenset[Conjunction], tuple[Theory, Codes] | None] = {}

    def best(self, flat: Theory) -> Iterator[Theory]:
        """Ever better recursive programs, starting from hints in the best flat one."""
        current = None
        starts = (run[0] for run in map(self._run, self._starts(flat)) if run)
        for start in chain(self.closures(), starts):
            if current is None or start.cost < current.cost:
                yield (current := start)
            # A base case that binds nothing, such as a lone NOT, may yet have a plainer rival.
            if current.is_exact and not any(map(self.task.features.prices.guards, current.bodies)):
                break
        if current and self._is_promising(current, flat):
            while current := self._improved(current):
                yield current

    def _is_promising(self, start: Theory, flat: Theory) -> bool:
        """A start must rival the flat rules, or reach further, or be more precise."""
        is_precise = start.p > 4 * start.n and start.n * flat.p <= flat.n * start.p
        return start.cost < 1.1 * flat.cost or start.p >= flat.p or is_precise

    def closures(self) -> Iterator[Theory]:
        """The transitive closures of the links that hold of positives, together and one by one."""
        closed = [body for body in self._pure_atoms if body in self._step_for]
        for bases in [closed] * (len(closed) > 1) + [[body] for body in closed]:
            if run := self._run((*bases, *map(self._step_for.__getitem__, bases))):
                yield run[0]

    def _improved(self, current: Theory) -> Theory | None:
        for moves in (self._simpler, self._stricter, self._wider):
            runs = filter(None, map(self._run, moves(current)))
            best = min((run[0] for run in runs), key=lambda t: t.cost, default=current)
            if best.cost < current.cost - 1e-6:
                return best
        return None

    def _starts(self, flat: Theory) -> Iterator[Program]:
        if not self._steps:
            return
        shortest = min(map(len, flat.bodies), default=0)
        bases = [tuple(body for body in flat.bodies if len(body) == shortest)] * bool(shortest)
        for program in dict.fromkeys([*bases, *((body,) for body in self._pure_atoms)]):
            if run := self._run(program):
                yield from ((*program, step) for step in self._likely_steps(program, run[1]))
        # No example need show the base case of a link's closure.
        used = {predicate.name for body in flat.bodies for predicate, _ in uses(body)}
        yield from (pair for pair in self._step_for.items() if next(uses(pair[0]))[0].name in used)

    @cached_property
    def _pure_atoms(self) -> list[Conjunction]:
        """Single atoms over the head's variables that cover mostly positives."""
        task, found = self.task, []
        homes = [task.schema.home[Argument(self.target, i)] for i in range(self.target.arity)]
        for predicate in dict.fromkeys(argument.predicate for argument in homes[0].accepted):
            for places in permutations(range(predicate.arity), len(homes)):
                if all(
                    (predicate, i) in home.accepted for i, home in zip(places, homes, strict=True)
                ):
                    body = normal(
                        [atom_with(predicate, dict(zip(places, task.head.arguments, strict=True)))]
                    )
                    p, n = task.tally(task.covered_by([body]))
                    if p > 2 * n and p * task.negatives > 2 * n * task.positives:
                        found.append((p - n, body))
        return [body for _, body in sorted(found, key=lambda entry: -entry[0])[:RIVALS]]

    def _likely_steps(self, program: Program, derived: Codes) -> list[Conjunction]:
        """The steps that lead from positives, more than negatives, to facts known to hold."""
        task = self.task
        is_open = ~Relation(derived).has(task.rows) | (np.arange(len(task.rows)) >= task.positives)
        examples = task.some(is_open.nonzero()[0], task.effort.examples)
        known = self._given(distinct_rows(np.concatenate([derived, task.known])))
        gains = {}
        for step in self._steps:
            if step not in program and (cover := known.covered(step, examples)) is not None:
                gains[step] = gain(*task.counts(cover), *task.counts(examples))
        best = sorted(gains, key=lambda step: -gains[step])[:RIVALS]
        return [
            step for step in best if gains[step] > max(gains[best[0]] / 4, task.price(step) / 4)
        ]

    def _given(self, rows: Codes) -> Task:
        """The task with these as the facts of the target."""
        return replace(self.task, database=self.task.database.with_rows({self.target: rows}))

    def _simpler(self, current: Theory) -> Iterator[Program]:
        for body in current.bodies:
            rest = tuple(other for other in current.bodies if other != body)
            if rest:
                yield rest
            if len(body) > 1 + is_recursive(body, self.target):
                yield from ((*rest, without(body, condition)) for condition in body)

    def _stricter(self, current: Theory) -> Iterator[Program]:
        """One rule with a further test or a better threshold, chosen where no other rule holds."""
        run = self._run(current.bodies)
        assert run is not None
        task = self._given(run[1])
        for body in () if current.is_exact else current.bodies:
            rest = tuple(other for other in current.bodies if other != body)
            cover = task.covered_by([body])
            needed = ~task.covered_by(b for b in rest if not is_recursive(b, self.target))
            needed[task.positives :] = True
            if all(task.tally(cover & needed)):
                longer = refinements(task, body, (cover & needed).nonzero()[0], RIVALS + 1)
                yield from ((*rest, variant) for variant in longer)
            if len(body) > 1 + is_recursive(body, self.target):
                yield *rest, polished(task, body, needed, keep_pure=False)
                yield *rest, polished(task, body, needed, keep_pure=True)

    def _wider(self, current: Theory) -> Iterator[Program]:
        """One more step, or one more base case, or both along the same link."""
        run, task = self._run(current.bodies), self.task
        assert run is not None
        if current.p == task.positives:
            return
        steps = self._likely_steps(current.bodies, run[1])
        examples = (~Relation(run[1]).has(task.rows)).nonzero()[0]
        node = max(search(task, examples, attrgetter("merit"), 1), key=attrgetter("merit"))
        bases = [body for body in (*self._pure_atoms, node.body) if body]
        yield from ((*current.bodies, body) for body in (*steps, *bases))
        yield from ((*current.bodies, base, step) for base in bases[:2] for step in steps[:2])

    def _run(self, program: Program) -> tuple[Theory, Codes] | None:
        """The program's score and the facts it derives, unless they are too many."""
        key = frozenset(program)
        if key not in self._runs:
            self._runs[key] = None
            program = tuple(
                sorted(dict.fromkeys(program), key=lambda b: is_recursive(b, self.target))
            )
            if self.task.fits(program):
                rows = derived_by(self.task, program, for_examples=True)
                if rows is not None:
                    cover = Relation(rows).has(self.task.rows)
                    self._runs[key] = theory(self.task, program, *self.task.tally(cover)), rows
        return self._runs[key]


def derived_by(task: Task, program: Sequence[Conjunction], for_examples: bool) -> Codes | None:
    """The target's facts by these rules, or only enough of them to judge the examples."""
    target, head = task.schema.target, task.head
    atoms = (c for body in program for c in body if isinstance(c, Atom))
    calls = [atom for atom in atoms if Predicate.of(atom) == target]
    rules = []
    for body in filter(None, (guarded(task, body) for body in program)):
        for position, variable in enumerate(variables([head])):
            # An argument that every recursive call passes on need take only the examples' values.
            is_passed_on = all(call.arguments[position] == variable for call in calls)
            if for_examples and calls and is_passed_on and not is_recursive(body, target):
                values = task.database.constants.values
                wanted = (values[code] for code in distinct(task.rows[:, position]).tolist())
                body = (*body, Membership(variable, tuple(wanted)))
        rules.append(Rule(body, head))
    try:
        return saturate(rules, task.database, [target])[0][target].rows
    except TooLarge:
        return None


def _base_of(step: Conjunction) -> Conjunction | None:
    """For `link(?a, ?c) AND target(?c, ?b)`, the body `link(?a, ?b)`."""
    match step:
        case (Atom() as link, Atom(_, (first, last))) if not in_head(first) and in_head(last):
            return normal(renamed([link], {first: last}))
    return None


def _steps(task: Task) -> Iterator[Conjunction]:
    """Bodies that move one argument of the target along a link, or two along the same link."""
    schema, head = task.schema, task.head
    moves: dict[tuple[Argument, Argument], list[tuple[int, Atom]]] = {}
    for position, variable in enumerate(head.arguments):
        domain = schema.home[Argument(schema.target, position)]
        for start, end in task.features.steps(domain):
            if end in domain.accepted and not domain.is_ordered:
                filled = {start.position: variable, end.position: Variable(f"_{position}")}
                link = atom_with(start.predicate, filled, f"_{position}_")
                moves.setdefault((start, end), []).append((position, link))
    for found in moves.values():
        for chosen in [[move] for move in found] + [found] * (len(found) == 2):
            moved = {position: Variable(f"_{position}") for position, _ in chosen}
            call = atom_with(schema.target, dict(enumerate(head.arguments)) | moved)
            yield normal([*(link for _, link in chosen), call])
    if len(head.arguments) == 1:
        yield from (_twice(head, *move) for move in moves if _is_one_to_one(task, *move))


def _is_one_to_one(task: Task, *ends: Argument) -> bool:
    return all(task.schema.is_functional(end.predicate, (end.position,)) for end in ends)


def _twice(head: Atom, start: Argument, end: Argument) -> Conjunction:
    """The step to the next but one, as from an even number to another."""
    stops = head.arguments[0], Variable("_next"), Variable("_last")
    links = (
        atom_with(start.predicate, {start.position: here, end.position: there}, f"_{n}_")
        for n, (here, there) in enumerate(pairwise(stops))
    )
    return normal([*links, Atom(head.predicate, stops[-1:])])
