"""Run every benchmark behind the docs, and print its tables under the page that cites them.

It takes about two hours on two cores. Install the `bench` extra, SWI-Prolog, Weka, and R with C50
and Cubist. One that fails, say for lack of its peer, is named at the end.
"""

from __future__ import annotations

import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import arguments

ROOT = Path(__file__).parent.parent
BY_PAGE = {
    "speed": [
        "startup",
        "whole_command {bench} script",
        "whole_command {bench} first-run",
        "growth {bench}",
    ],
    "generalize": ["generalize"],
    "trees": [
        "trees_weka {bench}",
        "trees_accuracy {bench}",
        *(f"trees_speed {{bench}} {part}" for part in ("peers", "threads", "scaling", "shapes")),
    ],
    "rule-lists": [
        "rule_lists {bench} --plot docs/images/rule-lists.svg",
        "rule_lists_speed {bench}",
    ],
    "relations": ["relations {bench} {popper}", "relations_planted", "relations_million"],
    "formulas": [
        "formulas {bench} feynman tuning held_out",
        "formulas {bench} random --every 2",
        "formulas {bench} feynman --noise 0.01",
        "formulas {bench} feynman --operon",
        "formulas {bench} random --every 2 --operon",
        "formulas_nist {bench}",
        "formulas_tables",
    ],
    "databases": [
        "databases_data {bench} {scratch}/events 100",
        "databases {bench} {scratch}/events",
        "databases_spark {bench} {scratch}/events",
    ],
    "pictures": ["report"],
}


def succeeds(line):
    script, *words = shlex.split(line)
    print(f"\n$ python benchmarks/{script}.py {shlex.join(words)}", flush=True)
    command = [sys.executable, f"benchmarks/{script}.py", *words]
    return subprocess.run(command, cwd=ROOT).returncode == 0


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--pages", nargs="+", choices=BY_PAGE, default=list(BY_PAGE))
    parser.add_argument("--popper", help="the command that runs Popper")
    parser.add_argument("--bias", type=Path, help="the folder of Popper's bias files")
    given = parser.parse_args()
    popper = ["--popper", given.popper, "--bias", str(given.bias)] if given.popper else []
    failed = []
    with TemporaryDirectory() as scratch:
        names = {"bench": shlex.quote(str(given.bench.resolve())), "scratch": shlex.quote(scratch)}
        for page in given.pages:
            print(f"\n# docs/{page}.md")
            lines = (line.format(**names, popper=shlex.join(popper)) for line in BY_PAGE[page])
            failed += [line for line in lines if not succeeds(line)]
    sys.exit("Failed:\n" + "\n".join(failed) if failed else 0)
