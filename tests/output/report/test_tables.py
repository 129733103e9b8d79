import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.errors import RulelearnError
from rulelearn.output.report import table_report
from tests.pictures import AWKWARD, awkward_tree, deep_tree, section, words

RULES = "IF age > 40 THEN risk = high\nIF job = nurse THEN risk = low"
PEOPLE = """name,age,job,risk
ann,50,cook,high
bob,41,nurse,low
cy,45,cook,
di,40,nurse,low
ed,,nurse,low
flo,20,cook,high
"""


@pytest.fixture
def people(write):
    return rulelearn.parse(RULES).report(write("people.csv", PEOPLE))


def test_each_rule_has_its_cover_errors_and_rows(people):
    rules = section(people, "rules")
    assert "1 if age > 40 then high 2 rows 50.0% right 1 error" in rules
    assert "✓ right 1 high 50 cook ann ✗ wrong 2 low 41 nurse bob" in rules
    assert "2 if job = nurse then low 2 rows 100% right no errors" in rules
    assert "✓ right 4 low nurse 40 di ✓ right 5 low nurse missing ed" in rules


def test_confusion_recall_and_the_rows_left_over(people):
    assert "high low no rule high 1 0 1 low 1 2 0" in section(people, "confusion")
    assert "high 2 50.0% 50.0% low 3 66.7% 100%" in section(people, "confusion")
    assert "right on 3 of 5 rows. No rule holds for 1 row" in words(people)
    assert "1 more without an answer" in words(people)


def test_the_page_names_the_file_but_not_its_folder(people, tmp_path):
    assert "people.csv" in people
    assert tmp_path.name not in people


@pytest.mark.parametrize("source", ["postgresql://me:secret@db.example", "/home/secret, J/a.csv"])
def test_the_page_keeps_other_sources_to_itself(write, source):
    table = replace(rulelearn.read(write("people.csv", PEOPLE)), source=source)
    assert "secret" not in table_report(rulelearn.parse(RULES).rule_set, None, table, "Risk")


def test_data_without_the_target_is_refused(write):
    with pytest.raises(RulelearnError, match="no column 'risk'"):
        rulelearn.parse(RULES).report(write("new.csv", "age,job\n3,cook\n"))


def test_the_command_writes_the_same_page_each_time(run, examples, tmp_path):
    data, model = examples / "weather_zh.csv", tmp_path / "天气.tree"
    run("learn", data, "--method", "id3", "-o", model)
    for name in "ab":
        assert run("report", model, data, "-o", tmp_path / f"{name}.html").status == 0
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert "天气 = 多云 → P 4 rows" in section((tmp_path / "a.html").read_text("utf-8"), "tree")


def test_the_tree_counts_the_rows_of_the_report(write):
    tree = rulelearn.parse("TARGET risk\nage <= 40: low [low: 99]\nage > 40: high [high: 99]")
    assert "All rows 5 rows age ≤ 40 → low 1 of 2 rows age > 40 → high 1 of 2 rows" in section(
        tree.report(write("people.csv", PEOPLE)), "tree"
    )


def test_the_tree_folds(browse, examples):
    data = examples / "weather.csv"
    page = browse(rulelearn.learn(data, method="id3").report(data))
    visible = page.locator("#tree .node:visible")
    assert visible.count() == 8
    page.click("#tree summary:has-text('sunny')")
    assert visible.count() == 6
    page.get_by_role("button", name="Fold all", exact=True).click()
    assert visible.count() == 4
    page.click("text=Unfold all")
    assert visible.count() == 8


@pytest.mark.parametrize("width", [360, 1200])
def test_users_text_stays_text_and_inside_the_window(browse, width):
    model = rulelearn.parse(str(awkward_tree()))
    frame = pd.DataFrame(dict.fromkeys([*AWKWARD, model.rule_set.target], AWKWARD))
    page = browse(model.report(frame, title=AWKWARD[7] + "W" * 100), width)
    assert page.title() == page.inner_text("h1") == AWKWARD[7] + "W" * 100
    assert page.locator(".line .class").all_text_contents() == AWKWARD
    assert page.locator("#fields span").all_text_contents() == AWKWARD
    assert set(page.locator(".recall .class").all_text_contents()) == set(AWKWARD)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_model_without_rules_has_no_form(write):
    page = rulelearn.parse("ELSE risk = low").report(write("people.csv", PEOPLE))
    assert "gives every row the same risk . It is right on 3 of 5 rows" in words(page)
    assert 'id="case"' not in page


