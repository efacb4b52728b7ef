"""An endless generated web behind a loopback proxy, and crawls of it, for measuring size."""

import asyncio
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

KEYWORDS = "bird, nest, feather, wing"
_SUBJECTS = ("bird nest feather wing beak flock", "engine brake tyre piston fuel clutch")
_FUNCTION_WORDS = ["the", "of", "and", "to", "in", "is", "that", "with", "for", "from", "was", "it"]
_WORDS, _LINKS = 300, 20
_PAGE_URL = re.compile(r"http://host\d+\.test/page/(\d+)")


class MadeWeb:
    """Page N is on host N % hosts, and every second page is about birds."""

    def __init__(self, hosts: int, pages: int = 10**7, latency: float = 0) -> None:
        self._hosts, self._pages, self._latency = hosts, pages, latency
        chance = random.Random(0)
        syllables = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
        made_up = ["".join(chance.choices(syllables, k=3)) for _ in range(20_000)]
        self._vocabulary = _FUNCTION_WORDS + made_up
        self._zipf = list(accumulate(1 / rank for rank in range(2, len(self._vocabulary) + 2)))
        self.first_request_at = 0.0
        self.served: list[tuple[float, int]] = []
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(
            asyncio.start_server(self._serve, "127.0.0.1", backlog=512)
        )
        self.proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def url(self, number: int) -> str:
        return f"http://host{number % self._hosts}.test/page/{number}"

    def speed(self, first: int = 0, last: int = -1) -> float:
        """Pages a second between two places in the order of serving."""
        last %= len(self.served)
        return (last - first) / (self.served[last][0] - self.served[first][0])

    def start_crawl(
        self, folder: Path, seeds: Iterable[int], *words: object, topic: str = ""
    ) -> subprocess.Popen[bytes]:
        seed_list = folder / "seeds.txt"
        if not seed_list.exists():
            seed_list.write_text("\n".join(map(self.url, seeds)))
        environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        command = [sys.executable, "-m", "focuscrawl", "crawl", "--seeds", str(seed_list)]
        command += ["--topic", topic] if topic else ["--keywords", KEYWORDS]
        return subprocess.Popen(
            [*command, *map(str, words)],
            env=environment | {"http_proxy": self.proxy, "https_proxy": self.proxy},
            stdout=subprocess.DEVNULL,
        )

    def page(self, number: int) -> bytes:
        chance = random.Random(number)
        words = chance.choices(self._vocabulary, cum_weights=self._zipf, k=_WORDS)
        words[::10] = chance.choices(_SUBJECTS[number % 2].split(), k=_WORDS // 10)
        targets = [(number + 2) % self._pages, *chance.sample(range(self._pages), _LINKS - 1)]
        links = "".join(
            f'<li><a href="{self.url(target)}">{chance.choice(_SUBJECTS[target % 2].split())}'
            f" {chance.choice(words)}</a>"
            for target in targets
        )
        head = f'<html lang="en"><title>{" ".join(words[:4])}</title>'
        return f"{head}<p>{' '.join(words)}.</p><ul>{links}</ul>".encode()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                url = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.first_request_at = self.first_request_at or time.monotonic()
                if self._latency:
                    await asyncio.sleep(self._latency)
                status, body = b"404 Not Found", b""
                if found := _PAGE_URL.fullmatch(url):
                    status, body = b"200 OK", self.page(int(found[1]))
                    self.served.append((time.monotonic(), int(found[1])))
                writer.write(
                    b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%s"
                    % (status, len(body), body)
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()
