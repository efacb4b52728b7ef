"""`focuscrawl crawl`."""

import argparse
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from focuscrawl.analysis.process import start_spare
from focuscrawl.config.options import OPTIONS, REPEATED, parse_options
from focuscrawl.errors import FocusCrawlError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from focuscrawl.cli.seeds import add_engine_arguments

    add_options(parser, [name for name in OPTIONS if name != "refresh"])  # that is a command
    parser.add_argument("--find-seeds", action="store_true", help="run `focuscrawl seeds` first")
    add_engine_arguments(parser)


def add_options(parser: argparse.ArgumentParser, names: Iterable[str], **helps: str) -> None:
    """Add these options of a crawl, and Scrapy's -s. One that is not given stays None.

    `helps` has the help text of any that means something else in this command.
    """
    for name in names:
        about = OPTIONS[name].metadata
        text = helps.get(name, about["help"])
        flags = [*(["-o"] if name == "output" else []), f"--{name.replace('_', '-')}"]
        if about["metavar"]:
            action = "append" if name in REPEATED else "store"
            parser.add_argument(*flags, action=action, metavar=about["metavar"], help=text)
        else:
            parser.add_argument(*flags, action="store_const", const=True, help=text)
    parser.add_argument(
        "-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="a Scrapy setting"
    )


def run(arguments: argparse.Namespace) -> int:
    return run_spider(arguments, **with_found_seeds(_raw_options(arguments), arguments))


def run_spider(arguments: argparse.Namespace, **extra: Any) -> int:
    start_spare()
    from focuscrawl.runner import launch, standalone_process
    from focuscrawl.spiders.focused import FocusedSpider

    settings = {}
    for pair in arguments.set:
        name, equals, value = pair.partition("=")
        if not equals:
            raise FocusCrawlError(f"-s takes NAME=VALUE, not {pair!r}.")
        settings[name] = value
    process = standalone_process(settings)
    crawler = process.create_crawler(FocusedSpider)
    stop = launch(process, crawler, _raw_options(arguments) | extra | {"_wants_items": None})
    return 130 if stop.reason == "shutdown" else int(stop.failed)


def _raw_options(arguments: argparse.Namespace) -> dict[str, Any]:
    values = vars(arguments)
    return {name: values[name] for name in OPTIONS if values.get(name) is not None}


def with_found_seeds(raw_options: dict[str, Any], search: argparse.Namespace) -> dict[str, Any]:
    if not search.find_seeds:
        return raw_options
    from focuscrawl.cli.seeds import find_seeds
    from focuscrawl.export.run import check_output
    from focuscrawl.topic.lookup import find_topic

    options = parse_options(raw_options)
    if options.offline:
        raise FocusCrawlError("--find-seeds asks a search engine, so it cannot be --offline.")
    if options.output:
        check_output(options.output)
    topic, _ = find_topic(options.topic, options.keywords, options.ontology, options.concept)
    found = find_seeds(topic, argparse.Namespace(**vars(search) | asdict(options)))
    return raw_options | {"seeds": [*options.seeds, str(found)]}
