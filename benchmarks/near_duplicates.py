"""How many copies the fingerprints miss, how many distinct pages they match, and their cost.

    python -m benchmarks.near_duplicates FOLDER [--show N]

FOLDER holds webs/*.zip, whose index.tsv gives each member's URL, labels and content type. Copies
are made from real pages. Matches among the real pages are checked by comparing their words: one
is false if over a tenth of either page's words are not in the other.
"""

import argparse
import random
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.extract.fingerprint import Fingerprint, fingerprint, near_duplicates
from focuscrawl.records import Page
from focuscrawl.text.analyser import term_counts

COPIES = 300  # of each kind, for each web


def read_web(archive: Path) -> Iterator[Page]:
    with zipfile.ZipFile(archive) as members:
        for number, row in enumerate(members.read("index.tsv").decode().splitlines()):
            url, _, content_type = row.split("\t")
            with suppress(Unreadable):
                yield extract(url, members.read(str(number)), {"content-type": content_type})


def with_counter(page: Page) -> Page:
    return replace(page, text=f"{page.text}\n\nYou are visitor 48213.")


def print_version(page: Page) -> Page:
    return replace(page, title=f"Print: {page.title}", text=f"Print this page\n\n{page.text}")


def edited(page: Page) -> Page:
    words = page.text.split()
    for index in random.Random(page.url).sample(range(len(words)), len(words) // 100):
        words[index] = "changed"
    return replace(page, text=" ".join(words))


KINDS: dict[str, Callable[[Page], Page]] = {
    "counter": with_counter,
    "print version": print_version,
    "1% of words changed": edited,
}


def found(a: Fingerprint, b: Fingerprint) -> bool:
    if a.content_hash == b.content_hash:
        return True
    return not set(a.bands).isdisjoint(b.bands) and near_duplicates(a.sketch, b.sketch)


def matches(pages: list[Page], prints: list[Fingerprint]) -> Iterator[tuple[Page, Page]]:
    """Each page that a crawl would drop, after the one that it would keep."""
    index: dict[int | str, list[int]] = defaultdict(list)
    for number, own in enumerate(prints):
        keys: list[int | str] = [own.content_hash, *own.bands]
        earlier = (other for key in keys for other in index[key] if found(own, prints[other]))
        if (original := next(earlier, None)) is not None:
            yield pages[original], pages[number]
        else:
            for key in keys:
                index[key].append(number)


def difference(a: Page, b: Page) -> float:
    first, second = Counter(a.text.split()), Counter(b.text.split())
    return max((x - y).total() / max(1, x.total()) for x, y in [(first, second), (second, first)])


def measure(archive: Path, show: int) -> None:
    started = time.process_time()
    pages, prints = [], []
    for page in read_web(archive):
        term_counts(page.text, page.language)
        prints.append(fingerprint(page))
        pages.append(replace(page, full_text="", links=()))
    cost = 1000 * (time.process_time() - started) / len(pages)
    print(f"{archive.stem}: {len(pages)} pages, {cost:.1f} ms of CPU each from zip to fingerprint")
    long_enough = [pair for pair in zip(pages, prints, strict=True) if pair[1].sketch]
    sample = random.Random(0).sample(long_enough, min(COPIES, len(long_enough)))
    for kind, copy in KINDS.items():
        missed = sum(not found(own, fingerprint(copy(page))) for page, own in sample)
        print(f"  {kind}: missed {missed} of {len(sample)}")
    pairs = sorted(matches(pages, prints), key=lambda pair: -difference(*pair))
    near = [(a, b) for a, b in pairs if a.text != b.text]
    print(
        f"  real pages: {len(pairs) - len(near)} exact matches, {len(near)} near, "
        f"{sum(difference(a, b) > 0.1 for a, b in near)} false"
    )
    for a, b in near[:show]:
        print(f"    {difference(a, b):.2f} {a.url} {a.title!r}\n         {b.url} {b.title!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure near-duplicate detection.")
    parser.add_argument("folder", type=Path, help="the folder that holds webs/")
    parser.add_argument("--show", type=int, default=0, help="list this many of the loosest matches")
    arguments = parser.parse_args()
    for archive in sorted((arguments.folder / "webs").glob("*.zip")):
        measure(archive, arguments.show)


if __name__ == "__main__":
    main()
