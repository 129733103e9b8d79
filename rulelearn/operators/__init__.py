"""The four generalisation operators. Each takes a rule, or its text, and returns a wider one."""

from rulelearn.operators.curves import fit_curve
from rulelearn.operators.rewriting import add_disjunct, constant_to_variable, drop_condition

__all__ = ["add_disjunct", "constant_to_variable", "drop_condition", "fit_curve"]
