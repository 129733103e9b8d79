"""A Prolog clause, parsed by grammars/prolog.lark, as rules of the rule language."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from lark import Lark, Token, Transformer
from lark.exceptions import UnexpectedInput

from rulelearn.language.checks import Mistake, check_rule
from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Conjunction,
    Membership,
    Not,
    disjunction,
    negation,
)
from rulelearn.language.prolog_words import read_word
from rulelearn.language.rules import Rule
from rulelearn.language.syntax import MOST_NESTING, load_grammar
from rulelearn.language.terms import (
    FUNCTIONS,
    LIST,
    PI,
    Call,
    Chain,
    Compound,
    Formula,
    Term,
    Variable,
)

_ARITHMETIC = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "=", "=\\=": "!=", "is": "="}
_IDENTITY = {"=": "=", "==": "=", "\\=": "!=", "\\==": "!=", "dif": "!="}


class NotDatalog(Exception):
    """Says what a clause does that Datalog cannot."""


class Structure(NamedTuple):
    """A functor with arguments, which may hold variables. An operator is a functor too."""

    functor: str
    arguments: tuple[Any, ...]
    depth: int = 0


Parsed: TypeAlias = Structure | Term
Defined: TypeAlias = Collection[tuple[str, int]]
"""The names and arities of the predicates that a program has."""


def parse_clause(text: str) -> Parsed:
    """The term that a clause spells. Raises `NotDatalog` if it is not Prolog that we read."""
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :].split("\n")[0][:20]
        ends = getattr(getattr(error, "token", None), "type", "") == "$END"
        where = "a bracket or an argument is lacking at its end" if ends else f"at `{rest}`"
        raise NotDatalog(f"cannot be read ({where})") from None


def signature(clause: Parsed) -> tuple[str, int]:
    """The name and arity of the predicate that a clause defines."""
    match clause:
        case Structure(":-", (Structure(name, arguments), _)):
            return name, len(arguments)
        case Structure(":-", (name, _)):
            return str(name), 0
        case Structure(name, arguments):
            return name, len(arguments)
    return str(clause), 0


def rule_of(clause: Parsed, defined: Defined, place: tuple[str, int]) -> Rule:
    """A clause as a Datalog rule. Its goals are comparisons or predicates that are `defined`."""
    match clause:
        case Structure(":-", (head, body)):
            rule = Rule(_conditions(body, defined), atom_of(head), place=place)
        case _:
            rule = Rule((), atom_of(clause), place=place)
    try:
        check_rule(rule)
    except Mistake as mistake:
        name = str(mistake).split()[0].lstrip("?")
        name = "_" if name.startswith("_") else name
        raise NotDatalog(f"has a variable, {name}, that no fact gives a value to") from None
    return rule


def atom_of(goal: Parsed) -> Atom:
    match goal:
        case str():
            return Atom(goal)
        case Structure(functor, arguments) if functor != LIST:
            return Atom(functor, tuple(map(_term, arguments)))
    raise NotDatalog("has a number, a list or a variable where a predicate should be")


def _term(parsed: Parsed) -> Term:
    if not isinstance(parsed, Structure):
        return parsed
    arguments: Any = tuple(map(_term, parsed.arguments))
    if any(isinstance(argument, Variable) for argument in arguments):
        raise NotDatalog("has a variable inside a list or a compound term")
    return Compound(parsed.functor, arguments)


def _operands(goal: Parsed, operator: str) -> Iterator[Parsed]:
    while isinstance(goal, Structure) and goal.functor == operator and len(goal.arguments) == 2:
        yield goal.arguments[0]
        goal = goal.arguments[1]
    yield goal


def _conditions(goal: Parsed, defined: Defined) -> Conjunction:
    match goal:
        case "true":
            return ()
        case Structure(",", (_, _)):
            return tuple(c for part in _operands(goal, ",") for c in _conditions(part, defined))
        case Structure(";", (_, _)):
            return disjunction(_conditions(part, defined) for part in _operands(goal, ";"))
        case Structure("\\+" | "not", (inner,)):
            return _denial(_conditions(inner, defined))
        case "!" | Structure("->"):
            raise NotDatalog("uses a cut or an if-then-else")
        case Structure(name, arguments) if (name, len(arguments)) not in defined:
            return _built_in(goal)
        case str() if (goal, 0) not in defined:
            return _built_in(Structure(goal, ()))
    return (atom_of(goal),)


def _denial(conditions: Conjunction) -> Conjunction:
    match conditions:
        case (Atom() as atom,):
            return (Not(atom),)
        case (Comparison() | Membership() as test,):
            return negation(test)
    raise NotDatalog("negates several goals at once")


def _built_in(goal: Structure) -> Conjunction:
    match goal:
        case Structure(sign, (left, right)) if sign in _IDENTITY:
            return _comparison(_term(left), _IDENTITY[sign], _term(right))
        case Structure(sign, (left, right)) if sign in _ARITHMETIC:
            return _comparison(_formula(left), _ARITHMETIC[sign], _formula(right))
        case Structure("member" | "memberchk", (Variable() as x, Structure("[]") as listed)):
            return (Membership(x, _term(listed).arguments),)  # type: ignore[union-attr]
        case Structure("number", (Variable() as x,)):
            return (Comparison(x, "=", Chain(x, (("+", 0),))),)
    name = f"{goal.functor}/{len(goal.arguments)}"
    raise NotDatalog(f"calls {name}, which is neither defined here nor a comparison")


def _comparison(left: Any, operator: str, right: Any) -> Conjunction:
    """A test has a variable on its left, so anything else there is given a name."""
    if isinstance(left, Variable):
        return (Comparison(left, operator, right),)
    named = _anonymous()
    return Comparison(named, "=", left), Comparison(named, operator, right)


def _formula(parsed: Parsed) -> Formula:
    if isinstance(parsed, Variable | int | float):
        return parsed
    if parsed == "pi":
        return PI
    if not isinstance(parsed, Structure):
        raise NotDatalog(f"does arithmetic on {parsed}, which is no number")
    match parsed.functor, tuple(map(_formula, parsed.arguments)):
        case "+" | "-" | "*" | "/" as sign, (x, y):
            return Chain(x, ((sign, y),))
        case "-", (x,):
            return Call("neg", (x,))
        case "+" | "float", (x,):
            return x
        case "**" | "^", (x, y):
            return Call("pow", (x, y))
        case "div", (x, y):
            return Call("floor", (Chain(x, (("/", y),)),))
        case "//", (x, y):
            return _truncated(Chain(x, (("/", y),)))
        case "rem", (x, y):
            return Chain(x, (("-", Chain(y, (("*", _truncated(Chain(x, (("/", y),)))),))),))
        case function, operands if FUNCTIONS.get(function) == len(operands):
            return Call(function, operands)
    raise NotDatalog(f"uses the function {parsed.functor}, which is not supported")


def _truncated(x: Formula) -> Formula:
    """Rounded toward zero: the whole part of what lies above zero, less that of what lies below."""
    above, below = (Call("floor", (Call("max", (y, 0)),)) for y in (x, Call("neg", (x,))))
    return Chain(above, (("-", below),))


_unnamed = count(1)


def _anonymous() -> Variable:
    return Variable(f"_{next(_unnamed)}")


def _structure(functor: str, arguments: list[Any]) -> Structure:
    depth = max((a.depth for a in arguments if isinstance(a, Structure)), default=0)
    # A run of goals is walked by a loop, so its length is no depth.
    depth += functor not in (",", ";") or getattr(arguments[0], "depth", -1) >= depth
    if depth > MOST_NESTING:
        raise NotDatalog(f"nests more than {MOST_NESTING} deep")
    return Structure(functor, tuple(arguments), depth)


class _Builder(Transformer[Token, Any]):
    def infix(self, items: list[Any]) -> Structure:
        return _structure(str(items[1]), [items[0], items[2]])

    def prefix(self, items: list[Any]) -> Structure:
        return _structure(str(items[0]), [items[1]])

    def constant(self, items: list[Token]) -> Term:
        return read_word(str(items[0])) if items[0].type != "SYMBOLS" else str(items[0])

    def variable(self, items: list[Token]) -> Variable:
        return _anonymous() if items[0] == "_" else Variable(str(items[0]))

    def compound(self, items: list[Any]) -> Structure:
        return _structure(str(self.constant(items)), items[1])

    def listed(self, items: list[Any]) -> Structure:
        arguments, tail = items
        if tail is not None and getattr(tail, "functor", "") != LIST:
            raise NotDatalog("takes a list apart")
        return _structure(LIST, [*(arguments or ()), *(tail.arguments if tail else ())])

    def arguments(self, items: list[Any]) -> list[Any]:
        return items[::2]


@cache
def _parser() -> Lark:
    return load_grammar("prolog.lark", start="clause", transformer=_Builder())
