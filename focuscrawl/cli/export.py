"""`focuscrawl export`."""

import argparse

from focuscrawl.config.options import parse_options
from focuscrawl.console.terminal import say, warn
from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.filters import exact_time, parse_period, parse_sites, parse_time
from focuscrawl.export.records import TEXTS
from focuscrawl.export.run import export
from focuscrawl.job.corpus import Selection, committed_time, count_pages, read_pages
from focuscrawl.job.store import Job, open_job
from focuscrawl.text.keyterms import corpus_key_terms

_KEY_TERMS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB", help="a job's folder or postgresql:// URL")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".jsonl, .json, .csv, .warc, .conllu (each may add .gz) or .parquet;"
        " by default JSON lines go to standard output",
    )
    add("--text", choices=TEXTS, default="main", help="which text a record holds (main)")
    add("--annotate", metavar="MODEL", help="add CoNLL-U from this spaCy model")
    add(
        "--key-terms",
        nargs="?",
        type=int,
        const=_KEY_TERMS,
        metavar="N",
        help=f"print the corpus's key terms, in place of its records ({_KEY_TERMS})",
    )
    filters = parser.add_argument_group("filters")
    add = filters.add_mutually_exclusive_group().add_argument
    add("--threshold", metavar="P", help="least score (the crawl's own)")
    add("--all", action="store_true", help="off-topic pages too, in any language")
    add = filters.add_argument
    add("--languages", metavar="CODES", help="such as el,en (the crawl's own)")
    add("--site", action="append", default=[], metavar="HOST", help="and its subdomains")
    add("--fetched", metavar="DATES", help="such as 2025-03, 2024..2025-06-30, 2024.. or 7d")
    add("--published", metavar="DATES", help="likewise, by the date that a page declares")
    add("--since", metavar="WHEN", help="only what has changed since then, and what to delete")


def run(arguments: argparse.Namespace) -> int:
    selection = _selection(arguments)
    if arguments.key_terms is not None and arguments.key_terms < 1:
        raise FocusCrawlError(f"--key-terms takes a number, 1 or more, not {arguments.key_terms}.")
    if arguments.key_terms and arguments.output == "-":
        raise FocusCrawlError("--key-terms prints to standard output. Give -o a file.")
    with open_job(arguments.job) as job:
        if arguments.output is not None or not arguments.key_terms:
            _export(job, selection, arguments)
        if arguments.key_terms:
            texts = ((page.text, page.language) for page in read_pages(job, selection))
            for term, pages in corpus_key_terms(texts, arguments.key_terms):
                say(f"{pages}\t{term}")
    return 0


def _selection(arguments: argparse.Namespace) -> Selection:
    options = parse_options({"threshold": arguments.threshold, "languages": arguments.languages})
    fetched, published, since = arguments.fetched, arguments.published, arguments.since
    return Selection(
        threshold=0 if arguments.all else options.threshold,
        languages=options.languages,
        any_language=arguments.all,
        sites=parse_sites(arguments.site),
        fetched=None if fetched is None else parse_period(fetched, "--fetched"),
        published=None if published is None else parse_period(published, "--published"),
        changed_since=None if since is None else parse_time(since, "--since"),
    )


def _export(job: Job, selection: Selection, arguments: argparse.Namespace) -> None:
    target = "-" if arguments.output is None else arguments.output
    began = committed_time(job)
    written = export(
        job, target, selection, text=arguments.text, annotate=arguments.annotate, notify=warn
    )
    if target != "-" or selection.changed_since is not None:
        where = "standard output" if target == "-" else target
        warn(f"Wrote {written:,} page{'' if written == 1 else 's'} to {where}.")
        warn(f"For what changes from now on, use --since {exact_time(began)}")
    if not written and selection.changed_since is None:
        available = count_pages(job, Selection(threshold=0, any_language=True))
        warn(f"No page was selected. With --all and no other filter, there are {available:,}.")
