"""Random rules about a column, with rows on and around everything that they test."""

import math
import warnings
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache

from hypothesis import strategies as st

import rulelearn
from rulelearn.language.conditions import Comparison, Membership, Missing, Or, Score
from rulelearn.language.rules import Assignment, Equation, Rule, RuleSet
from rulelearn.language.terms import FUNCTIONS, PI, Call, Chain, Column

# fmt: off
NAMES = [
    "x1", "x10", "job title", "a,b", "a:b", 'say "hi"', "it's", "R&D", "a<b", "select", "class",
    "user", "年龄", "a`b", "a]b", "a*/b", "/*", "1st", "a.b", "back\\slash", "row", "nan", "date",
    "length", "format", "member",
    "Value", "prediction", "50%", "x-1", "ﬁ", "$1", '"""', "two\nlines",
]
WORDS = [
    "red", "Red", "réd", "night nurse", "it's", 'a "b"', "红桃", "🙂", "NA", "None", "null", "nan",
    "007", "1E5", "TRUE", "2", "2.0", "+2.", "20e-1", "02", ".5", "a,b", "<b>&amp;", "back\\", "%s",
    "'; DROP TABLE t; --", "two\nlines", "tab\t", "cr\rlf", "\u3000wide", "[]", "$x", "-", ".", "e",
]
NUMBERS = [0, 1, 2, -3, 0.1, 0.3, 0.1 + 0.2, 2.5, 2.45, -41.7, 1e-7, 16777217, 1 / 3, 1.5e22]
# fmt: on
DAYS = [date(1969, 12, 31), date(2024, 2, 29), date(2024, 3, 1)]
CLASSES = [WORDS, [0, 1, -7], [0.5, 2], ["True", "False"], ["many", 1, 2], DAYS]
KINDS = ["text", "text", "number", "number", "whole", "date", "timestamp", "boolean", "answer"]
ORDERS = ["<", "<=", ">", ">="]


@dataclass
class Case:
    """`kinds` says how each column is stored, and `columns` holds its cells."""

    model: rulelearn.Model
    kinds: dict
    columns: dict

    def __repr__(self):
        return f"{self.model}\n{self.kinds}"

    @property
    def rows(self):
        cells = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in cells]

    def check(self, found):
        """Assert that an export said what `predict` says."""
        with warnings.catch_warnings(action="ignore"):  # It points out the near misses.
            expected = self.model.predict(self.columns).tolist()
        for row, wanted, got in zip(self.rows, expected, found, strict=True):
            assert _agree(wanted, got, self.model.rule_set.is_quantity), (row, wanted, got)


def _agree(wanted, got, is_quantity):
    if wanted is None or wanted != wanted:
        return got is None or got != got
    if got is None:
        return False
    if is_quantity:
        return math.isclose(wanted, got, rel_tol=1e-9, abs_tol=1e-9)
    return str(wanted) == str(got) or (isinstance(wanted, int | float) and wanted == float(got))


_parsed = cache(rulelearn.parse)


def case_of(text, kinds, **columns):
    return Case(_parsed(text), kinds, columns)


def _operands(random, kind):
    if kind == "text":
        return [*random.sample(WORDS, 4), random.choice([2, 0.5, " red", "?", "", "red"])]
    if kind in ("date", "timestamp"):
        return DAYS
    listed = {"boolean": ["True", "False"], "answer": ["yes", "no"]}
    return listed.get(kind) or random.sample(NUMBERS, 3)


def _cell(random, kind, operands):
    value = random.choice(operands)
    if random.random() < 0.15:
        return None
    match kind:
        case "text":
            return random.choice(
                [str(value)] * 3 + [f"  {value} ", " ? ", *random.sample(WORDS, 3)]
            )
        case "answer":
            return random.choice(["yes", "no", " yes", "Yes", "true", "?"])
        case "boolean":
            return value == "True"
        case "whole":
            return random.choice([int(min(value, 2**31 - 1)), random.randint(-4, 4)])
        case "number":
            near = [math.nextafter(value, side) for side in (-math.inf, math.inf) if value]
            return float(random.choice([value, value, *near, random.uniform(-3, 3)]))
    day = value + timedelta(random.choice([-1, 0, 0, 1]))
    return day if kind == "date" else datetime(*day.timetuple()[:3], random.choice([0, 23]))


