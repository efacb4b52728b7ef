"""The strategies by the names that `--strategy` takes."""

from focuscrawl.errors import FocusCrawlError
from focuscrawl.focus.strategies.backlinks import Backlinks
from focuscrawl.focus.strategies.base import Strategy
from focuscrawl.focus.strategies.breadth_first import BreadthFirst
from focuscrawl.focus.strategies.context_graph import ContextGraph
from focuscrawl.focus.strategies.hmm import Hmm
from focuscrawl.focus.strategies.learning import Learning
from focuscrawl.focus.strategies.ontology import Ontology
from focuscrawl.focus.strategies.vector_space import BestFirst, Ssrm, Ssvsm

STRATEGIES: dict[str, type[Strategy]] = {
    "learning": Learning,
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
