"""C5.0, through R's C50 package, as a peer. R's own work on the data is left off the clock."""

from __future__ import annotations

import csv
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from rulelearn.data.table import Categories

SCRIPT = r"""
library(C50)
given <- commandArgs(TRUE)
data <- read.csv(given[1], colClasses = strsplit(given[2], ",")[[1]], na.strings = "")
train <- seq_len(as.integer(given[3]))
target <- ncol(data)
core <- 0
timed_call <- function(name, ..., PACKAGE) {
  arguments <- list(...)
  start <- proc.time()
  result <- do.call(base::.C, c(list(name), arguments, PACKAGE = "C50"))
  core <<- sum((proc.time() - start)[1:2])
  result
}
fit <- C50:::C5.0.default
environment(fit) <- list2env(list(.C = timed_call), parent = asNamespace("C50"))
model <- fit(data[train, -target], data[train, target], rules = given[4] == "True")
right <- predict(model, data[-train, -target]) == data[-train, target]
cat(core, mean(right), model$size, "\n", model$rules)
"""


class Result(NamedTuple):
    seconds: float
    accuracy: float
    size: int
    """Leaves, or rules."""
    conditions: int
    """Of all rules together; 0 for a tree."""


def c50(train, test, rules=False, rscript="Rscript"):
    """Fit on one Table and score on another. They share their codes, and the class is last."""
    kinds = ["factor" if isinstance(c, Categories) else "numeric" for c in train.columns]
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "fit.R"), Path(folder, "data.csv")
        script.write_text(SCRIPT)
        with data.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(f"x{index}" for index in range(len(kinds)))
            for table in (train, test):
                writer.writerows(zip(*map(_cells, table.columns), strict=True))
        command = [rscript, script, data, ",".join(kinds), str(len(train)), str(rules)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, accuracy, size = output.split()[:3]
    conditions = sum(map(int, re.findall(r'conds="(\d+)"', output)))
    return Result(float(seconds), float(accuracy), int(size), conditions)


def _cells(column):
    """Values go by their codes, because C5.0 cannot read every name."""
    if isinstance(column, Categories):
        return [f"v{code}" if code >= 0 else "" for code in column.codes.tolist()]
    return [number if number == number else "" for number in column.numbers.tolist()]
