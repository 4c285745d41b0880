"""Databases of the tests' own. Each has a function that runs a query on an Arrow table named accounts."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path

import duckdb
import psycopg
import pytest

import fastbayes as fb
from tests.export.cases import assert_same_scores

ZONE = "America/New_York"  # no answer may depend on the session's zone
POSTGRES_TYPES = {
    "string": "text",
    "double": "float8",
    "float": "float4",
    "int64": "int8",
    "bool": "bool",
    "date32[day]": "date",
    "timestamp[us]": "timestamp",
    "timestamp[us, tz=UTC]": "timestamptz",
    "decimal128(3, 2)": "numeric(3, 2)",
}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def answer(cursor):
    return [column[0] for column in cursor.description], cursor.fetchall()


def run_duckdb(query, table):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        database.register("accounts", table)
        return answer(database.execute(query))


def run_sqlite(query, table):
    def stored(cell):
        return str(cell) if isinstance(cell, date | Decimal) else cell

    rows = [list(map(stored, row.values())) for row in table.to_pylist()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE accounts ({', '.join(map(quoted, table.column_names))})")
        database.executemany(f"INSERT INTO accounts VALUES ({', '.join('?' * table.num_columns)})", rows)
        return answer(database.execute(query))


def postgres_programs():
    """Debian keeps them off the path."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed: there is no initdb")
    return found[-1].parent


@pytest.fixture(scope="session")
def postgres():
    """A server that listens only on a socket in its own folder, whose path must be short."""
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            line = [programs / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(line, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-c listen_addresses='' -k {folder} -p 5432 -c fsync=off -c timezone={ZONE}"
        run("pg_ctl", "--wait", "--log", f"{folder}/log", "--options", options, "start")
        try:
            with psycopg.connect(host=folder, port=5432, user="tests", dbname="postgres") as connection:
                yield connection
        finally:
            run("pg_ctl", "--wait", "--mode=immediate", "stop")


def run_postgres(connection, query, table):
    columns = [f"{quoted(field.name)} {POSTGRES_TYPES[str(field.type)]}" for field in table.schema]
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE accounts ({', '.join(columns)})")
        with cursor.copy("COPY accounts FROM STDIN") as copy:
            for row in table.to_pylist():
                copy.write_row(list(row.values()))
        return answer(cursor.execute(query))


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def dialect(request):
    return request.param


@pytest.fixture
def run_query(request, dialect):
    if dialect == "postgres":
        return partial(run_postgres, request.getfixturevalue("postgres"))
    return run_duckdb if dialect == "duckdb" else run_sqlite


@pytest.fixture
def check(dialect, run_query):
    """Asserts that a model's SQL scores a table as the library does."""

    def compare(model, table, keep=("id",), threshold=None):
        names, rows = run_query(fb.to_sql(model, "accounts", dialect, keep, threshold=threshold), table)
        assert_same_scores(names, rows, model, table, keep, threshold)

    return compare
