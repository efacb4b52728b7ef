"""`focuscrawl report`: a job's report and datasheet, as one HTML page."""

import argparse

from focuscrawl.cli.inspecting import add_job_argument, opened_job, output_file
from focuscrawl.console.terminal import say, warn
from focuscrawl.reports.page import render_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="report.html", help="report.html by default"
    )


def run(arguments: argparse.Namespace) -> int:
    with opened_job(arguments.job) as job:
        target = output_file(arguments.output)
        page = render_report(job)
        with target.open(warn) as file:
            file.write(page.encode(errors="replace"))
    if target.path:
        say(f"Wrote {target.path}.")
    return 0
