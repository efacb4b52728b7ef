"""Learning the layers of `--strategy context-graph` from an earlier job's link graph."""

import random
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import numpy as np

from focuscrawl.config.options import CrawlOptions
from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.document import extract
from focuscrawl.extract.errors import Unreadable
from focuscrawl.job.frontier.url_record import digest, key_number
from focuscrawl.job.learning.labels import get_labels
from focuscrawl.job.pages.corpus import Selection, read_pages
from focuscrawl.job.store import Job, open_job
from focuscrawl.ranking.strategies.context_graph import LayerFeatures, on_page, pack_layers
from focuscrawl.ranking.strategies.paths import layers_of
from focuscrawl.topic.model import TopicModel

_PAGES = 2000
_LINKS_PER_PAGE = 5  # as examples of the links that lead to it, so that a menu cannot swamp them


def adopt_layers(job: Job, options: CrawlOptions, notify: Callable[[str], None]) -> None:
    """Keep them in the job, so that it resumes without the earlier one."""
    if not options.layers_from:
        return
    if options.strategy != "context-graph":
        raise FocusCrawlError("--layers-from is for one strategy. Add --strategy context-graph.")
    # A digest, because the location may hold a password.
    source = digest(options.layers_from)
    if job.metadata.layers_from != source:
        with open_job(options.layers_from) as earlier:
            layers = _learn(earlier, job.topic(), notify)
        with job.transaction():
            job.metadata.layers = layers
            job.metadata.layers_from = source


def _learn(earlier: Job, topic: TopicModel, notify: Callable[[str], None]) -> bytes:
    originals = (p for p in read_pages(earlier, Selection(everything=True)) if not p.duplicate_of)
    pages = [(page.id, page.score) for page in islice(originals, _PAGES)]
    notify(f"Layers: learning from the first {len(pages):,} pages of {earlier.name}.")
    places = {page_id: row for row, (page_id, _) in enumerate(pages)}
    rows = {key: places[page] for key, page in earlier.frontier.ids_by_key(list(places)).items()}
    # Its verdicts are better than the bare model's, but only if they are on this topic.
    same_topic = topic.fingerprint in earlier.topic_fingerprints()
    labels, threshold = get_labels(earlier), earlier.metadata.threshold or topic.threshold
    reader = LayerFeatures(topic)
    relevant = np.zeros(len(pages), bool)
    features, ends = [], []
    for row, (page_id, score) in enumerate(pages):
        response = earlier.pages.response(page_id)
        with suppress(Unreadable):
            page = extract(response.url, response.body, response.headers)
            if same_topic:
                relevant[row] = labels.get(page_id, score >= threshold)
            else:
                relevant[row] = topic.score_page(page) >= topic.threshold
            inner = {rows.get(key_number(link.url), row): link for link in page.links}
            inner.pop(row, None)
            features.append(on_page(reader.of(list(inner.values()), page.language), relevant[row]))
            ends += [(row, target) for target in inner]
    if not any(relevant[target] for _, target in ends):
        raise FocusCrawlError(
            f"No link in the job {earlier.name} leads to a page on this topic, so it has no layers"
            " to learn. Name another job, or leave out --layers-from."
        )
    sources, targets = np.array(ends).T
    kept = _a_few_to_each(targets.tolist())
    layers = layers_of(relevant, sources, targets)
    return pack_layers(np.concatenate(features)[kept], layers[targets[kept]])


def _a_few_to_each(targets: list[int]) -> list[int]:
    links_to: dict[int, list[int]] = {}
    for link, target in enumerate(targets):
        links_to.setdefault(target, []).append(link)
    sample = random.Random(0).sample
    return [
        link
        for links in links_to.values()
        for link in sample(links, min(len(links), _LINKS_PER_PAGE))
    ]
