"""The strategies by the names that `--strategy` takes."""

from focuscrawl.errors import FocusCrawlError
from focuscrawl.focus.strategies.base import Strategy
from focuscrawl.focus.strategies.breadth_first import BreadthFirst
from focuscrawl.focus.strategies.learning import Learning

STRATEGIES: dict[str, type[Strategy]] = {
    "learning": Learning,
    "breadth-first": BreadthFirst,
}


def strategy_named(name: str) -> type[Strategy]:
    if name not in STRATEGIES:
        raise FocusCrawlError(
            f"There is no strategy {name!r}. Choose from: {', '.join(STRATEGIES)}."
        )
    return STRATEGIES[name]