def test_a_deep_tree_says_what_is_cut_off_and_its_form_knows_every_rule(browse):
    frame = pd.DataFrame({"x": np.arange(1500), "y": np.arange(1500) % 2})
    report = rulelearn.parse(str(deep_tree(1500))).report(frame)
    assert "Showing 81 of the tree's 3,001 nodes" in section(report, "tree")
    assert "Showing the 999 that decide most rows, of 1,500 rules" in section(report, "rules")
    page = browse(report)
    page.get_by_label("x").fill("1499")
    assert "Rule 1500 fires" in page.inner_text("#verdict")


def test_classes_past_a_hundred_are_summed():
    frame = pd.DataFrame({"x": [0, 1, 1], "y": "c0"})
    frame = pd.concat([frame, pd.DataFrame({"x": 1, "y": [f"c{n:03}" for n in range(1, 120)]})])
    found = section(
        rulelearn.parse("IF x > 0 THEN y = c119\nELSE y = c0").report(frame), "confusion"
    )
    assert "other classes c0 1 " + "0 " * 99 + "2 c001" in found
    assert "Showing the 100 commonest of 120 classes" in found


def dots(page):
    plots = page.split('<div class="plot"')[1:]
    return [np.array(re.findall(r'cx="(.*?)%" cy="(.*?)%"', plot), float) for plot in plots]


def test_a_formula_has_its_fit_and_residuals():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [2, 4, 7, 8, 9.5]})
    page = rulelearn.parse("y = 2*x").report(frame)
    assert "RMSE 0.5 root" in words(page)
    assert "furthest 3 7 6 1 3 furthest 5 9.5 10 -0.5 5" in section(page, "rules")
    fit, residuals = dots(page)
    assert np.corrcoef(fit[:, 0], frame.x)[0, 1] == pytest.approx(1)
    assert np.corrcoef(fit[:, 1], frame.y)[0, 1] == pytest.approx(-1)
    assert residuals[:, 1] == pytest.approx([50, 50, 50 - 400 / 9, 50, 50 + 200 / 9], abs=0.01)


def test_a_sample_of_many_rows_keeps_the_worst():
    x = np.arange(50_000.0)
    frame = pd.DataFrame({"x": x, "z": x % 7, "y": x + x % 7 + 1000 * (x == 31_337)})
    page = rulelearn.parse("y = x + z").report(frame)
    assert "of 50,000 rows: a random sample" in section(page, "fit")
    assert len(dots(page)[1]) <= 2000
    assert (dots(page)[1][:, 1] < 10).sum() == 1


@pytest.mark.parametrize(
    ("rules", "x", "y"),
    [
        ("y = 3", [1, 2], [3, 3]),
        ("y = x", [0], [0]),
        ("y = log(x)", [-1, 0.001, 5, None], [1, 2, 3, 4]),
        ("y = x", [1e15, 1e15 + 1], [1e15, 1e15 + 2]),
        ("y = x/3", [1e-200, 2e-200], [1e-200, 2e-200]),
        ("y = exp(x)", [1, 300], [2, 1e130]),
        ("QUANTITY y\nIF x > 1 THEN y = x\nIF x > 9 THEN y = 0", [1, 2], [1, 2]),
        ("QUANTITY y\nx <= 1: 2\nx > 1: 3", [1, 2], [1, 2]),
    ],
)
def test_odd_fits_are_plotted_within_their_axes(rules, x, y):
    page = rulelearn.parse(rules).report(pd.DataFrame({"x": x, "y": y}))
    assert not re.search(r"\b(nan|inf)\b", page.partition("<body>")[2])
    assert [bool(((plot > 0) & (plot < 100)).all()) for plot in dots(page)] == [True, True]


def test_a_formula_keeps_users_text_and_fits_a_phone(browse):
    names = [name for name in AWKWARD if not set(name) & set("`\\")]
    frame = pd.DataFrame({name: [1.0, 2.0] for name in [*names, "y"]})
    model = rulelearn.parse("y = " + " + ".join(f"`{name}`" for name in names))
    page = browse(model.report(frame), 360)
    assert page.locator("mtext").all_text_contents() == ["y", *names]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
