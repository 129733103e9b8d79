"""Tables as people save them give the clean file's cells, or a message that names the cause."""

import csv
import gzip
import io
import json
from datetime import date

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rulelearn
from rulelearn import RulelearnError

NAMES = ["day", "price", "city", "churn"]
ROWS = [
    [date(2024, 3, 1), 1200.5, "Zürich", "stay"],
    [date(2024, 3, 15), 80, "Köln", "leave"],
    [None, None, None, "stay"],
    [date(2023, 12, 2), -3.25, "São Paulo", "leave"],
    [date(2024, 1, 31), 15000, "Köln", "stay"],
]
CLEAN = {name: [row[index] for row in ROWS] for index, name in enumerate(NAMES)}


def cells(source, **options):
    return {column.name: column.cells() for column in rulelearn.read(source, **options).columns}


def saved(separator=",", day=str, price=str, end="\n", gap="", pad=""):
    text = io.StringIO()
    rows = [NAMES]
    for row in ROWS:
        spelt = zip((day, price, str, str), row, strict=True)
        rows.append([gap if cell is None else spell(cell) for spell, cell in spelt])
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(
        [pad + cell + pad for cell in row] for row in rows
    )
    return text.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVED = {
    "clean": saved(),
    "tabs": saved("\t"),
    "semicolons and decimal commas": saved(";", price=german),
    "decimal commas in quotes": saved(price=german),
    "thousands": saved(price="{:,}".format),
    "thin spaces": saved(";", price=lambda n: german(n).replace(".", "\u202f")),
    "dollars": saved(price=lambda n: f"${n:,.2f}" if n > 0 else f"(${-n})"),
    "euros": saved(";", price=lambda n: f"{german(n)} €"),
    "percentages": saved(price="{}%".format),
    "day first": saved(day="{:%d/%m/%Y}".format),
    "month first": saved(day="{0.month}/{0.day}/{0:%y}".format),
    "dotted dates": saved(day="{:%d.%m.%Y}".format),
    "named months": saved(day="{:%b %d, %Y}".format),
    "Chinese dates": saved(day="{0.year}年{0.month}月{0.day}日".format),
    "midnight": saved(day="{}T00:00:00".format),
    "Windows line ends": saved(end="\r\n"),
    "old Mac line ends": saved(end="\r"),
    "mixed line ends": saved().replace("\n", "\r\n", 2),
    "no last line end": saved().rstrip(),
    "spaces": saved(pad="  "),
    "question marks": saved(gap="?"),
    "a title": "Churn, by city\nExported 2024\n\n" + saved(),
    "a padded title": "Churn;;;\n;;;\nMade:;today;;\n" + saved(";"),
    "Excel's hint": "sep=;\n" + saved(";"),
    "empty rows": saved().replace("\n", "\n\n,,,\n \n"),
    "empty columns": "".join(f",{line},,\n" for line in saved().splitlines()),
    "a separator after each row": saved().replace("\n", ",\n").replace(",\n", "\n", 1),
    "the header again": saved().replace("leave\n", "leave\n" + ",".join(NAMES) + "\n", 1),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_as_people_save_it(write, text):
    assert cells(write("t.csv", text)) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    assert cells(write("t.csv", saved(), encoding)) == CLEAN


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_chinese_encodings(write, examples, encoding):
    text = (examples / "weather_zh.csv").read_text("utf-8")
    if encoding == "big5":
        text = text.translate(str.maketrans("气温湿风类别热无云适", "氣溫濕風類別熱無雲適"))
    assert cells(write("t.csv", text, encoding)) == cells(write("u.csv", text))


def test_an_encoding_can_be_given(write):
    path = write("t.csv", "a,b\nда,нет\n", "koi8-r")
    assert cells(path, encoding="koi8-r") == {"a": ["да"], "b": ["нет"]}


def test_other_formats(write, tmp_path):
    frame = pd.DataFrame(CLEAN)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    lines = (json.dumps(dict(zip(NAMES, row, strict=True)), default=str) for row in ROWS)
    write("t.jsonl", "\n".join(lines))
    write("t.csv.gz", gzip.compress(saved().encode()))
    write("t [1].txt", saved("\t"))
    assert [cells(path) for path in sorted(tmp_path.iterdir())] == [CLEAN] * 5


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="old", index=False)
        pd.DataFrame(CLEAN).to_excel(book, sheet_name="new", index=False)
    assert cells(path, sheet="new") == CLEAN
    with pytest.raises(RulelearnError, match=r"'old', 'new'. Give --sheet"):
        cells(path)


