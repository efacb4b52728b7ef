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
_TRAIN = "focuscrawl train --positive {positive} --negative {negative} -o {dir}/topic.joblib"
_CRAWL = (
    "focuscrawl crawl --topic {dir}/topic.joblib --seeds {seeds} --max-pages {budget} --delay 0"
    " --job {dir}/job -o {out}"
)


def timed_run(folder: Path, crawl: str, before: str = "true") -> tuple[float, float]:
    """Pages a second while it crawls, and the seconds of the whole `crawl` command."""
    scorer = [sys.executable, str(folder / "testweb.py"), "--tasks", str(folder / "speed.toml")]
    with TemporaryDirectory() as name:
        marks = Path(name, "started"), Path(name, "ended")
        command = f"{before} && touch {marks[0]} && {crawl} && touch {marks[1]}"
        output = subprocess.check_output([*scorer, "run", "--command", command], text=True)
        started, ended = (mark.stat().st_mtime for mark in marks)
    return float(re.findall(r"pages_per_s=([\d.]+)", output)[-1]), ended - started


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
    speeds, times = [], []
    for _ in range(arguments.pairs):
        theirs, their_time = timed_run(arguments.folder, stock)
        ours, our_time = timed_run(arguments.folder, _CRAWL, before=_TRAIN)
        speeds.append(ours / theirs)
        times.append(our_time / their_time)
        print(
            f"stock {theirs:.0f} pages/s, {their_time:.1f} s in all;"
            f" focuscrawl {ours:.0f} pages/s, {our_time:.1f} s",
            flush=True,
        )
    speed, whole = statistics.median(speeds), statistics.median(times)
    print(f"median: {speed:.2f} times the pages a second, in {whole:.2f} of the time")
    for measure in (seconds_for_help, seconds_to_first_request):
        print(f"{measure.__name__}: {statistics.median(measure() for _ in range(_STARTS)):.2f}")


if __name__ == "__main__":
    main()
