"""What the learner tells its user: its steps, its result, or why it has none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rulelearn.data.facts import Facts
from rulelearn.engine.datalog.relations import Relation
from rulelearn.errors import counted, listing
from rulelearn.language.conditions import Conjunction
from rulelearn.learners.relational.overlaps import Argument
from rulelearn.learners.relational.presenting import guarded, presented
from rulelearn.learners.relational.problem import Problem
from rulelearn.learners.relational.recursion import derived_by, is_recursive
from rulelearn.learners.relational.scoring import gain
from rulelearn.learners.relational.selecting import Theory
from rulelearn.learners.relational.task import Task
from rulelearn.operators.log import Log


def show_rule(task: Task, body: Conjunction, log: Log) -> None:
    if log.shows_steps:
        p, n = task.tally(task.covered_by([body]))
        log.step(f"found {presented(task.head, body)}  # {_covering(task, p, n)}")


def show_theory(task: Task, theory: Theory, log: Log) -> None:
    if log.shows_steps:
        rules = "".join(f"\n  {presented(task.head, body)}" for body in theory.bodies)
        log.step(
            f"best so far, {theory.cost:.1f} bits: {_covering(task, theory.p, theory.n)}{rules}"
        )


def summarise(
    problem: Problem, task: Task, best: Theory, bodies: Sequence[Conjunction], log: Log
) -> None:
    positives, negatives = len(problem.positives), len(problem.negatives)
    log.note(_heading(problem) + ("." if negatives else ", taking what is not stated as false."))
    if bodies:
        is_flat = not any(is_recursive(body, problem.target) for body in bodies)
        p, n = task.tally(task.covered_by(bodies)) if is_flat else (best.p, best.n)
        is_all = task.positives == positives and task.negatives == negatives
        log.note(f"The rules cover {_covering(task, p, n)}{'' if is_all else ' tried'}.")


def summarise_sample(problem: Problem, task: Task, bodies: Sequence[Conjunction], log: Log) -> None:
    """For rules that give every positive and no marked negative."""
    log.note(f"{_heading(problem)}. The rules fit them all.")
    derived = derived_by(task, bodies, for_examples=False)
    assert derived is not None
    if len(unstated := derived[~Relation(task.known).has(derived)]):
        facts = Facts(task.database.constants.values, {problem.target: unstated}).atoms()
        log.note(
            f"So few examples are taken as a sample, and the rules also give {listing(facts, 3)}. "
            "If one of those is false, add it as a counter-example."
        )


def _heading(problem: Problem) -> str:
    facts, negatives = sum(map(len, problem.database.relations.values())), len(problem.negatives)
    return (
        f"Learning {problem.target} by method relational from {counted(facts, 'fact')}, "
        f"with {counted(len(problem.positives), 'positive')}"
        + (f" and {counted(negatives, 'negative')}" if negatives else "")
    )


def why_none(task: Task, pool: Iterable[Conjunction]) -> str:
    target, schema = task.schema.target, task.schema
    if not task.negatives:
        return f"{target.name} holds for everything of its kind. Add counter-examples."
    homes = (schema.home[Argument(target, i)] for i in range(target.arity))
    if unknown := [str(i) for i, home in enumerate(homes, 1) if not home.accepted]:
        return (
            f"no other fact speaks of the values in argument {listing(unknown)} of {target.name}. "
            "Add facts about them, or check their spelling."
        )
    counts = {body: task.tally(task.covered_by([body])) for body in pool if body}
    gains = {b: gain(*found, task.positives, task.negatives) for b, found in counts.items()}
    if not any(gains.values()):
        return "no condition holds more often for the positives than for the negatives."
    nearest = max(gains, key=gains.__getitem__)
    return (
        "every candidate could be chance, or passes a limit that was set. More examples or facts "
        f"may help. The nearest covers {_covering(task, *counts[nearest])}:\n"
        f"  {presented(task.head, guarded(task, nearest) or nearest)}"
    )


def _covering(task: Task, p: int, n: int) -> str:
    positives = counted(task.positives, "positive")
    return f"{p:,} of {positives} and {n:,} of {counted(task.negatives, 'negative')}"
