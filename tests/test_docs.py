"""The commands and the Python in the docs give what the docs show. `...` stands for any text."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
SHOWING = [page for page in PAGES if re.search("```console|>>>", page.read_text("utf-8"))]


@pytest.fixture(autouse=True)
def beside_examples(tmp_path, monkeypatch, examples):
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)


def printed_by(command, run):
    program, *arguments = shlex.split(command)
    if program == "cat":
        return Path(*arguments).read_text("utf-8")
    assert program == "rulelearn"
    result = run(*(word for word in arguments if word != "2>&1"), as_one="2>&1" in arguments)
    assert result.status == 0 or "2>&1" in arguments, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", SHOWING, ids=lambda page: page.name)
def test_what_a_page_shows(page, run):
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text("utf-8")):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            printed = printed_by(command, run)
            is_shown = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
            assert is_shown, f"$ {command}\n{printed}"
    tested = doctest.testfile(str(page), False, encoding="utf-8", optionflags=doctest.ELLIPSIS)
    assert tested.failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
