"""Text to trees, by grammars/tree.lark."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token
from lark.exceptions import UnexpectedInput

from rulelearn.errors import RulelearnError
from rulelearn.language.checks import Mistake
from rulelearn.language.conditions import Comparison, Conjunction, tests
from rulelearn.language.numbers import plain
from rulelearn.language.parsing import explaining, parse, parse_statements
from rulelearn.language.rules import Assignment, Counts, Equation, Rule
from rulelearn.language.syntax import load_grammar
from rulelearn.language.terms import Column, Value
from rulelearn.language.trees import DEFAULT_TARGET, Node, Tree
from rulelearn.language.words import NUMBER, name_text, read_value, unquote

_WEKA_START = re.compile(r"\A(?:.*\n)*?(?:J48 (?:un)?pruned tree\n-+|Id3|Decision Tree:) *\n")
_WEKA_END = re.compile(r"^(?:Number of Leaves|Time taken|Evaluation on|=== )", re.MULTILINE)
_WEKA_COUNTS = re.compile(rf"(.*\S) \(({NUMBER})(?:/({NUMBER}))?\)")
_UNQUOTED_TEST = re.compile(r"(.+?) +(<=|>=|!=|=|<|>) +(.+)")


def is_tree_text(text: str) -> bool:
    """Whether text that is no rule set is meant as a tree: it has leaves and no conclusions."""
    return bool(re.search(r": ", text)) and not re.search(r"(?i)\bthen\b|→|:-", text)


def parse_tree(text: str, source: str = "", target: str | None = None) -> Tree:
    """A tree as this library, C4.5, Weka or scikit-learn's `export_text` prints it."""
    with explaining(text, source):
        try:
            lines: list[Any] = _parser().parse(_without_report(text)).children
        except UnexpectedInput as error:
            message = "a line of a tree is `test` or `test: class`, after a bar for each level."
            raise Mistake(message, error.pos_in_stream or 0) from None
        outline = _Outline(target)
        for line in lines:
            getattr(outline, line.data)(*line.children)
        if not (outline.branches or outline.fallback):
            raise RulelearnError("there is no tree here. Write one branch a line.", source)
        return outline.tree()


def parse_test(text: str) -> Conjunction:
    """A branch's conditions, in the rule language or as `name = value` without quotes."""
    with explaining(text, ""):
        return _test(Token("TEST", text, 0))


@cache
def _parser() -> Lark:
    return load_grammar("tree.lark")


def _without_report(text: str) -> str:
    """Blank what Weka and C4.5 print around a tree, keeping every place as it is."""
    start = header.end() if (header := _WEKA_START.match(text)) else 0
    end = footer.start() if (footer := _WEKA_END.search(text, start)) else len(text)
    return re.sub(r".", " ", text[:start]) + text[start:end]


def _test(token: Token) -> Conjunction:
    text = token.strip()
    try:
        conditions: Conjunction = parse(text, "conditions")
        if all(isinstance(getattr(test, "subject", None), Column) for test in tests(conditions)):
            return conditions
        problem = "a branch tests a column, as in `outlook = sunny`."
    except Mistake as mistake:
        problem = str(mistake)
    if (found := _UNQUOTED_TEST.fullmatch(text)) and not re.search(r'[`"{]', text):
        value = read_value(found[3])
        if found[2] in ("=", "!=") or not isinstance(value, str):
            return (Comparison(Column(found[1]), found[2], value),)
    raise Mistake(problem, token.start_pos or 0)


@lru_cache(maxsize=4096)
def _default(text: str) -> Rule | None:
    return parse_statements(text).default


@dataclass
class _Branch:
    parent: int
    test: Token
    outcome: Token | None


