"""Compare `id3` and `c45` with the trees that Weka printed, by how each node parts its rows."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from common import arguments, print_table

import rulelearn
from rulelearn.engine.cover import holds
from rulelearn.language.conditions import tests
from rulelearn.language.tree_parsing import parse_tree


def splits(tree):
    """Each inner node's children."""
    children = defaultdict(list)
    for index, node in enumerate(tree.nodes):
        children[node.parent].append(index)
    return children


def parts(tree, children, table, rows):
    """The column tested, and the children by the rows that they take, gaps aside."""
    if not children:
        return None, {}
    name = next(tests(tree.nodes[children[0]].conditions)).subject.name
    rows = rows[~table[name].missing[rows]]
    taken = {child: rows[holds(tree.nodes[child].conditions[0], table, rows)] for child in children}
    return name, {tuple(own.tolist()): child for child, own in taken.items() if len(own)}


def compare(ours, theirs, table):
    """The number of Weka's splits that are ours too, and a line for each that is not."""
    our_splits, their_splits = splits(ours), splits(theirs)
    same, differences, pending = 0, [], [(0, 0, np.arange(len(table)))]
    while pending:
        one, other, rows = pending.pop()
        our_name, our_parts = parts(ours, our_splits[one], table, rows)
        their_name, their_parts = parts(theirs, their_splits[other], table, rows)
        if (our_name, our_parts.keys()) != (their_name, their_parts.keys()):
            differences.append(
                f"{len(rows)} rows: {our_name or 'leaf'}, not {their_name or 'leaf'}"
            )
            continue
        same += their_name is not None
        pending += [(our_parts[own], their_parts[own], np.array(own)) for own in our_parts]
    return same, differences


def results(bench):
    for path in sorted((bench / "weka_trees").glob("*.txt")):
        name, method = path.name.split(".")[0], "id3" if ".id3" in path.name else "c45"
        table = rulelearn.read(bench / "tables" / f"{name}.csv")
        model = rulelearn.learn(table, method=method)
        theirs = parse_tree(path.read_text())
        same, differences = compare(model.tree, theirs, table)
        yield name, method, len(splits(theirs)) - 1, same, "; ".join(differences)


if __name__ == "__main__":
    bench = arguments(__doc__).parse_args().bench
    print_table(["table", "method", "Weka's splits", "the same", "differences"], results(bench))
