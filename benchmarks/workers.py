"""Workers that share a job in PostgreSQL: their speed-up, a killed one, and the ceiling.

python -m benchmarks.workers postgresql://USER:PASSWORD@HOST/DATABASE

It leaves its jobs in that database, so give it one that can be thrown away.
"""

import argparse
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_web import KEYWORDS, MadeWeb
from focuscrawl.analysis.page import PageAnalyser
from focuscrawl.engine.plan import prepare
from focuscrawl.engine.step import CrawlEngine
from focuscrawl.engine.tasks import FetchResult, FetchTask
from focuscrawl.job.corpus import read_pages
from focuscrawl.job.pages import StoredResponse
from focuscrawl.job.store import open_job
from focuscrawl.records import FetchResponse

_HOSTS = 200


def new_job(database: str) -> str:
    return f"{database}?job=benchmark-{uuid.uuid4().hex}"


def crawl(
    database: str, web: MadeWeb, workers: int, *words: object, kill: bool = False
) -> set[str]:
    job = new_job(database)
    with TemporaryDirectory() as name:
        started = [
            web.start_crawl(Path(name), range(0, 100, 2), "--job", job, "--delay=0", *words)
            for _ in range(workers)
        ]
        if kill:
            while len(web.served) < 300:
                time.sleep(0.01)
            started.pop().kill()
        if any(worker.wait() for worker in started):
            raise SystemExit("A worker failed.")
    with open_job(job) as opened:
        return {page.url for page in read_pages(opened)}


def speed_up(database: str) -> None:
    speeds = []
    for workers in (1, 2):
        web = MadeWeb(_HOSTS, latency=0.8)
        crawl(database, web, workers, "--max-pages=600", "-sCONCURRENT_REQUESTS=16")
        speeds.append(web.speed())
    print(
        f"slow network: {speeds[0]:.1f} and {speeds[1]:.1f} pages/s, {speeds[1] / speeds[0]:.2f}x"
    )


def killed_worker(database: str) -> None:
    alone = crawl(database, MadeWeb(_HOSTS, pages=1000, latency=0.1), 1)
    web = MadeWeb(_HOSTS, pages=1000, latency=0.1)
    shared = crawl(database, web, 3, kill=True)
    again = len(web.served) - len({number for _, number in web.served})
    print(
        f"one worker exports {len(alone)} pages; three with one killed, {len(shared)};"
        f" {len(alone ^ shared)} differ; {again} were fetched twice"
    )


def ceiling(database: str, pages: int = 2000) -> None:
    """Steps hold the job's lock, so no number of workers can store faster than they run."""
    web = MadeWeb(_HOSTS)
    given = {"keywords": KEYWORDS, "seeds": web.url(0), "job": new_job(database), "delay": 0}
    job, plan = prepare(given | {"max_pages": pages})
    analyser = PageAnalyser(plan.topic, plan.focus, plan.limits)

    def fetch(task: FetchTask) -> FetchResult:
        lease = task.lease
        if not lease.entry:
            return FetchResult(lease, FetchResponse(404), time.time())
        body = web.page(int(lease.url.rpartition("/")[2]))
        analysis = analyser.analyse(StoredResponse(lease.url, body, {}, 200))
        return FetchResult(lease, FetchResponse(200), time.time(), analysis)

    with job:
        engine, results, locked = CrawlEngine(job, plan), list[FetchResult](), 0.0
        while True:
            started = time.perf_counter()
            step = engine.step(results)
            locked += time.perf_counter() - started
            if step.stop:
                break
            results = list(map(fetch, step.tasks))
    print(f"ceiling: {step.totals['fetched'] / locked:.0f} pages/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    database = parser.parse_args().database
    speed_up(database)
    killed_worker(database)
    ceiling(database)


if __name__ == "__main__":
    main()
