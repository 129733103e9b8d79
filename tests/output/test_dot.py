import json
import shutil
import subprocess

import pytest

import rulelearn
from rulelearn.output.dot import to_dot
from tests.pictures import AWKWARD, awkward_tree, deep_tree


def drawn(source):
    """The lines of text that Graphviz draws in each node, and on each edge."""
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    done = subprocess.run(["dot", "-Tjson"], input=source.encode(), capture_output=True, check=True)
    graph = json.loads(done.stdout)

    def lines(thing):
        return [step["text"] for step in thing.get("_ldraw_", []) if step["op"] == "T"]

    return [list(map(lines, graph[things])) for things in ("objects", "edges")]


def test_graphviz_draws_the_tests_and_the_counts(examples):
    nodes, edges = drawn(rulelearn.learn(examples / "weather.csv", method="id3").export("dot"))
    assert nodes[0] == ["outlook", "14 rows", "yes: 9", "no: 5"]
    assert len(nodes) == 8
    assert {"sunny", "overcast", "high"} <= {line for (line,) in edges}


def test_users_text_stays_text():
    nodes, edges = drawn(to_dot(awkward_tree()))
    assert [lines[0] for lines in nodes[:-1]] == [word for word in AWKWARD for _ in range(2)]
    assert {word for word in AWKWARD if "," not in word} <= {line for (line,) in edges}


def test_graphviz_reads_a_very_long_label():
    values = ", ".join(f"值{n}" for n in range(3000))
    _, edges = drawn(to_dot(rulelearn.parse(f"a IN {{{values}}}: yes\na = b: no").tree))
    assert values in " ".join(edges[0])


def test_a_tree_1500_levels_deep_is_written_whole():
    assert to_dot(deep_tree(1500)).count(" -> ") == 3000
