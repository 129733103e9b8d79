"""Weka's JRip (RIPPER) as a peer. Only the CPU time of the thread that fits is on the clock."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rulelearn.data.table import Categories

HARNESS = """
import java.lang.management.*;
import weka.classifiers.rules.JRip;
import weka.core.Instances;

public class Harness {
    static Instances read(String path) throws Exception {
        Instances rows = new Instances(new java.io.FileReader(path));
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    public static void main(String[] paths) throws Exception {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (int warming = 0; warming < 5; warming++) new JRip().buildClassifier(read(paths[0]));
        for (int pair = 0; pair < paths.length; pair += 2) {
            Instances train = read(paths[pair]), test = read(paths[pair + 1]);
            JRip model = new JRip();
            long start = clock.getCurrentThreadCpuTime();
            model.buildClassifier(train);
            double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9, right = 0, size = 0;
            for (int row = 0; row < test.numInstances(); row++)
                if (model.classifyInstance(test.instance(row)) == test.instance(row).classValue())
                    right++;
            for (Object rule : model.getRuleset().toArray())
                size += ((weka.classifiers.rules.Rule) rule).size();
            System.out.println(seconds + " " + right / test.numInstances() + " " + size);
        }
    }
}
"""


class Result(NamedTuple):
    seconds: float
    accuracy: float
    conditions: float


def jrip(pairs, jar="/usr/share/java/weka.jar"):
    """A result for each (train, test) pair of Tables, class last, from one warm Java machine."""
    with tempfile.TemporaryDirectory() as folder:
        harness = Path(folder, "Harness.java")
        harness.write_text(HARNESS)
        paths = []
        for table in (table for pair in pairs for table in pair):
            paths.append(Path(folder, f"{len(paths)}.arff"))
            _write_arff(table, paths[-1])
        command = ["java", "-XX:+UseSerialGC", "-cp", jar, harness, *paths]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [Result(*map(float, line.split())) for line in output.splitlines()]


def _write_arff(table, path):
    """Columns and categories go by number, so that nothing needs quoting."""
    lines, cells = ["@relation table"], []
    for number, column in enumerate([*table.columns[:-1], table.columns[-1].as_categories()]):
        is_nominal = isinstance(column, Categories)
        kind = (
            "{" + ",".join(map(str, range(len(column.values)))) + "}" if is_nominal else "numeric"
        )
        lines.append(f"@attribute x{number} {kind}")
        numbers = column.codes if is_nominal else column.numbers
        cells.append(np.where(column.missing, "?", numbers.astype(str)).tolist())
    path.write_text("\n".join([*lines, "@data", *map(",".join, zip(*cells, strict=True))]) + "\n")
