"""`--method rules`: a short ordered list for a table with a class."""

from __future__ import annotations

from dataclasses import replace

from rulelearn.language.rules import RuleSet
from rulelearn.learners.options import Options
from rulelearn.learners.rule_lists.binning import features_of
from rulelearn.learners.rule_lists.climber import Found
from rulelearn.learners.rule_lists.coding import decode, else_alone, errors_of
from rulelearn.learners.rule_lists.polishing import counted
from rulelearn.learners.rule_lists.rows import LITTLE, Rows
from rulelearn.learners.rule_lists.scouting import SAMPLE, Solution, blanks, fitted, scouted
from rulelearn.learners.rule_lists.search import Limits, best_of
from rulelearn.learners.rule_lists.significance import is_chance
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

OPTIMISM = 3.0
"""How many times its price a list is assumed to lose on new rows."""


def learn_rules(task: Task, options: Options, log: Log) -> RuleSet:
    """The list that gets most rows right, less a price for each condition, within the limits."""
    limits, rows = Limits.of(options), Rows.of(task)
    features, classes = features_of(rows), rows.commonest()
    if not features or len(classes) == 1:
        cause = "no column tells the rows apart" if classes[1:] else "all rows are of one class"
        log.note(f"Found no rule: {cause}.")
        return counted(else_alone(rows), task)
    with log.progress("Searching for rules") as advance:
        if rows.are_few:
            solution = fitted(features, rows, limits)
        else:
            solution = scouted(features, rows, limits)
            advance(0.3)
            solution = _taught(solution, rows, limits, options.cores, log)
            solution = _unless_chance(solution, rows, log)
        advance(0.9)
        rules = solution.within(limits).rules(rows)
    _explain(rules, solution.found, limits, log)
    if log.shows_steps:
        _show_sizes(solution, rows, limits, log)
    return counted(rules, task)


def _taught(own: Solution, rows: Rows, limits: Limits, threads: int, log: Log) -> Solution:
    """Search again with a forest's help, if it has anything to teach."""
    found, features = own.narrowed()
    log.step(f"A first list has {found.conditions} conditions and {found.errors:.0f} errors.")
    # Where rows repeat, or are many, they already fill the space between them.
    is_sparse = LITTLE < len(rows) <= SAMPLE and rows.repeats.sum() < 3 * len(rows)
    if not is_sparse or found.errors == 0 or limits.is_late:
        return own
    from rulelearn.learners.rule_lists.teaching import Teacher

    teacher = Teacher(rows, features, threads)
    log.step(f"A random forest makes {teacher.errors:.0f} errors on rows that it did not see.")
    if found.errors + OPTIMISM * found.price < teacher.errors:
        return own
    log.step("It labels made-up rows between the real ones, and the search runs again.")
    goal = teacher.goal()
    found = best_of(goal, [found, *blanks(rows)], limits, sweeps=40)
    return Solution(found, goal, features, slack=1)


def _unless_chance(solution: Solution, rows: Rows, log: Log) -> Solution:
    if solution.found.rules and is_chance(decode(solution.found, solution.features, rows), rows):
        log.step("Rules as good as these turn up in pure noise, so they go.")
        return solution._replace(found=Found((), rows.commonest()[0]))
    return solution


def _explain(rules: RuleSet, found: Found, limits: Limits, log: Log) -> None:
    if limits.is_late:
        log.note("The time limit cut the search short, so a better list may exist.")
    if not rules.rules and not limits.admit(len(found.rules), found.conditions):
        log.note("Found no rule within --max-rules and --max-conditions.")
    elif not rules.rules:
        log.note(
            "Found no rule that puts more rows right than chance would. "
            "If a rare class matters, try --balanced."
        )


def _show_sizes(solution: Solution, rows: Rows, limits: Limits, log: Log) -> None:
    """Accuracy against size, for ever smaller lists."""
    log.step("Smaller lists, with their accuracy on these rows. Pick one with --max-conditions.")
    log.step("  rules  conditions  accuracy")
    while True:
        rules = solution.rules(rows)
        size = sum(len(rule.conditions) for rule in rules.rules)
        accuracy = 1 - errors_of(rules, rows) / rows.weights.sum()
        log.step(f"{len(rules.rules):7}{size:12}{accuracy:10.1%}")
        if size == 0:
            break
        solution = solution.within(replace(limits, rules=size, conditions=size * 3 // 4))
