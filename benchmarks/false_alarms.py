"""Every page that a guard keeps out of a whole breadth-first crawl of each test web.

    python -m benchmarks.false_alarms FOLDER [WEB ...] [--list]

FOLDER holds webs/*.zip, the tasks that give their seeds, and testweb.py, which serves them. A page
is kept out if it is a duplicate, or if the web has it and a guard has closed its URL. That is a
false alarm if it has content of its own: a line that no exported page has, nor two others that were
kept out; or a link to a page at another path that the crawl never heard of.
"""

import argparse
import json
import subprocess
import sys
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from benchmarks.webs import alias_key
from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.job.frontier.reasons import Cause
from focuscrawl.job.frontier.url_record import State
from focuscrawl.job.pages.corpus import Selection, read_pages
from focuscrawl.job.store import Job, open_job
from focuscrawl.records import Page
from focuscrawl.urls import resolve, split

_CRAWL = (
    "focuscrawl crawl --keywords {keywords} --seeds {seeds} --strategy breadth-first --delay 0"
    " --wordnet off --threshold 0 -o {out} --job "
)
_CLOSED = (State.DEAD, State.FAILED, State.TRAP, State.SKIPPED, State.BLOCKED, State.POSTPONED)


class KeptOut(NamedTuple):
    verdict: str
    url: str
    own: set[str]  # its lines, and its links to unknown pages


def kept_out(job: Job, archive: Path) -> list[KeptOut]:
    found, exported = [], set()
    with ZipFile(archive) as members:
        rows = [row.split("\t") for row in members.read("index.tsv").decode().splitlines()]
        served = {alias_key(url): n for n, row in enumerate(rows) if (url := resolve(row[0]))}
        for page in read_pages(job, Selection(everything=True)):
            served.pop(alias_key(page.url), None)
            if page.duplicate_of:
                found.append(KeptOut("duplicate", page.url, _lines(page.text)))
            else:
                exported |= _lines(page.text)
        for entry in (one for ids in job.frontier.batches() for one in job.frontier.get_many(ids)):
            number = served.get(alias_key(entry.url))
            if number is not None and entry.state in _CLOSED and entry.cause is not Cause.MISSING:
                lost = Page(entry.url)
                with suppress(Unreadable):
                    headers = {"content-type": rows[number][2]}
                    lost = extract(entry.url, members.read(str(number)), headers)
                links = (link.url for link in lost.links if alias_key(link.url) in served)
                links = (url for url in links if split(url)[2] != split(entry.url)[2])
                own = _lines(lost.text) | {url for url in links if not job.frontier.find(url)}
                found.append(KeptOut(f"{entry.state}: {entry.reason}", entry.url, own))
    counts = Counter(line for one in found for line in one.own if not resolve(line))
    shared = exported | {line for line, count in counts.items() if count > 2}
    return [one._replace(own=one.own - shared) for one in found]


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.splitlines()} - {""}


def measure(folder: Path, web: str, seeds: list[str], show: bool) -> None:
    with TemporaryDirectory() as scratch:
        # A task of its own, as one with example pages would take them off the web.
        task = {"web": str(folder / web), "seeds": seeds, "examples": False, "reachable": 1}
        task |= {"label": "any", "keywords": "any"}
        tasks = Path(scratch, "tasks.toml")
        tasks.write_text("[whole]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in task.items()))
        scorer = [sys.executable, str(folder / "testweb.py"), "--tasks", str(tasks), "run"]
        subprocess.run(
            [*scorer, "--command", f"{_CRAWL}{scratch}/job"], check=True, stdout=subprocess.DEVNULL
        )
        with open_job(f"{scratch}/job") as job:
            found, totals = sorted(kept_out(job, folder / web), key=str), job.counters.read()
    alarms = [one for one in found if one.own]
    print(
        f"{Path(web).stem}: {totals['fetched']:,} pages, {totals['state:probe']} checks,"
        f" {len(found)} kept out, {len(alarms)} with something of their own,"
        f" {len({item for one in alarms for item in one.own if resolve(item)})} lost behind them",
        dict(Counter(one.verdict for one in found)),
        flush=True,
    )
    for one in found if show else alarms:
        print(f"  {one.verdict}  {one.url}  {' | '.join(sorted(one.own))[:160]}")


def main() -> None:
    parser = argparse.ArgumentParser(description="List the pages that the guards keep out.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("webs", nargs="*", help="such as campus; all by default")
    parser.add_argument("--list", action="store_true", help="also those with nothing of their own")
    arguments = parser.parse_args()
    seeds: dict[str, list[str]] = {}
    for path in sorted(arguments.folder.glob("*.toml")):
        for task in tomllib.loads(path.read_text("utf-8")).values():
            seeds[task["web"]] = sorted({*seeds.get(task["web"], ()), *task["seeds"]})
    for web in sorted(seeds):
        if not arguments.webs or Path(web).stem in arguments.webs:
            measure(arguments.folder.resolve(), web, seeds[web], arguments.list)


if __name__ == "__main__":
    main()
