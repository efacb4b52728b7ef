"""Upgrading a job of format 1, in PostgreSQL and in a folder, when things go wrong."""

import gzip
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from focuscrawl.job.db import schema
from tests.support.pages import bird_tree

SAMPLE = Path(__file__).parent / "format-1"
EXPORTED = sorted(
    json.loads(line)["url"] for line in (SAMPLE / "pages.jsonl").read_bytes().splitlines()
)


@pytest.fixture
def old_folder(cli):
    Path(cli.job).mkdir()
    path = Path(cli.job, "job.sqlite")
    path.write_bytes(gzip.decompress((SAMPLE / "job.sqlite.gz").read_bytes()))
    return path


@pytest.fixture
def old_database(old_folder, cli, shared_job, monkeypatch):
    """A connection to the same job in PostgreSQL, as the older release would have stored it."""
    cli.job = shared_job
    address, _, name = shared_job.partition("?job=")
    with monkeypatch.context() as older:
        older.setattr(schema, "_SHARED_FORMATS", schema._SHARED_FORMATS[:1])
        types = {"id": "BIGINT PRIMARY KEY", "blob": "BYTEA", "bare": ""}
        statements = schema.statements(types, shared=True)
    connection = pytest.importorskip("psycopg").connect(address, autocommit=True)
    with connection, closing(sqlite3.connect(old_folder)) as source:
        connection.execute(f'CREATE SCHEMA "focuscrawl_{name}"')
        connection.execute(f'SET search_path TO "focuscrawl_{name}"')
        connection.execute(";".join([*statements, "DELETE FROM format"]))
        for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for row in source.execute(f"SELECT * FROM {table}"):
                marks = ", ".join(["%s"] * len(row))
                connection.execute(f"INSERT INTO {table} VALUES ({marks})", row)
        yield connection


def version(connection):
    return connection.execute("SELECT version FROM format").fetchone()[0]


def report_alive_as_the_older_release(connection):
    connection.execute(
        "INSERT INTO workers VALUES ('old', %s)"
        " ON CONFLICT (name) DO UPDATE SET seen_at = excluded.seen_at",
        [time.time()],
    )


@pytest.mark.slow
def test_a_shared_job_survives_a_kill_in_its_migration_and_resumes(old_database, web, cli):
    urls = bird_tree(web, 20)
    with old_database.transaction():
        old_database.execute("LOCK TABLE lessons")  # one of the last that it alters
        migrating = cli.start("status", cli.job)
        waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = 'lessons'::regclass"
        while not (blocked := old_database.execute(waiting).fetchone()):
            assert migrating.poll() is None
            time.sleep(0.05)
        migrating.kill()
        old_database.execute("SELECT pg_terminate_backend(%s, 10000)", blocked)
    assert version(old_database) == 1
    for worker in [cli.start_crawl([], keywords=None) for _ in range(2)]:
        cli.wait(worker)
    cli.run("export", cli.job, "-o", "out.jsonl")
    assert cli.exported() == sorted(urls)
    assert sorted(web.fetched()) == sorted(set(urls) - set(EXPORTED))


@pytest.mark.slow
def test_an_older_worker_holds_off_the_migration_and_is_refused_after_it(old_database, cli):
    report_alive_as_the_older_release(old_database)
    refused = cli.start("status", cli.job)
    while refused.poll() is None:
        report_alive_as_the_older_release(old_database)
        time.sleep(0.2)
    assert "An older focuscrawl is crawling" in cli.wait(refused, status=1)
    assert version(old_database) == 1
    cli.run("export", cli.job, "-o", "out.jsonl")  # the older worker has just died
    assert cli.exported() == EXPORTED
    with pytest.raises(Exception, match="newer format: upgrade focuscrawl"):
        report_alive_as_the_older_release(old_database)


def test_a_folder_is_not_migrated_under_an_older_crawl(old_folder, cli):
    with FileLock(old_folder.with_name("crawl.lock")):
        assert "An older focuscrawl is crawling" in cli.run("status", cli.job, status=1)
    with closing(sqlite3.connect(old_folder)) as connection:
        assert version(connection) == 1
