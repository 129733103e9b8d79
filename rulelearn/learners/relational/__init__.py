"""Learns Datalog rules for one predicate from plain facts, with no bias file."""

from rulelearn.learners.relational.learning import learn_relational

__all__ = ["learn_relational"]
