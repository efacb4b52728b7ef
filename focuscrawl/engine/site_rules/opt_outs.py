"""The opt-outs that an origin declares for its pages, in robots.txt and tdmrep.json."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.extract.metadata.declarations import Declarations
from focuscrawl.extract.metadata.directives import SITE_OPT_OUTS, TDM_RESERVATION, ordered_opt_outs
from focuscrawl.job.pages.opt_outs import set_opt_outs, stored_opt_outs
from focuscrawl.job.pages.storage import AnalysedPage, StoredResponse
from focuscrawl.job.store import Job
from focuscrawl.politeness.robots import Rules
from focuscrawl.politeness.tdmrep import is_reserved
from focuscrawl.records import Metadata

_TAG_NAMES = (b"tdm-reservation", b"content-usage", b"content-signal")


class SiteOptOuts(NamedTuple):
    robots: Rules
    tdm_rules: str

    def of(self, url: str) -> set[str]:
        reserved = {TDM_RESERVATION} if is_reserved(self.tdm_rules, url) else set()
        return self.robots.opt_outs(url) | reserved


def with_opt_outs(document: AnalysedPage, of_site: Iterable[str]) -> AnalysedPage:
    """Of `of_site`, only those count that a site can declare for its pages."""
    page = document.page
    opt_out = _combined(page.metadata, set(of_site))
    if opt_out == page.metadata.opt_out:
        return document
    return document._replace(page=replace(page, metadata=replace(page.metadata, opt_out=opt_out)))


def update_stored_pages(job: Job, origin_id: int, old: SiteOptOuts, new: SiteOptOuts) -> None:
    """Give an origin's pages what it now declares, and take back what it no longer does."""
    if not any(site.tdm_rules or site.robots.has_opt_outs for site in (old, new)):
        return
    changes = {}
    for page_id, url, stored in stored_opt_outs(job.database, origin_id):
        declared = new.of(url)
        kept = set(stored) - old.of(url) | declared
        if kept != set(stored):
            own = _own_declarations(job.pages.response(page_id))
            opt_out = ordered_opt_outs({*(kept - declared), *_combined(own, declared)})
            if set(opt_out) != set(stored):
                changes[page_id] = opt_out
    set_opt_outs(job.database, changes)


def _combined(own: Metadata, of_site: set[str]) -> tuple[str, ...]:
    """Any refusal counts, but a page's own word on TDM rights supersedes tdmrep.json."""
    overruled = {TDM_RESERVATION} if own.tdm_unreserved else set()
    return ordered_opt_outs({*own.opt_out, *(of_site & SITE_OPT_OUTS - overruled)})


def _own_declarations(response: StoredResponse) -> Metadata:
    """Few pages have such tags, and only those are parsed again."""
    url, body, headers, _ = response
    if any(map(body.lower().__contains__, _TAG_NAMES)):
        with suppress(Unreadable):
            return extract(url, body, headers).metadata
    return Declarations(headers).permissions()
