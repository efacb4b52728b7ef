"""`focuscrawl report`: a job's report and datasheet, as one HTML page."""

import argparse
from contextlib import suppress
from pathlib import Path

from focuscrawl.cli.inspecting import add_job_argument, opened_job, output_file
from focuscrawl.console.terminal import say, warn
from focuscrawl.errors import FocusCrawlError
from focuscrawl.reports.page import render_report

_DEFAULT = "report.html"
_TITLE_END = b"focuscrawl report</title>"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help=f"{_DEFAULT} by default")


def run(arguments: argparse.Namespace) -> int:
    with opened_job(arguments.job) as job:
        target = output_file(_default_name() if arguments.output is None else arguments.output)
        page = render_report(job)
        with target.open(warn) as file:
            file.write(page.encode(errors="replace"))
    if target.path:
        say(f"Wrote {target.path}.")
    return 0


def _default_name() -> str:
    """A file that the user did not name is replaced only if it is an earlier report."""
    with suppress(OSError), Path(_DEFAULT).open("rb") as file:
        if (start := file.read(4096)) and _TITLE_END not in start:
            raise FocusCrawlError(
                f"{_DEFAULT} exists, and is no report of focuscrawl's. Name the file with -o."
            )
    return _DEFAULT
