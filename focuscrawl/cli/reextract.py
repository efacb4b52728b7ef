"""`focuscrawl reextract`: read a job's stored responses again, without fetching."""

import argparse
import time

from focuscrawl.cli.inspecting import add_job_argument
from focuscrawl.console.terminal import say, warn
from focuscrawl.engine.reextraction import reextract
from focuscrawl.job.corpus import count_pages
from focuscrawl.job.store import open_job

_PROGRESS_SECONDS = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    shown_at = time.monotonic()

    def show(verb: str, done: int, total: int) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            warn(f"{verb} {done:,} of {total:,} pages.")

    with open_job(arguments.job) as job:
        before, counts = count_pages(job), reextract(job, show)
        say(f"Pages: {counts['changed']:,} changed, {counts['unchanged']:,} unchanged.")
        if counts["unreadable"]:
            say(f"{counts['unreadable']:,} could not be read, and keep their text.")
        say(f"Relevant: {count_pages(job):,}, and before {before:,}.")
    return 0
