"""Small made-up webs in memory, and crawls over them."""

from focuscrawl.evaluation.replay import replay
from focuscrawl.focus import FocusOptions
from focuscrawl.records import Link, Page
from focuscrawl.topic.model import keyword_topic
from focuscrawl.topic.training.fit import Example, train
from tests.support.pages import KEYWORDS, prose

BIRDS = keyword_topic(KEYWORDS.split(", "))


def url(name):
    return name if name.startswith("http") else f"http://site.test/{name}"


def link(name, anchor="more", **more):
    return Link(url(name), anchor, **more)


def page(name, about, *links, **more):
    """`about` is "birds", "cars" or the text itself. A link is a name, or a Link."""
    text = prose(name, about) if about in ("birds", "cars") else about
    links = tuple(link(one) if isinstance(one, str) else one for one in links)
    return Page(url(name), text=text, links=links, **{"language": "en", **more})


def chain(prefix, length, *last_links):
    """Off-topic pages, each leading to the next."""
    names = [f"{prefix}{number}" for number in range(1, length + 1)]
    onward = [[name] for name in names[1:]] + [last_links]
    return [page(name, "cars", *links) for name, links in zip(names, onward, strict=True)]


def trained_birds():
    kinds = [("birds", True), ("cars", False)]
    examples = [Example(page(f"e{n}", about), on) for about, on in kinds for n in range(8)]
    return train(examples, "birds")[0]


class Crawl:
    """Starts from the first page. `redirects` maps names to names."""

    def __init__(self, pages, topic=BIRDS, seeds=1, redirects=(), **options):
        web = {one.url: one for one in pages} | {url(a): url(b) for a, b in dict(redirects).items()}
        starts = [one.url for one in pages[:seeds]]
        self.result = replay(topic, FocusOptions(**options), starts, web.get)
        self.ranker = self.result.ranker
        self.fetched = [one.removeprefix(url("")) for one in self.result.urls]
        self.scores = dict(zip(self.fetched, self.result.scores, strict=True))
        self.exported = {name for name, score in self.scores.items() if score >= topic.threshold}
