"""What `--render auto` costs on a web that needs no browser, in pairs of crawls.

python -m benchmarks.render
"""

import argparse
import os
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_web import MadeWeb

_SCRIPTS = b"""<div id="advert"></div><script src="/menu.js"></script>
<script async src="http://counter.test/count.js"></script><script>window.visits = [];</script>"""


class ScriptedWeb(MadeWeb):
    """Its pages have scripts, as most do, and are whole without them."""

    def page(self, number: int) -> bytes:
        return super().page(number) + _SCRIPTS


def seconds(web: MadeWeb, pages: int, render: str) -> tuple[float, float]:
    """Of the whole command, by the clock and of CPU."""
    with TemporaryDirectory() as name:
        words = ["--job", f"{name}/job", "--delay=0", "--max-pages", pages, "--render", render]
        started = time.monotonic()
        _, status, usage = os.wait4(web.start_crawl(Path(name), [0], *words).pid, 0)
        assert status == 0
        return time.monotonic() - started, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--pages", type=int, default=1000)
    arguments = parser.parse_args()
    web, ratios = ScriptedWeb(hosts=20), []
    for number in range(arguments.pairs):
        order = ("auto", "off") if number % 2 else ("off", "auto")
        taken = {render: seconds(web, arguments.pages, render) for render in order}
        ratios.append([auto / off for auto, off in zip(taken["auto"], taken["off"], strict=True)])
        print("auto / off: {:.3f} by the clock, {:.3f} of CPU".format(*ratios[-1]), flush=True)
    print("median: {:.3f} and {:.3f}".format(*map(statistics.median, zip(*ratios, strict=True))))


if __name__ == "__main__":
    main()
