"""Short ordered rule lists: learned from a table, or made from a tree's paths."""

from rulelearn.learners.rule_lists.learning import learn_rules
from rulelearn.learners.rule_lists.simplifying import simplify

__all__ = ["learn_rules", "simplify"]
