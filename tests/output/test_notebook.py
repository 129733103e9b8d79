import re

import rulelearn
from rulelearn.language.graphs import paths_to_rules
from rulelearn.output.notebook import mime_bundle
from tests.pictures import AWKWARD, awkward_tree, deep_tree


def bundle(text):
    return rulelearn.parse(text)._repr_mimebundle_()


def test_a_tree_is_its_picture(examples):
    model = rulelearn.learn(examples / "weather.csv", method="id3")
    assert model._repr_mimebundle_() == {
        "text/plain": str(model),
        "image/svg+xml": model.export("svg"),
    }


def test_a_formula_is_typeset():
    assert bundle("y = x^2/2")["text/latex"] == r"$\displaystyle y = \frac{{x}^{2}}{2}$"


def test_regions_are_cases():
    latex = bundle("QUANTITY t\nIF i > 5 THEN t = i - 5\nELSE t = 0")["text/latex"]
    assert (
        r"t = \begin{cases} i - 5 & {\text{if i }{>}\text{ 5}} \\ 0 & {\text{otherwise}}" in latex
    )


def test_rules_are_a_table():
    html = bundle("IF a > 1 THEN y = p [p: 3, q: 1]\nELSE y = q [q: 5]")["text/html"]
    words = re.sub("<.*?>|&nbsp;|■", " ", html).split()
    assert " ".join(words) == "if then y rows 1 a &gt; 1 p p: 3, q: 1 else q q: 5"
    assert "mother(?a)" in bundle("IF parent(?a, ?b) THEN mother(?a)")["text/html"]


def test_users_text_stays_text(browse):
    page = browse(mime_bundle(paths_to_rules(awkward_tree()), None)["text/html"])
    assert page.locator("td b").all_inner_texts() == AWKWARD


def test_a_large_model_says_what_is_left_out():
    tree = deep_tree(200)
    rules = paths_to_rules(tree)
    assert all("100 more rules not shown" in text for text in mime_bundle(rules, None).values())
    assert "Showing 299 of the tree's 401 nodes" in mime_bundle(rules, tree)["image/svg+xml"]
