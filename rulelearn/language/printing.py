"""Values to text. `parsing` reads the text back to an equal value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from rulelearn.language import terms
from rulelearn.language.checks import second_arities, variable_like
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Condition,
    Conjunction,
    Membership,
    Missing,
    Not,
    Or,
    Score,
    Subject,
)
from rulelearn.language.rules import Assignment, Conclusion, Counts, Equation, Rule, RuleSet
from rulelearn.language.terms import Call, Chain, Column, Compound, Formula, Term, Variable
from rulelearn.language.trees import DEFAULT_TARGET, Tree
from rulelearn.language.words import is_plain, name_text, quote

_SUM, _PRODUCT, _SIGNED, _POWER, _OPERAND = range(5)


def term_text(term: Term) -> str:
    match term:
        case str():
            return term if is_plain(term) else quote(term, '"')
        case int() | float():
            return str(term)
        case Variable(name):
            return f"?{name}"
        case date():
            return term.isoformat()
        case Compound(terms.LIST, items):
            return f"[{', '.join(map(term_text, items))}]"
        case Compound(functor, arguments):
            name = quote(functor, "`") if functor in terms.FUNCTIONS else name_text(functor)
            return f"{name}({', '.join(map(term_text, arguments))})"
    return str(term)


def formula_text(formula: Formula, context: int = _SUM) -> str:
    """A formula, in brackets when it binds less tightly than its context."""
    match formula:
        case Chain(first, rest) if rest[0][0] in "+-":
            parts = (f" {sign} {formula_text(part, _PRODUCT)}" for sign, part in rest)
            text, binding = formula_text(first, _PRODUCT) + "".join(parts), _SUM
        case Chain(first, rest):
            parts = (sign + formula_text(part, _POWER) for sign, part in rest)
            text, binding = formula_text(first, _SIGNED) + "".join(parts), _PRODUCT
        case Call("neg", (operand,)):
            text, binding = "-" + formula_text(operand, _POWER), _SIGNED
        case Call("pow", (base, exponent)):
            text = f"{formula_text(base, _OPERAND)}^{formula_text(exponent, _OPERAND)}"
            binding = _POWER
        case Call(function, arguments):
            listed = ", ".join(map(formula_text, arguments))
            return f"{function}({listed})" if arguments else function
        case Column(name):
            return quote(name, "`") if "-" in name or name in ("pi", "π") else name_text(name)
        case _:
            text = term_text(formula)
            binding = _SIGNED if text.startswith("-") else _OPERAND
    return f"({text})" if binding < context else text


def counts_text(counts: Counts) -> str:
    """` [high: 37, low: 2]`, or nothing."""
    listed = ", ".join([f"{term_text(value)}: {count}" for value, count in counts])
    return f" [{listed}]" if counts else ""


@dataclass(frozen=True)
class Notation:
    """The words or symbols that rules are written with."""

    if_: str = "IF "
    then: str = " THEN "
    and_: str = " AND "
    or_: str = " OR "
    not_: str = "NOT "
    in_: str = "IN"
    not_in: str = "NOT IN"
    operators: tuple[tuple[str, str], ...] = ()
    quoted: frozenset[str] = frozenset()
    """Plain words to quote all the same, since bare they would look like variables."""
    backquoted: frozenset[str] = frozenset()
    """Predicates to backquote all the same, since they have two arities."""
    texts: dict[int, str] | None = None
    """Conditions already printed, by identity: a tree's paths share most of theirs."""

    def rule_set(self, rule_set: RuleSet) -> str:
        match rule_set:
            case RuleSet((Rule((), Equation() as formula, ()),), None):
                return self.conclusion(formula)
        overloaded = frozenset(name for name, *_ in second_arities(rule_set.rules))
        notation = replace(self, backquoted=overloaded).remembering()
        lines = [*map(notation.rule, rule_set.rules), *self._else(rule_set.default)]
        if rule_set.is_quantity and rule_set.target is not None:
            lines.insert(0, f"QUANTITY {name_text(rule_set.target)}")
        return "\n".join(lines)

    def remembering(self) -> Notation:
        """The notation for printing many rules, which must outlive it."""
        return replace(self, texts={})

    def tree(self, tree: Tree) -> str:
        return "\n".join([*self._heading(tree), *self._branches(tree), *self._else(tree.default)])

    def rule(self, rule: Rule) -> str:
        notation = self
        if words := variable_like(rule):
            notation = replace(self, quoted=words, texts=None)
        outcome = notation.conclusion(rule.conclusion) + counts_text(rule.counts)
        if not rule.conditions:
            return outcome
        return self.if_ + notation.conjunction(rule.conditions) + self.then + outcome

    def conclusion(self, conclusion: Conclusion) -> str:
        match conclusion:
            case Assignment(column) | Equation(column):
                return f"{name_text(column)} = {_outcome(conclusion)}"
        return self.condition(conclusion)

    def conjunction(self, conditions: Conjunction) -> str:
        if len(conditions) == 1 and isinstance(conditions[0], Or):
            return self._alternatives(conditions[0].branches)
        if (texts := self.texts) is None:
            return self.and_.join(map(self.condition, conditions))
        known = [texts.get(id(c)) or texts.setdefault(id(c), self.condition(c)) for c in conditions]
        return self.and_.join(known)

    def condition(self, condition: Condition) -> str:
        match condition:
            case Comparison(subject, operator, value):
                text = f"{self._subject(subject)} {self._operator(operator)} {_right(value)}"
                return self._or_missing(text, subject) if condition.or_missing else text
            case Membership(subject, values, negated):
                operator = self.not_in if negated else self.in_
                text = f"{self._subject(subject)} {operator} {{{self._terms(values)}}}"
                return self._or_missing(text, subject) if condition.or_missing else text
            case Atom(predicate, arguments):
                listed = f"({self._terms(arguments)})" if arguments else ""
                is_marked = predicate in self.backquoted
                return (quote(predicate, "`") if is_marked else name_text(predicate)) + listed
            case Missing(subject, negated):
                return f"{self._subject(subject)} IS {'NOT ' * negated}MISSING"
            case Score(votes, operator, value):
                listed = ", ".join(f"{self.condition(test)}: {weight}" for test, weight in votes)
                return f"SCORE({listed}) {self._operator(operator)} {value}"
            case Not(Atom() as atom):
                return self.not_ + self.condition(atom)
            case Not(test):
                return f"{self.not_}({self.condition(test)})"
            case Or(branches):
                return f"({self._alternatives(branches)})"

    def _or_missing(self, test: str, subject: Subject) -> str:
        return f"({test}{self.or_}{self._subject(subject)} IS MISSING)"

    def _alternatives(self, branches: tuple[Conjunction, ...]) -> str:
        texts = ((self.conjunction(branch), len(branch)) for branch in branches)
        return self.or_.join(f"({text})" if size > 1 else text for text, size in texts)

    def _subject(self, subject: Subject) -> str:
        match subject:
            case Column(name):
                return name_text(name)
            case Atom():
                return self.condition(subject)
        return term_text(subject)

    def _terms(self, listed: Iterable[Term]) -> str:
        return ", ".join(f'"{term}"' if term in self.quoted else term_text(term) for term in listed)

    def _operator(self, operator: str) -> str:
        return dict(self.operators).get(operator, operator)

    def _else(self, default: Rule | None) -> list[str]:
        return [f"ELSE {self.rule(default)}"] if default else []

    def _heading(self, tree: Tree) -> Iterator[str]:
        if (target := tree.target) is None:
            return
        if tree.is_quantity:
            yield f"QUANTITY {name_text(target)}"
        elif target != DEFAULT_TARGET and not tree.default:
            yield f"TARGET {name_text(target)}"

    def _branches(self, tree: Tree) -> Iterator[str]:
        depths, parents = tree.depths(), {node.parent for node in tree.nodes}
        tests = {id(node.conditions): node.conditions for node in tree.nodes}
        texts = {key: self.conjunction(conditions) for key, conditions in tests.items()}
        for index, node in enumerate(tree.nodes[1:], 1):
            line = "|   " * (depths[index] - 1) + texts[id(node.conditions)]
            if node.conclusion:
                yield f"{line}: {_outcome(node.conclusion)}{counts_text(node.counts)}"
            else:
                yield line if index in parents else f"{line}: null"


IF_THEN = Notation()
LOGIC = Notation("", " → ", " ∧ ", " ∨ ", "¬", "∈", "∉", (("!=", "≠"), ("<=", "≤"), (">=", "≥")))


def _outcome(conclusion: Assignment | Equation) -> str:
    if isinstance(conclusion, Assignment):
        return term_text(conclusion.value)
    return formula_text(conclusion.formula)


def _right(value: Term | Chain | Call) -> str:
    if not isinstance(value, (Chain, Call)):
        return term_text(value)
    # Without a variable or a bracket, `2*3` would be read as a word.
    has_variable = any(isinstance(leaf, Variable) for leaf in terms.leaves(value))
    return formula_text(value) if has_variable else f"({formula_text(value)})"


def text_of(value: object) -> str:
    """The IF-THEN text of a tree, a rule set, a rule or a part of one."""
    match value:
        case Tree():
            return IF_THEN.tree(value)
        case RuleSet():
            return IF_THEN.rule_set(value)
        case Rule():
            return IF_THEN.rule(value)
        case Assignment() | Equation():
            return IF_THEN.conclusion(value)
    assert isinstance(value, Condition)
    return IF_THEN.condition(value)
