"""What the tests of pictures and reports share: a browser, awkward text and large trees."""

import html
import re
import shutil

import pytest

from rulelearn.language.conditions import Comparison
from rulelearn.language.rules import Assignment, Rule
from rulelearn.language.terms import Column
from rulelearn.language.trees import Node, Tree

AWKWARD = [
    "x1",
    "x10",
    "job title",
    "a,b: c",
    'say "hi"',
    "it's `so`",
    "R&D &amp; <b>",
    "</script><script>window.ran=1</script>",
    '"><img src=x onerror="window.ran=1">',
    "<!--",
    "]]>",
    "{{ 7*7 }} %s",
    "[bold red]x[/]",
    "back\\slash \\N\\",
    "$5 or $6_^#%~}",
    "__proto__",
    "AND",
    "天气 晴",
]


def awkward_tree(words=AWKWARD):
    """A chain in which each word is a column, a value and a class."""
    nodes, parent = [Node(-1)], 0
    for word in words:
        leaf = Assignment(words[-1] + "!", word), ((word, 3), (words[0] + "?", 1))
        nodes.append(Node(parent, (Comparison(Column(word), "=", word),), *leaf))
        nodes.append(Node(parent, (Comparison(Column(word), "!=", word),)))
        parent = len(nodes) - 1
    return Tree(tuple(nodes))


def deep_tree(levels):
    """A chain of thresholds on `x`, with one row in each leaf."""
    nodes, parent = [Node(-1)], 0
    for level in range(levels):
        leaf = Assignment("y", level % 2), ((level % 2, 1),)
        nodes.append(Node(parent, (Comparison(Column("x"), "<=", level),), *leaf))
        nodes.append(Node(parent, (Comparison(Column("x"), ">", level),)))
        parent = len(nodes) - 1
    return Tree(tuple(nodes), Rule((), Assignment("y", 0)))


def words(page, start="<body>", end="<footer>"):
    """The text of a part of the page, with single spaces."""
    part = page.partition(start)[2].partition(end)[0].removeprefix(">")
    part = re.sub("<script.*?</script>", "", part, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", part)).split())


def section(page, name):
    return words(page, f'<section id="{name}"', "</section>")


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def browse(chromium):
    """Open some HTML. The test fails if the page raises an error, fetches or runs users' text."""
    page, faults = chromium.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: faults.append(request.url))

    def opened(markup, width=1200):
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 900})
        page.set_content(markup)
        assert page.evaluate("window.ran") is None
        return page

    yield opened
    page.close()
    assert not faults
