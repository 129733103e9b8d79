"""What only a server can get wrong: passwords, writes and lost connections."""

from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
import pytest

import rulelearn
from rulelearn.databases.sql_store import SqlStore

pytest.importorskip("psycopg", reason="psycopg is absent")

X = np.arange(12_000) % 100
TABLE = pa.table({"x": X, "y": np.where(X > 50, "high", "low")})


def test_a_password_is_never_printed_or_saved(place, run, tmp_path):
    placed, model = place("postgres", TABLE), tmp_path / "model.sql"
    url, table = placed.data, placed.options["table"]
    password = urlsplit(url).password
    learned = run("learn", *placed.arguments, "-o", model)
    assert f'FROM "{table}"' in model.read_text()
    assert password not in learned.stdout + learned.stderr + model.read_text()
    for arguments, message in [
        (["learn", url], "Name one with --table"),
        (["learn", url, "--table", "absent"], "no such table"),
        (["learn", url + "_absent", "--table", table], "cannot connect"),
        (["learn", url.replace(password, password + "x"), "--table", table], "authentication"),
        (["learn", url, url, "--table", table], "comes alone"),
        (["evaluate", url, model], "cannot be read"),
    ]:
        result = run(*arguments)
        assert (result.status, message in result.stderr) == (2, True), result.stderr
        assert password not in result.stderr


@pytest.mark.parametrize("password", ["se@cret", "se/cret", "12/cret", "se%zzcret"])
def test_a_password_that_breaks_its_url_is_not_shown(password):
    from rulelearn.databases.postgres import _settings

    with pytest.raises(rulelearn.RulelearnError, match="malformed") as raised:
        _settings(f"postgresql://ann:{password}@127.0.0.1/shop")
    assert "cret" not in str(raised.value)


def test_the_source_is_only_read(postgres, postgres_url, run):
    postgres.execute("CREATE SEQUENCE visits")
    postgres.execute("CREATE VIEW counting AS SELECT nextval('visits') AS x, 'a' AS y")
    assert "read-only" in run("learn", postgres_url, "--table", "public.counting").stderr
    assert postgres.execute("SELECT is_called FROM visits").fetchone() == (False,)


def test_other_types_and_views(postgres, postgres_url, write, run):
    postgres.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')")
    postgres.execute("""
        CREATE VIEW shop AS SELECT n / 100.0 AS price, (n % 7 / 10.0)::real AS share,
            (n % 3)::text::char(4) AS code, jsonb_build_object('a', n % 2) AS extra,
            timestamptz '2024-01-01 12:00' + n % 9 * interval '1 day' AS seen,
            CASE WHEN n > 5000 AND n % 9 > 2 THEN 'glad' ELSE 'sad' END::mood AS mood
        FROM generate_series(1, 9000) AS n
    """)
    model = rulelearn.learn(postgres_url, table="shop", method="c45", memory="1MB")
    assert model.kinds == {"price": "number", "seen": "date"}
    saved = write("model.rules", str(model))
    lines = run("predict", saved, postgres_url, "--table=shop", "--memory=1MB").stdout.splitlines()
    right = sum(line.endswith(("sad,sad", "glad,glad")) for line in lines)
    assert right == model.evaluate(postgres_url, table="shop").right > 8990


def test_a_lost_connection_leaves_no_output(place, postgres, run, monkeypatch, tmp_path):
    placed, count = place("postgres", TABLE), SqlStore.count

    def cut_off(store, sorter):
        session = store.view.database._connection.info.backend_pid
        postgres.execute("SELECT pg_terminate_backend(%s, 5000)", [session])
        return count(store, sorter)

    monkeypatch.setattr(SqlStore, "count", cut_off)
    result = run("learn", *placed.arguments, "-o", tmp_path / "model.rules")
    assert (result.status, result.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "the connection was lost" in result.stderr
