"""`--method rules` as its users meet it, on generated tables whose concepts are known."""

import itertools
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.engine import compiling
from rulelearn.learners.rule_lists import scouting


def noisy(rows, seed=0, noise=0.1):
    """Three classes from three rules of five conditions, with some labels drawn afresh."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(0, 100, (rows, 4)).round(2), columns=list("wxyz"))
    frame["colour"] = random.choice(["red", "green", "blue", "grey"], rows)
    concept = [
        (frame.x > 70) & (frame.colour == "red"),
        (frame.y <= 40) & (frame.z > 25),
        frame.w > 85,
    ]
    labels = np.select(concept, ["b", "c", "b"], "a")
    return frame.assign(
        label=np.where(random.random(rows) < noise, random.choice(list("abc"), rows), labels)
    )


def accuracy(model, frame):
    return (model.predict(frame) == frame.iloc[:, -1]).mean()


@pytest.fixture(scope="module")
def frame():
    return noisy(600)


def test_a_textbook_table_is_fitted_without_the_compiler(examples):
    script = (
        "import sys, rulelearn; model = rulelearn.learn(sys.argv[1]);"
        "print(model.evaluate(sys.argv[1]).accuracy, model.rule_set.size, 'numba' in sys.modules)"
    )
    command = [sys.executable, "-c", script, examples / "weather.csv"]
    assert subprocess.check_output(command, text=True).split() == ["1.0", "4", "False"]


def test_little_parity_gets_rules_though_no_column_helps_alone():
    frame = pd.DataFrame(itertools.product("ft", repeat=3), columns=list("pqr"))
    frame["odd"] = np.where((frame == "t").sum(axis=1) % 2, "yes", "no")
    assert accuracy(rulelearn.learn(frame), frame) == 1


def finished_games():
    """Every board on which a game of noughts and crosses can end, and whether x has won."""
    lines = [slice(*line) for line in [(0, 9, 4), (2, 7, 2)]]
    lines += [slice(n, 9, 3) for n in range(3)] + [slice(n, n + 3) for n in (0, 3, 6)]
    boards, ends = {"b" * 9}, {}
    for player in "xoxoxoxox":
        boards = {b[:n] + player + b[n + 1 :] for b in boards for n in range(9) if b[n] == "b"}
        won = {board for board in boards if any(board[line] == player * 3 for line in lines)}
        ends |= dict.fromkeys(won, player == "x")
        boards -= won
    ends |= dict.fromkeys(boards, False)
    return pd.DataFrame([[*b, "win" if w else "no"] for b, w in sorted(ends.items())]).add_prefix(
        "s"
    )


def test_a_clean_concept_comes_out_exact_and_unpadded():
    games = finished_games()
    model = rulelearn.learn(games)
    assert (len(games), accuracy(model, games), model.rule_set.size) == (958, 1, 24)


def test_clean_thresholds_are_exact_and_round():
    model = rulelearn.learn(clean := noisy(2000, noise=0))
    assert (accuracy(model, clean), model.rule_set.size) == (1, 5)
    assert "x > 70 " in str(model)
    assert not re.search(r"\.\d{4}", str(model))


@pytest.mark.parametrize("rows", [600, 30_000])
def test_noise_is_not_learned(rows):
    model = rulelearn.learn(noisy(rows))
    assert model.rule_set.size <= 6
    assert accuracy(model, noisy(3000, seed=1, noise=0)) > (0.96 if rows < 1000 else 0.997)


@pytest.mark.parametrize("rows", [300, 2000, 25_000])
def test_pure_noise_gets_an_else_alone(rows):
    assert rulelearn.learn(noisy(rows, noise=1)).rules == ()


def test_a_faint_rule_is_not_taken_for_chance():
    frame = noisy(1500, noise=1)
    frame.loc[(frame.x > 50) & (frame.index % 4 == 0), "label"] = "b"
    assert "x " in str(rulelearn.learn(frame))


def test_a_wide_table_keeps_columns_past_the_most_promising(monkeypatch):
    monkeypatch.setattr(scouting, "PROMISING", 4)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(["f", "t"], (2000, 60))).add_prefix("x")
    is_yes = np.where(frame.x50 == "t", frame.x51 == "t", (frame.x51 == "f") & (frame.x52 == "t"))
    frame["label"] = np.where(is_yes | (frame.x53 + frame.x54 == "tt"), "yes", "no")
    model = rulelearn.learn(frame)
    assert accuracy(model, frame) == 1
    assert set(re.findall(r"x\d+", str(model))) == {f"x{n}" for n in range(50, 55)}


def test_rows_past_the_samples_still_count(monkeypatch):
    monkeypatch.setattr(scouting, "SAMPLE", 300)
    monkeypatch.setattr(scouting, "LARGER_SAMPLE", 600)
    frame = noisy(21_000, noise=0)
    frame.loc[(frame.z < 3) & (frame.w < 5), "label"] = "rare"
    assert accuracy(rulelearn.learn(frame), frame) > 0.9995


def test_counts_are_of_the_real_rows(frame):
    rules = rulelearn.learn(frame, weights=np.full(len(frame), 3)).rule_set
    counts = pd.DataFrame([dict(rule.counts) for rule in rules.with_default])
    assert counts.sum().to_dict() == (3 * frame.label.value_counts()).to_dict()
    assert counts.idxmax(axis=1).tolist() == [rule.conclusion.value for rule in rules.with_default]


def test_a_weight_of_two_is_a_repeated_row_in_any_order(frame):
    weights = np.random.default_rng(0).choice([1, 1, 2], len(frame))
    repeated = frame.loc[frame.index.repeat(weights)].sample(frac=1, random_state=0)
    assert str(rulelearn.learn(frame, weights=weights, threads=2)) == str(
        rulelearn.learn(repeated, threads=1)
    )


@pytest.mark.parametrize("weight", [2**-20, 2**20])
def test_the_scale_of_the_weights_does_not_matter(frame, weight):
    scaled, plain = (rulelearn.learn(frame, weights=np.full(len(frame), w)) for w in (weight, 1))
    assert [rule.conditions for rule in scaled.rules] == [rule.conditions for rule in plain.rules]


def test_compiled_and_plain_runs_give_the_same_rules(monkeypatch):
    texts = []
    for steps in (np.inf, -1):
        monkeypatch.setattr(compiling, "PLAIN_STEPS", steps)
        texts.append(str(rulelearn.learn(noisy(30))))
    assert texts[0] == texts[1]


@pytest.mark.parametrize("limit", [0, 1, 2, 3])
def test_limits_hold_and_are_used(frame, limit):
    assert rulelearn.learn(frame, max_conditions=limit).rule_set.size == limit
    assert len(rulelearn.learn(frame, max_rules=limit).rules) == limit


def test_a_rare_class_gets_its_rule_among_noisy_common_ones():
    frame = noisy(4000, noise=0.3)
    frame.loc[(frame.x < 5) & (frame.y > 90), "label"] = "rare"
    assert 15 < (frame.label == "rare").sum() <= 25
    said = rulelearn.learn(frame).predict(frame) == "rare"
    assert (said != (frame.label == "rare")).sum() <= 2


def test_balanced_finds_a_rare_class_that_is_nowhere_the_likeliest():
    frame = noisy(3000)
    is_rare = (frame.x > 90) & (np.random.default_rng(5).random(len(frame)) < 0.2)
    frame["label"] = np.where(is_rare, "rare", "common")
    assert (rulelearn.learn(frame).predict(frame)[is_rare] == "rare").mean() < 0.3
    model = rulelearn.learn(frame, balanced=True)
    assert (model.predict(frame)[is_rare] == "rare").mean() > 0.9
    assert model.rule_set.size <= 3


def test_gaps_are_tested_in_the_rules():
    frame = noisy(1000)[["x", "colour"]]
    frame.loc[::7, "x"] = np.nan
    frame["label"] = np.where(frame.x <= 30, "low", "other")
    frame.loc[::11, ["colour", "label"]] = None, "unknown"
    model = rulelearn.learn(frame)
    assert (accuracy(model, frame), model.rule_set.size) == (1, 2)
    assert "colour IS " in str(model)
    frame = frame[["x"]].assign(label=np.where(frame.x > 30, "other", "low"))
    assert rulelearn.learn(frame).predict(frame[frame.x.isna()])[0] == "low"


@pytest.mark.parametrize("classes", [2, 100])
def test_many_categories_and_classes(classes):
    random = np.random.default_rng(0)
    town, street = random.integers(400, size=(2, 6000))
    frame = pd.DataFrame({"town": town, "street": street, "region": town % classes})
    frame = frame.map("n{}".format)
    model = rulelearn.learn(frame)
    assert (accuracy(model, frame), model.rule_set.size) == (1, classes - 1)
    assert "street" not in str(model)


def test_a_column_of_many_values_counts_together_with_another():
    random = np.random.default_rng(0)
    town, x = random.integers(500, size=9000), random.random(9000)
    label = np.array(list("abc"))[town % 2 + (x > 0.5)]
    frame = pd.DataFrame({"town": town.astype(str).astype(object) + "t", "x": x, "label": label})
    assert accuracy(rulelearn.learn(frame[:5000]), frame[5000:]) > 0.97


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,a\n2,a\n", "one class"),
        ("x,y\n1,a\n1,b\n1,b\n", "no column tells"),
        ("x,y\n" + "1,a\n1,b\n1,b\n2,a\n2,b\n2,b\n" * 20, "chance"),
    ],
)
def test_the_summary_says_why_there_is_no_rule(run, write, text, cause):
    result = run("learn", write("table.csv", text), "--method", "rules")
    assert result.stdout.startswith("ELSE")
    assert cause in result.stderr


def test_steps_show_accuracy_against_size_and_change_nothing(run, write, frame):
    path = write("table.csv", frame.to_csv(index=False))
    result = run("learn", path, "--steps")
    points = [line.split() for line in result.stderr.splitlines() if line.endswith("%")]
    sizes, accuracies = [int(p[1]) for p in points], [float(p[2][:-1]) for p in points]
    assert len(sizes) > 3
    assert sizes == sorted(set(sizes), reverse=True)
    assert accuracies == sorted(accuracies, reverse=True)
    assert result.stdout == run("learn", path).stdout


def test_a_time_limit_still_gives_rules(run, write, frame):
    result = run("learn", write("table.csv", frame.to_csv(index=False)), "--timeout", 0)
    assert result.stdout.startswith("IF")
    assert "time limit" in result.stderr
