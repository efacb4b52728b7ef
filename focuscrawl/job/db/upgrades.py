"""The parts of a migration that SQL cannot do."""

from focuscrawl.job.db.database import Database
from focuscrawl.job.frontier.url_record import key_number
from focuscrawl.job.pages.duplicates import Duplicates

# The earlier formats have only the words.
_CAUSES = {
    "HTTP 404": "missing",
    "HTTP 410": "missing",
    "nothing else is left": "released",
    "it may sign out, delete or buy, and the crawl is signed in": "action",
    "a bot challenge": "challenge",
    "a demand to log in": "login",
    "a consent page": "consent",
    "a maintenance or overload notice": "maintenance",
    "HTTP 403": "forbidden",
    "a refusal (HTTP 405, 406, 412, 418 or 451)": "firewall",
    "HTTP 429": "rate_limit",
    "one text in place of many pages": "same_text",
    "a redirect away from the page": "redirect",
    "a not-found page with status 200": "soft_404",
}
_HAD_A_SESSION_ID = " OR ".join(["lower(url) LIKE ?"] * 3)


def upgrade_to_format_3(database: Database) -> None:
    _name_causes(database)
    _tell_more_apart(database)


def _name_causes(database: Database) -> None:
    database.execute_many(
        "UPDATE urls SET cause = ? WHERE reason = ?",
        [
            (_CAUSES[text], reason)
            for (reason,) in database.query("SELECT DISTINCT reason FROM urls")
            if (text := reason.removeprefix("it redirects to ")) in _CAUSES
        ],
    )


def _tell_more_apart(database: Database) -> None:
    """A URL's key keeps parameters such as "session_id", and pages that are alike are no copies."""
    rows = database.query(
        f"SELECT id, url, key FROM urls WHERE {_HAD_A_SESSION_ID}", "%sess%", "%sid=%", "%cfid%"
    )
    # The new keys only tell more URLs apart, so no two of them are equal.
    changes = [(new, url_id) for url_id, url, key in rows if (new := key_number(url)) != key]
    database.execute_many("UPDATE urls SET key = ? WHERE id = ?", changes)
    duplicates, now = Duplicates(database), database.now()
    for (page_id,) in database.query(
        "SELECT id FROM pages WHERE duplicate_of IS NOT NULL ORDER BY seq"
    ):
        duplicates.add_stored(page_id, now)
