"""The `formula` method: one law for a quantity, or one formula for each region."""

from rulelearn.learners.formulas.method import learn_formula

__all__ = ["learn_formula"]
