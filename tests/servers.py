"""Fixtures for a real PostgreSQL. `. .ci/services` starts one and sets the variable.

A test module takes them with `from tests.servers import postgres, postgres_url  # noqa: F401`.
"""

import os
import uuid
from urllib.parse import urlsplit

import pytest

VARIABLE = "RULELEARN_TEST_POSTGRES"


@pytest.fixture(scope="module")
def postgres_url():
    """The URL of a new, empty database, which is dropped after the module's tests."""
    if not (server := os.environ.get(VARIABLE)):
        pytest.skip(f"PostgreSQL is absent: set {VARIABLE} to its URL")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def postgres(postgres_url):
    """A psycopg connection to that database, which commits each statement."""
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield connection
