from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import rulelearn
from rulelearn.output.svg import to_svg
from tests.pictures import AWKWARD, awkward_tree, deep_tree

SVG = "{http://www.w3.org/2000/svg}"

FAULTS = """() => {
  const within = (a, b) => a.left >= b.left && a.right <= b.right && a.bottom <= b.bottom;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  const boxes = (query) => [...document.querySelectorAll(query)].map((element) =>
    Object.assign(element.getBoundingClientRect(), { words: element.textContent }));
  const [paper] = boxes("svg"), texts = boxes("text"), cards = boxes("rect[stroke]");
  const overlaps = (list) => list.flatMap((a, i) => list.slice(0, i).filter((b) => meet(a, b)));
  return [
    ...texts.filter((text) => !within(text, paper)),
    ...texts.filter((text) => cards.some((card) => meet(text, card) && !within(text, card))),
    ...overlaps(texts),
    ...overlaps(cards),
  ].map((box) => box.words);
}"""


def texts(svg, tag="text"):
    return ["".join(found.itertext()) for found in ElementTree.fromstring(svg).iter(SVG + tag)]


def nodes(svg):
    return [g for g in ElementTree.fromstring(svg).iter(SVG + "g") if g.get("class") == "node"]


def shares(node):
    widths = [
        float(box.get("width")) for box in node.iter(SVG + "rect") if box.get("height") == "6"
    ]
    return [width / sum(widths) for width in widths]


def noisy_tree(words, rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({word: random.integers(0, 1000, rows) for word in words})
    frame["class"] = random.choice(words, rows)
    return rulelearn.learn(frame, method="cart", prune=False).tree


def test_each_node_shows_its_rows_and_class_shares(run, examples):
    svg = run("learn", examples / "weather.csv", "--method", "id3", "--as", "svg").stdout
    assert {"outlook", "humidity", "sunny", "overcast", "14 rows"} <= set(texts(svg))
    assert len(nodes(svg)) == 8
    assert shares(nodes(svg)[0]) == pytest.approx([5 / 14, 9 / 14], abs=0.01)


def test_shares_are_not_summed_over_leaves_without_counts():
    tree = rulelearn.parse("a = 1: x (5.0)\na = 2: y (5.0/1.0)\na = 3: z (2.0)").tree
    assert [shares(node) for node in nodes(to_svg(tree))] == [[], [1], [], [1]]


def test_thresholds_are_not_rounded():
    tree = rulelearn.parse("x <= 0.30000000000000004: a\nx > 0.30000000000000004: b").tree
    assert "≤ 0.30000000000000004" in " ".join(texts(to_svg(tree)))


def test_a_lone_leaf_and_a_quantity_are_drawn():
    assert "yes" in texts(
        to_svg(
            rulelearn.learn(
                pd.DataFrame({"a": list("pq" * 3), "y": ["yes"] * 5 + ["no"]}), method="c45"
            ).tree
        )
    )
    tree = rulelearn.parse("QUANTITY y\nx <= 1: 2.5 [rows: 4]\nx > 1: 7 [rows: 2]").tree
    assert {"2.5", "7", "6 rows"} <= set(texts(to_svg(tree)))


@pytest.mark.parametrize("words", [AWKWARD, *([word] for word in AWKWARD)])
def test_users_text_stays_text(words):
    svg = to_svg(awkward_tree(words))
    assert all(
        f"{word} = {word}" in "\n".join(texts(svg, "title")) or "," in word for word in words
    )
    assert set(words) <= set(texts(svg))
    tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
    assert tags <= {"svg", "g", "title", "rect", "path", "text", "tspan"}


def test_control_characters_are_spelt_out():
    assert "a\\u0000b\\n\\u202e" in texts(to_svg(awkward_tree(["a\0b\n\u202e"])))


def test_a_tree_1500_levels_deep_is_drawn_whole():
    assert len(nodes(to_svg(deep_tree(1500)))) == 3001


def test_what_is_cut_off_is_stated():
    found = texts(to_svg(deep_tree(100), most_nodes=21))
    assert "Showing 21 of the tree's 201 nodes." in found
    assert any("180 more nodes" in text for text in found)


def test_a_root_with_too_many_branches_shows_the_first():
    tree = rulelearn.parse("\n".join(f"a = v{n}: c{n}" for n in range(150))).tree
    assert len(nodes(to_svg(tree, most_nodes=50))) == 50
    assert "The key names 100 of 150 classes." in texts(to_svg(tree))


@pytest.mark.parametrize("rows", [12, 30, 220])
@pytest.mark.parametrize(
    "words",
    [
        ["age", "WWW MMM @ 100%", "a rather long name, as questions in surveys tend to have"],
        [
            "天气",
            "每月平均可支配收入",
            "这是一个非常非常长而且没有任何空格可以用来换行的中文列名称",
        ],
        ["Жилищные условия", "μήκος", "날씨 상태"],
    ],
    ids=["latin", "chinese", "others"],
)
def test_text_fits_its_box_and_nothing_overlaps(browse, words, rows):
    tree = noisy_tree(words, rows)
    assert rows < 200 or sum(bool(node.conclusion) for node in tree.nodes) >= 90
    page = browse(to_svg(tree))
    assert page.evaluate(FAULTS) == []
    assert int(page.get_attribute("svg", "width")) <= 1440
