"""Records as Parquet."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from focuscrawl.export.fields import Columns, Record

# A row group is held in memory while it is written.
_GROUP_CHARACTERS = 4_000_000
_OTHER_FIELDS = 1000  # roughly their characters in a record


def write_parquet(file: BinaryIO, records: Iterable[Record], columns: Columns) -> None:
    import pyarrow as arrow
    from pyarrow import parquet

    types = {
        str: arrow.string(),
        float: arrow.float64(),
        int: arrow.int64(),
        bool: arrow.bool_(),
        list: arrow.list_(arrow.string()),
    }
    schema = arrow.schema([(name, types[kind]) for name, kind in columns.items()])
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(records):
            writer.write_table(arrow.Table.from_pylist(group, schema))


def _groups(records: Iterable[Record]) -> Iterator[list[Record]]:
    group: list[Record] = []
    size = 0
    for record in records:
        group.append(record)
        size += _OTHER_FIELDS + len(record.get("text", "")) + len(record.get("conllu") or "")
        if size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
