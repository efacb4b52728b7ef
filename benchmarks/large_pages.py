"""The peak memory of a crawl, its analysis included, when each of 100 hosts sends a 9 MB page.

python -m benchmarks.large_pages [CRAWL OPTIONS]
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.made_web import MadeWeb

_HOSTS, _PAGE_BYTES = 100, 9_000_000


class LargeWeb(MadeWeb):
    def __init__(self) -> None:
        super().__init__(_HOSTS)
        texts = (MadeWeb.page(self, number) for number in range(6000))
        paragraphs = (b"<p>" + text.partition(b"<p>")[2].partition(b"<ul>")[0] for text in texts)
        self._text = b"".join(paragraphs)[:_PAGE_BYTES]
        assert len(self._text) == _PAGE_BYTES

    def page(self, number: int) -> bytes:
        return super().page(number) + self._text


def megabytes_with_children(pid: int) -> float:
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
    rows = [list(map(int, line.split())) for line in table.splitlines()]
    return sum(rss for own, parent, rss in rows if pid in (own, parent)) * 1024 / 1e6


def main() -> None:
    web, peak = LargeWeb(), 0.0
    with TemporaryDirectory() as name:
        words = ["--job", Path(name, "job"), "--max-depth=0", "--delay=0", *sys.argv[1:]]
        crawl = web.start_crawl(Path(name), range(_HOSTS), *words)
        while crawl.poll() is None:
            peak = max(peak, megabytes_with_children(crawl.pid))
            time.sleep(0.1)
        subprocess.run([sys.executable, "-m", "focuscrawl", "status", f"{name}/job"], check=True)
    print(f"Exit status {crawl.returncode}; {len(web.served)} pages served; peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
