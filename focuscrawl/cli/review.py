"""`focuscrawl review`: label pages in the browser, and retrain; or do both without one."""

import argparse
from contextlib import suppress
from pathlib import Path

from focuscrawl.cli import teaching
from focuscrawl.cli.inspecting import add_job_argument, output_file
from focuscrawl.console.terminal import say, warn
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.audit import keep_old_sample, remove_bad_pages
from focuscrawl.job.labels import get_labels
from focuscrawl.job.store import Job, open_job
from focuscrawl.review.label_files import import_labels, write_labels
from focuscrawl.review.launch import open_browser
from focuscrawl.review.retrain import retrain
from focuscrawl.topic.file import topic_to_bytes
from focuscrawl.topic.model import TopicModel

_PAGES_PER_NOTICE = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_argument(parser)
    page = parser.add_argument_group("the page")
    page.add_argument("--audit", action="store_true", help="start on the random sample")
    page.add_argument("--port", type=int, default=0, metavar="N", help="a free one by default")
    page.add_argument("--no-browser", action="store_true", help="only print the page's address")
    steps = parser.add_argument_group("instead of the page, in this order")
    steps.add_argument("--import-labels", metavar="FILE", help="a table with url and label columns")
    steps.add_argument("--remove-bad", action="store_true", help="label what an audit found bad")
    teaching.add_arguments(steps)
    steps.add_argument("--retrain", action="store_true", help="retrain and judge the pages again")
    steps.add_argument("--export-labels", metavar="FILE", help="CSV or .jsonl, as train reads them")
    steps.add_argument("--save-model", metavar="FILE", help="write the job's model")
    steps.add_argument(
        "--model", type=int, metavar="N", help="which to save: 1 is the first (the latest)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.model is not None and not arguments.save_model:
        raise FocusCrawlError("--model says which model --save-model writes. Give that too.")
    files = (arguments.import_labels, arguments.export_labels, arguments.save_model)
    with open_job(arguments.job) as job:
        job.topic()  # fails for a job that has not started
        keep_old_sample(job)
        has_steps = arguments.retrain or arguments.remove_bad or teaching.is_wanted(arguments)
        if has_steps or any(name is not None for name in files):
            return _run_steps(job, arguments)
    _serve(arguments)
    return 0


def _run_steps(job: Job, arguments: argparse.Namespace) -> int:
    source, labels, model = arguments.import_labels, arguments.export_labels, arguments.save_model
    as_json = _is_json(labels or "")
    labels_file = None if labels is None else output_file(labels, source)
    model_file = None if model is None else output_file(model, source, labels)
    notify = warn if any(file and not file.path for file in (labels_file, model_file)) else say
    if source is not None:
        notify(import_labels(job, source))
    if arguments.remove_bad:
        notify(remove_bad_pages(job))
    status = teaching.run(job, arguments, notify)
    if arguments.retrain:
        notify(retrain(arguments.job, _progress).message)
    if labels_file:
        if not get_labels(job):
            raise FocusCrawlError("There are no labels to export. Label some pages first.")
        with labels_file.open() as file:
            count = write_labels(job, file, as_json)
        notify(f"Wrote {count:,} label{'s' * (count != 1)} to {labels}.")
    if model_file:
        topic = _numbered_topic(job, arguments.model)
        with model_file.open() as file:
            file.write(topic_to_bytes(topic))
        notify(f"Wrote the model {topic.fingerprint} to {model}.")
    return status


def _is_json(name: str) -> bool:
    suffix = Path(name).suffix.lower()
    if suffix not in ("", ".csv", ".jsonl", ".ndjson"):
        raise FocusCrawlError(f"Cannot tell a format from {name}. End it with .csv or .jsonl.")
    return suffix in (".jsonl", ".ndjson")


def _progress(done: int, total: int) -> None:
    if done and not done % _PAGES_PER_NOTICE:
        warn(f"Judged {done:,} of {total:,} pages again.")


def _numbered_topic(job: Job, number: int | None) -> TopicModel:
    count = len(job.topic_fingerprints())
    if number is not None and not 1 <= number <= count:
        raise FocusCrawlError(f"The job has no model {number}: its latest is number {count}.")
    return job.topic((number or count) - 1)


def _serve(arguments: argparse.Namespace) -> None:
    from focuscrawl.review.server import ReviewServer

    server = ReviewServer(arguments.job, arguments.port)
    address = server.address + ("#audit" if arguments.audit else "")
    say(f"Review is at {address}")
    say("Each label is saved at once. Ctrl-C stops it.")
    if not arguments.no_browser:
        open_browser(address)
    with suppress(KeyboardInterrupt):
        server.serve()
    if server.session.retraining.running:
        warn("Retraining was cut short. Finish it with --retrain, or resume the crawl.")
