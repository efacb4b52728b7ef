"""`focuscrawl status`: a job's summary, while it runs or after."""

import argparse
from dataclasses import asdict

from focuscrawl.cli.inspecting import add_job_argument, add_json_argument, say_json
from focuscrawl.console.summary import summary_lines, summary_row
from focuscrawl.console.terminal import say
from focuscrawl.job.status.summary import summarise
from focuscrawl.job.store import open_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    with open_job(arguments.job) as job:
        summary = summarise(job)
    if arguments.json:
        say_json(asdict(summary))
    else:
        state, *rows = summary_lines(summary)
        say("\n".join([state, summary_row("Topic", summary.topic), *rows]))
    return 0
