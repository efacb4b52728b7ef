"""How a teacher's answers compare with the examples and a person's labels."""

from typing import NamedTuple

from focuscrawl.job.learning.labels import AUDIT, REVIEW, get_labels
from focuscrawl.job.learning.questions import get_questions
from focuscrawl.job.store import Job
from focuscrawl.topic.model import TopicModel

_SAME_ANSWERS = 20  # the sampler picks doubtful pages, so this many alike are no accident


class Agreement(NamedTuple):
    compared: int  # pages and examples that have both a right answer and the teacher's
    agreed: int
    warning: str | None  # if the teacher seems to do more harm than good


def right_answers(job: Job, topic: TopicModel) -> dict[int, bool]:
    """By `Question.page`. `topic` is the job's first."""
    samples = enumerate(topic.samples)
    examples = {-1 - place: one.relevant for place, one in samples if one.opening.strip()}
    return examples | get_labels(job, AUDIT) | get_labels(job, REVIEW)


def agreement(job: Job, topic: TopicModel) -> Agreement:
    answered = [one for one in get_questions(job) if one.answer is not None]
    known = right_answers(job, topic)
    right = [known[one.page] == one.answer for one in answered if one.page in known]
    wrong, answers, warning = right.count(False), {one.answer for one in answered}, None
    if wrong >= 2 and 3 * wrong > len(right):
        warning = f"The teacher disagrees with your examples and labels on {wrong} of {len(right)}."
    elif len(answered) >= _SAME_ANSWERS and len(answers) == 1:
        said = "yes" if 1 in answers else "no"
        warning = f"The teacher has said {said} to all {len(answered):,} pages."
    return Agreement(len(right), sum(right), warning)
