"""Changing the opt-outs of stored pages, which their origin may declare after they were fetched."""

import json
from collections.abc import Iterator

from focuscrawl.job.db.database import Database


def stored_opt_outs(database: Database, origin_id: int) -> Iterator[tuple[int, str, list[str]]]:
    """The id, URL and opt-outs of each of an origin's pages."""
    sql = "SELECT id, pages.url, metadata FROM pages JOIN urls USING (id) WHERE origin = ?"
    for page_id, url, metadata in database.query(sql, origin_id):
        yield page_id, url, json.loads(metadata).get("opt_out", [])


def set_opt_outs(database: Database, opt_outs: dict[int, tuple[str, ...]]) -> None:
    """The pages count as changed, so that sinks and `export --since` send them again."""
    now = database.now()
    rows = database.query("SELECT id, metadata FROM pages WHERE id = ANY(?)", list(opt_outs))
    database.execute_many(
        "UPDATE pages SET metadata = ?, changed_at = ? WHERE id = ?",
        [
            (json.dumps(json.loads(metadata) | {"opt_out": opt_outs[page_id]}), now, page_id)
            for page_id, metadata in rows
        ],
    )
