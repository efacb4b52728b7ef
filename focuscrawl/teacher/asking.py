"""The loop that puts questions to a teacher and stores its answers."""

import asyncio
import os
import time
from collections.abc import Callable

from focuscrawl.job.db.database import DatabaseAwayError
from focuscrawl.job.learning.questions import Question, QuestionState, store_outcome
from focuscrawl.job.store import Job
from focuscrawl.teacher.client import TIMEOUT, ChatClient, Completion, TeacherError
from focuscrawl.teacher.replies import read_verdict
from focuscrawl.teacher.selection import QuestionSelector

_BATCH = 4
# A slower teacher is asked one question at a time, as it probably queues them.
_SLOW_SECONDS = 10.0
_TICK_SECONDS = 0.1
_GRACE_SECONDS = 1.0
_REST_SECONDS = 10.0  # during a crawl, for each failure in a row
# An export waits this long for a silent teacher, or three times its slowest reply.
_EXPORT_WAIT_SECONDS = 15.0
# In a row, before the teacher has given a usable answer in this run, and after.
_MOST_FAILURES = (2, 6)
_MOST_UNUSABLE = (5, 20)


class QuestionLoop:
    """Asks as many questions as are due, until it is told to `finish` or `cancel`.

    Those two may be called from any thread. When the teacher keeps failing, the loop ends early
    and leaves the cause in `failure`.
    """

    def __init__(self, client: ChatClient, model: str, budget: int) -> None:
        self.failure: str | None = None
        self.last_problem = ""
        self._client, self._model, self._budget = client, model, budget
        self._finishing = self._cancelled = self._has_answered = self._delays_export = False
        self._failures = self._unusable = 0
        self._batch = 1
        self._sent_at = self._resting_until = 0.0
        self._in_flight: dict[asyncio.Task[Completion], Question] = {}

    def finish(self, delays_export: bool) -> None:
        """The whole budget is now due, and the loop ends when it is spent."""
        self._finishing, self._delays_export = True, delays_export

    def cancel(self) -> None:
        self._cancelled = True

    async def run(self, job: Job, due: Callable[[], int], on_reply: Callable[[], None]) -> None:
        selector = QuestionSelector(job, self._model, self._budget)
        async with self._client:
            try:
                while not (self._cancelled or self.failure):
                    try:
                        if not self._send_more(selector, due):
                            break
                        if await self._collect(job, _TICK_SECONDS):
                            on_reply()
                        self._give_up_if_silent(job)
                    except DatabaseAwayError:
                        if self._finishing:
                            raise
                        await asyncio.sleep(1)
                await self._collect(job, _GRACE_SECONDS if self._in_flight else 0)
            finally:
                for task in self._in_flight:
                    task.cancel()

    def _give_up_if_silent(self, job: Job) -> None:
        """A user who sets the timeout has said how long to wait."""
        if not self._delays_export or os.environ.get(TIMEOUT):
            return
        silence = self._client.silent_for()
        if silence > max(_EXPORT_WAIT_SECONDS, 3 * self._client.slowest_reply):
            self.failure = f"it was silent for {silence:.0f} s. For a slow model, set ${TIMEOUT}"
            while self._in_flight:
                task, question = self._in_flight.popitem()
                task.cancel()
                store_outcome(job, question._replace(state=QuestionState.FAILED))

    def _send_more(self, selector: QuestionSelector, due: Callable[[], int]) -> bool:
        """False once the final judging is complete."""
        finishing, now = self._finishing, time.monotonic()
        # One stalled request must not hold up the rest.
        is_stalled = len(self._in_flight) == 1 and now - self._sent_at > _SLOW_SECONDS
        if (self._in_flight and not is_stalled) or (now < self._resting_until and not finishing):
            return True
        count = 1 if is_stalled else self._batch
        questions = selector.new(count, self._budget if finishing else due())
        if questions is None and finishing:
            questions = selector.repeats(count)
        for question in questions or ():
            task = asyncio.create_task(self._client.complete(selector.prompts(question)))
            self._in_flight[task] = question
        self._sent_at = time.monotonic()
        return not finishing or questions is not None or bool(self._in_flight)

    async def _collect(self, job: Job, timeout: float) -> bool:
        if not self._in_flight:
            await asyncio.sleep(timeout)
            return False
        done, _ = await asyncio.wait(self._in_flight, timeout=timeout)
        for task in sorted(done, key=self._in_flight.__getitem__):
            store_outcome(job, self._outcome(self._in_flight[task], task))
            del self._in_flight[task]
        return bool(done)

    def _outcome(self, question: Question, task: asyncio.Task[Completion]) -> Question:
        try:
            completion = task.result()
        except TeacherError as error:
            self._count_failure(error)
            return question._replace(state=QuestionState.FAILED)
        self._failures = 0
        verdict = read_verdict(completion.text, completion.is_cut)
        if verdict is None:
            self._count_unusable(completion)
            return question._replace(state=QuestionState.UNUSABLE)
        self._has_answered, self._unusable = True, 0
        self._batch = _BATCH if time.monotonic() - self._sent_at < _SLOW_SECONDS else 1
        # llama.cpp answers to any name with the model that it has loaded.
        model = " served as ".join(dict.fromkeys(filter(None, [question.model, completion.model])))
        return question._replace(state=QuestionState.ANSWERED, answer=int(verdict), model=model)

    def _count_failure(self, error: TeacherError) -> None:
        self._failures += 1
        self._batch, self.last_problem = 1, str(error)
        self._resting_until = time.monotonic() + _REST_SECONDS * self._failures
        # After an answer, even a refusal may be about one page alone.
        is_misconfigured = error.any_page or (error.permanent and not self._has_answered)
        if is_misconfigured or self._failures >= _MOST_FAILURES[self._has_answered]:
            self.failure = self.last_problem

    def _count_unusable(self, completion: Completion) -> None:
        self._unusable += 1
        said = self._client.redact(completion.text)[:80]
        reply = ", and ".join(filter(None, [said and f"it said {said!r}", completion.remark]))
        self.last_problem = f"a reply was neither yes nor no ({reply or 'it was empty'})"
        if self._unusable >= _MOST_UNUSABLE[self._has_answered]:
            self.failure = (
                f"{self._unusable} replies in a row were unusable, as {self.last_problem}."
                " Try a larger, instruction-tuned --teacher-model"
            )
