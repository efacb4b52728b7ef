"""Fit the weights of the main-text model, and write them into the package.

    python -m benchmarks.fit_main_text FOLDER

FOLDER holds pages.zip and articles.zip, as `benchmarks.main_text` describes them. The figures that
it prints are cross-validated: each page is judged by weights that were fitted without its site.
"""

import argparse
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks import main_text
from benchmarks.main_text import HEADERS, URL, Scorer, letters
from focuscrawl.extract.formats.sniffing import open_source
from focuscrawl.extract.html.blocks import Block, PageBlocks
from focuscrawl.extract.html.parser import parse_blocks
from focuscrawl.extract.maintext.block_features import Features
from focuscrawl.extract.maintext.regions import Regions
from focuscrawl.extract.maintext.selection import WEIGHTS, linear_judge, main_blocks
from focuscrawl.extract.metadata.declarations import Declarations
from focuscrawl.extract.output.layout import TextLayout, join
from focuscrawl.records import Limits
from focuscrawl.urls import resolve, site_of

FOLDS = 5
ARTICLE_WEIGHT = 7  # of all the blocks of one article at most, against 1 for a snippet


class LabelledPage(NamedTuple):
    parsed: PageBlocks
    regions: Regions
    truth: str
    fold: int


class Example(NamedTuple):
    features: Features
    is_content: bool
    weight: float
    fold: int


def read_pages(path: Path, suffix: str) -> Iterator[LabelledPage]:
    limits = Limits()
    with zipfile.ZipFile(path) as archive:
        for body, truth in main_text.pages_of(archive, suffix):
            source = open_source(URL, body, HEADERS["content-type"], limits)
            parsed = parse_blocks(source.text, limits.max_nesting)
            declared = Declarations(HEADERS, parsed)
            # The archives hold no URLs, but most pages name their own.
            url = resolve(declared.first("rel:canonical", "og:url"))
            fold = crc32(site_of(url).encode() if url else body) % FOLDS
            yield LabelledPage(parsed, Regions(parsed, declared), truth, fold)


def open_blocks(page: LabelledPage) -> list[tuple[str, Features]]:
    """The letters and features of each block that the rules leave to the model."""
    found = []

    def note(block: Block, features: Features) -> bool:
        found.append((letters(block.text), features))
        return False

    main_blocks(page.parsed, page.regions, note)
    return found


def snippet_examples(page: LabelledPage) -> Iterator[Example]:
    blocks, texts = open_blocks(page), [letters(block.text) for block in page.parsed.blocks]
    for key, is_content in (("with", True), ("without", False)):
        for snippet in filter(None, map(letters, json.loads(page.truth)[key])):
            found = [features for text, features in blocks if snippet in text]
            # A wanted snippet that stands in several blocks does not say which is wanted.
            if not is_content or sum(snippet in text for text in texts) == 1:
                yield from (Example(one, is_content, 1 / len(found), page.fold) for one in found)


def article_examples(page: LabelledPage) -> Iterator[Example]:
    article = letters(page.truth)
    # These labels leave out the lead, which we want.
    blocks = [
        (t, found) for t, found in open_blocks(page) if t[10:] and found["opening prose"] < 0.3
    ]
    total = 2000 + sum(len(text[:130]) for text, _ in blocks)
    for text, features in blocks:
        weight = ARTICLE_WEIGHT * len(text[:130]) / total
        yield Example(features, text[:60] in article, weight, page.fold)


def fit(examples: list[Example]) -> Features:
    features, labels, weights, _ = zip(*examples, strict=True)
    table = DictVectorizer(sparse=False)
    model = LogisticRegression(fit_intercept=False, max_iter=500)
    model.fit(table.fit_transform(features), labels, weights)
    return dict(zip(table.feature_names_, model.coef_[0].round(2).tolist(), strict=True))


def cross_validate(pages: list[LabelledPage], score: Scorer, by_fold: list[Features]) -> str:
    sums = defaultdict[str, float](float)
    for page in pages:
        judge = linear_judge(defaultdict(float, by_fold[page.fold]))
        blocks = main_blocks(page.parsed, page.regions, judge)
        main_text.add(sums, score(join(TextLayout(page.parsed).paragraphs(blocks)), "", page.truth))
    return main_text.summary(sums)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the main-text model.")
    parser.add_argument("folder", type=Path, help="the folder that holds the two archives")
    folder = parser.parse_args().folder
    pages = list(read_pages(folder / "pages.zip", ".json"))
    articles = list(read_pages(folder / "articles.zip", ".txt"))
    examples = [example for page in pages for example in snippet_examples(page)]
    examples += [example for page in articles for example in article_examples(page)]
    by_fold = [fit([one for one in examples if one.fold != fold]) for fold in range(FOLDS)]
    print(f"pages.zip: {cross_validate(pages, main_text.count_snippets, by_fold)}")
    print(f"articles.zip: {cross_validate(articles, main_text.count_four_grams, by_fold)}")
    weights = fit(examples)
    Path(str(WEIGHTS)).write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    print(f"Fitted {len(weights)} weights to {len(examples):,} blocks.")


if __name__ == "__main__":
    main()
