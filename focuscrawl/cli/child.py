"""The process behind `focuscrawl.crawl()`: a request on standard input, events out on a pipe."""

import argparse
import asyncio
import io
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from focuscrawl.errors import FocusCrawlError

_SEARCH_ENGINES = ("wikipedia", "mediawiki", "searxng")


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the spider, and those for finding seeds."""
    own = dict(options)
    search = {"find_seeds": own.pop("find_seeds", False)}
    for name in _SEARCH_ENGINES:
        given = own.pop(name, None)
        search[name] = [given] if isinstance(given, str) else given
    return own, search


def _crawl(request: dict[str, Any], events: int) -> dict[str, Any]:
    from focuscrawl.analysis.process import start_spare

    start_spare()
    from scrapy import signals

    from focuscrawl.cli.crawl import with_found_seeds
    from focuscrawl.runner import launch, standalone_process
    from focuscrawl.spiders.focused import FocusedSpider

    async def send_record(item: dict[str, Any]) -> None:
        await asyncio.to_thread(_send, events, {"record": item})

    options, search = split_options(request["options"])
    options = with_found_seeds(options, argparse.Namespace(**search))
    process = standalone_process(request["settings"])
    crawler = process.create_crawler(FocusedSpider)
    if request["records"]:
        crawler.signals.connect(send_record, signals.item_scraped)
    stop = launch(process, crawler, options | {"_wants_items": request["records"] or None})
    if stop.failed:
        raise FocusCrawlError(stop.sentence)
    stats = crawler.stats.get_stats()
    counts = {"fetched": stats["focus/pages"], "relevant": stats["focus/relevant"]}
    return {"job": stats["focus/job"], "stop": stop.reason, **counts}


_sending = threading.Lock()


def _send(events: int, event: dict[str, Any]) -> None:
    with _sending, suppress(BrokenPipeError), open(events, "wb", closefd=False) as pipe:
        pipe.write(json.dumps(event).encode() + b"\n")


def _stop_when_input_ends(done: threading.Event) -> None:
    while os.read(0, 1024):
        pass
    if not done.is_set():
        os.kill(os.getpid(), signal.SIGINT)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    events, done = int(sys.argv[1]), threading.Event()
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_stop_when_input_ends, args=[done], daemon=True).start()
    try:
        outcome = _crawl(request, events)
    except FocusCrawlError as error:
        outcome = {"error": str(error)}
    done.set()
    _send(events, outcome)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
