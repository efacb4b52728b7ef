"""How well the main text matches the article text of news pages.

    python -m benchmarks.main_text FOLDER [--precise] [--worst N]

FOLDER holds articles.zip: pages (N.html) and their text (N.txt), from Zyte's
article-extraction-benchmark. F1 is that of the mean precision and mean recall of word 4-grams.
"""

import argparse
import re
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from focuscrawl.extract.document import extract
from focuscrawl.extract.markdown import precise_text

URL = "http://news.test/article"
HEADERS = {"content-type": "text/html"}


class Score(NamedTuple):
    name: str
    precision: float
    recall: float
    seconds: float


def four_grams(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)))


def score_pages(archive: Path, read: Callable[[bytes], str]) -> list[Score]:
    scores = []
    with zipfile.ZipFile(archive) as pages:
        for name in (name for name in pages.namelist() if name.endswith(".html")):
            body = pages.read(name)
            started = time.process_time()
            text = read(body)
            seconds = time.process_time() - started
            found = four_grams(text)
            wanted = four_grams(pages.read(name.removesuffix("html") + "txt").decode())
            right = (found & wanted).total()
            scores.append(Score(name, right / found.total(), right / wanted.total(), seconds))
    return scores


def summary(scores: Sequence[Score]) -> str:
    precision = mean(score.precision for score in scores)
    recall = mean(score.recall for score in scores)
    return (
        f"{len(scores)} pages: precision {precision:.3f}, recall {recall:.3f}, "
        f"F1 {2 * precision * recall / (precision + recall):.3f}, "
        f"{1000 * mean(score.seconds for score in scores):.1f} ms of CPU a page"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure main text extraction.")
    parser.add_argument("folder", type=Path, help="the folder that holds articles.zip")
    parser.add_argument("--precise", action="store_true", help="measure the precise text instead")
    parser.add_argument("--worst", type=int, default=0, help="list this many of the worst pages")
    arguments = parser.parse_args()

    def read(body: bytes) -> str:
        if arguments.precise:
            return precise_text(URL, body, HEADERS)
        return extract(URL, body, HEADERS).text

    scores = score_pages(arguments.folder / "articles.zip", read)
    print("all ", summary(scores))
    print("even", summary(scores[0::2]))
    print("odd ", summary(scores[1::2]))
    for score in sorted(scores, key=lambda s: s.precision * s.recall)[: arguments.worst]:
        print(f"{score.name}: precision {score.precision:.2f}, recall {score.recall:.2f}")


if __name__ == "__main__":
    main()
