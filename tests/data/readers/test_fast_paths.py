"""Each reader's fast path gives what its slow path does."""

import csv
import io
import json
import random
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn import RulelearnError
from rulelearn.data.readers import columnar, fetching
from rulelearn.data.readers.duck import connect, reading_on
from rulelearn.data.readers.text import read_text
from rulelearn.data.reading import Reading
from rulelearn.data.spelling import read_amount, read_amounts


def outcome(source, **options):
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            table = rulelearn.read(source, **options)
        except RulelearnError as error:
            return str(error)
    return [(c.name, repr(c.cells())) for c in table.columns], [str(w.message) for w in warned]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SPELLINGS = [
    str,
    german,
    "{:,}".format,
    "{:,.0f}".format,
    "{}%".format,
    "{} kg".format,
    "{:07.0f}".format,
    lambda n: f"${n:,.2f}" if n > 0 else f"(${-n:,})",
    lambda n: f"{german(n)}\u00a0€".replace(".", "\u202f"),
    lambda n: f"{abs(n)}-" if n < 0 else f"{n} \\E",
]
PIECES = [*"0127.,-()$€% e\u202f’", "000", "345", ",345", ".345", " kg"]
ODD = ["", "?", " NA", "n/a\t", "oops", "12,5", "1.234", "1,234", "€7", "$7", "inf", "1e999", "1 2"]


@pytest.mark.parametrize("separator", ",;")
def test_numbers_cast_in_sql_are_those_that_the_typist_reads(write, monkeypatch, separator):
    rng, paths = random.Random(separator), []
    for index, spell in enumerate(SPELLINGS * 4):
        column = [spell(round(rng.gauss(2000, 3000), 2)) for _ in range(160)]
        for word in rng.sample(ODD, index // len(SPELLINGS)):
            for row in rng.sample(range(rng.choice([0, 100]), 160), rng.choice([1, 1, 30])):
                column[row] = word
        rows = [("amount", "class"), *((cell, "x") for cell in column)]
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        paths.append(write(f"{index}.csv", text.getvalue()))
    completed, complete = [], fetching.Fetcher._completed
    spy = lambda *given: completed.append(complete(*given)) or completed[-1]  # noqa: E731
    monkeypatch.setattr(fetching.Fetcher, "_completed", spy)
    fast = list(map(outcome, paths))
    assert sum(completed) > 15
    monkeypatch.setattr(fetching, "number_cast", lambda *_: None)
    assert fast == list(map(outcome, paths))


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), max_size=30))
def test_many_amounts_at_once_are_each_read_as_one_alone(texts):
    for mark in ".,":
        alone = [read_amount(text, mark) for text in texts]
        numbers, units = read_amounts(texts, mark)
        found = [None if n != n else (n, u) for n, u in zip(numbers.tolist(), units, strict=True)]
        assert found == [amount and (float(amount.number), amount.unit) for amount in alone]


def test_words_numbered_in_sql(write, monkeypatch):
    rows = (f"{['b', ' a', 'a', '', '?'][n % 5]},w{n * (n > 100)},{n % 2 > 0}" for n in range(400))
    path = write("t.csv", "few,many,flag\n" + "\n".join(rows))
    slow = outcome(path)
    monkeypatch.setattr(fetching, "ENUM_ROWS", 0)
    assert outcome(path) == slow


CELLS = [1, -1, 1.5, 1e30, 2**63, "12", "a", 'é "\\', "", True, None, "2024-03-01", [1], {"b": 1}]


def test_json_whose_later_rows_differ_from_the_first(write):
    taken = 0
    for first in (1, 1.5, "a", True, None, "2024-03-01", "2024-03-01T10:00:00"):
        for last in [*({"a": cell} for cell in CELLS), {"b": 1}]:
            if isinstance(first, bool) and last.get("a") == 1:
                continue  # Taken as true.
            path = write("t.jsonl", f"{json.dumps({'a': first})}\n" * 2100 + json.dumps(last))
            if (fast := columnar.read_uniform_json(path)) is not None:
                taken += 1
                slow = columnar.read_json(read_text(path), str(path))
                assert fast.table(Reading())["a"].cells() == slow.table(Reading())["a"].cells()
    assert taken > 25


def test_an_infinite_number_is_reported_with_its_file(write):
    assert "t.jsonl: column 'a' is infinite" in outcome(write("t.jsonl", '{"a": Infinity, "b": 1}'))


def test_a_files_name_is_no_pattern(write):
    write("t1.jsonl", '{"a": 1}')
    assert rulelearn.read(write("t[1].jsonl", '{"a": 2}'))["a"].cells() == [2]


def test_threads_limits_the_reading(examples, monkeypatch):
    seen, columns = [], fetching.Fetcher.columns

    def threads(connection):
        return connection.execute("SELECT current_setting('threads')").fetchall()[0][0]

    spy = lambda self, wanted: seen.append(threads(self.connection)) or columns(self, wanted)  # noqa: E731
    monkeypatch.setattr(fetching.Fetcher, "columns", spy)
    usual = threads(connect())
    rulelearn.learn(examples / "weather.csv", method="id3", threads=1)
    assert seen == [1]
    with reading_on(None):
        assert threads(connect()) == usual
