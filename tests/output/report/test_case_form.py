"""The form in the browser gives what `predict` gives."""

import csv
import random

import pytest

import rulelearn
from rulelearn.language.words import name_text, quote
from tests.pictures import AWKWARD

ENTER = """(rows) => rows.map((row) => {
  for (const label of document.querySelectorAll("#fields label")) {
    const control = label.lastChild, text = new Map(row).get(label.firstChild.textContent);
    const option = [...control.options ?? []].find((option) => option.textContent === text);
    control.value = control.options && text ? option?.value ?? "other" : text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const answer = document.getElementById("answer")?.textContent ?? null;
  return [Number(document.getElementById("verdict").dataset.rule), answer];
})"""

NUMBERS = ["0.1", "0.3", "0.30000000000000004", "-2.5", "0", "1e-07", "16777217", "1e+300"]
WORDS = [*AWKWARD, "NA", "None", "007", "1E5", "TRUE", "2"]
MANY = [f"w{n}" for n in range(40)]
COLUMNS = {
    # The values that rules name, and others that only cases hold.
    "number": (NUMBERS, ["0.10", "3e-1", "-0", "16777216", "NA", "?", " 7 "]),
    "date": (["1969-12-31", "2024-02-29", "2024-03-01"], ["2024-02-28", "2031-01-01"]),
    "few words": ([quote(word, '"') for word in WORDS], ["unseen", "true", "7"]),
    "many words": ([*MANY, '"007"', "2", "3.5"], ["unseen", " w1 ", "W1", "2.0", "7", "?", "NA"]),
    "few codes": (["1", "2", "3.5"], ["4"]),
    "many codes": ([str(n) for n in range(40)], ["2.0", "41", "-1"]),
    "long codes": ([str(2**60 + n) for n in range(40)], [str(2**60 + 41)]),
}


def random_test(chance, names, depth=0):
    kind = chance.choice(list(COLUMNS))
    name, values = name_text(names[kind]), COLUMNS[kind][0]
    listed = ", ".join(chance.sample(values, len(values) // 2))
    operators = ["<", "<=", ">", ">="] if kind in ("number", "date") else ["=", "!="]
    comparison = f"{name} {chance.choice(operators)} {chance.choice(values)}"
    tests = [comparison] * 4 + [f"({comparison} OR {name} IS MISSING)", f"NOT {comparison}"]
    tests += [f"{name} IN {{{listed}}}", f"{name} NOT IN {{{listed}}}"]
    tests += [f"{name} IS MISSING", f"{name} IS NOT MISSING"]
    if not depth:
        a, b, c = (random_test(chance, names, 1) for _ in range(3))
        tests += [f"(({a} AND {b}) OR {c})", f"SCORE({a}: 0.1, {b}: 0.2, {c}: -1) > 0.3"]
    return chance.choice(tests)


def random_rows(chance, names, count, are_unseen):
    def cell(kind):
        named, others = COLUMNS[kind]
        words = WORDS if kind == "few words" else [value.strip('"') for value in named]
        pool = chance.choice([words, words, [""], others if are_unseen else words])
        return chance.choice(pool)

    return [{names[k]: cell(k) for k in COLUMNS} | {"y": "x1"} for _ in range(count)]


def saved(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.filterwarnings("ignore:.*which is not the rules")
@pytest.mark.parametrize("seed", range(4))
def test_the_form_agrees_with_predict(browse, tmp_path, seed):
    chance = random.Random(seed)
    names = dict(zip(COLUMNS, chance.sample(AWKWARD, len(COLUMNS)), strict=True))
    lines = [
        f"IF {' AND '.join(random_test(chance, names) for _ in range(3))} "
        f"THEN y = {quote(chance.choice(AWKWARD), chr(34))}"
        for _ in range(40)
    ]
    model = rulelearn.parse("\n".join(lines + ["ELSE y = x10"] * (seed % 2)))
    page = browse(model.report(saved(tmp_path / "a.csv", random_rows(chance, names, 200, False))))
    rows = random_rows(chance, names, 300, True)
    cases = saved(tmp_path / "cases.csv", rows)
    rules = [None, *model.rule_set.with_default]
    expected = [
        [rules.index(r), y] for r, y in zip(model.why(cases), model.predict(cases), strict=True)
    ]
    assert len({rule for rule, _ in expected}) > 10
    assert page.evaluate(ENTER, [list(map(list, row.items())) for row in rows]) == expected


def test_a_reader_types_a_case(browse, write):
    model = rulelearn.parse("IF pay > 1100 AND job = nurse THEN y = high\nELSE y = low")
    page = browse(model.report(write("a.csv", "pay,job,y\n1200,nurse,high\n900,cook,low\n")))
    assert page.inner_text("#answer") == "high"
    assert "pay > 1100" in page.inner_text("#verdict")
    page.get_by_label("pay").fill("1100")
    assert page.inner_text("#answer") == "low"
    page.get_by_label("pay").fill("1,200")
    assert page.inner_text("#verdict") == "pay needs a plain number, such as 1200.5."
    page.get_by_label("pay").fill("1200")
    page.get_by_label("job").select_option(label="cook")
    assert page.inner_text("#answer") == "low"
    page.click("text=Another row")
    assert page.get_by_label("pay").input_value() == "900"
    page.click("text=Clear")
    assert "ELSE" in page.inner_text("#verdict")
