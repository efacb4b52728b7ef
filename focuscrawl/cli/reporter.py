"""What a crawl tells its user, and the files that it leaves when it stops."""

import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scrapy.crawler import Crawler

from focuscrawl.cli.progress import Progress
from focuscrawl.cli.summary import summary_lines, summary_row
from focuscrawl.cli.terminal import printable, silence_stdout, warn
from focuscrawl.crawl.meta import run_ended, turn_taken
from focuscrawl.crawl.run import Run, run_of
from focuscrawl.errors import FocusCrawlError
from focuscrawl.files import check_writable
from focuscrawl.job.summary import summarise
from focuscrawl.output.export.run import check_output, export
from focuscrawl.steering.helm import Turn
from focuscrawl.steering.options import CrawlOptions
from focuscrawl.steering.stops import Stop
from focuscrawl.topic.file import save_topic


class Reporter:
    def __init__(self, crawler: Crawler, options: CrawlOptions) -> None:
        """Fails if a file that the crawl is to write could not be written."""
        self._crawler, self._options = crawler, options
        self._feeds = [str(uri) for uri in crawler.settings.getdict("FEEDS")]
        if options.output:
            inputs = [*options.seeds, options.job, options.ontology, options.save_model]
            check_output(options.output, inputs)
        for path in filter(None, [options.save_model, *map(_local_path, self._feeds)]):
            check_writable(Path(path))
        self._quiet = crawler.settings.getbool("FOCUS_QUIET")
        self._stream = sys.stderr if {options.output, *self._feeds} & _STDOUT else sys.stdout
        self._progress = None if self._quiet else Progress(self._stream, options.max_pages)
        self._outage: str | None = None
        crawler.signals.connect(self._show, turn_taken)
        crawler.signals.connect(self._conclude, run_ended)

    def tell(self, line: str) -> None:
        # A closed pipe or a full disk under the messages is no reason to stop crawling.
        with suppress(OSError):
            if not self._quiet:
                print(printable(line), file=self._stream, flush=True)

    def _show(self, turn: Turn) -> None:
        if turn.outage and not self._outage and not turn.stop:
            self.tell(f"The network seems to be down ({turn.outage}). Paused; no URL is lost.")
        elif self._outage and not turn.outage:
            self.tell("The network is back.")
        self._outage = turn.outage
        with suppress(OSError):
            if self._progress:
                self._progress.update(turn)

    def _conclude(self) -> None:
        run = run_of(self._crawler)
        assert run.stop
        if self._progress:
            self._progress.close()
        try:
            if run.stop.reason not in ("error", "nothing_fetched"):
                self._summarise(run, run.stop)
        except BrokenPipeError:
            silence_stdout()
        except FocusCrawlError as error:
            advice = "The job is whole: `focuscrawl export` writes its pages"
            run.stop = Stop("error", f"{error} {advice}", failed=True)
        if run.stop.failed:
            warn(f"focuscrawl: {run.stop.message[0].upper()}{run.stop.message[1:]}")

    def _summarise(self, run: Run, stop: Stop) -> None:
        job, options = run.helm.job, self._options
        summary = replace(summarise(job), stop=stop.reason, stop_message=stop.message)
        for name, count in summary.urls.items():
            self._crawler.stats.set_value(f"focus/{name}", count)
        for line in summary_lines(summary):
            self.tell(line)
        if stop.failed and not summary.fetched:
            return
        if options.save_model:
            save_topic(run.helm.learning.navigator.learned_topic(), Path(options.save_model))
            self.tell(summary_row("Model", options.save_model))
        if options.output:
            written = export(job, options.output, tell=self.tell)
            self.tell(summary_row("Results", f"{options.output} ({written:,} pages)"))
        elif self._feeds:
            self.tell(summary_row("Results", f"{', '.join(self._feeds)} (this run's pages)"))
        else:
            command = f"focuscrawl export {shlex.quote(job.name)} -o pages.jsonl"
            self.tell(summary_row("Results", f"run `{command}`"))


_STDOUT = {"-", "stdout:", "/dev/stdout"}


def _local_path(feed: str) -> str | None:
    path = feed.removeprefix("file://")
    return None if "://" in path or "%" in path or path in _STDOUT else path
