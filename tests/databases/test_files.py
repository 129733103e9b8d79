"""Large files give what small ones give: the same cells, or the same error."""

import gzip
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulelearn
from rulelearn.data.memory import as_bytes
from rulelearn.data.readers.delimited import read_delimited
from rulelearn.databases import chunks, opening
from rulelearn.errors import RulelearnError

ROWS = 2400
SMALL = {"memory": "1MB"}
MODEL = "IF price > 2000 AND day < 2024-03-01 THEN label = gut\nELSE label = übel\n"


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(opening, "SMALLEST_CHUNK", 30_000)


def sheet(separator=",", price=str, day="2024-{month:02}-{day:02}", note="plain"):
    """Rows in which the first thousand days could be read either way round."""
    lines = [separator.join(["price", "day", "note", "label"])]
    for n in range(ROWS):
        when = day.format(month=1 + n % 5, day=1 + n % (12 if n < 1000 else 28))
        label = "gut" if n > 1200 and n % 5 < 2 else "übel" if n > 1500 else "so"
        lines.append(separator.join([price(n * 1.25), when, note, label]))
    return "\n".join(lines) + "\n"


def with_line(text, number, line):
    lines = text.split("\n")
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


SAVED = {
    "plain": sheet().encode(),
    "title": ("Sales, as exported\n\n" + sheet()).encode(),
    "excel": sheet(";", lambda n: str(n).replace(".", ","), "{day}.{month}.2024").encode(
        "utf-8-sig"
    ),
    "windows": sheet().replace("\n", "\r\n").encode("cp1252"),
    "utf16": sheet("\t").encode("utf-16"),
    "money": sheet(price='"${:,.2f}"'.format, day="{day}/{month}/2024").encode(),
    "line ends in quotes": sheet(note='"one\n""two"",\nthree\n"').encode(),
    "stray quotes": sheet(note='a 5" disk').encode(),
    "padded": sheet(", ", note="x\t").encode(),
    "padded with wide spaces": sheet(note="\u3000红\u00a0桃 \t ").encode(),
    "empty last column": sheet().replace("\n", ",\n").encode(),
    "repeated header": with_line(sheet(), 2000, "price,day,note,label\n,,,\n").encode(),
    "a stray word": with_line(sheet(), 2000, "unknown,?,#1,gut").encode(),
    "no last line end": sheet().rstrip().encode(),
}


@pytest.mark.filterwarnings("ignore:Took")
@pytest.mark.parametrize("way", SAVED)
def test_a_large_csv_reads_as_a_small_one(way, write, run):
    path, model = write("sales.csv", SAVED[way]), write("model.rules", MODEL)
    large, small = rulelearn.read(path, **SMALL), rulelearn.read(path)
    assert large.names == small.names
    for name in small.names:
        assert large[name].cells() == small[name].cells()
    predicted = run("predict", model, path, "--memory=1MB").stdout.splitlines()
    assert predicted == run("predict", model, path).stdout.splitlines() != []


@pytest.mark.parametrize("line", ["1,2", "1,2,3,4,5", '1,2,"open,4'])
def test_a_bad_row_is_the_same_error_and_nothing_is_written(line, write, run):
    path = write("sales.csv", with_line("Sales\n" + sheet(), 2300, line))
    for command in (["learn"], ["predict", write("model.rules", MODEL)]):
        large, small = run(*command, path, "--memory=1MB"), run(*command, path)
        assert (large.status, large.stdout) == (2, "")
        assert large.stderr.splitlines()[-2:] == small.stderr.splitlines()[-2:]
        assert "line 2300" in large.stderr


def test_a_column_that_the_sample_misjudges(write, monkeypatch):
    monkeypatch.setattr("rulelearn.databases.staging.HEAD_ROWS", 20)
    rows = [f"{n % 2},,a" for n in range(ROWS)]
    path = write("rare.csv", "\n".join(["flag,sparse,label", *rows, "maybe,2.5,b"]))
    large, small = rulelearn.read(path, **SMALL), rulelearn.read(path)
    assert [c.cells() for c in large.columns] == [c.cells() for c in small.columns]


def test_several_files_are_matched_by_name(write, tmp_path):
    write("a.csv.gz", gzip.compress(b"x,y\n" + b"1,a\n" * 3000))
    write("b.csv.gz", gzip.compress(b"y,x\n" + b"b,2\n" * 30_000))
    model = rulelearn.parse("IF x > 1 THEN y = b\nELSE y = a")
    for options in (SMALL, {}):
        scores = model.evaluate(tmp_path / "*.csv.gz", **options)
        assert (scores.rows, scores.accuracy) == (33_000, 1)
    write("c.csv.gz", gzip.compress(b"x,z\n1,a\n"))
    with pytest.raises(RulelearnError, match="only one has y, z"):
        model.evaluate(tmp_path / "*.csv.gz", **SMALL)


