import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulelearn.engine.arithmetic import compute
from rulelearn.language.parsing import parse_formula
from rulelearn.language.terms import Call, Chain, Column
from rulelearn.output.typeset import LATEX, MATHML, latex_text
from tests.pictures import AWKWARD


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("a - (b - c)", r"a - \left(b - c\right)"),
        ("(a + b)/(2*c)", r"\frac{a + b}{2 \cdot c}"),
        ("-a*b/c", r"-\frac{a \cdot b}{c}"),
        ("(-a)^2", r"{\left(-a\right)}^{2}"),
        ("1.5e-07*sqrt(x)", r"1.5 \times {10}^{-7} \cdot \sqrt{x}"),
        ("max(abs(x), pi)", r"\operatorname{max}\left(\left|x\right|, \pi \right)"),
        ("body_mass", r"{\text{body}\_\text{mass}}"),
    ],
)
def test_latex(formula, latex):
    assert LATEX.formula(parse_formula(formula)) == latex


@pytest.mark.parametrize("name", [*AWKWARD, r"}\href{javascript:x}{y}\input{z}"])
def test_users_text_stays_text(name):
    assert ElementTree.fromstring(MATHML.formula(Column(name))).text == name
    plain, mark = r"\\text\{[^\\{}$%&#^_~<>]+\}", r"\\[_$%&#{}]|\\(backslash|wedge|sim) |\{[<>]\}"
    assert re.fullmatch(rf"\{{({plain}|{mark})+\}}", latex_text(name))


def as_read(element):
    """MathML as text, with brackets only where the layout itself groups."""
    parts = [as_read(child) for child in element]
    shapes = {"mfrac": "((%s)/(%s))", "msup": "%s^(%s)", "msqrt": "sqrt(" + "%s" * len(parts) + ")"}
    if element.tag in shapes:
        return shapes[element.tag] % tuple(parts)
    return "".join(parts) or element.text


def larger(parts):
    def chains(signs):
        rest = st.lists(st.tuples(st.sampled_from(signs), parts), min_size=1, max_size=2)
        return st.builds(Chain, parts, rest.map(tuple))

    unary = st.builds(Call, st.sampled_from(["neg", "sqrt", "sin"]), st.tuples(parts))
    power = st.builds(Call, st.just("pow"), st.tuples(parts, st.sampled_from([2, -1])))
    return chains("+-") | chains("*/") | unary | power


@settings(max_examples=200)
@given(st.recursive(st.sampled_from([Column("x"), 3, -7, 1.25, 2e-05]), larger, max_leaves=8))
def test_a_formula_reads_as_it_is_computed(formula):
    read = parse_formula(as_read(ElementTree.fromstring(f"<math>{MATHML.formula(formula)}</math>")))
    meant, found = (float(compute(f, lambda column: 0.37)) for f in (formula, read))
    assert math.isnan(meant) or found == pytest.approx(meant, rel=1e-4, abs=1e-9)
