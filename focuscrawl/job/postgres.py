"""A job in a PostgreSQL schema, which any number of workers share."""

import re
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job import schema
from focuscrawl.job.database import DatabaseAwayError, Row
from focuscrawl.job.leases import LEASE_SECONDS

_JOB_PARAMETER = re.compile(r"(?<=[?&])job=([^&]*)&?")
_JOB_NAME = re.compile(r"[A-Za-z0-9_-]{1,50}")
_FORM = "postgresql://USER:PASSWORD@HOST/DATABASE?job=NAME"
_TYPES = {"id": "BIGINT PRIMARY KEY", "blob": "BYTEA", "bare": ""}
_TIMEOUTS: dict[str, Any] = {
    "connect_timeout": 10,
    "tcp_user_timeout": 20_000,
    "keepalives_idle": 10,
}


class PostgresDatabase:
    shared = True
    types = _TYPES

    def __init__(self, url: str, create: bool = False) -> None:
        self._options, job = _parse(url)
        self.name = _display_name(self._options, job)
        self._schema = f'"focuscrawl_{job}"'
        self._lock_key = zlib.crc32(self._schema.encode())
        self._connection: psycopg.Connection[Row] | None = None
        self._in_transaction = False
        self._clock_offset = 0.0
        try:
            self._ensure_tables(create)
        except BaseException:
            self.close()
            raise

    def _ensure_tables(self, create: bool) -> None:
        with self.transaction():
            if self.query("SELECT to_regclass(?)", f"{self._schema}.format")[0][0]:
                return
            if not create:
                raise FocusCrawlError(f"There is no job {self.name}. Check the name after job=.")
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {self._schema}")
            for statement in schema.statements(_TYPES):
                self.execute(statement)

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        with self._cursor() as cursor:
            return cursor.execute(sql.replace("?", "%s"), parameters or None).fetchall()

    def execute(self, sql: str, *parameters: Any) -> int:
        with self._cursor() as cursor:
            return int(cursor.execute(sql.replace("?", "%s"), parameters or None).rowcount)

    def changed(self, sql: str, *parameters: Any) -> int:
        return self.execute(sql, *parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        if rows := list(rows):
            with self._cursor() as cursor:
                cursor.executemany(sql.replace("?", "%s"), rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN")
        self._in_transaction = True
        try:
            self.query("SELECT pg_advisory_xact_lock(?)", self._lock_key)
            clock = self.query("SELECT extract(epoch FROM clock_timestamp())")[0][0]
            self._clock_offset = float(clock) - time.time()
            yield
            self.execute("COMMIT")
        except BaseException:
            if self._connection:
                with suppress(psycopg.Error):
                    self._connection.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    def now(self) -> float:
        return time.time() + self._clock_offset

    def claim(self) -> bool:
        return True

    def is_claimed(self) -> bool:
        return bool(
            self.query("SELECT 1 FROM workers WHERE seen_at > ?", self.now() - LEASE_SECONDS)
        )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _cursor(self) -> Iterator["psycopg.Cursor[Row]"]:
        try:
            yield (self._connection or self._connect()).cursor()
        except psycopg.Error as error:
            cause = str(error).strip().splitlines()[0]
            if isinstance(error, psycopg.errors.DiskFull):
                raise FocusCrawlError(
                    f"The disk of {self.name} is full. Free some space and run this again."
                ) from None
            if self._connection is None or self._connection.closed:
                self.close()
                raise DatabaseAwayError(
                    f"Cannot reach {self.name} ({cause}). Check the URL and the server."
                ) from None
            raise FocusCrawlError(f"The job {self.name} cannot be used: {cause}.") from error

    def _connect(self) -> "psycopg.Connection[Row]":
        if self._in_transaction:
            raise psycopg.OperationalError("the connection was lost during a transaction")
        connection = psycopg.connect(**(_TIMEOUTS | self._options), autocommit=True)
        connection.execute(
            f"SET search_path TO {self._schema};"
            # A frozen worker must not keep the job's lock.
            f"SET idle_in_transaction_session_timeout TO '{LEASE_SECONDS}s';"
            # The tables grow faster than their statistics, and every query has its index.
            "SET enable_seqscan TO off; SET enable_bitmapscan TO off; SET jit TO off;"
            "SET client_encoding TO 'UTF8'"
        )
        self._connection = connection
        return connection


def _parse(url: str) -> tuple[dict[str, Any], str]:
    named = _JOB_PARAMETER.search(url)
    job = named[1] if named else "default"
    if not _JOB_NAME.fullmatch(job):
        raise FocusCrawlError("The name after job= takes up to 50 letters, digits, - and _.")
    # libpq's complaint, or a host or database read from a misplaced "@", could show the password.
    malformed = FocusCrawlError(
        f"Write the job's URL as {_FORM}, with @ / ? in a password escaped."
    )
    try:
        options = dict(conninfo_to_dict(_JOB_PARAMETER.sub("", url).rstrip("?&")))
    except psycopg.Error:
        raise malformed from None
    if any("@" in str(options.get(part, "")) for part in ("host", "port", "dbname")):
        raise malformed
    return options, job


def _display_name(options: dict[str, Any], job: str) -> str:
    user = f"{options['user']}@" if "user" in options else ""
    port = f":{options['port']}" if "port" in options else ""
    host, database = options.get("host", ""), options.get("dbname", "")
    if host.startswith("/") or ":" in host:
        host = f"[{host}]" if ":" in host else host.replace("/", "%2F")
    return f"postgresql://{user}{host}{port}/{database}?job={job}"
