"""Taking a site's secrets out of its responses, however they are spelt."""

import codecs
import html
import re
from base64 import b64encode
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

_REDACTED = b"REDACTED"
_FORMER_SECRETS = 100  # Some sites renew a cookie with every response.
_ESCAPE = re.compile(
    rb"%(?:25){0,3}([0-9A-Fa-f]{2})|\\{1,4}(?:u([0-9A-Fa-f]{4})|x([0-9A-Fa-f]{2})|([/\"']))"
    rb"|&(?:amp;)?(#?\w{2,8};)"
)
# Forms and the two alphabets of Base64 exchange these.
_ALIKE = bytes.maketrans(b"+-_", b"  /")


class Redactor:
    """Knows a site's current secrets, and those that came last before them."""

    def __init__(self) -> None:
        self._forms: OrderedDict[str, set[bytes]] = OrderedDict()

    def learn(self, secrets: Collection[str], but: Iterable[str] = ()) -> None:
        for secret in secrets:
            self._forms[secret] = self._forms.pop(secret, set()) or set(_encodings(secret))
        for public in self._forms.keys() & but:
            del self._forms[public]
        while len(self._forms) > len(secrets) + _FORMER_SECRETS:
            self._forms.popitem(last=False)

    def redact(self, data: bytes) -> bytes:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = data.decode("utf-16", "replace").encode()
            clean = self.redact(text)
            return data if clean == text else clean.decode(errors="replace").encode("utf-16")
        # As it stands too: in "100%ab12…" an escape would swallow the secret's beginning.
        spans = self._find(data)
        if (plain := _ESCAPE.sub(_unescape, data)) != data and (found := self._find(plain)):
            spans += _before_unescaping(data, found)
        kept, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                kept += [data[done:start], _REDACTED]
            done = max(done, end)
        return b"".join([*kept, data[done:]]) if kept else data

    def _find(self, data: bytes) -> list[tuple[int, int]]:
        data, spans = _folded(data), []
        for form in set[bytes]().union(*self._forms.values()):
            end = 0
            while (start := data.find(form, end)) >= 0:
                spans.append((start, end := start + len(form)))
        return spans


def _encodings(secret: str) -> Iterator[bytes]:
    raw = secret.encode(errors="replace")
    yield _folded(raw)
    yield raw.hex().encode()
    yield _folded(b64encode(raw).rstrip(b"="))
    # Inside a longer Base64 text it may begin at any of three offsets; its ends blend with that.
    for offset in range(3):
        whole = b64encode(bytes(offset) + raw)
        yield _folded(whole[(offset * 4 + 2) // 3 : (offset + len(raw)) * 4 // 3])


def _folded(data: bytes) -> bytes:
    return data.lower().translate(_ALIKE)


def _unescape(escape: re.Match[bytes]) -> bytes:
    return _character(*escape.groups())


@lru_cache(4096)
def _character(
    byte: bytes | None, wide: bytes | None, narrow: bytes | None, mark: bytes | None, entity: bytes
) -> bytes:
    if byte:
        return bytes([int(byte, 16)])
    if code := wide or narrow:
        return chr(int(code, 16)).encode(errors="replace")
    return mark or html.unescape(f"&{entity.decode()}").encode()


def _before_unescaping(data: bytes, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where these spans of the unescaped data lie in the data itself."""
    places, saved = [], [0]
    for escape in _ESCAPE.finditer(data):
        places.append(escape.start() - saved[-1])
        saved.append(saved[-1] + len(escape[0]) - len(_unescape(escape)))
    return [
        (a + saved[bisect_left(places, a)], b + saved[bisect_left(places, b)]) for a, b in spans
    ]
