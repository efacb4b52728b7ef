"""The parts of a migration that SQL cannot do."""

from focuscrawl.job.db.database import Database
from focuscrawl.job.frontier.url_record import key_number
from focuscrawl.job.pages.duplicates import Duplicates

_HAD_A_SESSION_ID = " OR ".join(["lower(url) LIKE ?"] * 3)


def upgrade_to_format_3(database: Database) -> None:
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
