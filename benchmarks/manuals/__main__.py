"""Crawls the manuals for each topic, from a sentence, and again breadth-first.

    make benchmark
    python -m benchmarks.manuals [TASK ...] [--keywords] [--extra "--wordnet off"]

found: the share of the topic's pages that were fetched, by the proxy's log.
f1: the exported pages against the labels; recall is over all of the topic's pages.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.manuals.web import ManualsWeb, unpack
from focuscrawl.demo.proxy import serving

_HERE = Path(__file__).parent
SPEC = tomllib.loads((_HERE / "tasks.toml").read_text("utf-8"))


class Scores(NamedTuple):
    found: float
    precision: float
    f1: float


def labelled(label: str) -> set[str]:
    lines = (_HERE / "labels.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {url for url, labels in rows if label in labels.split()}


def crawl(web: ManualsWeb, options: Sequence[str]) -> tuple[set[str], set[str]]:
    """The pages that the proxy served within the budget, and those of them that were exported."""
    with TemporaryDirectory() as folder, serving(web) as proxy:
        command = [sys.executable, "-m", "focuscrawl", "crawl", *options, "--delay", "0"]
        command += [f"--seeds={url}" for url in SPEC["seeds"]]
        output = Path(folder, "out.jsonl")
        command += [f"--max-pages={SPEC['budget']}", f"--job={folder}/job", "-o", str(output)]
        done = subprocess.run(command, env=proxy.environment(), capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{done.stderr}\nThe crawl failed: {shlex.join(command)}")
        exported = {json.loads(line)["url"] for line in output.read_bytes().splitlines()}
    served = [url for url in dict.fromkeys(proxy.requested) if url in web]
    fetched = set(served[: SPEC["budget"]])
    return fetched, exported & fetched


def score(name: str, fetched: set[str], exported: set[str]) -> Scores:
    wanted, reachable = labelled(name), SPEC["tasks"][name]["reachable"]
    counted = exported - labelled(f"maybe.{name}")
    right = len(counted & wanted)
    return Scores(
        len(fetched & wanted) / reachable,
        right / max(len(counted), 1),
        2 * right / (len(counted) + reachable),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=", ".join(SPEC["tasks"]))
    parser.add_argument("--keywords", action="store_true", help="use keywords, not the sentence")
    parser.add_argument("--extra", default="", help="further options for each crawl")
    parser.add_argument("--cache", type=Path, default=Path("build/manuals"), metavar="DIR")
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - SPEC["tasks"].keys():
        parser.error(f"no task {', '.join(sorted(unknown))}")
    unpack(arguments.cache)
    web = ManualsWeb(arguments.cache)
    if lost := [url for name in SPEC["tasks"] for url in labelled(name) if url not in web]:
        print(f"These packages lack {len(lost)} labelled pages, such as {lost[0]}.")
    print(f"{len(web):,} pages on six sites; {SPEC['budget']} fetches a crawl; model-labelled.\n")
    print(f"{'':12}{'focuscrawl':>30}{'breadth-first':>30}")
    print(f"{'topic':12}", *(f"{name:>10}" for name in Scores._fields * 2), sep="")
    rows = []
    for name in arguments.tasks or SPEC["tasks"]:
        task = SPEC["tasks"][name]
        topic = (
            ["--keywords", task["keywords"]]
            if arguments.keywords
            else ["--topic", task["sentence"]]
        )
        options = [*topic, *shlex.split(arguments.extra)]
        focused = score(name, *crawl(web, options))
        rows.append(focused + score(name, *crawl(web, [*options, "--strategy", "breadth-first"])))
        _print_row(name, rows[-1])
    _print_row("mean", [mean(column) for column in zip(*rows, strict=True)])


def _print_row(name: str, figures: Sequence[float]) -> None:
    print(f"{name:12}", *(f"{figure:10.2f}" for figure in figures), sep="", flush=True)


if __name__ == "__main__":
    main()
