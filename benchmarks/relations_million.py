"""Reading, learning and printing from a million facts, beside SWI-Prolog just loading them.

python benchmarks/relations_million.py [--facts N]
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table

RULELEARN = str(Path(sys.executable).with_name("rulelearn"))


def facts(size):
    """People, firms and towns, and who knows an employee of a firm in a coastal town."""
    rng = random.Random(0)
    people, firms, towns = (range(size // share) for share in (5, 25, 250))
    knows = {(rng.choice(people), rng.choice(people)) for _ in range(size * 41 // 100)}
    employer = [rng.choice(firms) for _ in people]
    town = [rng.choice(towns) for _ in firms]
    coastal = {place for place in towns if rng.random() < 0.1}
    yield from (f"knows(p{a},p{b})" for a, b in sorted(knows))
    yield from (f"works_at(p{person},f{employer[person]})" for person in people)
    yield from (f"based_in(f{firm},t{town[firm]})" for firm in firms)
    yield from (f"coastal(t{place})" for place in sorted(coastal))
    yield from (f"age(p{person},{rng.randrange(18, 80)})" for person in people)
    yield from (f"drives(p{person})" for person in people if rng.random() < 0.6)
    found = {a for a, b in knows if town[employer[b]] in coastal}
    yield from (f"gets_postcards(p{person})" for person in sorted(found))


def run(command):
    """Seconds, CPU seconds, peak megabytes and output."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = process.stdout.read().decode().strip()
    usage = os.wait4(process.pid, 0)[2]
    return (
        time.perf_counter() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss // 1024,
        output,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        prolog, logic = Path(folder, "world.pl"), Path(folder, "world.facts")
        with prolog.open("w") as one, logic.open("w") as other:
            for count, fact in enumerate(facts(parser.parse_args().facts), 1):  # noqa: B007
                one.write(f"{fact}.\n")
                other.write(f"{fact.replace(',', ', ')}\n")
        commands = {
            "SWI-Prolog loads the .pl": ["swipl", "-g", "halt", prolog],
            "rulelearn, .pl": [RULELEARN, "learn", prolog, "--target", "gets_postcards"],
            "rulelearn, .facts": [RULELEARN, "learn", logic, "--target", "gets_postcards"],
        }
        header = [f"{count:,} facts", "s", "CPU s", "Peak MB", "Output"]
        print_table(header, ((name, *run(command)) for name, command in commands.items()))


if __name__ == "__main__":
    main()
