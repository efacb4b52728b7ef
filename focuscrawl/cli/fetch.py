"""Fetching a list of URLs, as politely as any crawl."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from focuscrawl.cli.main import main
from focuscrawl.config.access import Access
from focuscrawl.console.terminal import warn
from focuscrawl.engine.stops import cause_of
from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.document import extract
from focuscrawl.inputs.credentials import read_logins
from focuscrawl.job.db.sqlite import FILE_NAME
from focuscrawl.job.frontier.url_record import State
from focuscrawl.job.store import Job, open_job
from focuscrawl.records import Page
from focuscrawl.urls import host_of, origin_of, resolve


def access_words(arguments: argparse.Namespace, urls: list[str]) -> list[str]:
    """A crawl's arguments for --cookies, --header, -s and the passwords in label files' URLs."""
    settings = dict(pair.partition("=")[::2] for pair in arguments.set)
    access = Access(arguments.cookies, tuple(arguments.header))
    # Example pages come from strangers' hosts, which must not all be handed one secret.
    access.bind(urls, settings, owner_of=host_of)
    for line in access.notices():
        warn(line)
    words = [f"--header={header}" for header in arguments.header]
    words += [f"--set={pair}" for pair in arguments.set]
    words += [f"--cookies={arguments.cookies}"] if arguments.cookies else []
    first = {origin_of(url): url for url in reversed(urls)}
    for origin, login in read_logins(map(str, arguments.labels)).items():
        if origin in first:
            words.append(f"--seeds={first[origin].replace('://', f'://{login}@', 1)}")
    return words


def fetch_pages(
    urls: Iterable[str],
    *,
    delay: float = 1.0,
    contact: str | None = None,
    access: Sequence[str] = (),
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
        command = ["crawl", *access, "--keywords=page", "--max-depth=0"]
        command += ["--strategy=breadth-first", "--wordnet=off", "-s", "FOCUS_QUIET=1"]
        command += [f"--seeds={seeds}", f"--job={folder}", f"--delay={delay}"]
        command += [f"--contact={contact}"] if contact else []
        # In a process of its own, because Twisted's reactor can run only once. The arguments
        # go through a pipe, as anyone on the machine can read a command line.
        child = [sys.executable, "-m", __name__]
        crawl = subprocess.run(
            child, input=json.dumps(command), capture_output=True, text=True, check=False
        )
        failure = FocusCrawlError(crawl.stderr.strip().removeprefix("focuscrawl: "))
        if not Path(folder, FILE_NAME).exists():
            raise failure
        with open_job(folder) as job:
            if crawl.returncode and job.metadata.stop != "nothing_fetched":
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


if __name__ == "__main__":
    sys.exit(main(json.load(sys.stdin)))
