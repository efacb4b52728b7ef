"""The questions put to a teacher. Each is stored before it is sent, so the budget is exact."""

from enum import StrEnum
from typing import NamedTuple

from focuscrawl.job.learning.labels import TEACHER
from focuscrawl.job.store import Job


class QuestionState(StrEnum):
    SENT = "sent"  # or lost to a kill; it may have been paid for, so it is never sent again
    ANSWERED = "answered"
    UNUSABLE = "unusable"  # the reply was neither yes nor no
    FAILED = "failed"  # there was no reply
    DROPPED = "dropped"  # the user discarded the answer


class Question(NamedTuple):
    number: int  # from 1, in the order of asking
    page: int  # a page's id, or -1 - N for the topic's example N
    is_check: int  # 1 if the right answer is known, and it only tests the teacher
    model: str
    state: str = QuestionState.SENT
    answer: int | None = None


def get_questions(job: Job) -> list[Question]:
    sql = "SELECT number, page, is_check, model, state, answer FROM questions ORDER BY number"
    return [Question(*row) for row in job.database.query(sql)]


def count_questions(job: Job) -> int:
    return int(job.database.query("SELECT max(number) FROM questions")[0][0] or 0)


def reserve(job: Job, page: int, is_check: bool, model: str, budget: int) -> Question | None:
    """None if the budget is spent, or another worker has just taken this page or this number."""
    with job.database.transaction():
        question = Question(count_questions(job) + 1, page, int(is_check), model)
        sql = "INSERT INTO questions VALUES (?, ?, ?, ?, 'sent', NULL) ON CONFLICT DO NOTHING"
        is_ours = question.number <= budget and job.database.changed(sql, *question[:4])
    return question if is_ours else None


def reserve_again(job: Job, question: Question, model: str) -> Question | None:
    """None if another worker has just taken it."""
    sql = "UPDATE questions SET state = 'sent', model = ? WHERE number = ? AND state = ?"
    with job.database.transaction():
        is_ours = job.database.changed(sql, model, question.number, str(question.state))
    return question._replace(model=model, state=QuestionState.SENT) if is_ours else None


def store_outcome(job: Job, question: Question) -> None:
    """An answer about a page becomes a label in the same transaction.

    So does a check's: beside a person's label, it tells the learner how far to trust the teacher.
    """
    database = job.database
    with database.transaction():
        database.execute(
            "UPDATE questions SET model = ?, state = ?, answer = ? WHERE number = ?",
            *(question.model, str(question.state), question.answer, question.number),
        )
        if question.answer is not None and question.page >= 0:
            database.execute(
                "INSERT INTO labels (page, kind, relevant, labelled_at) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO NOTHING",
                *(question.page, TEACHER, question.answer, database.now()),
            )


def drop_answers(job: Job) -> int:
    """Returns the number of labels removed. Their questions still count against the budget."""
    with job.database.transaction():
        sql = "UPDATE questions SET state = 'dropped', answer = NULL WHERE state = 'answered'"
        job.database.execute(sql)
        return job.database.changed("DELETE FROM labels WHERE kind = ?", TEACHER)
