"""Every strategy's `found` on the test webs, from real crawls, as one Markdown table.

    python -m benchmarks.strategies FOLDER [--mode keywords] [--strategy NAME ...]

FOLDER holds the webs, tasks.toml and their scorer, testweb.py, which serves each web on loopback
and reads what was found from its own log. `focuscrawl` must be on PATH.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import mean

from focuscrawl.ranking.strategies.registry import STRATEGIES

OUTLINES = Path(__file__).with_name("outlines").resolve()
# The tasks that have an outline, and the concept to seek in it.
CONCEPTS = {
    "mammals": "Mammals",
    "medicine": "Medicine",
    "astronomy-far": "Astronomy",
    "courses": "Courses",
    "greek-calc": "Υπολογιστικά φύλλα",
}


def crawl(folder: Path, mode: str, strategy: str, task: str) -> float:
    extra = ["--strategy", strategy]
    if strategy == "ontology":
        extra += ["--ontology", str(OUTLINES / f"{task}.txt"), "--concept", CONCEPTS[task]]
    scorer = [sys.executable, str(folder / "testweb.py"), "run", task, "--mode", mode]
    done = subprocess.run([*scorer, f"--extra={shlex.join(extra)}"], capture_output=True, text=True)
    found = re.search(r"found=([\d.]+)", done.stdout)
    if done.returncode or not found:
        raise SystemExit(f"{done.stderr}\n{strategy} failed on {task}.")
    print(strategy, done.stdout.splitlines()[0], file=sys.stderr, flush=True)
    return float(found[1])


def table(results: Mapping[str, Mapping[str, float]], tasks: list[str]) -> str:
    """The best row first. A mean is left out unless the strategy ran on all of its tasks."""
    outlined = [task for task in tasks if task in CONCEPTS]

    def cell(found: Mapping[str, float], over: Iterable[str]) -> str:
        return f"{mean(map(found.__getitem__, over)):.2f}" if found.keys() >= set(over) else ""

    def standing(name: str) -> tuple[int, float]:
        return len(results[name]), mean(results[name].values())

    names = [f"{task}{'*' * (task in outlined)}" for task in tasks]
    rows = [["Strategy", "Mean", "Mean of *", *names], ["---"] * (len(tasks) + 3)]
    for name in sorted(results, key=standing, reverse=True):
        groups = [tasks, outlined, *([task] for task in tasks)]
        rows.append([f"`{name}`", *(cell(results[name], group) for group in groups)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description="Crawl the test webs with each strategy.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mode", choices=("examples", "keywords"), default="examples")
    parser.add_argument("--strategy", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    arguments = parser.parse_args()
    tasks = list(tomllib.loads((arguments.folder / "tasks.toml").read_text("utf-8")))
    results = {
        strategy: {
            task: crawl(arguments.folder, arguments.mode, strategy, task)
            for task in tasks
            if strategy != "ontology" or task in CONCEPTS
        }
        for strategy in arguments.strategy
    }
    print(table(results, tasks))


if __name__ == "__main__":
    main()
