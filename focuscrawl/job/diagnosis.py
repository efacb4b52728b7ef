"""Why a crawl got little: each cause with its remedy, as every command shows it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from focuscrawl.job.corpus import Selection, count_pages
from focuscrawl.job.store import Job
from focuscrawl.job.walls import Wall
from focuscrawl.job.yields import DRY_YIELD, RECENT_PAGES, best_pages, recent_yield

_NAMED_HOSTS = 3
_BEST_SHOWN = 5
_FEW_PAGES = 10
_NOTABLE_SHARE = 0.05
_NOTABLE_WASTE = 0.25
_LATER = "Nothing stored is lost: run the same command later."
_WALL_REMEDIES = {
    Wall.CHALLENGE: "focuscrawl solves no challenges. Try again later with a longer --delay,"
    " or ask the site's owner to let it in.",
    Wall.LOGIN: "Sign in with a browser, save its cookies, and run again with --cookies FILE.",
    Wall.CONSENT: "Answer it in a browser, save its cookies, and run again with --cookies FILE.",
    Wall.FORBIDDEN: "Try again later with a longer --delay, or with --cookies FILE if the pages"
    " need a login.",
    Wall.RATE_LIMIT: "Try again later with a longer --delay.",
    Wall.SAME_TEXT: "It looks like a wall. Run again later; if a browser shows a login or consent"
    " page there, give --cookies FILE.",
    Wall.SOFT_404: "They count as dead links; check the seeds if any is among them.",
}


@dataclass(frozen=True, slots=True)
class Finding:
    cause: str  # a fixed word, for scripts
    message: str
    remedy: str
    count: int = 0  # of the pages or URLs that it concerns
    hosts: list[str] = field(default_factory=list)  # the most affected

    def sentence(self) -> str:
        return f"{self.message} {self.remedy}"


@dataclass(frozen=True, slots=True)
class Totals:
    """What the checks share."""

    fetched: int
    relevant: int
    counters: Counter[str]


def diagnose(job: Job, relevant: int | None = None) -> list[Finding]:
    """`relevant` is the size of an export, if the caller has counted it."""
    counters = job.counters.read()
    totals = Totals(
        counters["fetched"], count_pages(job) if relevant is None else relevant, counters
    )
    return [finding for check in CHECKS for finding in check(job, totals)]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def on_hosts(cause: str, message: str, remedy: str, by_host: dict[str, int], noun: str) -> Finding:
    """`message` follows words such as "3 pages on a.test and b.test"."""
    hosts, total = sorted(by_host, key=lambda host: -by_host[host]), sum(by_host.values())
    names = hosts[:_NAMED_HOSTS]
    if others := len(hosts) - len(names):
        names.append(counted(others, "other host"))
    place = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    message = f"{counted(total, noun)} on {place} {message}"
    return Finding(cause, message, remedy, total, hosts[:_NAMED_HOSTS])


def _walls(job: Job, totals: Totals) -> Iterator[Finding]:
    for wall, by_host in job.walls.refusals().items():
        count = sum(by_host.values())
        is_notable = count >= _NOTABLE_SHARE * totals.fetched
        if is_notable or (count >= _FEW_PAGES and wall is not Wall.SOFT_404):
            remedy = _WALL_REMEDIES.get(wall, _LATER)
            if wall is Wall.LOGIN and job.metadata("signed_in"):
                remedy = "The sign-in given was not accepted, or has expired: give fresh --cookies."
            yield on_hosts(wall.value, f"answered with {wall.reason}.", remedy, by_host, "URL")


def _contact(job: Job, totals: Totals) -> Iterator[Finding]:
    names = ("status:403", "status:429", "error:robots.txt: HTTP 429")
    count = sum(totals.counters[name] for name in names)
    if count and not job.metadata("has_contact", job.metadata("options", {}).get("contact")):
        yield Finding(
            "no_contact",
            f"{counted(count, 'request')} got a 403 or 429, and the user agent names no contact.",
            "Give --contact ADDRESS: some sites, such as Wikipedia, limit agents without one.",
            count,
        )


def _javascript(job: Job, totals: Totals) -> Iterator[Finding]:
    count = totals.counters["needs_javascript"]
    if count and count >= _NOTABLE_SHARE * totals.fetched:
        yield Finding(
            "javascript",
            f"{counted(count, 'page')} had no text without JavaScript.",
            "Crawl into a new job with --render auto.",
            count,
        )


def _languages(job: Job, totals: Totals) -> Iterator[Finding]:
    if languages := job.metadata("options", {}).get("languages"):
        lost = count_pages(job, Selection(any_language=True)) - totals.relevant
        if lost and 2 * lost >= totals.relevant:
            yield Finding(
                "language",
                f"The language filter ({', '.join(languages)}) left out"
                f" {counted(lost, 'relevant page')}.",
                "Widen --languages, or export with other --languages.",
                lost,
            )


def _waste(job: Job, totals: Totals) -> Iterator[Finding]:
    ((copies, hidden),) = job.database.query(
        "SELECT count(duplicate_of), coalesce(sum(noindex), 0) FROM pages"
    )
    wasted, share = copies + hidden, (copies + hidden) / max(totals.fetched, 1)
    if hidden and hidden == totals.fetched:
        yield Finding(
            "noindex",
            "Every page fetched asks not to be indexed (noindex), so none may be exported.",
            "Choose other seeds, or ask the site's owner to lift it.",
            hidden,
        )
    elif share >= _NOTABLE_WASTE and (wasted >= _FEW_PAGES or not totals.relevant):
        yield Finding(
            "wasted_fetches",
            f"{share:.0%} of the fetches were wasted: {counted(copies, 'duplicate')}, and"
            f" {counted(hidden, 'page')} marked noindex, which may not be exported.",
            "Leave out such URLs with --deny; `focuscrawl why` explains each.",
            wasted,
        )


def _closed_links(job: Job, totals: Totals) -> Iterator[Finding]:
    """A short crawl that ran out of links, because most of them could not be followed."""
    if totals.counters["state:waiting"] or not 0 < totals.fetched < _FEW_PAGES:
        return
    if (count := totals.counters["state:disallowed"]) > totals.fetched:
        remedy = "Choose other seeds, or ask the site's owner to allow `focuscrawl`."
        yield Finding("robots", f"robots.txt disallows {counted(count, 'URL')}.", remedy, count)
    count = totals.counters["state:out_of_scope"]
    if count > totals.fetched and job.metadata("options", {}).get("max_depth") is None:
        remedy = "Widen --scope or --allow, or narrow --deny."
        yield Finding("scope", f"The scope left out {counted(count, 'URL')}.", remedy, count)


def _nothing_relevant(job: Job, totals: Totals) -> Iterator[Finding]:
    if not totals.relevant and (best := best_pages(job, _BEST_SHOWN)):
        shown = "".join(f"\n  {score:.2f}  {url}" for score, url in best)
        lower = math.floor(best[-1][0] * 1000) / 1000
        yield Finding(
            "nothing_relevant",
            f"No page reached the threshold of {job.metadata('threshold'):g}. The best:{shown}",
            f"If these are right, export with --threshold {lower:g}, or label some with `focuscrawl"
            " review`. If not, use the words that the wanted pages use, or seeds nearer to them.",
        )


def _dried_up(job: Job, totals: Totals) -> Iterator[Finding]:
    share = recent_yield(job) if totals.relevant and totals.counters["state:waiting"] else None
    if share is not None and share < DRY_YIELD:
        yield Finding(
            "dried_up",
            f"The yield has dried up: {share:.0%} of the last {RECENT_PAGES} pages were relevant.",
            "New seeds will find more than a longer crawl. --min-yield stops at this point.",
        )


# In the order in which their findings are shown.
CHECKS: list[Callable[[Job, Totals], Iterator[Finding]]] = [
    _walls,
    _contact,
    _javascript,
    _languages,
    _waste,
    _closed_links,
    _nothing_relevant,
    _dried_up,
]
