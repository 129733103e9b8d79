"""The `rulelearn` command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from typer import Argument, Option

from rulelearn import api
from rulelearn.data.readers.cells import Cells
from rulelearn.data.readers.sources import joined, open_files, stacked
from rulelearn.data.reading import Reading
from rulelearn.data.table import Table
from rulelearn.learners.options import METHODS, OPERATORS
from rulelearn.model import Model
from rulelearn.operators.log import Log
from rulelearn.output.files import check_destination, replacing
from rulelearn.output.forms import FORMS, check_options, chosen_form
from rulelearn.output.scores import scores_json, scores_text, size_text

app = typer.Typer(
    help="Examples in, short IF-THEN rules out.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _option(panel: str | None, help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


READING, WRITING, TREES, SIZE = "Reading", "Writing", "Trees", "Size and shape"

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A .rules or a .tree file.")]
DataPaths = Annotated[
    list[Path], Argument(metavar="DATA...", help="Tables or facts; - is standard input.")
]
Encoding = Annotated[str | None, _option(READING, "Such as gbk or cp1252.", metavar="NAME")]
Sheet = Annotated[str | None, _option(READING, "The workbook's sheet.", metavar="NAME")]
Decimal = Annotated[str | None, _option(READING, "The decimal mark: . or ,", metavar="MARK")]
Dates = Annotated[str | None, _option(READING, "What 01/02/2024 is: dmy or mdy.", metavar="ORDER")]
Form = Annotated[str | None, _option(WRITING, ", ".join(FORMS) + ".", "--as", metavar="FORM")]
Output = Annotated[
    Path | None, _option(WRITING, "Write to this file instead.", "-o", "--output", metavar="PATH")
]
Dialect = Annotated[str | None, _option(WRITING, "The SQL dialect.", metavar="NAME")]
TableName = Annotated[
    str | None, _option(WRITING, "Wrap the SQL in a SELECT from this table.", metavar="NAME")
]


@app.command()
def learn(
    context: typer.Context,
    files: DataPaths,
    target: Annotated[
        str | None,
        _option(
            None, "The column or predicate to learn; else the last or marked one.", metavar="T"
        ),
    ] = None,
    method: Annotated[str | None, _option(None, ", ".join(METHODS) + ".", metavar="M")] = None,
    ignore: Annotated[
        list[str] | None, _option(None, "Leave out this column or predicate.", metavar="NAME")
    ] = None,
    categorical: Annotated[
        list[str] | None, _option(None, "Take these numbers as categories.", metavar="NAME")
    ] = None,
    weights: Annotated[
        str | None, _option(None, "The column that says what a row counts for.", metavar="COLUMN")
    ] = None,
    balanced: Annotated[
        bool, _option(None, "Give each class the same weight.", "--balanced")
    ] = False,
    steps: Annotated[bool, _option(None, "Show the working.", "--steps")] = False,
    folds: Annotated[int | None, _option(None, "Also cross-validate.", metavar="K")] = None,
    timeout: Annotated[
        float | None, _option(None, "Stop a search after these seconds.", metavar="S")
    ] = None,
    threads: Annotated[int | None, _option(None, "Use at most these cores.", metavar="N")] = None,
    operator: Annotated[
        str | None, _option(SIZE, f"Apply only one: {', '.join(OPERATORS)}.", metavar="NAME")
    ] = None,
    max_rules: Annotated[int | None, _option(SIZE, "The most rules.", metavar="N")] = None,
    max_conditions: Annotated[
        int | None, _option(SIZE, "The most conditions in all.", metavar="N")
    ] = None,
    form: Annotated[
        str | None, _option(SIZE, 'Fit this shape, such as "a*exp(-b*t)".', metavar="FORMULA")
    ] = None,
    max_depth: Annotated[int | None, _option(TREES, "The most levels.", metavar="N")] = None,
    min_leaf: Annotated[
        int | None, _option(TREES, "The fewest rows in a leaf.", metavar="N")
    ] = None,
    min_gain: Annotated[
        float | None, _option(TREES, "The least gain to split for.", metavar="G")
    ] = None,
    prune: Annotated[bool, _option(TREES, "Prune c45 and cart (the default).")] = True,
    window: Annotated[int | None, _option(TREES, "Start from this many rows.", metavar="N")] = None,
    simplify: Annotated[bool, _option(TREES, "Shorten the tree's rules.", "--simplify")] = False,
    as_form: Form = None,
    output: Output = None,
    dialect: Dialect = None,
    table: TableName = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Learn rules from a table, from facts or from examples."""
    as_form = chosen_form(as_form, output)
    check_options(as_form, dialect, table)
    _check(output, files)
    writing = ("files", "as_form", "output", "dialect", "table")
    options = {name: value for name, value in context.params.items() if name not in writing}
    log = Log(shows_steps=steps, shows_summary=True)
    model = api.learn_with_log(files, options, log)
    _show(model, as_form, output, dialect, table)
    if model.rule_set.with_default:
        log.note(size_text(model.rule_set) + (f" Saved to {output}." if output else ""))


