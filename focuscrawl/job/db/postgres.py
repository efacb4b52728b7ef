"""A job in a PostgreSQL schema, which any number of workers share."""

import re
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from enum import IntEnum
from typing import Any, NamedTuple

import psycopg
from psycopg.conninfo import conninfo_to_dict

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.db import schema
from focuscrawl.job.db.database import ConflictError, DatabaseAwayError, Row
from focuscrawl.job.db.statement_queue import StatementQueue
from focuscrawl.job.db.watchdog import time_limit
from focuscrawl.job.frontier.leases import LEASE_SECONDS

CLOCK = "CAST(extract(epoch FROM clock_timestamp()) AS DOUBLE PRECISION)"

_JOB_PARAMETER = re.compile(r"(?<=[?&])job=([^&]*)&?")
_JOB_NAME = re.compile(r"[A-Za-z0-9_-]{1,50}")
_FORM = "postgresql://USER:PASSWORD@HOST/DATABASE?job=NAME"
_TYPES = {"id": "BIGINT PRIMARY KEY", "blob": "BYTEA", "bare": ""}
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 10,
    "tcp_user_timeout": 20_000,
    "keepalives_idle": 10,
    "client_encoding": "UTF8",
}
_SETTINGS = {
    # A frozen process must not keep a lock for ever.
    "idle_in_transaction_session_timeout": "30s",
    # The tables grow faster than their statistics, and every query has its index.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "jit": "off",
}
# The server does not show when another role's session last moved.
_QUEUED_BEHIND_PROGRESS = """
SELECT 1 FROM pg_stat_activity AS mine, pg_stat_activity AS holder
WHERE mine.application_name = ? AND holder.pid = ANY(pg_blocking_pids(mine.pid))
    AND (holder.state_change > clock_timestamp() - make_interval(secs => ?)) IS NOT FALSE"""
_MOST_QUEUED = 4 * 1024 * 1024  # characters
_CONFLICTS = (psycopg.errors.SerializationFailure, psycopg.errors.DeadlockDetected)

Statement = tuple[Any, ...]  # the SQL, then its parameters


class Lock(IntEnum):
    JOB = 0  # batches share it, and a transaction has it alone
    MERGE = 1  # on the rows that all workers write; it lasts from there to the commit
    IDS = 2  # on the ids of new URLs and origins


class _Reply(NamedTuple):
    rows: list[Row]
    changed: int


