"""Examples in, short IF-THEN rules out.

>>> import rulelearn
>>> print(rulelearn.learn("examples/face.facts"))
IF rank(?c1) IN {J, Q, K} THEN face(?c1)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rulelearn.errors import RulelearnError

if TYPE_CHECKING:
    from rulelearn.api import Examples, Facts, Model, Table, convert, learn, load, parse, read
else:

    def __getattr__(name):
        """Import on first use, so that the command can set up NumPy before it loads."""
        if name not in __all__:
            raise AttributeError(f"module 'rulelearn' has no attribute {name!r}")
        return getattr(import_module("rulelearn.api"), name)

    def __dir__():
        return __all__


__all__ = [
    "Examples",
    "Facts",
    "Model",
    "RulelearnError",
    "Table",
    "convert",
    "learn",
    "load",
    "parse",
    "read",
]
