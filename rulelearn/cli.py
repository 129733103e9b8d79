"""The `rulelearn` command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, TextIO

import click
from click import option

from rulelearn import api
from rulelearn.data.locations import files_of, lives_elsewhere, url_of
from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.sources import joined, open_files, stacked
from rulelearn.data.reading import Reading
from rulelearn.data.table import Table
from rulelearn.learners.options import METHODS, OPERATORS
from rulelearn.model import Model
from rulelearn.operators.log import Log
from rulelearn.output.files import check_destination, replacing
from rulelearn.output.forms import FORMS, TREE_FORMS, check_options, chosen_form
from rulelearn.output.scores import scores_json, scores_text, size_text

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), decorators[::-1], command)


def _count(name: str, help: str) -> Decorator:
    return option(name, type=int, metavar="N", help=help)


_PATH = click.Path(path_type=Path, readable=False)
model_argument = click.argument("model_path", metavar="MODEL", type=_PATH)
data_argument = click.argument("files", metavar="DATA...", nargs=-1, required=True)
output_option = option("-o", "--output", type=_PATH, help="Write to this file, not to stdout.")
encoding_option = option("--encoding", metavar="NAME", help="Such as gbk, if it cannot be told.")
reading_options = _together(
    encoding_option,
    option("--sheet", metavar="NAME", help="The workbook's sheet."),
    option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    option("--dates", metavar="ORDER", help="What 01/02/2024 is: dmy or mdy."),
    option("--memory", metavar="SIZE", help="Such as 2GB; else half of the machine's."),
)
table_option = option("--table", metavar="NAME", help="The table in the database, or in --as sql.")
form_options = _together(
    option("--as", "as_form", metavar="FORM", help=f"One of: {', '.join(FORMS)}."),
    output_option,
    option("--dialect", metavar="NAME", help="The SQL dialect, such as postgres."),
    table_option,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="rulelearn")
def app() -> None:
    """Examples in, short IF-THEN rules out.

    DATA is tables (CSV, Excel, Parquet, JSON Lines, ARFF), logic facts or Prolog files, patterns
    such as 'events/*.parquet', a postgresql:// URL with --table, or - for standard input.
    A MODEL is a .rules or a .tree file.
    """


@app.command()
@data_argument
@option("--target", metavar="T", help="The column or predicate; else the last or marked one.")
@option("--method", metavar="M", help=f"One of: {', '.join(METHODS)}; else the data decides.")
@option("--ignore", metavar="NAME", multiple=True, help="Leave out this column or predicate.")
@option("--categorical", metavar="NAME", multiple=True, help="Take these numbers as labels.")
@option("--weights", metavar="COLUMN", help="The column that says what a row counts for.")
@option("--balanced", is_flag=True, help="Give each class the same weight.")
@option("--steps", is_flag=True, help="Show the working.")
@_count("--folds", "Also cross-validate, with this many folds.")
@option("--timeout", type=float, metavar="S", help="End a search after these seconds.")
@_count("--threads", "Use at most this many cores.")
@_count("--max-rules", "The most rules.")
@_count("--max-conditions", "The most conditions in all.")
@option("--operator", metavar="NAME", help=f"Apply only one of: {', '.join(OPERATORS)}.")
@option("--form", metavar="FORMULA", help='Formulas: fit this shape, such as "a*exp(-b*t)".')
@_count("--max-depth", "Trees: the most levels.")
@_count("--min-leaf", "Trees: the fewest rows in a leaf.")
@option("--min-gain", type=float, metavar="G", help="Trees: the least gain to split for.")
@option("--prune/--no-prune", default=True, help="Trees: prune c45 and cart (the default).")
@_count("--window", "Trees: start from a window of this many rows.")
@option("--simplify", is_flag=True, help="Trees: shorten the rules of the paths.")
@form_options
@reading_options
def learn(
    files: tuple[str, ...],
    as_form: str | None,
    output: Path | None,
    dialect: str | None,
    table: str | None,
    **options: Any,
) -> None:
    """Learn rules from a table, facts or examples."""
    as_form = chosen_form(as_form, output)
    if url_of(files):
        options["table"], table = table, table if as_form == "sql" else None
    check_options(as_form, dialect, table)
    _check(output, *files_of(files))
    log = Log(shows_steps=options["steps"], shows_summary=True)
    model = api.learn_with_log(files, options, log)
    _show(model, as_form, output, dialect, table)
    saved = f" Saved to {output}." if output else ""
    if model.tree and as_form in TREE_FORMS:
        leaves = sum(node.conclusion is not None for node in model.tree.nodes) or 1
        log.note(f"A tree with {leaves:,} {'leaf' if leaves == 1 else 'leaves'}.{saved}")
    elif model.rule_set.with_default:
        log.note(size_text(model.rule_set) + saved)


@app.command()
@model_argument
@data_argument
@option("--why", is_flag=True, help="Add the deciding rule, or the proof.")
@output_option
@reading_options
@table_option
def predict(
    model_path: Path, files: tuple[str, ...], why: bool, output: Path | None, **reading: Any
) -> None:
    """Apply a model to new data.

    A table comes out as CSV, with the prediction last. Facts give the facts that follow.
    """
    from rulelearn.output.predictions import as_cells, write_predictions

    _check(output, model_path, *files_of(files))
    model = api.load(model_path)
    if not model.is_about_predicates and lives_elsewhere(files, how := Reading(**reading)):
        from rulelearn import databases

        verdicts = partial(model.verdicts, why=why, decimal=how.decimal, dates=how.dates)
        with _writing(output) as file:
            databases.write_predictions(verdicts, files, how, file, Log(shows_summary=True))
        return
    kinds = {} if model.is_about_predicates else model.kinds
    parts = open_files(list(map(Path, files)), Reading(**reading, kinds=kinds))
    cells = [part for part in parts if isinstance(part, Cells)]
    data = stacked(cells) if len(cells) == len(parts) else joined(parts, Reading(**reading))
    with _writing(output) as file:
        if isinstance(data, Cells | Table):
            added = model.verdicts(data, why, **reading)
            write_predictions(data if isinstance(data, Cells) else as_cells(data), added, file)
        elif why and not model.is_about_predicates:
            pairs = zip(model.derive(data), filter(None, model.why(data)), strict=True)
            file.writelines(f"{fact}  # {rule}\n" for fact, rule in pairs)
        else:
            file.writelines(f"{line}\n" for line in (model.why if why else model.derive)(data))


@app.command()
@model_argument
@data_argument
@option("--json", "as_json", is_flag=True, help="Print JSON.")
@reading_options
@table_option
def evaluate(model_path: Path, files: tuple[str, ...], as_json: bool, **reading: Any) -> None:
    """Show accuracy, confusion, and each rule's cover and errors."""
    scores = api.load(model_path).evaluate(files, **reading)
    print(scores_json(scores) if as_json else scores_text(scores))


