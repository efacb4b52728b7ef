"""Choosing the next questions for a teacher, within its budget."""

from focuscrawl.job.learning.questions import (
    Question,
    QuestionState,
    count_questions,
    get_questions,
    reserve,
    reserve_again,
)
from focuscrawl.job.pages.corpus import get_pages
from focuscrawl.job.store import Job
from focuscrawl.review.sampling import UncertaintySampler
from focuscrawl.teacher.agreement import checks_due, known_answers
from focuscrawl.teacher.prompt import PageText, describe_topic, prompts


class QuestionSelector:
    """Picks checks first, then the pages that the model is unsure of, then repeats.

    Every question that it returns is reserved in the job, and must be sent.
    """

    def __init__(self, job: Job, model: str, budget: int) -> None:
        self._job, self._model, self._budget = job, model, budget
        # The first model holds the user's own words and examples, and nothing learned from pages.
        self._topic, self._excluded = job.topic(0), job.topic().excluded
        self._sampler = UncertaintySampler()
        self._repeated: set[int] = set()

    def new(self, count: int, due: int) -> list[Question] | None:
        """Up to `count`, while the job has had fewer than `due`. None if there is none to ask."""
        job = self._job
        count = min(count, due - count_questions(job))
        if count <= 0 or not self._describe():
            return None
        asked = get_questions(job)
        checks = checks_due(known_answers(job, self._topic), asked, self._budget)[:count]
        pages = checks or self._sampler.choose(job, count, {one.page for one in asked})
        reserved = (reserve(job, page, bool(checks), self._model, due) for page in pages)
        return [question for question in reserved if question] if pages else None

    def repeats(self, count: int) -> list[Question] | None:
        """Those that got no reply, or no usable one from another model; each once in a run."""
        owed = [
            one
            for one in get_questions(self._job)[: self._budget]
            if one.number not in self._repeated
            and (
                one.state == QuestionState.FAILED
                or (one.state == QuestionState.UNUSABLE and one.model != self._model)
            )
        ][:count]
        self._repeated.update(one.number for one in owed)
        reserved = (reserve_again(self._job, one, self._model) for one in owed)
        return [question for question in reserved if question] if owed else None

    def prompts(self, question: Question) -> list[str]:
        if question.page < 0:
            title, _, text = self._topic.samples[-1 - question.page].opening.partition("\n")
            page = PageText("", title, text)
        else:
            (stored,) = get_pages(self._job, [question.page])
            page = PageText(stored.url, stored.title, stored.text)
        return prompts(self._describe(), page)

    def _describe(self) -> str:
        return describe_topic(self._job, self._topic, self._excluded)
