"""The options of the commands that fetch a few URLs without being a crawl."""

import argparse
import math


def add_politeness_arguments(parser: argparse.ArgumentParser, requests: str) -> None:
    summary = f"least gap between requests {requests} (default 1)"
    parser.add_argument("--delay", type=_seconds, default=1.0, metavar="S", help=summary)
    parser.add_argument("--contact", metavar="ADDRESS", help="your address, for the user agent")


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds <= 3600:
        raise argparse.ArgumentTypeError("give a number of seconds from 0 to 3600")
    return seconds


def add_access_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("signing in, for rows with only a URL").add_argument
    add("--cookies", metavar="FILE", help="a Netscape cookies.txt")
    add("--header", action="append", default=[], metavar='"NAME: VALUE"', help="for the URLs' host")
    add("-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="a Scrapy setting")