@app.command()
def predict(
    model_path: ModelPath,
    files: DataPaths,
    why: Annotated[bool, _option(None, "Add the deciding rule, or the proof.", "--why")] = False,
    output: Output = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Apply a model. A table comes out as CSV, prediction last; facts give those that follow."""
    from rulelearn.output.predictions import as_cells, write_predictions

    _check(output, [model_path, *files])
    model = api.load(model_path)
    reading = Reading(encoding, sheet, decimal, dates)
    parts = open_files(files, reading)
    cells = [part for part in parts if isinstance(part, Cells)]
    data = stacked(cells) if len(cells) == len(parts) else joined(parts, reading)
    if not isinstance(data, Cells | Table):
        with _writing(output) as file:
            lines = model.why(data) if why else model.derive(data)
            file.writelines(f"{line}\n" for line in lines)
        return
    added = model.verdicts(data, why, decimal=decimal, dates=dates)
    with _writing(output) as file:
        write_predictions(data if isinstance(data, Cells) else as_cells(data), added, file)


@app.command()
def evaluate(
    model_path: ModelPath,
    files: DataPaths,
    as_json: Annotated[bool, _option(WRITING, "Print JSON.", "--json")] = False,
    encoding: Encoding = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Judge a model: accuracy, confusion, and each rule's cover and errors."""
    model = api.load(model_path)
    scores = model.evaluate(files, encoding=encoding, sheet=sheet, decimal=decimal, dates=dates)
    print(scores_json(scores) if as_json else scores_text(scores))


@app.command()
def convert(
    model_path: Annotated[
        Path, Argument(metavar="MODEL", help="Rules, or a tree of ours, Weka's or scikit-learn's.")
    ],
    target: Annotated[
        str | None, _option(None, "What a tree concludes, if it does not say.", metavar="T")
    ] = None,
    as_form: Form = None,
    output: Output = None,
    dialect: Dialect = None,
    table: TableName = None,
    encoding: Encoding = None,
) -> None:
    """Write a model in another form; a tree becomes rules."""
    as_form = chosen_form(as_form, output)
    _check(output, [model_path])
    _show(api.load(model_path, target=target, encoding=encoding), as_form, output, dialect, table)


@app.command()
def report(
    model_path: ModelPath,
    files: DataPaths,
    output: Output = None,
    title: Annotated[str | None, _option(WRITING, "The page's heading.", metavar="TEXT")] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Write one HTML page on how a model does on some data. It needs no network."""
    _check(output, [model_path, *files])
    model = api.load(model_path)
    page = model.report(files, title, encoding=encoding, sheet=sheet, decimal=decimal, dates=dates)
    with _writing(output) as file:
        file.write(page)


def _check(output: Path | None, inputs: list[Path]) -> None:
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
