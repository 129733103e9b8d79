"""How many digits of NIST's certified least-squares coefficients `--form` gives.

python benchmarks/formulas_nist.py BENCH
"""

import csv
import itertools
import math

from common import arguments, print_table

import rulelearn


def digits(folder, name, rows):
    """The fewest correct digits of any coefficient."""
    form = " + ".join(f"{row['parameter']}*{row['term'].replace('**', '^')}" for row in rows)
    found = rulelearn.learn(folder / f"{name}.csv", target="y", form=form).formula
    ours = {str(term): float(number) for term, number in found.as_coefficients_dict().items()}
    errors = (abs(ours[row["term"]] / float(row["estimate"]) - 1) for row in rows)
    return -math.log10(max(*errors, 1e-15))


def main():
    folder = arguments(__doc__).parse_args().bench / "nist"
    with open(folder / "certified.csv", newline="") as file:
        sets = itertools.groupby(csv.DictReader(file), key=lambda row: row["dataset"])
        print_table(["Set", "Digits"], ((n, digits(folder, n, list(rows))) for n, rows in sets))


if __name__ == "__main__":
    main()
