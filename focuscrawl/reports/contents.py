"""What a job's pages hold and where they came from: the tables of the report."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from focuscrawl.job.corpus import Selection, StoredPage, condition, get_pages, timestamp
from focuscrawl.job.store import Job
from focuscrawl.text.keyterms import corpus_key_terms

_SITES, _HUBS = 11, 7  # the two tables stand side by side, equally tall
KEY_TERM_SAMPLE = 500
_KEY_TERMS = 36
_SAMPLES = 5
_BATCH = 2000


class SiteCount(NamedTuple):
    name: str
    exported: int
    fetched: int


class Hub(NamedTuple):
    url: str
    title: str
    exported: int  # pages that it links to


@dataclass(slots=True)
class Corpus:
    """Totals over the exported pages."""

    ids: set[int] = field(default_factory=set)
    words: int = 0
    sites: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    content_types: Counter[str] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)
    licences: Counter[str] = field(default_factory=Counter)
    opt_outs: Counter[str] = field(default_factory=Counter)
    opted_out: int = 0  # pages with any such signal
    first_fetched: str | None = None
    last_fetched: str | None = None


def survey(job: Job) -> Corpus:
    corpus = Corpus()
    times = []
    columns = "id, word_count, site, language, content_type, category, fetched_at, metadata"
    for page, words, site, language, kind, category, fetched_at, metadata in _exported(
        job, columns
    ):
        declared = json.loads(metadata)
        corpus.ids.add(page)
        corpus.words += words
        corpus.sites[site] += 1
        corpus.languages["not identified" if language == "und" else language] += 1
        corpus.content_types[kind] += 1
        corpus.categories.update([category] if category else [])
        corpus.licences[declared.get("license") or "none declared"] += 1
        corpus.opt_outs.update(declared.get("opt_out", ()))
        corpus.opted_out += bool(declared.get("opt_out"))
        times.append(fetched_at)
    if times:
        corpus.first_fetched, corpus.last_fetched = timestamp(min(times)), timestamp(max(times))
    return corpus


def _exported(job: Job, columns: str) -> Iterator[tuple[Any, ...]]:
    where, parameters = condition(job, Selection())
    sql = f"SELECT seq, {columns} FROM pages WHERE seq > ? AND {where} ORDER BY seq LIMIT {_BATCH}"
    last = 0
    while rows := job.database.query(sql, last, *parameters):
        last = rows[-1][0]
        yield from (row[1:] for row in rows)


def best_sites(job: Job, corpus: Corpus) -> list[SiteCount]:
    best = corpus.sites.most_common(_SITES)
    sql = "SELECT site, count(*) FROM pages WHERE site = ANY(?) GROUP BY site"
    fetched = {row[0]: row[1] for row in job.database.query(sql, [site for site, _ in best])}
    return [SiteCount(site, count, fetched[site]) for site, count in best]


def best_hubs(job: Job, corpus: Corpus) -> list[Hub]:
    """The pages, relevant or not, that link to the most exported ones."""
    sql = "SELECT id, target FROM urls WHERE target IS NOT NULL"
    moved = {source: target for source, target in job.database.query(sql) if target in corpus.ids}
    sql = "SELECT id FROM pages WHERE duplicate_of IS NOT NULL OR noindex = 1 OR gone = 1"
    unlisted = {row[0] for row in job.database.query(sql)}
    counts = (
        (len(corpus.ids.intersection(map(moved.get, links, links)) - {page}), -page)
        for page, _, links in job.pages.links()
        if page not in unlisted
    )
    best = {-page: count for count, page in heapq.nlargest(_HUBS, counts) if count}
    pages = {page.id: page for page in get_pages(job, list(best))}
    return [Hub(pages[page].url, pages[page].title, count) for page, count in best.items()]


def key_terms(job: Job, corpus: Corpus) -> list[tuple[str, int]]:
    """From an even sample of the exported pages, with how many of those each is a key term of."""
    ids = sorted(corpus.ids)
    size = min(len(ids), KEY_TERM_SAMPLE)
    sample = [ids[at * len(ids) // size] for at in range(size)]
    pages = (page for at in range(0, size, 50) for page in get_pages(job, sample[at : at + 50]))
    return corpus_key_terms(((page.text, page.language) for page in pages), _KEY_TERMS)


def samples(job: Job) -> dict[str, list[StoredPage]]:
    """The best pages, and those nearest to the threshold on either side."""
    exported, parameters = condition(job, Selection())
    eligible, more = condition(job, Selection(threshold=0))
    unlabelled = "id NOT IN (SELECT page FROM labels WHERE kind = 'review')"

    def first(where: str, order: str, *values: Any) -> list[StoredPage]:
        sql = f"SELECT id FROM pages WHERE {where} ORDER BY score {order}, seq LIMIT {_SAMPLES}"
        ids = [row[0] for row in job.database.query(sql, *values)]
        return sorted(get_pages(job, ids), key=lambda page: ids.index(page.id))

    return {
        "best": first(exported, "DESC", *parameters),
        "just_in": first(f"{exported} AND {unlabelled}", "ASC", *parameters),
        "just_out": first(
            f"{eligible} AND {unlabelled} AND score < ?", "DESC", *more, job.metadata("threshold")
        ),
    }
