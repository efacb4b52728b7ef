"""What some strategies cannot work without."""

from focuscrawl.errors import FocusCrawlError
from focuscrawl.ranking.interface import FocusOptions
from focuscrawl.topic.model import TopicModel


def check_needs(topic: TopicModel, options: FocusOptions) -> None:
    """Say what to add, if the chosen strategy lacks something."""
    name = options.strategy
    if name == "ontology" and not topic.taxonomy:
        raise FocusCrawlError(
            "The strategy ontology needs a topic from a taxonomy. Add --ontology FILE --concept X."
        )
    if name in ("ssrm", "ssvsm") and not options.wordnet:
        raise FocusCrawlError(
            f"The strategy {name} needs WordNet. Add --wordnet DIR, or install it: apt install"
            " wordnet-base, or python -m nltk.downloader wordnet."
        )
    if name in ("best-first", "ssrm", "ssvsm") and not any(
        weight > 0 for _, weight in topic.strongest_terms(1)
    ):
        raise FocusCrawlError(
            f"The strategy {name} needs the topic's words. Add --keywords or --topic."
        )
