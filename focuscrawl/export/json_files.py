"""Records as JSON lines, or as one JSON array."""

import json
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

# JSON allows these as they are, but some readers end a line at them, and terminals obey them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def json_line(record: dict[str, Any]) -> bytes:
    text = json.dumps(record, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def write_lines(file: BinaryIO, records: Iterable[dict[str, Any]]) -> None:
    for record in records:
        file.write(json_line(record) + b"\n")


def write_array(file: BinaryIO, records: Iterable[dict[str, Any]]) -> None:
    file.write(b"[")
    for number, record in enumerate(records):
        file.write((b",\n" if number else b"\n") + json_line(record))
    file.write(b"\n]\n")
