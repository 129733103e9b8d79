"""Hypothesis strategies for the language's values, with awkward names, words and numbers."""

from datetime import date

from hypothesis import strategies as st

from rulelearn.language.conditions import (
    Atom,
    Comparison,
    Membership,
    Missing,
    Not,
    Score,
    disjunction,
)
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import LIST, PI, Call, Chain, Column, Compound, Variable
from rulelearn.language.trees import Node, Tree

AWKWARD = [
    *["a", "x", "J", "红桃", "भारत", "job title", "x1", "x10", "a-b", "a-", "_", "007", "7", "1E5"],
    *["IF", "and", "Or", "not", "in", "is", "missing", "else", "null", "score", "quantity", "pi"],
    *["TARGET", "exp", "15%", "C#", "St.Louis", "10-14", "2024-03-01", "", " ", "a: b", "a # b"],
    *['"', "`", "\\", "\\n", "a\nb", "?x", "→", "(", "{a}", "，", "。", "|", "class: 1", "y (2.0)"],
    *["ıf", "İN", "π", "\u00a0", "\u200b", "'a'", "“a”", "😀"],
]
words = st.sampled_from(AWKWARD) | st.text(max_size=4)
numbers = st.integers(-(10**20), 10**20) | st.floats(allow_nan=False, allow_infinity=False)
dates = st.dates(date(1000, 1, 1))
values = words | numbers | dates
columns = words.map(Column)
orders = st.sampled_from(["<", "<=", ">", ">="])
equalities = st.sampled_from(["=", "!="])
counts = st.lists(st.tuples(values, st.integers(0, 999) | st.floats(0, 99)), max_size=2).map(tuple)


def several(items, least=1, most=3, **options):
    return st.lists(items, min_size=least, max_size=most, **options).map(tuple)


def checks_on(subjects, operands=values, or_missing=False):
    gaps = st.booleans() if or_missing else st.just(False)
    return st.one_of(
        st.builds(Comparison, subjects, equalities, operands, gaps),
        st.builds(Comparison, subjects, orders, numbers | dates, gaps),
        st.builds(Membership, subjects, several(operands, unique=True), st.booleans(), gaps),
    )


simple_tests = checks_on(columns, or_missing=True) | st.builds(Missing, columns, st.booleans())
scores = st.builds(Score, several(st.tuples(simple_tests, st.integers(-5, 5))), orders, numbers)


def conjunctions(tests):
    alternatives = several(several(tests, most=2), least=2).map(disjunction)
    return several(tests.map(lambda test: (test,)) | alternatives).map(lambda parts: sum(parts, ()))


def formulas(leaves):
    def grow(inner):
        rests = (several(st.tuples(st.sampled_from(signs), inner)) for signs in ("+-", "*/"))
        signless = inner.filter(lambda operand: not isinstance(operand, int | float))
        return st.one_of(
            *(st.builds(Chain, inner, rest) for rest in rests),
            st.builds(Call, st.sampled_from(["exp", "sqrt"]), st.tuples(inner)),
            st.builds(Call, st.sampled_from(["pow", "min"]), st.tuples(inner, inner)),
            st.builds(Call, st.just("neg"), st.tuples(signless)),
        )

    return st.recursive(leaves | numbers | st.just(PI), grow, max_leaves=6)


def conclusions(target, is_quantity):
    if is_quantity:
        return st.builds(Equation, st.just(target), formulas(columns))
    return st.builds(Assignment, st.just(target), values)


@st.composite
def column_rules(draw):
    outcomes = conclusions(draw(words), draw(st.booleans()))
    rules = st.builds(Rule, conjunctions(simple_tests | scores), outcomes, counts)
    default = st.none() | st.builds(Rule, st.just(()), outcomes, counts)
    return RuleSet(draw(several(rules)), draw(default))


compounds = st.recursive(
    values,
    lambda inner: (
        st.builds(Compound, words.filter(lambda word: word != LIST), several(inner))
        | st.builds(Compound, st.just(LIST), several(inner, least=0))
    ),
    max_leaves=3,
)


@st.composite
def predicate_rules(draw):
    binder, other, head = draw(several(words, least=3, unique=True))
    known = (Variable("x"), Variable("c1"), Variable("花"))
    variables = st.sampled_from(known)
    atoms = st.builds(Atom, st.just(other), st.tuples(variables, variables | compounds))
    on_atoms = checks_on(st.builds(Atom, st.just(other), st.tuples(variables)), compounds)
    arithmetic = st.builds(Comparison, variables, equalities | orders, formulas(variables))
    tests = atoms | on_atoms | (atoms | on_atoms).map(Not) | checks_on(variables) | arithmetic
    conditions = (Atom(binder, known), *draw(conjunctions(tests)))
    return RuleSet((Rule(conditions, Atom(head, draw(several(variables | compounds, least=0)))),))


@st.composite
def trees(draw):
    outcomes = conclusions(draw(words), draw(st.booleans()))
    nodes, path = [Node(-1)], [0]
    for _ in range(draw(st.integers(1, 5))):
        del path[draw(st.integers(1, len(path))) :]
        conditions = draw(several(simple_tests | scores, most=2))
        if draw(st.booleans()):
            nodes.append(Node(path[-1], conditions, draw(outcomes), draw(counts)))
        else:
            nodes.append(Node(path[-1], conditions))
            path.append(len(nodes) - 1)
    return Tree(tuple(nodes), draw(st.none() | st.builds(Rule, st.just(()), outcomes, counts)))
