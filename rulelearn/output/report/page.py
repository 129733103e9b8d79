"""Fills the templates. Whatever they are given is escaped."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulelearn.output.labels import brief, clipped, counted, figure, label, percent, phrase, shown
from rulelearn.output.sketch import shares

_FILTERS = (brief, clipped, counted, figure, label, percent, phrase, shown, shares)


def render(template: str, title: str, source: str, **context: Any) -> str:
    """The page. It names the data's files without their folders, which may be private."""
    environment = Environment(
        loader=PackageLoader("rulelearn.output.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    files = [Path(path).name for path in source.split(", ") if path]
    return environment.get_template(template).render(title=title, files=files, **context) + "\n"
