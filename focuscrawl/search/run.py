"""Answering a query with ranked pages and their snippets."""

import heapq
import math
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.corpus import StoredPage, get_pages
from focuscrawl.job.statistics import page_scores
from focuscrawl.job.store import Job
from focuscrawl.search.highlight import Piece, snippet
from focuscrawl.search.index import discard, index_path, open_index
from focuscrawl.search.query import match_expression, phrases_of

IndexProgress = Callable[[int, int], None]  # pages indexed, pages to index

_TOPIC_BONUS = 0.25  # for a score of 1; the query's words matter more


@dataclass(frozen=True, slots=True)
class SearchHit:
    page: StoredPage
    exported: bool
    snippet: list[Piece]


@dataclass(frozen=True, slots=True)
class SearchResults:
    hits: list[SearchHit]
    total: int
    left_out: int  # matching pages that are not exported, when those were not asked for
    unindexed: int  # pages that there was no time to index; searching again goes on with them


def search(
    job: Job,
    query: str,
    limit: int = 10,
    off_topic: bool = False,
    seconds: float = math.inf,
    on_progress: IndexProgress = lambda done, total: None,
) -> SearchResults:
    """The pages that hold every word and phrase. At most `seconds` go to indexing."""
    matches, unindexed = _matches(job, query, seconds, on_progress)
    rows = page_scores(job, list(matches))
    wanted = [row for row in rows if off_topic or row[2]]
    worth = {page: matches[page] * (1 + _TOPIC_BONUS * score) for page, score, _ in wanted}
    best = heapq.nlargest(limit, wanted, key=lambda row: (worth[row[0]], -row[0]))
    pages = {page.id: page for page in get_pages(job, [row[0] for row in best])}
    hits = [_hit(pages[page], bool(exported), query) for page, _, exported in best]
    return SearchResults(hits, len(wanted), len(rows) - len(wanted), unindexed)


def _hit(page: StoredPage, exported: bool, query: str) -> SearchHit:
    phrases = phrases_of(query, page.language)
    return SearchHit(page, exported, snippet(page.text, page.language, phrases))


def _matches(
    job: Job, query: str, seconds: float, on_progress: IndexProgress
) -> tuple[dict[int, float], int]:
    path = index_path(job)

    def attempt() -> tuple[dict[int, float], int]:
        with open_index(path) as index:
            unindexed = index.update(job, seconds, on_progress)
            # A few words do not show their language, so each page's own is tried.
            by_expression = defaultdict(list)
            for language in index.languages():
                if phrases := phrases_of(query, language):
                    by_expression[match_expression(phrases)].append(language)
            found: dict[int, float] = {}
            for expression, languages in by_expression.items():
                found |= index.matches(expression, languages)
            return found, unindexed

    try:
        try:
            return attempt()
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise
            discard(path)
            return attempt()
    except (sqlite3.Error, OSError) as error:
        raise FocusCrawlError(
            f"Cannot use the search index {path} ({error}). Check that there is room and that"
            " you may write there. It is safe to delete."
        ) from error
