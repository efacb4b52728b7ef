"""Testing a teacher on pages whose right answer is known: examples, and a person's labels."""

import random
from collections.abc import Sequence
from itertools import zip_longest

from focuscrawl.job.labels import AUDIT, REVIEW, get_labels
from focuscrawl.job.questions import Question, QuestionState
from focuscrawl.job.store import Job
from focuscrawl.teacher.prompt import shown_examples
from focuscrawl.topic.model import TopicModel

_FEWEST_CHECKS, _MOST_CHECKS = 4, 10
_SAME_ANSWERS = 20  # the sampler picks doubtful pages, so this many alike are no accident


def known_answers(job: Job, topic: TopicModel) -> dict[int, bool]:
    """By `Question.page`. The examples that the prompt quotes would be no test."""
    shown = set(shown_examples(topic))
    examples = {
        -1 - place: sample.relevant
        for place, sample in enumerate(topic.samples)
        if place not in shown and sample.opening.strip()
    }
    return examples | get_labels(job, AUDIT) | get_labels(job, REVIEW)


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


def compared(known: dict[int, bool], asked: Sequence[Question]) -> list[tuple[bool, bool]]:
    """The right answer and the teacher's, wherever there are both."""
    answered = (one for one in asked if one.answer is not None and one.page in known)
    return [(known[one.page], bool(one.answer)) for one in answered]


def disagreement(known: dict[int, bool], asked: Sequence[Question]) -> str | None:
    """A warning, if the teacher seems to do more harm than good."""
    pairs = compared(known, asked)
    wrong = sum(right != given for right, given in pairs)
    answers = [one.answer for one in asked if one.answer is not None]
    if wrong >= 2 and 3 * wrong > len(pairs):
        return f"The teacher disagrees with your examples and labels on {wrong} of {len(pairs)}."
    if len(answers) >= _SAME_ANSWERS and len(set(answers)) == 1:
        return f"The teacher has said {'yes' if answers[0] else 'no'} to all {len(answers)} pages."
    return None
