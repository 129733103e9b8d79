"""Rules as SQL. `conditions.Writer` gives sqlglot's trees, and `to_sql` the text."""

from __future__ import annotations

from rulelearn.language.rules import RuleSet
from rulelearn.output.sql.columns import column_sql
from rulelearn.output.sql.dialects import dialect_named


def to_sql(rule_set: RuleSet, dialect: str | None = None, table: str | None = None) -> str:
    """One expression for rules about a column, in a SELECT if a table is named."""
    return column_sql(rule_set, dialect_named(dialect), table)
