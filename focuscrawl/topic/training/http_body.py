"""An archived HTTP body, without its transfer and content codings, and whether it is whole.

warcio's reader knows one spelling of each header, and does not tell of a body that ends early.
Some crawlers store a decoded body under the headers that it came with, so a coding is undone only
where the bytes agree with the header.
"""

import re
import sys
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;[^\r\n]*)?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_TEXT = re.compile(rb"[^\x00-\x08\x0e-\x1a]*")
_SAMPLE = 512


class Body(NamedTuple):
    content: bytes
    complete: bool


def decode_body(stored: bytes, headers: Mapping[str, str], most: int) -> Body:
    """`headers` have lower-case names. No more than `most` bytes are unpacked."""
    transfer = _tokens(headers.get("transfer-encoding", ""))
    content, complete = stored, True
    if "chunked" in transfer and _CHUNK_SIZE.match(stored):
        content, complete = _join_chunks(stored)
    elif not transfer:
        lengths = _tokens(headers.get("content-length", ""))
        complete = not any(re.fullmatch(r"\d{1,18}", n) and int(n) > len(stored) for n in lengths)
    for coding in reversed(_tokens(headers.get("content-encoding", "")) + transfer):
        if coding in _DECODERS and content:
            content, has_ended = _unpack(content, coding, most)
            complete &= has_ended
    return Body(content[:most], complete)


def _tokens(value: str) -> list[str]:
    return re.findall(r"[^\s,]+", value.lower())


def _join_chunks(data: bytes) -> Body:
    joined, at = bytearray(), 0
    while header := _CHUNK_SIZE.match(data, at):
        if not (size := int(header[1], 16)):
            return Body(bytes(joined), True)
        at = min(header.end() + size, len(data))
        joined += data[header.end() : at]
        if not (end := _LINE_END.match(data, at)):
            break
        at = end.end()
    return Body(bytes(joined), False)


def _unpack(data: bytes, coding: str, most: int) -> Body:
    partly = None
    for decode in _DECODERS[coding]:
        try:
            body = decode(data, most)
        except (zlib.error, brotli.error, zstd.ZstdError):
            continue
        if body.complete:
            return body
        partly = partly or body
    if data.startswith(b"%PDF") or _TEXT.fullmatch(data[:_SAMPLE]):
        return Body(data, True)  # It was stored decoded.
    return partly or Body(b"", False)


def _frames(new: Callable[[], "zlib._Decompress"], magic: bytes, data: bytes, most: int) -> Body:
    """gzip and zstd allow several in a row."""
    content = bytearray()
    while True:
        decoder = new()
        content += decoder.decompress(data, most - len(content))
        data = decoder.unused_data
        has_more = bool(magic) and data.startswith(magic)
        if not (decoder.eof and has_more and len(content) < most):
            return Body(bytes(content), decoder.eof and not has_more)


def _brotli(data: bytes, most: int) -> Body:
    decoder = brotli.Decompressor()
    return Body(bytes(decoder.process(data, output_buffer_limit=most)), decoder.is_finished())


_GZIP = partial(_frames, partial(zlib.decompressobj, 31), b"\x1f\x8b")
_DECODERS: dict[str, list[Callable[[bytes, int], Body]]] = {
    "gzip": [_GZIP],
    "x-gzip": [_GZIP],
    # Servers send it with zlib's header, and without.
    "deflate": [partial(_frames, partial(zlib.decompressobj, bits), b"") for bits in (15, -15)],
    "br": [_brotli],
    "zstd": [partial(_frames, zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd")],  # type: ignore[arg-type]
}
