"""How well the main text and the date are found, and at what cost beside trafilatura.

    python -m benchmarks.main_text FOLDER [--trafilatura]

FOLDER holds two archives of pages (N.html). In pages.zip, from trafilatura's evaluation set, N.json
has snippets that the text must hold ("with") and must not ("without"), and the "date". In
articles.zip, from Zyte's article-extraction-benchmark, N.txt is the article's text; F1 is that of
the mean precision and mean recall of word 4-grams.
The model was fitted on these pages: `benchmarks.fit_main_text` gives its figures on unseen sites.
"""

import argparse
import json
import re
import time
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from focuscrawl.analysis.process import tune_gc
from focuscrawl.extract.document import extract

URL = "http://news.test/"
HEADERS = {"content-type": "text/html"}
WARM_UP = (
    "<p>Çok eski bir yanardağın eteğindeki köyde, ένα παλιό χωριό.".encode()
)  # loads the models

Reader = Callable[[bytes], tuple[str, str]]  # gives the text and the date
Sums = defaultdict[str, float]
Scorer = Callable[[str, str, str], dict[str, float]]


def pages_of(archive: zipfile.ZipFile, suffix: str) -> Iterator[tuple[bytes, str]]:
    for number in range(len(archive.namelist()) // 2):
        yield archive.read(f"{number}.html"), archive.read(f"{number}{suffix}").decode()


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def four_grams(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)))


def count_snippets(text: str, date: str, labels: str) -> dict[str, float]:
    truth, text = json.loads(labels), letters(text)
    kept = sum(letters(snippet) in text for snippet in truth["with"])
    extra = sum(snippet in text for snippet in filter(None, map(letters, truth["without"])))
    counts = {"kept": kept, "found": kept + extra, "wanted": len(truth["with"])}
    return counts | {"dated": bool(truth["date"]), "right": date[:10] == (truth["date"] or None)}


def count_four_grams(text: str, date: str, article: str) -> dict[str, float]:
    found, wanted = four_grams(text), four_grams(article)
    right = (found & wanted).total()
    return {"precision": right / found.total(), "recall": right / wanted.total()}


def add(sums: Sums, counts: dict[str, float]) -> None:
    for name, count in (counts | {"pages": 1}).items():
        sums[name] += count


def summary(sums: Sums) -> str:
    if sums["wanted"]:
        precision, recall = sums["kept"] / sums["found"], sums["kept"] / sums["wanted"]
    else:
        precision, recall = sums["precision"] / sums["pages"], sums["recall"] / sums["pages"]
    dates = f", dates {sums['right'] / sums['dated']:.3f}" if sums["right"] else ""
    f1 = 2 * precision * recall / (precision + recall)
    return f"precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}{dates}"


def measure(path: Path, suffix: str, score: Scorer, readers: dict[str, Reader]) -> None:
    """The readers take turns on each page, so that a busy machine slows them alike."""
    sums = {name: defaultdict[str, float](float) for name in readers}
    for read in readers.values():
        read(WARM_UP)
    tune_gc()  # as in a crawl, and for all readers alike
    with zipfile.ZipFile(path) as archive:
        for body, truth in pages_of(archive, suffix):
            for name, read in readers.items():
                started = time.process_time()
                text, date = read(body)
                add(
                    sums[name],
                    {"seconds": time.process_time() - started} | score(text, date, truth),
                )
    for name, counts in sums.items():
        cost = 1000 * counts["seconds"] / counts["pages"]
        print(f"{path.name}, {name}: {summary(counts)}, {cost:.1f} ms of CPU a page")


def read_page(body: bytes) -> tuple[str, str]:
    page = extract(URL, body, HEADERS)
    return page.text, page.metadata.published


def read_with_trafilatura(body: bytes) -> tuple[str, str]:
    """The text alone: finding the date too would cost it more."""
    import trafilatura

    return trafilatura.extract(body, include_comments=False) or "", ""


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure main text extraction.")
    parser.add_argument("folder", type=Path, help="the folder that holds the two archives")
    parser.add_argument("--trafilatura", action="store_true", help="measure it side by side")
    arguments = parser.parse_args()
    readers: dict[str, Reader] = {"focuscrawl": read_page}
    if arguments.trafilatura:
        readers["trafilatura"] = read_with_trafilatura
    measure(arguments.folder / "pages.zip", ".json", count_snippets, readers)
    measure(arguments.folder / "articles.zip", ".txt", count_four_grams, readers)


if __name__ == "__main__":
    main()
