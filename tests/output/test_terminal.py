import io
import os
import re
import subprocess
import sys

import pytest
from rich.cells import cell_len
from rich.console import Console

import rulelearn
from rulelearn.language.graphs import paths_to_rules
from rulelearn.output.terminal import show
from tests.pictures import awkward_tree

COLOUR = re.compile(r"\x1b\[[\d;]*m")

MODELS = [
    "IF 天气 = 晴 AND 湿度 = 高 THEN 类别 = 否 [否: 3]\nIF a = b THEN 类别 = 是\nELSE 类别 = 是",
    "IF (a > 1 AND b < 2e-07) OR (c IN {x, y} AND d IS MISSING) THEN y = 1\nELSE y = 0",
    "IF SCORE(a = b: 3, c > 1: 2) >= 3 AND (d < 2024-01-01 OR d IS MISSING) THEN y = 1",
    "IF parent(?a, ?b) AND NOT male(?a) AND ?a != ?b THEN mother(?a, ?b)\nmother(eve, abel)",
    "QUANTITY tax\nIF income > 12570 THEN tax = income/5 - 2514 [rows: 3]\nELSE tax = 0",
    'IF a = "\\u001b[2J\\u001e\\u001f\\n" THEN y = " [b: 1]"',
    "z = 2*x + 3*y + 1",
    "ELSE y = 1 [1: 4]",
    "",
]


def shown(rule_set, form="rules", width=100):
    file = io.StringIO()
    options = {"force_terminal": True, "color_system": "standard", "no_color": False}
    show(rule_set, form, Console(file=file, width=width, height=25, **options))
    return file.getvalue()


@pytest.mark.parametrize("width", [20, 60, 200])
@pytest.mark.parametrize("form", ["rules", "logic"])
def test_what_is_shown_parses_to_the_same_rules(form, width):
    for rules in [
        *(rulelearn.parse(text).rule_set for text in MODELS),
        paths_to_rules(awkward_tree()),
    ]:
        assert rulelearn.parse(COLOUR.sub("", shown(rules, form, width))).rule_set == rules


def test_conclusions_line_up_after_wide_characters():
    lines = COLOUR.sub("", shown(rulelearn.parse(MODELS[0]).rule_set)).splitlines()
    assert len(lines) == 3
    assert len({cell_len(line.partition("类别")[0]) for line in lines}) == 1


def test_long_rules_fold_to_the_width():
    body = " AND ".join(f"column{n} > {n}" for n in range(20))
    text = COLOUR.sub("", shown(rulelearn.parse(f"IF {body} THEN y = a [a: 2]").rule_set, width=60))
    assert 40 < max(map(len, text.splitlines())) <= 60


def test_keywords_and_classes_have_colours_and_quoted_keywords_do_not():
    text = shown(rulelearn.parse("IF `x AND y` = b THEN c = p\nELSE c = q").rule_set)
    assert "\x1b[1;34mIF\x1b[0m `x AND y` = b" in text
    assert "\x1b[1;32mc = p" in text
    assert "\x1b[1;33mc = q" in text


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_the_command_colours_a_terminal_and_not_a_pipe(run, write):
    path = write("model.rules", MODELS[0])
    assert run("convert", path).stdout == MODELS[0] + "\n"
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "rulelearn", "convert", path]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run(command, stdout=terminal, env=environment, check=True)
    assert COLOUR.search(os.read(screen, 4096).decode())
    os.close(screen)
    os.close(terminal)
