"""Chooses the method for the data, and runs it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rulelearn.data.examples import Examples
from rulelearn.data.facts import Facts
from rulelearn.data.letter_case import respelt, spellings, unified
from rulelearn.data.table import Categories, Numbers, Table
from rulelearn.errors import RulelearnError, counted
from rulelearn.language.rules import RuleSet
from rulelearn.language.trees import Tree
from rulelearn.learners.options import TREE_METHODS, Options
from rulelearn.learners.preparing import prepare
from rulelearn.learners.task import Task
from rulelearn.operators.log import Log

if TYPE_CHECKING:
    from rulelearn.engine.flat_tree import FlatTree


@dataclass(frozen=True)
class Learned:
    """Rules, a tree, or both. Without `rules`, they are the tree's paths."""

    rules: RuleSet | None = None
    tree: Tree | FlatTree | None = None

    def as_tree(self) -> Tree | None:
        return self.tree if isinstance(self.tree, Tree | None) else self.tree.to_tree()

    def as_rules(self) -> RuleSet:
        if self.rules is not None:
            return self.rules
        from rulelearn.language.graphs import paths_to_rules

        return paths_to_rules(self.as_tree() or Tree(()))


def learn_from(data: Table | Facts | Examples, options: Options, log: Log) -> Learned:
    match data:
        case Table():
            return _from_table(data, options, log)
        case Facts():
            return _from_facts(data, options, log)
    if options.method not in (None, "generalize"):
        from rulelearn.data.bridge import examples_as_facts

        return _from_facts(examples_as_facts(data), options, log)
    from rulelearn.learners.generalize import generalize

    options.check_suit("generalize")
    _refuse_folds(options)
    return Learned(generalize(data, options, log))


def _from_facts(facts: Facts, options: Options, log: Log) -> Learned:
    if options.method == "relational" or not (options.method or options.operator or options.form):
        from rulelearn.learners.relational import learn_relational

        options.check_suit("relational")
        _refuse_folds(options)
        return Learned(learn_relational(facts, options, log))
    from rulelearn.data.bridge import to_table
    from rulelearn.data.restating import about_predicates

    marked = [predicate.name for predicate in (*facts.positives, *facts.negatives)]
    target = options.target or (marked or [predicate.name for predicate in facts.relations])[-1]
    individuals = to_table(_with_background(facts), target)
    ignored = [name for name, flag in individuals.flags.items() if flag.predicate in options.ignore]
    ignored += [name for name in options.ignore if name in individuals.table.names]
    learned = _from_table(individuals.table, replace(options, target=target, ignore=ignored), log)
    is_tree = learned.rules is None
    return replace(learned, rules=about_predicates(learned.as_rules(), individuals, is_tree))


def _with_background(facts: Facts) -> Facts:
    """The facts with all that their own rules give."""
    if not facts.rules:
        return facts
    from rulelearn.data.facts import merge
    from rulelearn.engine.datalog import derive

    stated = replace(facts, rules=())
    return merge([stated, derive(RuleSet(facts.rules), stated)])


def _refuse_folds(options: Options) -> None:
    if options.folds:
        raise RulelearnError("--folds needs a table. Hold out examples, and use `evaluate`.")


def _from_table(table: Table, options: Options, log: Log) -> Learned:
    for note in table.notes:
        log.note(note)
    task = prepare(table, options, log)
    if options.method == "relational":
        from rulelearn.data.bridge import to_facts

        plain = replace(options, target=task.target.name, ignore=(), categorical=())
        return _from_facts(to_facts(task.table), plain, log)
    options = replace(options, method=options.method or default_method(task, options))
    options.check_suit(options.method or "")
    log.note(described(task, options.method or ""))
    learned = fit(task, options, log)
    if options.folds:
        from rulelearn.learners.folds import cross_validate

        quiet = replace(options, steps=False)
        cross_validate(task, lambda part: fit(part, quiet, Log()).as_rules(), options.folds, log)
    return learned


def default_method(task: Task, options: Options) -> str:
    if isinstance(task.target, Numbers):
        return "formula"
    are_examples = len(task.target.values) == 1 and task.source.lower().endswith(".facts")
    return "generalize" if options.operator or are_examples else "rules"


def described(task: Task, method: str, rows: int = 0) -> str:
    """The summary's line on what is learned, how, and from what."""
    target = task.target
    what = counted(len(target.values), "class") if isinstance(target, Categories) else "a quantity"
    dates = sum(isinstance(column, Numbers) and column.are_dates for column in task.inputs)
    words = sum(isinstance(column, Categories) for column in task.inputs)
    kinds = {"categories": words, "numbers": len(task.inputs) - words - dates, "dates": dates}
    columns = ", ".join(f"{count} of {kind}" for kind, count in kinds.items() if count)
    return (
        f"Learning {target.name} ({what}) by method {method}, "
        f"from {counted(rows or len(task), 'row')} and "
        f"{counted(len(task.inputs), 'column')} ({columns})."
    )


def fit(task: Task, options: Options, log: Log) -> Learned:
    """Run `options.method`. It sees each word in one spelling; its rules list them all."""
    words = [column for column in task.inputs if isinstance(column, Categories)]
    found = {column.name: alike for column in words if (alike := spellings(column))}
    if not found:
        return _run(task, options, log)
    same = {c.name: unified(c, found[c.name]) for c in words if c.name in found}
    learned = _run(
        replace(task, inputs=tuple(same.get(c.name, c) for c in task.inputs)), options, log
    )
    rules, tree = learned.rules, learned.as_tree()
    if rules:
        changed = (replace(r, conditions=respelt(r.conditions, found)) for r in rules.rules)
        rules = replace(rules, rules=tuple(changed))
    if tree:
        nodes = (replace(node, conditions=respelt(node.conditions, found)) for node in tree.nodes)
        tree = replace(tree, nodes=tuple(nodes))
    return Learned(rules, tree)


def _run(task: Task, options: Options, log: Log) -> Learned:
    match options.method:
        case "formula":
            from rulelearn.learners.formulas import learn_formula

            return Learned(learn_formula(task, options, log))
        case "rules":
            from rulelearn.learners.rule_lists import learn_rules

            return Learned(learn_rules(task, options, log))
        case "generalize":
            from rulelearn.learners.generalize import generalize_table

            return Learned(generalize_table(task, options, log))
    from rulelearn.learners.rehearsal import plan_rehearsal
    from rulelearn.learners.trees import learn_tree

    assert options.method in TREE_METHODS
    if options.simplify and isinstance(task.target, Numbers):
        raise RulelearnError("--simplify needs a class. For a quantity, use --method formula.")
    plan_rehearsal(options)
    tree = learn_tree(task, options.method, options, log)
    if not options.simplify:
        return Learned(tree=tree)
    from rulelearn.learners.rule_lists import simplify

    return Learned(simplify(tree, task, options, log))