class PostgresDatabase:
    """Sends many statements as one message, so that a round trip is paid for seldom.

    It keeps nothing in the session: no setting, lock or prepared statement outlasts its
    transaction. So it works through a pooler that lends a connection for one transaction.
    """

    shared = True
    types = _TYPES
    next_seq = "nextval('page_seq')"

    def __init__(self, url: str, create: bool = False, timeout: float | None = None) -> None:
        self.timeout = timeout
        self.url, (self._options, job) = url, _parse(url)
        self.name = _display_name(self._options, job)
        self._schema = f'"focuscrawl_{job}"'
        self._lock_key = zlib.crc32(self._schema.encode())
        self._connection: psycopg.Connection[Row] | None = None
        self._clock_offset = 0.0
        self._queued: StatementQueue | None = None  # None outside a transaction or batch
        self._has_begun = self.batching = False
        self.client_name = "focuscrawl"  # as `pg_stat_activity` shows it
        try:
            self._ensure_tables(create)
        except BaseException:
            self.close()
            raise

    def _ensure_tables(self, create: bool) -> None:
        def exists() -> bool:
            sql = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'format'"
            return bool(self.query(sql, self._schema.strip('"')))

        if exists():
            return
        if not create:
            raise FocusCrawlError(f"There is no job {self.name}. Check the name after job=.")
        with self.transaction():
            if not exists():
                self.execute(f"CREATE SCHEMA IF NOT EXISTS {self._schema}")
                for statement in schema.statements(_TYPES, shared=True):
                    self.execute(statement)

    @property
    def _settings(self) -> str:
        settings = _SETTINGS | {"search_path": self._schema, "application_name": self.client_name}
        if self.batching:  # it names its rows, however many the planner expects
            settings |= {"enable_hashjoin": "off", "enable_mergejoin": "off"}
        calls = (f"set_config('{name}', '{value}', true)" for name, value in settings.items())
        return f"SELECT {CLOCK}, {', '.join(calls)}"

    def query(self, sql: str, *parameters: Any) -> list[Row]:
        return self._after_queued([self._bound(sql, *parameters)])[-1].rows

    def changed(self, sql: str, *parameters: Any) -> int:
        return self._after_queued([self._bound(sql, *parameters)])[-1].changed

    def execute(self, sql: str, *parameters: Any) -> None:
        if self._queued is None:
            self.changed(sql, *parameters)
            return
        # A batch must end in one message, and the concurrency bounds its size.
        if self._queued.size > _MOST_QUEUED and not self.batching:
            self._after_queued([])
        self._queued.add(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.execute(sql, *row)

    def exchange(self, writes: list[Statement], reads: list[Statement]) -> list[list[Row]]:
        """Commit `writes` by themselves, then read, in one round trip. Queued writes stay queued.

        If a transaction has begun on the server, these become part of it.
        """
        message = [self._bound(*statement) for statement in writes]
        if message and not self._has_begun:
            # Their locks end before the rows are sent, which a suspended client would not take.
            message = ["BEGIN", self._settings, *message, "COMMIT"]
        message += [self._settings, *(self._bound(*statement) for statement in reads)]
        return [reply.rows for reply in self._send(message)[len(message) - len(reads) :]]

    def lock(self, lock: Lock, shared: bool = False) -> Statement:
        key = self._lock_key + (lock << 32)
        return (f"SELECT pg_advisory_xact_lock{'_shared' * shared}({key})",)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._queueing():
            self._begin(self.lock(Lock.JOB), [])
            yield

    @contextmanager
    def batch(self) -> Iterator[None]:
        """All or nothing, beside other batches. It locks nothing until its writes are sent."""
        self.batching = True
        try:
            with self._queueing():
                yield
        finally:
            self.batching = False

    @contextmanager
    def _queueing(self) -> Iterator[None]:
        self._queued = StatementQueue(self._bound)
        try:
            yield
            if self._queued or self._has_begun:
                self._after_queued(["COMMIT"])
        except BaseException:
            self._roll_back()
            raise
        finally:
            self._queued, self._has_begun = None, False

    def _after_queued(self, statements: list[str]) -> list[_Reply]:
        queued = self._queued.take() if self._queued else []
        if self._has_begun:
            return self._send([*queued, *statements])
        if queued:
            return self._begin(self.lock(Lock.JOB, shared=True), [*queued, *statements])
        return self._send([self._settings, *statements])

    def _begin(self, lock: Statement, statements: list[str]) -> list[_Reply]:
        replies = self._send(["BEGIN", self._settings, lock[0], *statements])
        self._has_begun = True
        return replies

    def _roll_back(self) -> None:
        connection = self._connection
        if connection and connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            with suppress(psycopg.Error), time_limit(connection, self.timeout):
                connection.execute("ROLLBACK")

    def _bound(self, sql: str, *parameters: Any) -> str:
        if not parameters:
            return sql
        with self._cursor() as cursor:
            return cursor.mogrify(sql.replace("?", "%s"), parameters)

    def _send(self, statements: list[str]) -> list[_Reply]:
        with self._cursor() as cursor, time_limit(cursor.connection, self.timeout, self._is_queued):
            sent = time.time()
            cursor.execute(";\n".join(statements))
            received, replies = time.time(), []
            for _ in statements:
                has_rows = cursor.rownumber is not None
                replies.append(_Reply(cursor.fetchall() if has_rows else [], cursor.rowcount))
                cursor.nextset()
        if self._settings in statements[:2]:
            # The server read its clock at some moment of the round trip.
            clock = replies[statements.index(self._settings)].rows[0][0]
            self._clock_offset = min(max(self._clock_offset, clock - received), clock - sent)
        return replies

    def _is_queued(self) -> bool:
        """Whether it waits for a lock whose holder is at work, as on a large job's final scores."""
        with (
            suppress(psycopg.Error),
            closing(self._new_connection()) as other,
            time_limit(other, _DEFAULTS["connect_timeout"]),
        ):
            sql = _QUEUED_BEHIND_PROGRESS.replace("?", "%s")
            return bool(other.execute(sql, (self.client_name, self.timeout)).fetchall())
        return False

    def now(self) -> float:
        return time.time() + self._clock_offset

    def committed_time(self) -> float:
        # A worker stamps its changes after its last commit, and others inside their transaction.
        with self.transaction():
            ((oldest,),) = self.query("SELECT min(committed_at) FROM workers")
            return min(self.now(), oldest or self.now())

    def claim(self) -> bool:
        return True

    def is_claimed(self) -> bool:
        return bool(self.query(f"SELECT 1 FROM workers WHERE seen_at > {CLOCK} - {LEASE_SECONDS}"))

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _cursor(self) -> Iterator["psycopg.ClientCursor[Row]"]:
        try:
            yield psycopg.ClientCursor(self._connection or self._connect())
        except psycopg.Error as error:
            cause = str(error).strip().splitlines()[0]
            self._roll_back()
            if isinstance(error, _CONFLICTS):
                raise ConflictError(f"A step was undone: {cause}.") from None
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
        if self._has_begun:
            raise psycopg.OperationalError("the connection was lost during a transaction")
        self._connection = self._new_connection()
        return self._connection

    def _new_connection(self) -> "psycopg.Connection[Row]":
        options = _DEFAULTS | self._options
        return psycopg.connect(**options, autocommit=True, prepare_threshold=None)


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
