"""Every page that a guard keeps out of a whole breadth-first crawl of each test web.

    python -m benchmarks.false_alarms FOLDER [WEB ...] [--list]

FOLDER holds webs/*.zip, the tasks that give their seeds, and testweb.py, which serves them. A page
is kept out if the web has it and the job knows its URL, but gives no record for it, robots.txt and
`noindex` apart. It counts as a false alarm if it has a word or figure that the page exported in its
place lacks, or if there is no such page.
"""

import argparse
import json
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from benchmarks.webs import alias_key
from focuscrawl.job.corpus import Selection, read_pages
from focuscrawl.job.store import Job, open_job
from focuscrawl.job.url_record import State
from focuscrawl.urls import resolve

_CRAWL = (
    "focuscrawl crawl --keywords {keywords} --seeds {seeds} --strategy breadth-first --delay 0"
    " --wordnet off --threshold 0 -o {out} --job "
)
_NOT_BY_A_GUARD = (State.LISTING, State.REDIRECTED, State.DISALLOWED, State.PROBE)


class KeptOut(NamedTuple):
    verdict: str
    url: str
    own_words: set[str] | None  # None if no other page stands for it


def kept_out(job: Job, archive: Path) -> Iterator[KeptOut]:
    with ZipFile(archive) as members:
        rows = members.read("index.tsv").decode().splitlines()
    served = {alias_key(url) for row in rows if (url := resolve(row.partition("\t")[0]))}
    pages = {page.id: page for page in read_pages(job, Selection(everything=True))}
    served -= {alias_key(page.url) for page in pages.values()}
    for page in pages.values():
        if page.duplicate_of:
            original = pages[page.duplicate_of]
            own = set(page.text.split()) - set(original.text.split())
            yield KeptOut("duplicate", f"{page.url} of {original.url}", own)
    for ids in job.frontier.batches():
        for entry in job.frontier.get_many(ids):
            if entry.state not in _NOT_BY_A_GUARD and alias_key(entry.url) in served:
                yield KeptOut(f"{entry.state}: {entry.reason}", entry.url, None)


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
    alarms = [one for one in found if one.own_words != set()]
    print(
        f"{Path(web).stem}: {totals['fetched']:,} pages, {totals['state:probe']} checks,"
        f" {len(found)} kept out, {len(alarms)} false alarms",
        dict(Counter(one.verdict for one in found)),
        flush=True,
    )
    for one in found if show else alarms:
        print(f"  {one.verdict}  {one.url}  {' '.join(sorted(one.own_words or ()))[:100]}")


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