def test_a_cell_merged_down_a_column_fills_its_rows(tmp_path):
    frame = pd.DataFrame({"a": ["x", "x", "y"], "b": [1, 2, 3], "c": ["p", "q", "r"]})
    frame.set_index(["a", "b"]).to_excel(tmp_path / "t.xlsx", merge_cells=True)
    assert cells(tmp_path / "t.xlsx") == frame.to_dict("list")


def test_a_title_as_wide_as_the_table(write):
    assert cells(write("t.csv", "Sales, by region\nx,c\np,a\nq,a\n")) == {
        "x": ["p", "q"],
        "c": ["a", "a"],
    }
    assert cells(write("t.csv", "x, c\np,a\nq,a\nr,b\n")) == {"x": list("pqr"), "c": list("aab")}


SPACED = {
    "aligned": "  size   colour class\n   1.5      red     a\n\n  12   \t  blue     b  \n",
    "one space": "size colour class\n1.5 red a\n12 blue b\n",
    "R, quoted": '"size" "colour" "class"\n1.5 "red" "a"\n12 "blue" "b"\n',
    "R, with row names": '"size" "colour" "class"\n"1" 1.5 "red" "a"\n"2" 12 "blue" "b"\n',
    "R, unquoted": "size colour class\n1 1.5 red a\n2 12 blue b\n",
    "R, printed": "  size colour class\n1  1.5    red     a\n2 12.0   blue     b\n",
}


@pytest.mark.parametrize("text", SPACED.values(), ids=SPACED)
def test_cells_set_apart_by_spaces(write, text):
    found = cells(write("t.txt", text))
    assert found.pop("unnamed 1", [1, 2]) == [1, 2]
    assert found == {"size": [1.5, 12], "colour": ["red", "blue"], "class": ["a", "b"]}


def test_a_spaced_cell_may_hold_spaces_commas_and_quotes(write):
    text = '"a b" "c"\n"x  y, z" 1\n"say \\"no\\"" 2\n"" 3\n'
    assert cells(write("t.txt", text)) == {"a b": ["x  y, z", 'say "no"', None], "c": [1, 2, 3]}


@pytest.mark.parametrize(
    "text",
    [
        "full name\nAnn Lee\nBo Wu\n",
        "name\nAnn Lee\nBo Wu\n",
        "street address\n12 High St\n3 Mill Lane\n",
        "net weight\n12 kg\n3 kg\n",
        "date of birth\n1 Mar 2024\n2 May 1999\n",
        "what was said\nnot at all\nyes\n",
    ],
)
def test_one_column_of_phrases_is_not_cut(write, text):
    assert list(cells(write("t.csv", text))) == [text.partition("\n")[0]]


def test_several_files_are_one_table(write):
    first, second = write("1.csv", "a,b\n1,x\n"), write("2.csv", "b;a\ny;5more\n")
    assert cells([first, second]) == {"a": ["1", "5more"], "b": ["x", "y"]}


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda c: pd.DataFrame(c).convert_dtypes(),
    ],
)
def test_data_frames(make):
    assert cells(make({**CLEAN, "price": [n and float(n) for n in CLEAN["price"]]})) == CLEAN


def test_a_frame_keeps_its_own_types():
    frame = pd.DataFrame(
        {
            "flag": [True, False],
            "code": ["1", "2"],
            "level": pd.Categorical([2, 1]),
            "huge": [2**60 + 1, 2**60],
            "when": pd.to_datetime(["2024-03-01 23:30+09:00", None]),
            7: [0.5, None],
        }
    )
    assert cells(frame) == {
        "flag": ["True", "False"],
        "code": ["1", "2"],
        "level": [2, 1],
        "huge": [str(2**60 + 1), str(2**60)],
        "when": [date(2024, 3, 1), None],
        "7": [0.5, None],
    }


