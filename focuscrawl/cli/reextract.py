"""`focuscrawl reextract`: read a job's stored responses again, without fetching."""

import argparse

from focuscrawl.cli.inspecting import add_job_argument
from focuscrawl.console.terminal import say, warn
from focuscrawl.engine.monitor import WorkMonitor
from focuscrawl.engine.rescoring.reextraction import reextract
from focuscrawl.job.pages.corpus import count_pages
from focuscrawl.job.store import open_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_job(arguments.job) as job:
        before, counts = count_pages(job), reextract(job, WorkMonitor(warn))
        say(f"Pages: {counts['changed']:,} changed, {counts['unchanged']:,} unchanged.")
        if counts["unreadable"]:
            say(f"{counts['unreadable']:,} could not be read, and keep their text.")
        say(f"Relevant: {count_pages(job):,}, and before {before:,}.")
    return 0