def _test(random, kinds, operands):
    name = random.choice(list(kinds))
    column, values, or_missing = Column(name), operands[name], random.random() < 0.25
    roll = random.random()
    if roll < 0.1:
        return Missing(column, random.random() < 0.5)
    if roll < 0.35:
        return Membership(column, tuple(random.sample(values, 2)), roll < 0.22, or_missing)
    is_ordered = kinds[name] not in ("text", "boolean", "answer")
    operator = random.choice(["=", "!=", *ORDERS * is_ordered])
    return Comparison(column, operator, random.choice(values), or_missing)


def _condition(random, kinds, operands):
    def tests(count):
        return tuple(_test(random, kinds, operands) for _ in range(count))

    roll = random.random()
    if roll < 0.1:
        return Or((tests(2), tests(1), tests(1)))
    if roll < 0.2:
        weights, total = random.choice([([3, 2, -1], 2), ([0.1, 0.2, 0.3], 0.3)])
        votes = tuple(zip(tests(3), weights, strict=True))
        return Score(votes, random.choice(ORDERS), total)
    return tests(1)[0]


def _formula(random, depth):
    roll = random.random()
    if depth == 0 or roll < 0.15:
        return random.choice([Column("u"), Column("v"), Column("v"), 2, 3, -1, 0, 0.5, PI])
    if roll < 0.5:
        signs = random.choice(["+-", "*/"])
        rest = tuple((random.choice(signs), _formula(random, depth - 1)) for _ in range(2))
        return Chain(_formula(random, depth - 1), rest)
    function = random.choice([*FUNCTIONS, "neg", "pow", "pow", "pow"])
    if function in ("floor", "mod", "pow", "tan", "sin", "cos"):
        depth = 1  # These would magnify the last bit, in which libraries may differ.
    count = 2 if function == "pow" else FUNCTIONS.get(function, 1)
    arguments = [_formula(random, depth - 1) for _ in range(count)]
    return Call(function, tuple(2 if part == PI and count == 2 else part for part in arguments))


def random_case(random, is_quantity, rows=30):
    target, *names = random.sample(NAMES, 5)
    kinds = {name: random.choice(KINDS) for name in names}
    operands = {name: _operands(random, kind) for name, kind in kinds.items()}
    classes = random.choice(CLASSES)

    def rule(size):
        conditions = tuple(_condition(random, kinds, operands) for _ in range(size))
        if is_quantity:
            return Rule(conditions, Equation(target, _formula(random, 2)))
        return Rule(conditions, Assignment(target, value := random.choice(classes)), ((value, 3),))

    rules = tuple(rule(random.randint(1, 3)) for _ in range(random.randint(0, 5)))
    rule_set = RuleSet(rules, rule(0) if not rules or random.random() < 0.8 else None)
    model = rulelearn.parse(str(rule_set))
    # A column of words that the rules only compare with numbers is expected to hold numbers.
    for name, kind in kinds.items():
        if kind == "text" and model.kinds.get(name) == "value":
            kinds[name], operands[name] = "number", [2, 0.5]
    columns = {n: [_cell(random, kinds[n], operands[n]) for _ in range(rows)] for n in kinds}
    columns["u"] = [random.choice([None, 0, 1, -1, 2, 7, -8]) for _ in range(rows)]
    columns["v"] = [random.choice([None, 0.0, 1.0, -2.0, 0.25, -1.5, 6.5]) for _ in range(rows)]
    return Case(model, kinds | {"u": "whole", "v": "number"}, columns)


cases = st.builds(random_case, st.randoms(use_true_random=True), st.booleans())