@pytest.mark.parametrize(
    "words",
    [
        ["NA", "None", "null", "007", "1E5", "TRUE", "#1"],
        ["007", "042", "100"],
        ["2", "3", "4", "5more"],
        ["+", "-"],
        ["2 doors", "4 doors"],
        ["12345678901234567891", "12345678901234567892"],
    ],
)
def test_a_text_column_keeps_its_words(write, words):
    text = "a,b\n" + "".join(f"{word},{word}\n" for word in words)
    assert cells(write("t.csv", text))["a"] == words


def test_marks_are_gaps_among_numbers(write):
    text = "a,b\n" + "".join(f"{word},x\n" for word in ["1", "NA", "n/a", "?", "2.5", "#N/A"])
    assert cells(write("t.csv", text))["a"] == [1, None, None, None, 2.5, None]


@pytest.mark.parametrize("place", [0, 4000])
def test_one_stray_word_is_reported_and_the_column_stays_numbers(write, place):
    column = [n / 2 for n in range(5000)]
    text = "a,b\n" + "".join(f"{'oops' if n == place else x},x\n" for n, x in enumerate(column))
    column[place] = None
    with pytest.warns(UserWarning, match="1 cell of a as missing.*'oops'"):
        assert cells(write("t.csv", text))["a"] == column


@pytest.mark.parametrize(
    ("text", "option", "expected"),
    [
        (
            "a,b\n01/02/2024,x\n03/04/2024,y\n",
            {"dates": "mdy"},
            [date(2024, 1, 2), date(2024, 3, 4)],
        ),
        ("a;b\n1.234;x\n950;y\n", {"decimal": ","}, [1234, 950]),
        ("a\tb\n1,234\tx\n950\ty\n", {"decimal": ","}, [1.234, 950]),
    ],
)
def test_what_is_ambiguous_is_asked(write, text, option, expected):
    with pytest.raises(RulelearnError, match=f"in column 'a'.* Give --{next(iter(option))}"):
        cells(write("t.csv", text))
    assert cells(write("t.csv", text), **option)["a"] == expected


BAD = {
    b"": "the file is empty",
    b"a,b\n": "a header but no row",
    b"a,b,c\n1,2,x\n1,2\n3,4,y\n": "line 3: this row has fewer cells",
    b"Title\n\na,b\n1,x\n2,y\n3,z,z\n": "line 6: this row has more cells",
    b"a,b,c\n1,2\n3,4\n5,6\n": "line 2: this row has fewer cells",
    b'a,b\n1,x\n2,"y\n3,z\n': "line 3: a quote in this row is never closed",
    b"a,b,a\n1,2,3\n": "line 1: two columns are called 'a'",
    b"5.1,3.5,x\n4.9,3,x\n4.7,3.2,y\n": "line 1: this is a row of data, so the header is missing",
    b"5.1 3.5 x\n4.9 3 x\n4.7 3.2 y\n": "line 1: this is a row of data",
    b"a b c\n" + b"1 2 x\n" * 300 + b"1 2\n": "line 302: this row has fewer cells",
    b"a\n1\n2\n": "no column besides 'a'",
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0\xff\xfe\x83": "binary file",
    b"a,b\n1,x\n2," + b"y" * 3_000_000 + b"\n": "line 3: this line is over the limit",
    b",".join(b"c%d" % n for n in range(20_001)): "the limit is 20,000",
}


@pytest.mark.parametrize(("content", "cause"), BAD.items(), ids=BAD.values())
def test_a_bad_file_is_explained(run, write, content, cause):
    status, printed, said = run("learn", write("t.csv", content))
    assert (status, printed) == (2, "")
    assert said.startswith("error: ")
    assert "t.csv" in said
    assert cause in said


words = st.text("ab,;\t\"'#\n é", min_size=1, max_size=5).map("k{}k".format)


@settings(max_examples=40)
@given(st.lists(st.tuples(words, words, words), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_that_python_writes_come_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("x", "y", "z"), *rows])
    assert list(zip(*cells(path, encoding="utf-8").values(), strict=True)) == rows
