"""Speed, memory and disk of a long crawl of a generated web. Linux only.

python -m benchmarks.size
python -m benchmarks.size --pages 5000 --hosts 1000 --latency 0.2 --delay 1
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.made_web import MadeWeb
from focuscrawl.job.store import open_job


class Sample(NamedTuple):
    pages: int
    at: float
    cpu_seconds: float
    megabytes: float


def sample(pid: int, pages: int) -> Sample:
    """Over the crawl and its analysis processes."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    rows = [
        Path(f"/proc/{p}/stat").read_text().rpartition(")")[2].split() for p in [pid, *children]
    ]
    ticks = sum(int(row[11]) + int(row[12]) for row in rows)
    resident = sum(int(row[21]) for row in rows) * os.sysconf("SC_PAGE_SIZE")
    return Sample(pages, time.monotonic(), ticks / os.sysconf("SC_CLK_TCK"), resident / 1e6)


def describe(name: str, samples: list[Sample]) -> None:
    first, last = samples[0], samples[-1]
    pages, seconds = last.pages - first.pages, last.at - first.at
    cpu = last.cpu_seconds - first.cpu_seconds
    print(
        f"{name}: {pages / seconds:.0f} pages/s, {1000 * cpu / pages:.1f} ms of CPU a page,"
        f" {cpu / seconds:.2f} cores busy, at most {max(s.megabytes for s in samples):.0f} MB"
    )


def describe_disk(folder: Path) -> None:
    with open_job(folder) as job:
        totals = job.counters.read()
        sizes = job.database.query("SELECT name, sum(pgsize) FROM dbstat GROUP BY name")
    urls = sum(count for name, count in totals.items() if name.startswith("state:"))
    for_urls = sum(size for name, size in sizes if "urls" in name)
    for_pages = sum(
        size for name, size in sizes if any(t in name for t in ("pages", "contents", "marks"))
    )
    print(f"disk: {for_pages // totals['fetched']} bytes a page, {for_urls // urls} a URL")


def sampled_crawl(folder: Path, arguments: argparse.Namespace, pages: int) -> list[Sample]:
    """It is killed after so many pages, whatever its budget."""
    web, samples = MadeWeb(arguments.hosts, latency=arguments.latency), []
    limits = ["--max-pages", arguments.pages, "--delay", arguments.delay]
    with web.start_crawl(folder, range(0, 20, 2), "--job", folder / "job", *limits) as crawl:
        while len(web.served) < pages:
            if crawl.poll() is not None:
                raise SystemExit("The crawl ended early.")
            if web.served:
                samples.append(sample(crawl.pid, len(web.served)))
            time.sleep(0.5)
        crawl.kill()
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--hosts", type=int, default=2000)
    parser.add_argument("--latency", type=float, default=0)
    parser.add_argument("--delay", type=float, default=0)
    arguments = parser.parse_args()
    pages, tenth = arguments.pages, arguments.pages // 10
    with TemporaryDirectory() as name:
        samples = sampled_crawl(Path(name), arguments, pages)
        describe(f"first {tenth:,}", [s for s in samples if s.pages <= tenth])
        describe(f"last {tenth:,}", [s for s in samples if s.pages >= pages - tenth])
        describe(f"all {pages:,}", samples)
        describe_disk(Path(name, "job"))
    # A machine's speed drifts during a long crawl, and this shows by how much.
    with TemporaryDirectory() as name:
        describe(f"first {tenth:,} of a new job", sampled_crawl(Path(name), arguments, tenth))


if __name__ == "__main__":
    main()
