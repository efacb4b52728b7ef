"""One export, from a job to a file."""

import sys
from pathlib import Path

from focuscrawl.files import check_writable, replacing
from focuscrawl.job.corpus import Selection, read_pages
from focuscrawl.job.store import Job
from focuscrawl.output.export.json_files import json_line


def check_output(target: str) -> None:
    if target != "-":
        check_writable(Path(target))


def export(job: Job, target: str, selection: Selection = Selection()) -> int:
    lines = (json_line(page.record()) + b"\n" for page in read_pages(job, selection))
    if target == "-":
        return sum(bool(sys.stdout.buffer.write(line)) for line in lines)
    with replacing(Path(target)) as scratch, scratch.open("wb") as file:
        return sum(bool(file.write(line)) for line in lines)
