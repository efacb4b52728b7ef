"""Fetching a list of URLs, as politely as any crawl."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from focuscrawl.engine.stops import cause_of
from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.document import extract
from focuscrawl.job.sqlite import FILE_NAME
from focuscrawl.job.store import Job, open_job
from focuscrawl.job.url_record import State
from focuscrawl.records import Page
from focuscrawl.urls import resolve


def fetch_pages(
    urls: Iterable[str], *, delay: float = 1.0, contact: str | None = None
) -> dict[str, Page | str]:
    """Each URL's page, or the reason that there is none."""
    resolved = {url: resolve(url) for url in urls}
    pages: dict[str, Page | str] = dict.fromkeys(resolved, "not an http or https URL")
    wanted = {given: url for given, url in resolved.items() if url}
    if not wanted:
        return pages
    with TemporaryDirectory(prefix="focuscrawl-") as folder:
        seeds = Path(folder, "seeds.txt")
        seeds.write_text("\n".join(wanted.values()), encoding="utf-8")
        # In a process of its own, because Twisted's reactor can run only once.
        command = [sys.executable, "-m", "focuscrawl", "crawl", "--keywords=page", "--max-depth=0"]
        command += ["--strategy=breadth-first", "--wordnet=off", "-s", "FOCUS_QUIET=1"]
        command += [f"--seeds={seeds}", f"--job={folder}", f"--delay={delay}"]
        command += [f"--contact={contact}"] if contact else []
        crawl = subprocess.run(command, capture_output=True, text=True, check=False)
        failure = FocusCrawlError(crawl.stderr.strip().removeprefix("focuscrawl: "))
        if not Path(folder, FILE_NAME).exists():
            raise failure
        with open_job(folder) as job:
            if crawl.returncode and job.metadata("stop") != "nothing_fetched":
                raise failure
            return pages | {given: _page(job, url) for given, url in wanted.items()}


def _page(job: Job, url: str) -> Page | str:
    seed = job.frontier.find(url)
    if seed is None:
        return "not a usable URL"
    entry = job.frontier.destination(seed)
    if entry.state is not State.FETCHED:
        return cause_of(job, entry)
    response = job.pages.response(entry.id)
    return extract(response.url, response.body, response.headers)
