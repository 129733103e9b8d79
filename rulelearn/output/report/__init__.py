"""One self-contained HTML page about a model and how it does on some data."""

from rulelearn.output.report.facts import facts_report
from rulelearn.output.report.tables import table_report

__all__ = ["facts_report", "table_report"]
