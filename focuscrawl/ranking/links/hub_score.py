"""What a link is worth as a way to relevant pages, whatever its own page is about."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from focuscrawl.ranking.links.anchors import ANCHOR_TERMS
from focuscrawl.ranking.links.evidence import GROUP_IDS, Evidence
from focuscrawl.ranking.outcome_counts import OutcomeCounts
from focuscrawl.topic.features import Floats, Ids

NAMES = ("finds behind such links", "near a seed", "a new host")

_HOPS = 3
_CREDIT = 0.3  # for a find right behind a page; halved at each further hop
_FIND = 0.4  # the least outcome that earns credit
_REMEMBERED = 4096  # pages that can still earn credit
_LEAD_WORTH = 0.15
_NEAR_WORTH = 0.3
_HALF_WAY = 22  # random walks out of `reach`, at which a link has half of that worth
_WORDING_PULL = 1.0  # log-odds; an index of the topic's pages tends to name the topic
_NEW_HOST_WORTH = 0.01
_NEAR_PAGES = (200, 2000)  # the range of crawl lengths over which the circle round the seeds widens
_FADE_EVERY = 5000
_PAGE = np.dtype(
    [("id", "<u4"), ("finder", "<u4"), ("credit", "<f4"), ("keys", "<u4", ANCHOR_TERMS + 3)]
)


class HubScore:
    def __init__(self) -> None:
        self._leads = OutcomeCounts(GROUP_IDS)  # by anchor term, list and URL name
        self._pages = np.zeros(_REMEMBERED, _PAGE)  # by id, modulo its size

    def add(self, page_id: int, link: Evidence, outcome: float) -> None:
        """Note a fetched page, and credit the links that led to it."""
        keys, finder = _keys(link)[0], int(link["finder"][0])
        self._leads.add(keys, 0.0)
        if self._leads.weight >= 2 * _FADE_EVERY:
            self._leads.fade()
            self._pages["id"] = 0
        self._pages[page_id % _REMEMBERED] = (page_id % 2**32, finder, 0.0, keys)
        for hop in range(_HOPS if outcome >= _FIND else 0):
            page = self._pages[finder % _REMEMBERED]
            if not finder or page["id"] != finder:
                break
            gain = float(1 - page["credit"]) * outcome * _CREDIT / 2**hop
            page["credit"] += gain
            self._leads.amend(page["keys"], gain)
            finder = int(page["finder"])

    def worth(self, evidence: Evidence, host_pages: Floats, fetched: int) -> Floats:
        """A row for each of NAMES, on the scale of a link's chance of being relevant."""
        keys = _keys(evidence)
        leads = 3 * self._leads.lift(keys, 2).sum(axis=1) / np.maximum((keys > 0).sum(axis=1), 1)
        # The longer the crawl, the less likely a path needs to be to get its turn.
        reach = min(fetched + _NEAR_PAGES[0], _NEAR_PAGES[1])
        wording = np.clip(evidence["phrase"][:, 0] + evidence["url"][:, 0], 0, 1)
        walks = np.exp(evidence["path"].astype(np.float32) + _WORDING_PULL * wording) * reach
        near = walks**2 / (walks**2 + _HALF_WAY**2) * (evidence["links"] > 0)
        return np.array(
            [
                _LEAD_WORTH * np.maximum(leads, 0),
                _NEAR_WORTH * near,
                _NEW_HOST_WORTH * (host_pages == 0),
            ]
        )

    def arrays(self) -> dict[str, Any]:
        return self._leads.arrays("leads") | {"ways": self._pages[self._pages["id"] > 0]}

    def restore(self, arrays: Mapping[str, Any]) -> None:
        self._leads.restore("leads", arrays)
        self._pages[arrays["ways"]["id"] % _REMEMBERED] = arrays["ways"]


def _keys(evidence: Evidence) -> Ids:
    parts = [evidence["terms"], evidence["blocks"], evidence["url_groups"][:, -1:]]
    return np.concatenate(parts, axis=1)
