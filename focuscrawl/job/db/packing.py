"""Compact encodings of what a job stores for each page."""

import struct
import sys
from collections.abc import Sequence

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_COMPRESSOR = zstd.ZstdCompressor(level=1)


def compress(data: bytes) -> bytes:
    return bytes(_COMPRESSOR.compress(data, zstd.ZstdCompressor.FLUSH_FRAME))


def decompress(data: bytes) -> bytes:
    return bytes(zstd.decompress(data))


def pack_ids(ids: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(ids)}q", *ids)


def unpack_ids(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 8}q", data)
