"""The fields of a record and their types, for the formats that declare their columns first."""

from typing import Any

Record = dict[str, Any]
Columns = dict[str, type]  # `list` is a list of strings

FIELDS: Columns = {
    "url": str,
    "title": str,
    "text": str,
    "score": float,
    "language": str,
    "fetched_at": str,
    "parent": str,
    "anchor": str,
    "depth": int,
    "description": str,
    "published": str,
    "author": str,
    "canonical_url": str,
    "license": str,
    "opt_out": list,
    "content_type": str,
    "word_count": int,
    "content_hash": str,
    "key_terms": list,
    "category": str,
    "other_urls": list,
    "model": str,
}


def columns(annotated: bool, incremental: bool) -> Columns:
    found = dict(FIELDS)
    if annotated:
        found["conllu"] = str
    if incremental:
        found["deleted"] = bool
    return found
