"""How much of the teacher's budget a running crawl may have spent."""

import math

_CRAWL_SHARE = 0.5  # the rest is for the final judging, when every page is there to choose from
_PAGES_A_QUESTION = 3  # fewer would leave the sampler no choice
_HALFWAY_PAGES = 10  # a question: where a crawl without a page limit counts as half done
_TIME_SHARE = 0.9


def questions_due(budget: int, fetched: int, max_pages: int | None, time_used: float = 0.0) -> int:
    """`time_used` is the share of `--max-time` that has passed.

    Early answers steer more of the crawl, so they come faster. A time limit leaves no time for a
    final judging, so the whole budget is due shortly before it.
    """
    done = fetched / (max_pages or fetched + _HALFWAY_PAGES * budget or 1)
    share = max(_CRAWL_SHARE * math.sqrt(min(done, 1.0)), min(time_used / _TIME_SHARE, 1.0))
    return min(int(budget * share), fetched // _PAGES_A_QUESTION)
