"""Learn from a Spark data frame, beside MLlib's decision tree in the same local session.

The folder is that of databases.py, of which the first 10 million rows are used.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

from common import arguments, load_script, print_table
from databases_data import write
from pyspark.ml import Pipeline
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

import rulelearn


def session(cores):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()


def measured(job):
    """Wall seconds, CPU seconds of Python and of Spark's JVM (on Linux), and the result."""
    jvm = Path(f"/proc/{SparkSession.active().sparkContext._gateway.proc.pid}/stat")

    def cpu():
        ticks = sum(map(int, jvm.read_text().split()[13:15]))
        return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")

    wall, start, result = time.perf_counter(), cpu(), job()
    return time.perf_counter() - wall, cpu() - start, result


def mllib(train, test, depth):
    """MLlib takes neither words nor gaps, so they become codes and -1. Only its tree is timed."""
    words = [name for name, kind in train.dtypes if kind == "string"]
    codes = [f"{name} code" for name in words]
    inputs = [*codes[:-1], *(name for name, kind in train.dtypes if kind == "double")]
    steps = [
        StringIndexer(inputCols=words[:-1], outputCols=codes[:-1], handleInvalid="keep"),
        StringIndexer(inputCol=words[-1], outputCol=codes[-1]),
        VectorAssembler(inputCols=inputs, outputCol="features"),
    ]
    encoder = Pipeline(stages=steps).fit(test)
    train, test = (encoder.transform(rows.fillna(-1.0)) for rows in (train, test))
    tree = DecisionTreeClassifier(labelCol=codes[-1], maxDepth=depth, seed=0)
    *seconds, model = measured(lambda: tree.fit(train))
    said = model.transform(test)
    accuracy = said.filter(said["prediction"] == said[codes[-1]]).count() / test.count()
    return f"MLlib, depth {depth}", *seconds, f"{accuracy:.2%}"


def compare(train, test, depths):
    *seconds, model = measured(lambda: rulelearn.learn(train))
    yield "rulelearn", *seconds, f"{model.evaluate(test).accuracy:.2%}"
    for depth in depths:
        yield mllib(train, test, depth)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--depths", type=int, nargs="+", default=[5], help="MLlib's default is 5")
    given = parser.parse_args()
    big_tables = load_script(given.bench / "big_tables.py")
    write(big_tables, given.folder / "train", range(10))
    write(big_tables, given.folder / "test", [1000])
    read = session(given.cores).read.parquet
    train = read(*map(str, sorted((given.folder / "train").glob("*.parquet"))[:10]))
    test = read(str(given.folder / "test" / "part-1000.parquet"))
    test.count()  # Neither side pays for Spark's first job.
    print_table(["", "wall s", "CPU s", "test accuracy"], compare(train, test, given.depths))
