"""`focuscrawl refresh`."""

import argparse

from focuscrawl.cli.crawl import add_options, run_spider


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB", help="a job's folder or postgresql:// URL")
    parser.add_argument("--all", action="store_true", help="also the pages that are not yet due")
    access = ["allow_private", "insecure", "cookies", "header", "sign_out", "seeds"]
    add_options(
        parser,
        ["output", "max_pages", "max_time", "delay", "contact", *access],
        max_pages="after the revisits, fetch up to N new pages",
    )


def run(arguments: argparse.Namespace) -> int:
    return run_spider(arguments, refresh="all" if arguments.all else "due")
