"""Rules as SQL. `conditions.Writer` gives sqlglot's trees, and `to_sql` the text."""

from __future__ import annotations

from rulelearn.language.rules import RuleSet
from rulelearn.output.sql.columns import column_sql
from rulelearn.output.sql.dialects import dialect_named
from rulelearn.output.sql.predicates import predicate_sql


def to_sql(rule_set: RuleSet, dialect: str | None = None, table: str | None = None) -> str:
    """For rules about a column one expression, in a SELECT if a table is named; else a query."""
    if rule_set.target is None and rule_set.with_default:
        return predicate_sql(rule_set, dialect_named(dialect), table)
    return column_sql(rule_set, dialect_named(dialect), table)
