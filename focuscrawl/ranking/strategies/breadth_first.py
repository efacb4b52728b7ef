"""URLs in their order of discovery, with nothing pruned."""

from focuscrawl.ranking.strategies.base import Strategy


class BreadthFirst(Strategy):
    prunes = False
