"""Rules about predicates: what follows from them, why, and how well they fit the examples."""

from rulelearn.engine.datalog.fixpoint import derive
from rulelearn.engine.datalog.judging import RuleCover, Verdict, judge
from rulelearn.engine.datalog.proofs import Proof, explain

__all__ = ["Proof", "RuleCover", "Verdict", "derive", "explain", "judge"]
