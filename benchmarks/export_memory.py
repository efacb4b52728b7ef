"""Export's peak memory and speed, at one size of job and at ten times that.

    python -m benchmarks.export_memory FOLDER [--pages N]

FOLDER holds webs/*.zip, whose index.tsv gives each member's URL, labels and content type. Real
pages from them are stored again and again under new URLs, as a crawl stores them, and each export
is the real command in a process of its own. Unix only.
"""

import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from focuscrawl.job.pages.storage import AnalysedPage, StoredResponse

SAMPLE = 200  # pages from each web
FORMATS = ("jsonl", "parquet", "warc.gz")


def sample(folder: Path) -> Iterator[StoredResponse]:
    for archive in sorted(folder.glob("webs/*.zip")):
        with zipfile.ZipFile(archive) as members:
            rows = list(enumerate(members.read("index.tsv").decode().splitlines()))
            for number, row in random.Random(0).sample(rows, min(SAMPLE, len(rows))):
                url, _, content_type = row.split("\t")
                headers = {"content-type": content_type}
                yield StoredResponse(url, members.read(str(number)), headers, 200)


def build_jobs(folder: Path, jobs: dict[int, Path]) -> None:
    from focuscrawl.analysis.page import Analysis, PageAnalyser
    from focuscrawl.focus import FocusOptions
    from focuscrawl.records import Limits
    from focuscrawl.topic.model import keyword_topic

    analyser = PageAnalyser(keyword_topic(["page"]), FocusOptions(), Limits())
    analyses = map(analyser.analyse, sample(folder))
    documents = [found.document for found in analyses if isinstance(found, Analysis)]
    for pages, location in jobs.items():
        fill_job(location, documents, pages)


def fill_job(location: Path, documents: list[AnalysedPage], pages: int) -> None:
    from focuscrawl.job.frontier.url_record import key_number
    from focuscrawl.job.store import open_job

    with open_job(location, create=True) as job, job.transaction():
        for number in range(pages):
            url = f"http://site{number % 100}.test/{number}"
            entry = job.frontier.create(url, key_number(url), depth=0)
            job.frontier.save([entry])
            document = documents[number % len(documents)]
            document = document._replace(page=replace(document.page, url=url))
            job.pages.store(entry.id, document, score=1, model="", links=[], now=time.time())


def measure(job: Path, output: Path) -> tuple[float, float]:
    """Peak resident memory in MiB, and seconds of CPU."""
    command = [sys.executable, "-m", "focuscrawl", "export", str(job), "-o", str(output)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(process.communicate()[1])
    output.unlink()
    unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * unit / 2**20, usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=1000, help="in the smaller job")
    parser.add_argument("--formats", nargs="+", default=FORMATS)
    arguments = parser.parse_args()
    few, many = arguments.pages, 10 * arguments.pages
    with tempfile.TemporaryDirectory() as scratch:
        jobs = {pages: Path(scratch, str(pages)) for pages in (few, many)}
        # Built elsewhere, because a child's peak memory starts from its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(build_jobs, (arguments.folder, jobs))
        print(f"| Format | MiB at {few:,} pages | MiB at {many:,} | Pages a CPU second |")
        print("|---|---|---|---|")
        for name in arguments.formats:
            output = Path(scratch, f"pages.{name}")
            small, _ = measure(jobs[few], output)
            large, seconds = measure(jobs[many], output)
            print(f"| `.{name}` | {small:.0f} | {large:.0f} | {many / seconds:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
