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
from focuscrawl.job.corpus import read_pages
from focuscrawl.job.pages import StoredResponse
from focuscrawl.job.store import open_job
from focuscrawl.steering.analysis import Analyst
from focuscrawl.steering.helm import Helm
from focuscrawl.steering.plan import prepare
from focuscrawl.steering.results import Answer, Order, Result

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
    """Turns hold the job's lock, so no number of workers can store faster than they run."""
    web = MadeWeb(_HOSTS)
    given = {"keywords": KEYWORDS, "seeds": web.url(0), "job": new_job(database), "delay": 0}
    job, plan = prepare(given | {"max_pages": pages})
    analyst = Analyst(plan.topic, plan.focus, plan.limits)

    def fetch(order: Order) -> Result:
        answer, url = Answer(404), order.lease.url
        if order.lease.entry:
            body = web.page(int(url.rpartition("/")[2]))
            answer = Answer(200, analysis=analyst.analyse(StoredResponse(url, body, {}, 200)))
        return Result(order.lease, answer, time.time())

    with job:
        helm, results, locked = Helm(job, plan), list[Result](), 0.0
        while True:
            started = time.perf_counter()
            turn = helm.turn(results)
            locked += time.perf_counter() - started
            if turn.stop:
                break
            results = list(map(fetch, turn.orders))
    print(f"ceiling: {turn.totals['fetched'] / locked:.0f} pages/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    database = parser.parse_args().database
    speed_up(database)
    killed_worker(database)
    ceiling(database)


if __name__ == "__main__":
    main()
