"""Testing a teacher on pages whose right answer is known: examples, and a person's labels."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from focuscrawl.job.learning.questions import Question, QuestionState
from focuscrawl.job.store import Job
from focuscrawl.reports.teacher_agreement import right_answers
from focuscrawl.teacher.prompt import shown_examples
from focuscrawl.topic.model import TopicModel

_FEWEST_CHECKS, _MOST_CHECKS = 4, 10


def known_answers(job: Job, topic: TopicModel) -> dict[int, bool]:
    """By `Question.page`. The examples that the prompt quotes would be no test."""
    shown = {-1 - place for place in shown_examples(topic)}
    return {page: right for page, right in right_answers(job, topic).items() if page not in shown}


def checks_due(known: dict[int, bool], asked: Sequence[Question], budget: int) -> list[int]:
    """On and off the topic in turn, so that a teacher who always says the same is found out."""
    share = min(max(budget // 5, _FEWEST_CHECKS), _MOST_CHECKS, budget // 2)
    made = [one for one in asked if one.is_check and one.state != QuestionState.DROPPED]
    pages = sorted(known.keys() - {one.page for one in asked})
    if any(one.page < 0 and one.state == QuestionState.UNUSABLE for one in made):
        pages = [page for page in pages if page >= 0]  # it will not judge a text without a URL
    random.Random(0).shuffle(pages)
    pages.sort(key=lambda page: page < 0)  # whole pages test it better than examples' openings
    first = 2 * sum(known.get(one.page, False) for one in made) <= len(made)
    kinds = [[page for page in pages if known[page] == kind] for kind in (first, not first)]
    in_turn = [page for pair in zip_longest(*kinds) for page in pair if page is not None]
    return in_turn[: max(share - len(made), 0)]
