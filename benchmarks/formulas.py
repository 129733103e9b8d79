"""How many known laws are recovered from 1,000 rows, by us or by Operon.

    python benchmarks/formulas.py BENCH feynman [--noise 0.01] [--every 4] [--operon]
    python benchmarks/formulas.py BENCH tuning held_out
    python benchmarks/formulas.py BENCH random [--operon]

The judge is the data folder's laws.py. `--operon` needs `pyoperon`, and gives it 5 s a law.
"""

import itertools
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import sympy
from common import arguments, load_script, print_table, timed

ROWS = 1000
RANDOM_SIZES = (7, 11, 15, 19)
RANDOM_EACH = 10
OPERON_SECONDS = 5


def random_expression(size, symbols, chance):
    """A tree of so many nodes, with a constant of two digits for one leaf in four."""
    if size == 1:
        is_number = chance.random() < 0.25
        return (
            sympy.Float(round(chance.uniform(0.5, 3), 1)) if is_number else chance.choice(symbols)
        )
    if size == 2 or chance.random() < 0.25:
        function = chance.choice([sympy.sqrt, sympy.exp, sympy.log, sympy.sin, sympy.cos])
        return function(random_expression(size - 1, symbols, chance))
    left = chance.randint(1, size - 2)
    a, b = (random_expression(part, symbols, chance) for part in (left, size - 1 - left))
    return chance.choice([a + b, a - b, a * b, a / b])


def random_laws(judge):
    """Those that keep most of their size when SymPy builds them, and stay finite and moderate."""
    chance, symbols = random.Random(0), sympy.symbols("a b c")
    for size in RANDOM_SIZES:
        kept = 0
        while kept < RANDOM_EACH:
            formula = random_expression(size, symbols, chance)
            if formula.has(sympy.I, sympy.zoo, sympy.nan) or sympy.count_ops(formula) < size // 2:
                continue
            law = judge.Law(f"size {size}.{kept}", "y", formula, symbols, ((1, 3),) * 3)
            values = judge.sample(law, ROWS, 1)[1]
            if 1e-2 < values.std() < 1e3 and np.abs(values).max() < 30 * np.abs(values).mean():
                kept += 1
                yield law


def laws_named(name, bench, judge):
    if name == "random":
        return list(random_laws(judge))
    path = (
        bench / "feynman.csv" if name == "feynman" else Path(__file__).parent / f"laws_{name}.csv"
    )
    return judge.read_laws(path)


def ours(symbols, inputs, target):
    import pandas as pd

    import rulelearn

    frame = pd.DataFrame(inputs, columns=[symbol.name for symbol in symbols])
    return [rulelearn.learn(frame.assign(**{"the target": target}), method="formula").formula]


def operon(symbols, inputs, target):
    """Its choice, and then its whole Pareto front."""
    from pyoperon.sklearn import SymbolicRegressor

    search = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,sqrt,square,exp,log,sin,cos,constant,variable",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        generations=10**6,
        max_evaluations=10**9,
        max_time=OPERON_SECONDS,
        model_selection_criterion="mean_squared_error",
        n_threads=1,
        random_state=0,
    ).fit(np.asfortranarray(inputs), target)
    names = {f"X{place + 1}": symbol for place, symbol in enumerate(symbols)}
    trees = [search.model_, *(solution["tree"] for solution in search.pareto_front_)]
    texts = (search.get_model_string(tree, 12).replace("^", "**") for tree in trees)
    return [sympy.parse_expr(text, names) for text in texts]


def main():
    parser = arguments(__doc__)
    parser.add_argument("sets", nargs="+", choices=["feynman", "tuning", "held_out", "random"])
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--every", type=int, default=1, help="take one law in so many")
    parser.add_argument("--operon", action="store_true")
    options = parser.parse_args()
    judge = load_script(options.bench / "laws.py")
    tolerance = judge.NOISY_TOLERANCE if options.noise else judge.EXACT_TOLERANCE
    learn, results = operon if options.operon else ours, defaultdict(list)
    if not options.operon:  # Loading the kernels is not part of any one law's time.
        x = np.linspace(1, 2, 50)
        learn(sympy.symbols("x,"), x[:, None], np.sin(x))
    for name in options.sets:
        for law in itertools.islice(laws_named(name, options.bench, judge), 0, None, options.every):
            rows = judge.sample(law, ROWS, 0, options.noise)
            seconds, found = timed(lambda law=law, rows=rows: learn(law.symbols, *rows))
            verdicts = [judge.recovered(law, formula, tolerance) for formula in found]
            group = law.name.split(".")[0] if name == "random" else name
            results[group].append((verdicts[0], any(verdicts), seconds))
            text = f"{'found ' if verdicts[0] else 'MISSED'} {law.name} {seconds:.2f} s"
            print(f"{text}: {sympy.N(found[0], 5)}"[:160], flush=True)
    totals = ((group, len(rows), *np.sum(rows, axis=0)) for group, rows in results.items())
    print_table(
        ["Set", "Laws", "Recovered", "From any on the front", "Mean CPU s"],
        (
            (group, count, int(best), int(front), seconds / count)
            for group, count, best, front, seconds in totals
        ),
    )


if __name__ == "__main__":
    main()