@given(
    st.lists(st.sampled_from(['"a\nb"', '""', '"""\n"', 'x"y', ' "c,\n"', "", "z"]), min_size=20)
)
def test_a_chunk_ends_only_between_rows(cells):
    rows = [f"{one},{other},1\n" for one, other in zip(cells[::2], cells[1::2], strict=False)]
    text, ends = "".join(rows), np.cumsum([0, *map(len, rows)])
    for cut in range(len(text) + 1):
        assert chunks._end_of_rows(text[:cut], ",") == ends[ends <= cut].max()


def test_the_reader_agrees_on_what_opens_a_quote():
    cells = read_delimited('a,b,c\n "c,\n",x"y,1\n', "")
    assert cells.connection.execute("FROM cells").fetchall() == [("c,\n", 'x"y', "1")]


def test_a_folder_of_partitions(tmp_path, write):
    x = np.arange(6000) % 100
    table = pa.table({"x": x, "shop": np.where(np.arange(6000) < 3000, "north", "south")})
    table = table.append_column("busy", [(x > 50) & (np.arange(6000) < 3000)])
    pq.write_to_dataset(table, folder := tmp_path / "events [1]", partition_cols=["shop"])
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    (folder / "_temporary" / "half.parquet").write_bytes(b"unfinished")
    model = rulelearn.learn(folder, target="busy", method="c45", **SMALL)
    assert set(model.kinds) == {"x", "shop"}
    assert model.predict(folder, **SMALL).tolist() == table["busy"].to_pylist()
    (folder / "_delta_log").mkdir()
    with pytest.raises(RulelearnError, match="Delta table"):
        rulelearn.learn(folder)


def test_parquet_files_may_differ_in_type_and_order_but_not_in_columns(tmp_path):
    pq.write_table(pa.table({"x": [1], "y": ["a"]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"y": ["b"], "x": [1.4]}), tmp_path / "b.parquet")
    model = rulelearn.parse("IF x > 1 THEN y = b\nELSE y = a")
    assert model.predict(tmp_path).tolist() == ["a", "b"]
    assert model.evaluate(tmp_path).accuracy == 1
    pq.write_table(pa.table({"x": [1]}), tmp_path / "c.parquet")
    with pytest.raises(RulelearnError, match=r"c\.parquet: .* only one has y"):
        model.evaluate(tmp_path)
    (tmp_path / "c.parquet").write_bytes(b"cut short")
    with pytest.raises(RulelearnError, match=r"c\.parquet"):
        model.evaluate(tmp_path)


def test_mistakes_in_naming_the_data(run, write, tmp_path):
    path = write("a.csv", "x,y\n1,a\n")
    for arguments, message in [
        ([tmp_path / "*.parquet"], "no file matches"),
        ([tmp_path / "*.csv", "-o", path], "would be lost"),
        ([path, "--memory", "2"], "a size such as 2GB"),
        ([write("a.jsonl", '{"x": 1}\n' * 30_000), "--memory", "1MB"], "does not fit"),
        (["s3://bucket/a.parquet"], "s3:// cannot be read"),
    ]:
        result = run("learn", *arguments)
        assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_sizes():
    sizes = ["2GB", "1.5 gb", "512MiB", "800M", 10**9]
    assert list(map(as_bytes, sizes)) == [2 * 10**9, 15 * 10**8, 2**29, 8 * 10**8, 10**9]


def test_ctrl_c_leaves_nothing_behind(write, tmp_path):
    model, path = write("model.rules", MODEL), write("a.csv", sheet() + sheet()[21:] * 300)
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "rulelearn", "predict", model, path, "--memory=20MB"]
    process = subprocess.Popen(
        [*command, "-o", tmp_path / "out.csv"],
        env={**os.environ, "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None and not list(scratch.glob("rulelearn-*/text1.parquet")):
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].strip() == "Interrupted. Nothing was written."
    assert process.returncode == 130
    assert {path.name for path in tmp_path.rglob("*")} == {"model.rules", "a.csv", "scratch"}


def test_a_small_file_imports_no_database(tmp_path):
    pq.write_table(pa.table({"x": [1, 2], "y": ["a", "b"]}), path := tmp_path / "a.parquet")
    script = "import sys, rulelearn; rulelearn.learn(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {"rulelearn.databases", "sqlglot", "psycopg", "pyspark"} & set(loaded)
