"""The classic worked examples, through the command."""

import subprocess
import sys

import pytest

import rulelearn

CARDS = [f"?c{n}" for n in range(1, 6)]


def flush(suit, head):
    body = " AND ".join(f"{suit}({card}, ?x)" for card in CARDS)
    return f"IF {body} THEN {head}({', '.join(CARDS)})"


RESULTS = {
    "learn flush.facts": flush("suit", "flush"),
    "learn flush_zh.facts": flush("花色", "同花"),
    "learn flush_ranks.facts": flush("suit", "flush"),
    "learn face.facts": "IF rank(?c1) IN {J, Q, K} THEN face(?c1)",
    "learn face.facts --operator constant-to-variable": "IF rank(?c1, ?x) THEN face(?c1)",
    "learn face.facts --as dnf": "rank(?c1, J) ∨ rank(?c1, Q) ∨ rank(?c1, K) → face(?c1)",
    "learn face_sets.facts": "IF 点数(?c1) IN {J, Q, K} THEN 脸(?c1)",
    "learn plane.facts": "z = 2*x + 3*y + 1",
    "learn plane_unsigned.facts": "z = 18*x/19 + 51*y/19 + 31/19",
    "convert birds.tree": """\
IF flies = yes AND domestic = yes THEN class = dove
IF flies = yes AND domestic = no THEN class = albatross
IF flies = no AND swims = yes THEN class = penguin
IF flies = no AND swims = no THEN class = ostrich""",
    "learn weather.csv --method id3": """\
IF outlook = overcast THEN play = yes [yes: 4]
IF outlook = rain AND wind = calm THEN play = yes [yes: 3]
IF outlook = rain AND wind = windy THEN play = no [no: 2]
IF outlook = sunny AND humidity = high THEN play = no [no: 3]
IF outlook = sunny AND humidity = normal THEN play = yes [yes: 2]
ELSE play = yes [no: 5, yes: 9]""",
    "learn weather_zh.csv --method id3 --as tree": """\
天气 = 多云: P [P: 4]
天气 = 晴
|   湿度 = 正常: P [P: 2]
|   湿度 = 高: N [N: 3]
天气 = 雨
|   风 = 无风: P [P: 3]
|   风 = 有风: N [N: 2]
ELSE 类别 = P [N: 5, P: 9]""",
    "learn weather.facts --target play --method id3": """\
IF outlook(?d, overcast) THEN play(?d, yes)
IF outlook(?d, rain) AND wind(?d, calm) THEN play(?d, yes)
IF outlook(?d, rain) AND wind(?d, windy) THEN play(?d, no)
IF outlook(?d, sunny) AND humidity(?d, high) THEN play(?d, no)
IF outlook(?d, sunny) AND humidity(?d, normal) THEN play(?d, yes)""",
    "learn courses.csv --method id3": """\
IF x3 = 1 THEN y = y3 [y3: 4]
IF x3 = 2 AND x1 = 1 AND x2 = 1 THEN y = y1 [y1: 1]
IF x3 = 2 AND x1 = 1 AND x2 = 2 THEN y = y2 [y2: 1]
IF x3 = 2 AND x1 = 2 AND x2 = 1 THEN y = y2 [y2: 1]
IF x3 = 2 AND x1 = 2 AND x2 = 2 THEN y = y3 [y3: 1]
ELSE y = y3 [y1: 1, y2: 2, y3: 5]""",
}


@pytest.fixture(autouse=True)
def among_examples(examples, monkeypatch):
    monkeypatch.chdir(examples)


@pytest.mark.parametrize(("command", "result"), RESULTS.items(), ids=RESULTS)
def test_result(run, command, result):
    assert run(*command.split())[:2] == (0, result + "\n")


def test_what_is_said_beside_the_rules(run):
    assert (
        "?x ties nothing" in run("learn", "face.facts", "--operator", "constant-to-variable").stderr
    )
    assert "With counter-examples" in run("learn", "face.facts").stderr
    steps = run("learn", "flush_ranks.facts", "--steps").stderr
    assert steps.count("drop a condition\n  before: IF") == 5
    assert steps.count("constant to variable") == 2


def test_a_new_day():
    day = {"outlook": "overcast", "temperature": "cool", "humidity": "normal", "wind": "calm"}
    assert rulelearn.learn("weather.csv", method="id3").predict(day).tolist() == ["yes"]


def test_nothing_is_compiled_and_no_heavy_library_loads():
    script = f"""
import sys
from rulelearn.cli import app
for command in {[*RESULTS, "learn weather.csv"]!r}:
    app(command.split(), standalone_mode=False)
print(sorted({{"numba", "pandas", "scipy", "sklearn"}} & set(sys.modules)))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines()[-1] == "[]"