@dataclass
class _Outline:
    """Collects a tree's lines; its methods are the rules of the grammar."""

    target: str | None
    is_quantity: bool = False
    branches: list[_Branch] = field(default_factory=list)
    fallback: Token | None = None
    path: list[int] = field(default_factory=lambda: [0])
    errors: dict[int, tuple[Value, float, float]] = field(default_factory=dict)

    def branch(self, indent: Token | None, test: Token, outcome: Token | None = None) -> None:
        depth = (indent or "").count("|")
        if depth >= len(self.path):
            raise Mistake("no open branch is above this line. Remove a bar.", test.start_pos or 0)
        self.branches.append(_Branch(self.path[depth], test, outcome))
        self.path[depth + 1 :] = [] if outcome else [len(self.branches)]

    twig = branch

    def result(self, _indent: Token | None, line: Token) -> None:
        if found := re.fullmatch(rf"value: \[({NUMBER})\]\s*", line):
            self.is_quantity = True
        elif not (found := re.fullmatch(r"(?:weights: \[.*?\] )?class: (.+)", line)):
            message = "this leaf has no single result. Export one output with a larger max_depth."
            raise Mistake(message, line.start_pos or 0)
        if self.branches:
            self.branches[-1].outcome = line.update("UNQUOTED", found[1])
        else:
            self.fallback = line.update("UNQUOTED", found[1])

    def lone_leaf(self, outcome: Token) -> None:
        self.fallback = outcome

    def declaration(self, keyword: Token, rest: Token) -> None:
        text = rest.strip()
        if not keyword.lower().startswith("else"):
            self.target = unquote(text) if text.startswith("`") else text
            self.is_quantity = keyword.lower() == "quantity"
        elif named := re.match(r"(`(?:[^`\\]|\\.)*`|[^\s=\"]+)\s*=\s*", text):
            self.target = unquote(named[1]) if text.startswith("`") else named[1]
            self.fallback = rest.update(value=text[named.end() :])
        else:
            self.fallback = rest

    def tree(self) -> Tree:
        nodes = [Node(-1)]
        test_of = cache(_test)  # A large tree says the same few things many times.
        parents = {branch.parent for branch in self.branches}
        for index, branch in enumerate(self.branches, 1):
            if not branch.outcome and index not in parents:
                message = "this branch leads nowhere. End it with `: class`, or indent the next."
                raise Mistake(message, branch.test.start_pos or 0)
            nodes.append(
                Node(branch.parent, test_of(branch.test), *self._leaf(index, branch.outcome))
            )
        conclusion, counts = self._leaf(0, self.fallback)
        default = Rule((), conclusion, counts) if conclusion else None
        return Tree(tuple(self._with_weka_counts(nodes)), default)

    def _leaf(self, index: int, token: Token | None) -> tuple[Assignment | Equation | None, Counts]:
        if token is None or (text := token.strip()) == "null":
            return None, ()
        target = DEFAULT_TARGET if self.target is None else self.target
        if not self.is_quantity and (counted := _WEKA_COUNTS.fullmatch(text)):
            value = unquote(counted[1]) if text[0] == '"' else read_value(counted[1])
            self.errors[index] = value, float(counted[2]), float(counted[3] or 0)
            return Assignment(target, value), ()
        name = name_text(target)
        try:
            rule = _default(f"QUANTITY {name}\n" * self.is_quantity + f"ELSE {name} = {text}")
        except RulelearnError as error:
            if self.is_quantity or re.search(r'[`"]|\[.*: ', text):
                cause = str(error).partition(": ")[2].partition("\n")[0]
                raise Mistake(cause, token.start_pos or 0) from None
            return Assignment(target, read_value(text)), ()
        assert rule is not None
        assert isinstance(rule.conclusion, Assignment | Equation)
        return rule.conclusion, rule.counts

    def _with_weka_counts(self, nodes: list[Node]) -> list[Node]:
        """`(rows/errors)` gives counts by class when there is no error, or one other class."""
        classes = list(dict.fromkeys(value for value, _, _ in self.errors.values()))
        for index, (value, rows, errors) in self.errors.items():
            if index and 0 <= errors <= rows and (errors == 0 or len(classes) == 2):
                shares = ((c, rows - errors if c == value else errors) for c in classes)
                counts = tuple(
                    (c, plain(round(share, 6))) for c, share in shares if share or c == value
                )
                nodes[index] = replace(nodes[index], counts=counts)
        return nodes
