"""Large pages in bounded memory, and what happens when memory or time runs out."""

import asyncio
import gzip
import time

import pytest

from focuscrawl.analysis.timeouts import awake_timeout
from focuscrawl.download.bodies import BodyBudget
from tests.support.pages import bird_page, bird_site
from tests.support.web import Reply

MEGABYTE = 1024 * 1024


def test_bodies_enter_in_turn_and_a_cancelled_one_holds_nothing():
    async def run():
        budget = BodyBudget()
        tasks = [asyncio.create_task(budget.hold(n, 20 * MEGABYTE)) for n in range(5)]

        async def entered():
            await asyncio.sleep(0.01)
            return [n for n, task in enumerate(tasks) if task.done() and not task.cancelled()]

        assert await entered() == [0, 1]
        tasks[2].cancel()
        budget.resize(0, MEGABYTE)
        assert await entered() == [0, 1, 3]
        budget.release(1)
        assert await entered() == [0, 1, 3, 4]

    asyncio.run(run())


def test_a_timeout_counts_only_the_time_awake():
    async def run():
        async with awake_timeout(0.4):
            time.sleep(0.5)
            await asyncio.sleep(0.01)
        with pytest.raises(TimeoutError):
            async with awake_timeout(0.05):
                await asyncio.sleep(60)

    asyncio.run(run())


@pytest.mark.slow
@pytest.mark.parametrize("compressed", [False, True])
def test_many_large_pages_take_no_more_memory_than_a_few(web, cli, compressed):
    cli.run_first(
        "import atexit, resource, sys\n"
        "unit = 1 if sys.platform == 'darwin' else 1024\n"
        "atexit.register(lambda: print('peak', resource.getrusage(0).ru_maxrss * unit))",
    )
    filler = b"<!--" + b"x" * 9 * MEGABYTE + b"-->"
    packed, seeds = gzip.compress(filler), [f"http://h{n}.test/" for n in range(60)]
    for url in seeds:
        page = bird_page(url).encode()
        web[url] = (
            Reply([gzip.compress(page), packed], headers={"Content-Encoding": "gzip"})
            if compressed
            else Reply([page, filler])
        )
    for more in ([], ["--reuse", cli.job, "--offline", "--job", "again"])[: 2 - compressed]:
        output = cli.crawl(seeds, "--strategy", "breadth-first", *more)
        assert cli.exported() == sorted(seeds)
        assert int(output.rpartition("peak")[2].split()[0]) < 450 * MEGABYTE


def test_a_page_that_its_analysis_has_no_memory_for_is_named_and_tried_again(web, cli):
    urls = bird_site(web, "a.test", 2)
    cli.patch(
        "import sys, pickle\n"
        "def loads(data, loads=pickle.loads):\n"
        "    if 'focuscrawl.analysis.process' in sys.orig_argv and b'/p1<' in data:\n"
        "        raise MemoryError\n"
        "    return loads(data)\n"
        "pickle.loads = loads",
    )
    assert "out of memory" in cli.crawl(urls[0], "-s", "RETRY_TIMES=0")
    assert cli.exported() == urls[:2]
    cli.patch("")
    cli.crawl(urls[0])
    assert cli.exported() == urls


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("tempfile", "SpooledTemporaryFile.write"),
        ("focuscrawl.download.connections", "repair_head"),
        ("focuscrawl.analysis.pool", "frame"),
        ("asyncio", "StreamReader.feed_data"),
        ("asyncio", "StreamReader.readexactly"),
    ],
)
def test_running_out_of_memory_stops_the_crawl_and_loses_nothing(web, cli, module, name):
    urls = bird_site(web, "a.test", 3)
    cli.patch(
        f"import {module}\n"
        f"def failing(*arguments, calls=[], proper={module}.{name}):\n"
        "    calls.append(0)\n"
        "    if len(calls) > 2:\n"
        "        raise MemoryError\n"
        "    return proper(*arguments)\n"
        f"{module}.{name} = failing",
    )
    assert "Out of memory" in cli.crawl(urls[0], status=1)
    cli.patch("")
    cli.crawl(urls[0])
    assert cli.exported() == urls
