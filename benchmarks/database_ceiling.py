"""How many pages a second PostgreSQL can take for one job, were fetching and analysis free.

Four workers take turns at crawling a generated web with no network, and all that they send is
recorded. The same messages then go to a new job, over a connection for each worker, as fast as the
server takes them.
"""

import statistics
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, groupby
from operator import itemgetter
from typing import Any
from unittest.mock import patch

import psycopg

from benchmarks.made_web import KEYWORDS, MadeWeb
from focuscrawl.analysis.page import PageAnalyser
from focuscrawl.engine.startup.preparing import prepare
from focuscrawl.engine.step import CrawlEngine
from focuscrawl.engine.tasks import FetchResult, FetchTask
from focuscrawl.job.db.database import Row
from focuscrawl.job.db.postgres import PostgresDatabase
from focuscrawl.job.pages.storage import StoredResponse
from focuscrawl.job.store import open_job
from focuscrawl.records import FetchResponse

_HOSTS, _WORKERS = 1000, 4
_REPLAYS = 7

Message = tuple[int, str]  # the connection's number, and the SQL


def record(location: str, pages: int) -> tuple[list[Message], float]:
    """The messages, and the workers' own CPU time for their steps."""
    web, messages = MadeWeb(_HOSTS), list[Message]()
    seeds = list(map(web.url, range(_HOSTS)))
    given = {"keywords": KEYWORDS, "seeds": seeds, "job": location, "delay": 0, "max_pages": pages}
    open_job(location, create=True).close()
    send = PostgresDatabase._send

    def send_and_record(database: PostgresDatabase, statements: list[str]) -> Any:
        if threading.current_thread() is threading.main_thread():  # not a heartbeat
            messages.append((id(database), ";".join(statements)))
        return send(database, statements)

    def fetch(task: FetchTask) -> FetchResult:
        lease = task.lease
        if not lease.entry:
            return FetchResult(lease, FetchResponse(404), time.time())
        body = web.page(int(lease.url.rpartition("/")[2]))
        analysis = analyser.analyse(StoredResponse(lease.url, body, {}, 200))
        return FetchResult(lease, FetchResponse(200), time.time(), analysis)

    with patch.object(PostgresDatabase, "_send", send_and_record), ExitStack() as stack:
        engines = [CrawlEngine(*prepare(given)) for _ in range(_WORKERS)]
        jobs = [stack.enter_context(engine.job) for engine in engines]
        plan, spent = engines[0].plan, 0.0
        analyser = PageAnalyser(plan.topic, plan.focus, plan.limits)
        results = {job: list[FetchResult]() for job in jobs}
        for engine in cycle(engines):
            started = time.process_time()
            step = engine.step(results[engine.job])
            spent += time.process_time() - started
            if step.stop:
                return messages, spent
            results[engine.job] = list(map(fetch, step.tasks))
    raise AssertionError


def replay(address: str, messages: list[Message]) -> float:
    """Return the seconds taken. The workers begin one by one, and then all go at once."""
    connections = {
        number: psycopg.connect(address, autocommit=True, prepare_threshold=None)
        for number in dict(messages)
    }
    first_claim = next(at for at, (_, sql) in enumerate(messages) if "INSERT INTO hosts" in sql)
    for number, sql in messages[:first_claim]:
        connections[number].execute(sql.encode())

    def send(number: int, step: list[Message]) -> None:
        for _, sql in step:
            connections[number].execute(sql.encode())

    # Steps overlap, but begin in their order, so that no two hold one host.
    started, latest = time.perf_counter(), dict[int, Future[None]]()
    with ThreadPoolExecutor(len(connections)) as threads:
        for number, step in groupby(messages[first_claim:], key=itemgetter(0)):
            if number in latest:
                latest[number].result()
            latest[number] = threads.submit(send, number, list(step))
    elapsed = time.perf_counter() - started
    for number, connection in connections.items():
        latest[number].result()
        connection.close()
    return elapsed


def sizes_and_drop(location: str) -> Row:
    """Its pages and URLs. Were it kept, the server would vacuum it during the next replay."""
    with open_job(location) as job:
        (sizes,) = job.database.query("SELECT (SELECT count(*) FROM pages), count(*) FROM urls")
        job.database.execute(f'DROP SCHEMA "focuscrawl_{location.partition("?job=")[2]}" CASCADE')
    return sizes


def ceiling(location: str, pages: int = 5000) -> None:
    messages, spent = record(location, pages)
    recorded, speeds = sizes_and_drop(location), []
    for _ in range(_REPLAYS):
        open_job(location, create=True).close()
        speeds.append(recorded[0] / replay(location.partition("?job=")[0], messages))
        if (stored := sizes_and_drop(location)) != recorded:
            raise SystemExit(f"A replay stored {stored} pages and URLs, not {recorded}.")
    median = statistics.median(speeds)
    print(
        f"ceiling: {median:.0f} pages/s ({min(speeds):.0f} to {max(speeds):.0f}),"
        f" over {recorded[0]:,} pages and {recorded[1]:,} URLs in {len(messages):,} messages;"
        f" the workers' steps take {1000 * spent / pages:.1f} ms of CPU a page"
    )
