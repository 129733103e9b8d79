"""Rules as JSON, in the shape that `model.schema.json` beside this file describes."""

from __future__ import annotations

import json
from datetime import date
from functools import cache
from typing import Any

from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Membership,
    Missing,
    Not,
    Or,
    Score,
    Subject,
)
from rulelearn.language.rules import Assignment, Conclusion, Equation, Rule, RuleSet
from rulelearn.language.terms import Call, Chain, Column, Compound, Formula, Term, Variable
from rulelearn.output.expected import expected_types

VERSION = 1

_dumps = json.JSONEncoder(ensure_ascii=False).encode


def to_json(rule_set: RuleSet) -> str:
    """One object, with a line for each column and each rule."""
    target = rule_set.target
    types = {} if target is None else expected_types(rule_set)
    kind = "predicates" if target is None else "quantity" if rule_set.is_quantity else "class"
    described = cache(_condition)

    def rule_text(rule: Rule) -> str:
        counts = [{"value": _term(value), "rows": rows} for value, rows in rule.counts]
        conditions = [described(condition) for condition in rule.conditions]
        fields = {"conditions": conditions, "conclusion": _conclusion(rule.conclusion)}
        return _dumps({"text": str(rule), **fields, "counts": counts})

    members = {
        "format": '"rulelearn"',
        "version": str(VERSION),
        "kind": _dumps(kind),
        "target": _dumps(target),
        "columns": _array([_dumps({"name": name, "type": t}) for name, t in types.items()]),
        "rules": _array(list(map(rule_text, rule_set.rules))),
        "default": rule_text(rule_set.default) if rule_set.default else "null",
    }
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in members.items()) + "\n}"


def _array(items: list[str]) -> str:
    return "[\n    " + ",\n    ".join(items) + "\n  ]" if items else "[]"


def _conclusion(conclusion: Conclusion) -> dict[str, Any]:
    match conclusion:
        case Assignment(column, value):
            return {"column": column, "value": _term(value)}
        case Equation(column, formula):
            return {"column": column, "formula": _term(formula)}
    return _condition(conclusion)


def _condition(condition: Condition) -> dict[str, Any]:
    match condition:
        case Atom(predicate, arguments):
            return {"predicate": predicate, "arguments": list(map(_term, arguments))}
        case Comparison(subject, operator, value, or_missing):
            return _test(subject, operator) | {"value": _term(value), "or_missing": or_missing}
        case Membership(subject, values, negated, or_missing):
            test = _test(subject, "not in" if negated else "in")
            return test | {"values": list(map(_term, values)), "or_missing": or_missing}
        case Missing(subject, negated):
            return _test(subject, "is not missing" if negated else "is missing")
        case Score(votes, operator, value):
            listed = [{"condition": _condition(test), "weight": weight} for test, weight in votes]
            return {"score": listed, "operator": operator, "value": value}
        case Not(inner):
            return {"not": _condition(inner)}
        case Or(branches):
            return {"or": [list(map(_condition, branch)) for branch in branches]}


def _test(subject: Subject, operator: str) -> dict[str, Any]:
    about = {"subject": _condition(subject)} if isinstance(subject, Atom) else _term(subject)
    return {**about, "operator": operator}


def _term(term: Term | Formula) -> Any:
    match term:
        case Column(name):
            return {"column": name}
        case Variable(name):
            return {"variable": name}
        case date():
            return {"date": term.isoformat()}
        case Compound(functor, arguments):
            return {"functor": functor, "arguments": list(map(_term, arguments))}
        case Call(function, arguments):
            return {"function": function, "arguments": list(map(_term, arguments))}
        case Chain(first, rest):
            steps = [{"operator": sign, "operand": _term(part)} for sign, part in rest]
            return {"first": _term(first), "then": steps}
    return term
