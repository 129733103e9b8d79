"""Learning from, and applying rules to, data that stays where it lives.

`rulelearn.data.locations.lives_elsewhere` says which data comes here.
"""

from rulelearn.databases.applying import evaluate, predict, write_predictions
from rulelearn.databases.learning import learn, read

__all__ = ["evaluate", "learn", "predict", "read", "write_predictions"]
