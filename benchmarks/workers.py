"""Workers that share a job in PostgreSQL: their speed near and far, a killed one, the ceiling.

python -m benchmarks.workers postgresql://USER:PASSWORD@127.0.0.1:PORT/DATABASE [TRIAL ...]

It leaves its jobs in that database, so give it one that can be thrown away.
"""

import argparse
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.database_ceiling import ceiling
from benchmarks.made_web import MadeWeb
from benchmarks.relay import Relay
from focuscrawl.job.pages.corpus import read_pages
from focuscrawl.job.store import open_job

_HOSTS = 200
_ROUND_TRIP = 0.01
_PAGES_PER_WORKER = 800


def new_job(database: str) -> str:
    return f"{database}?job=benchmark-{uuid.uuid4().hex}"


def crawl(
    database: str, web: MadeWeb, workers: int, *words: object, kill: bool = False
) -> set[str]:
    job = new_job(database)
    with TemporaryDirectory() as name:
        started = [
            web.start_crawl(Path(name), range(_HOSTS), "--job", job, "--delay=0", *words)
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


def speed_up(database: str, name: str = "on this machine") -> None:
    """Over the second half of the pages, when every robots.txt is in and the window is open."""
    speeds = []
    for workers in (1, 4):
        web, pages = MadeWeb(_HOSTS, latency=0.8), workers * _PAGES_PER_WORKER
        crawl(database, web, workers, f"--max-pages={pages}", "-sCONCURRENT_REQUESTS=16")
        speeds.append(web.speed(pages // 2, pages - 16 * workers))
    one, four = speeds
    print(f"{name}: one worker {one:.1f} pages/s, four {four:.1f}, {four / one:.2f} times")


def far_away(database: str) -> None:
    address = urlsplit(database)
    relay = Relay(address.hostname or "", address.port or 5432, _ROUND_TRIP)
    login = address.netloc.rpartition("@")[0]
    relayed = address._replace(netloc=f"{login}@127.0.0.1:{relay.port}".lstrip("@"))
    speed_up(relayed.geturl(), f"{_ROUND_TRIP * 1000:.0f} ms away")


def killed_worker(database: str) -> None:
    alone = crawl(database, MadeWeb(_HOSTS, pages=1000, latency=0.1), 1)
    web = MadeWeb(_HOSTS, pages=1000, latency=0.1)
    shared = crawl(database, web, 3, kill=True)
    again = len(web.served) - len({number for _, number in web.served})
    print(
        f"one worker exports {len(alone)} pages; three with one killed, {len(shared)};"
        f" {len(alone ^ shared)} differ; {again} were fetched twice"
    )


def main() -> None:
    trials = {
        "near": speed_up,
        "far": far_away,
        "kill": killed_worker,
        "ceiling": lambda database: ceiling(new_job(database)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database")
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(trials)}; by default, all")
    arguments = parser.parse_args()
    for trial in arguments.trials or trials:
        trials[trial](arguments.database)  # type: ignore[operator]


if __name__ == "__main__":
    main()
