"""Pages a second against a stock Scrapy spider, in pairs, and the time to start.

python -m benchmarks.speed DATA_FOLDER
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_web import MadeWeb

_STARTS = 5


def pages_per_second(folder: Path, *words: str) -> float:
    scorer = [sys.executable, str(folder / "testweb.py"), "--tasks", str(folder / "speed.toml")]
    output = subprocess.check_output([*scorer, "run", *words], text=True)
    return float(re.findall(r"pages_per_s=([\d.]+)", output)[-1])


def seconds_for_help() -> float:
    started = time.monotonic()
    subprocess.check_output(["focuscrawl", "--help"])
    return time.monotonic() - started


def seconds_to_first_request() -> float:
    web = MadeWeb(hosts=10)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(120):
            kind = folder / ("negative" if number % 2 else "positive")
            kind.mkdir(exist_ok=True)
            (kind / f"{number}.html").write_bytes(web.page(number))
        model = str(folder / "model.joblib")
        examples = [f"--{kind}={folder / kind}" for kind in ("positive", "negative")]
        subprocess.check_output(["focuscrawl", "train", *examples, "-o", model])
        started = time.monotonic()
        web.start_crawl(folder, [0], "--max-pages=1", "--job", folder / "job", topic=model).wait()
        return web.first_request_at - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=3)
    arguments = parser.parse_args()
    stock = f"{sys.executable} {arguments.folder / 'stock_scrapy.py'} {{seeds}} {{budget}} {{out}}"
    ratios = []
    for _ in range(arguments.pairs):
        theirs = pages_per_second(arguments.folder, "--command", stock)
        ours = pages_per_second(arguments.folder)
        ratios.append(ours / theirs)
        print(f"stock {theirs:.0f} pages/s, focuscrawl {ours:.0f}: {ratios[-1]:.2f}x", flush=True)
    print(f"median: {statistics.median(ratios):.2f}x")
    for measure in (seconds_for_help, seconds_to_first_request):
        print(f"{measure.__name__}: {statistics.median(measure() for _ in range(_STARTS)):.2f}")


if __name__ == "__main__":
    main()
