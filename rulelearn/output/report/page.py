"""Fills the templates. Whatever they are given is escaped."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from rulelearn.output.labels import brief, clipped, counted, figure, label, percent, phrase, shown
from rulelearn.output.sketch import shares

_FILTERS = (brief, clipped, counted, figure, label, percent, phrase, shown, shares)


def render(template: str, title: str, source: str, **context: Any) -> str:
    """The page. Of the data's source it gives only file names: a folder or a URL may be private."""
    environment = Environment(
        loader=PackageLoader("rulelearn.output.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    names = (Path(path).name for path in source.split(", "))
    files = [name for name in names if re.fullmatch(r"[^:@?=]+\.\w+", name)]
    return environment.get_template(template).render(title=title, files=files, **context) + "\n"
