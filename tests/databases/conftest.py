"""Puts one table into each of the engines."""

import itertools
import shutil
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from tests.servers import postgres, postgres_url  # noqa: F401

ENGINES = ["parquet", "csv", "duckdb", "postgres", "spark"]

POSTGRES_TYPES = {
    "string": "text",
    "double": "float8",
    "float": "float4",
    "int64": "bigint",
    "bool": "boolean",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
}

numbers = itertools.count()


class Placed(NamedTuple):
    """Data, with the options under which only a few thousand rows fit in memory."""

    data: Any
    options: dict

    @property
    def arguments(self):
        return [self.data, *(f"--{name}={value}" for name, value in self.options.items())]


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    pyspark = pytest.importorskip("pyspark.sql", reason="PySpark is absent")
    if not shutil.which("java"):
        pytest.skip("Java is absent")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = pyspark.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def place(request, tmp_path):
    """A function that puts an Arrow table into the named engine."""

    def placed(engine, table):
        name, options = f"Events {next(numbers)}", {"memory": "10MB"}
        if engine == "csv":
            pyarrow.csv.write_csv(table, path := tmp_path / f"{name}.csv")
            return Placed(path, options)
        if engine == "postgres":
            load(request.getfixturevalue("postgres"), name, table)
            return Placed(request.getfixturevalue("postgres_url"), {**options, "table": name})
        (folder := tmp_path / name).mkdir()
        pq.write_table(table[: len(table) // 2], folder / "part-0.parquet")
        pq.write_table(table[len(table) // 2 :], folder / "part-1.parquet")
        if engine == "spark":
            return Placed(request.getfixturevalue("spark").read.parquet(str(folder)), options)
        pattern = str(folder / "*.parquet")
        return Placed(
            duckdb.read_parquet(pattern, union_by_name=True) if engine == "duckdb" else pattern,
            options,
        )

    return placed


def load(connection, name, table):
    from psycopg.sql import SQL, Identifier

    columns = (Identifier(c.name) + SQL(f" {POSTGRES_TYPES[str(c.type)]}") for c in table.schema)
    connection.execute(SQL("CREATE TABLE {} ({})").format(Identifier(name), SQL(",").join(columns)))
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, text)
    statement = SQL("COPY {} FROM STDIN (FORMAT csv, HEADER)").format(Identifier(name))
    with connection.cursor().copy(statement) as copy:
        copy.write(text.getvalue().to_pybytes())
