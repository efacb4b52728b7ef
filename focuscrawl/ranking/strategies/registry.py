"""The strategies by the names that `--strategy` takes."""

from focuscrawl.errors import FocusCrawlError
from focuscrawl.ranking.strategies.base import Strategy
from focuscrawl.ranking.strategies.baselines import Backlinks, BreadthFirst
from focuscrawl.ranking.strategies.context_graph import ContextGraph
from focuscrawl.ranking.strategies.hmm import Hmm
from focuscrawl.ranking.strategies.learning import OnlineLearning
from focuscrawl.ranking.strategies.ontology import Ontology
from focuscrawl.ranking.strategies.vector_space import BestFirst, Ssrm, Ssvsm

STRATEGIES: dict[str, type[Strategy]] = {
    "learning": OnlineLearning,
    "breadth-first": BreadthFirst,
    "backlinks": Backlinks,
    "best-first": BestFirst,
    "ssrm": Ssrm,
    "ssvsm": Ssvsm,
    "ontology": Ontology,
    "context-graph": ContextGraph,
    "hmm": Hmm,
}


def strategy_named(name: str) -> type[Strategy]:
    if name not in STRATEGIES:
        raise FocusCrawlError(
            f"There is no strategy {name!r}. Choose from: {', '.join(STRATEGIES)}."
        )
    return STRATEGIES[name]