@app.command()
@model_argument
@option("--target", metavar="T", help="What a tree concludes, if it does not say.")
@form_options
@encoding_option
def convert(
    model_path: Path,
    as_form: str | None,
    output: Path | None,
    dialect: str | None,
    table: str | None,
    **options: Any,
) -> None:
    """Write a model in another form; a tree becomes rules.

    MODEL may also be a tree as Weka or scikit-learn's export_text prints it.
    """
    as_form = chosen_form(as_form, output)
    _check(output, model_path)
    _show(api.load(model_path, **options), as_form, output, dialect, table)


@app.command()
@model_argument
@data_argument
@output_option
@option("--title", metavar="TEXT", help="The page's heading.")
@reading_options
@table_option
def report(model_path: Path, files: tuple[str, ...], output: Path | None, **options: Any) -> None:
    """Write one HTML page on how a model does on some data."""
    _check(output, model_path, *files_of(files))
    page = api.load(model_path).report(files, **options)
    with _writing(output) as file:
        file.write(page)


def _check(output: Path | None, *inputs: Path) -> None:
    if output:
        check_destination(output, inputs)


@contextmanager
def _writing(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        yield sys.stdout
        sys.stdout.flush()
    else:
        with replacing(output) as file:
            yield file


def _show(
    model: Model, form: str, output: Path | None, dialect: str | None, table: str | None
) -> None:
    if output is None and form in ("rules", "logic") and sys.stdout.isatty():
        from rulelearn.output.terminal import show

        show(model.rule_set, form)
        return
    text = model.export(form, dialect=dialect, table=table)
    with _writing(output) as file:
        file.write(text + "\n" * bool(text))
