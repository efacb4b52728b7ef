"""Running the real commands in a scratch folder, with the made-up web as their proxy."""

import json
import os
import subprocess
import sys
from pathlib import Path

from focuscrawl.inputs.seeds import stream_seeds
from tests.support.forks import Fork
from tests.support.pages import KEYWORDS

CHECKOUT = Path(__file__).resolve().parents[2]


def read_seeds(file_or_url):
    return list(dict.fromkeys(stream_seeds(file_or_url)))


class Commands:
    """Each command is a fork (see forks.py), or with `fresh` a new interpreter."""

    def __init__(self, folder, proxy, fresh=False):
        self.folder = folder
        self.fresh = fresh or sys.platform != "linux"  # macOS's libraries crash in a fork
        self.job = str(folder / "job")
        self.environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        self.environment |= {"http_proxy": proxy, "https_proxy": proxy, "PYTHONPATH": str(CHECKOUT)}
        self.environment |= {"XDG_CACHE_HOME": str(folder / "cache"), "PYTHONUTF8": "1"}
        self.started = []

    def without_proxy(self):
        """For crawls of 127.0.0.x alone."""
        del self.environment["http_proxy"], self.environment["https_proxy"]

    def patch(self, code):
        """Run it in each Python process of the commands that follow, maybe after their imports."""
        (self.folder / "sitecustomize.py").write_text(code)
        self.environment["PYTHONPATH"] = os.pathsep.join([str(CHECKOUT), str(self.folder)])

    def run_first(self, code):
        """The same before any import, which takes new interpreters."""
        self.patch(code)
        self.fresh = True

    def start(self, *words, program="focuscrawl", **popen):
        command = [sys.executable, "-m", program, *map(str, words)]
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if self.fresh or popen.keys() - defaults.keys():
            process = subprocess.Popen(command, env=self.environment, text=True, **defaults | popen)
        else:
            process = Fork(command, self.environment, **defaults | popen)
        self.started.append(process)
        return process

    def wait(self, process, status=0):
        """Returns all that it printed. It must end with `status` and show no traceback."""
        output = "".join(part or "" for part in process.communicate(timeout=180))
        assert "Traceback" not in output, output
        assert process.returncode == status, output
        return output

    def run(self, *words, status=0, **popen):
        return self.wait(self.start(*words, **popen), status)

    def start_crawl(self, seeds, *words, keywords=KEYWORDS, **popen):
        """A crawl of `self.job` with no delay, into out.jsonl. Later words override these."""
        seeds = [seeds] if isinstance(seeds, str) else seeds
        given = [word for url in seeds for word in ("--seeds", url)]
        given += ["--keywords", keywords] if keywords else []
        usual = ["--job", self.job, "--delay", 0, "--wordnet", "off", "-o", "out.jsonl"]
        return self.start("crawl", *given, *usual, *words, **popen)

    def crawl(self, seeds, *words, status=0, **options):
        return self.wait(self.start_crawl(seeds, *words, **options), status)

    def scrapy(self, *words, status=0):
        """`scrapy crawl focused ...` in the checkout."""
        return self.run("crawl", "focused", *words, program="scrapy", cwd=CHECKOUT, status=status)

    def records(self, name="out.jsonl"):
        return [json.loads(line) for line in (self.folder / name).read_bytes().splitlines()]

    def exported(self, name="out.jsonl"):
        return sorted(record["url"] for record in self.records(name))

    def fate(self, url):
        """The URL's state in the job, and the reason for it."""
        from focuscrawl.job.store import open_job

        with open_job(self.job) as job:
            entry = job.frontier.find(url)
            return entry and (entry.state.value, entry.reason)

    def stop_all(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()
