"""The commands: what they print, and what they leave behind when something goes wrong."""

import csv
import io
import json
import os
import resource
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "rulelearn"]


@pytest.fixture
def weather(examples):
    return examples / "weather.csv"


@pytest.fixture
def model(run, weather, tmp_path):
    assert run("learn", weather, "--method", "id3", "-o", tmp_path / "m.rules")[:2] == (0, "")
    return tmp_path / "m.rules"


def test_predict_keeps_the_cells_and_adds_the_prediction_last(run, model, write):
    rows = 'note;wind;humidity;outlook\n"a, b";calm;high;sunny\n007;;;fog\n'
    assert list(
        csv.reader(io.StringIO(run("predict", model, write("n.csv", rows), "--why").stdout))
    ) == [
        ["note", "wind", "humidity", "outlook", "why", "prediction"],
        [
            "a, b",
            "calm",
            "high",
            "sunny",
            "4: IF outlook = sunny AND humidity = high THEN play = no [no: 3]",
            "no",
        ],
        ["007", "", "", "fog", "ELSE play = yes [no: 5, yes: 9]", "yes"],
    ]


def test_predict_for_a_quantity(run, write):
    printed = run(
        "predict", write("m.rules", "y = x/2"), write("n.csv", "x,id\n4,a\n1,b\n,c\n")
    ).stdout
    assert printed == "x,id,prediction\n4,a,2\n1,b,0.5\n,c,\n"


def test_text_stays_text_in_a_spreadsheet(run, write):
    model = write("m.rules", 'IF x = 1 THEN k = "=1+1"\nELSE k = "-"')
    printed = run("predict", model, write("n.csv", "x,@note\n1,-3\n2,+cmd|' /C calc'!A0\n")).stdout
    assert printed == "x,'@note,prediction\n1,-3,'=1+1\n2,'+cmd|' /C calc'!A0,-\n"


def test_predict_on_facts_gives_those_that_follow(run, write):
    model = write("m.rules", "IF rank(?c) IN {J, Q} THEN face(?c)")
    facts = write("n.facts", "rank(a, J). rank(b, 7).")
    assert run("predict", model, facts).stdout == "face(a)\n"
    assert "rank(a, J)" in run("predict", model, facts, "--why").stdout


def test_evaluate(run, weather, write):
    model = write("m.rules", "IF humidity = high THEN play = no\nIF wind = calm THEN play = yes")
    assert run("evaluate", model, weather).stdout == (
        "accuracy 57.14% (8 of 14), balanced accuracy 62.22%\n\n"
        "actual \\ predicted  no  yes  (no rule)  recall\n"
        "no                   4    0          1   80.0%\n"
        "yes                  3    4          2   44.4%\n\n"
        "cover  errors  rule\n"
        "    7       3  IF humidity = high THEN play = no\n"
        "    4       0  IF wind = calm THEN play = yes\n"
    )
    document = json.loads(run("evaluate", model, weather, "--json").stdout)
    assert (document["accuracy"], document["confusion"]["yes"]["no"]) == (8 / 14, 3)


def test_evaluate_a_formula(run, write):
    printed = run(
        "evaluate", write("m.rules", "y = x"), write("n.csv", "x,y\n1,2\n5,4\n"), "--json"
    ).stdout
    assert [json.loads(printed)[name] for name in ("rows", "rmse", "mae", "r2")] == [2, 1, 1, 0]


def test_a_tree_is_saved_as_a_tree_and_serves_as_a_model(run, weather, model, tmp_path):
    run("learn", weather, "--method", "id3", "-o", tree := tmp_path / "m.tree")
    assert tree.read_text().startswith("outlook = overcast: yes")
    assert run("convert", tree).stdout == model.read_text()
    assert run("evaluate", tree, weather).stdout.startswith("accuracy 100.00%")
    assert "needs a tree" in run("convert", model, "--as", "tree").stderr


def test_an_input_is_never_overwritten(run, write):
    data = write("t.csv", "a,b\nx,y\n")
    assert run("learn", data, "-o", data).status == 2
    assert data.read_text() == "a,b\nx,y\n"


def test_standard_input_and_utf8_whatever_the_locale(examples):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    for name in ("weather_zh.csv", "face_sets.facts"):
        data = (examples / name).read_bytes()
        done = subprocess.run(
            [*COMMAND, "learn", "-"], input=data, capture_output=True, env=environment
        )
        assert (done.returncode, done.stdout.decode().startswith("IF ")) == (0, True)


def test_bad_input_gets_status_2_and_one_message():
    done = subprocess.run([*COMMAND, "learn", "absent.csv"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert (
        done.stderr
        == "error: absent.csv: cannot be read: No such file or directory. Check the path.\n"
    )


def test_a_full_disk_leaves_the_old_file_whole(model, write, tmp_path):
    old = write("out.rules", "old")
    done = subprocess.run(
        [*COMMAND, "convert", model, "-o", old],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, old.read_text()) == (2, "old")
    assert "Nothing was replaced" in done.stderr
    assert sorted(tmp_path.iterdir()) == [model, old]


def test_a_closed_pipe_is_quiet(model, weather):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "predict", model, weather], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_ctrl_c_leaves_the_old_file_whole(write, tmp_path):
    old = write("out.rules", "old")
    os.mkfifo(source := tmp_path / "slow.csv")
    with (
        subprocess.Popen([*COMMAND, "learn", source, "-o", old], stderr=subprocess.PIPE) as process,
        source.open("w"),
    ):
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, old.read_text()) == (130, "old")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("m.rules", "IF " + "(" * 10**6, "nests more than 60"),
        ("m.rules", "y = " + "9" * 10**6, "too large"),
        ("m.rules", "y = x" + "^9" * 10**5, "nests more than 60"),
        ("m.tree", "a = " + "(" * 10**6 + '": b', "nests more than 60"),
    ],
    ids=["brackets", "digits", "powers", "tree"],
)
def test_input_past_a_limit_is_refused_at_once(write, name, text, cause):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [*COMMAND, "convert", write(name, text)]
    done = subprocess.run(command, preexec_fn=capped, capture_output=True, text=True)
    assert done.returncode == 2
    assert cause in done.stderr
    assert len(done.stderr) < 1000


def test_predict_writes_any_cell_as_pythons_csv_would(run, write):
    cells = ["a,b", 'say "no"', "two\nlines", "-3", "-ve", "=1,2", "-1*2", "", "é", "#1"]
    model = write("m.rules", 'IF x = 1 THEN k = "p, \\"q\\""\nELSE k = r')
    csv.writer(text := io.StringIO()).writerows([("x", "a,b"), *enumerate(cells)])
    _, printed, _ = run("predict", model, write("t.csv", text.getvalue()))
    guarded = ["'" + cell if cell in ("=1,2", "-1*2") else cell for cell in cells]
    rows = [[str(n), cell, 'p, "q"' if n == 1 else "r"] for n, cell in enumerate(guarded)]
    assert list(csv.reader(io.StringIO(printed))) == [["x", "a,b", "prediction"], *rows]
