"""What a request to the review server works with."""

from flask import current_app, g

from focuscrawl.job.store import Job
from focuscrawl.review.session import ReviewSession


def current_session() -> ReviewSession:
    session: ReviewSession = current_app.extensions["review"]
    return session


def current_job() -> Job:
    if "job" not in g:
        g.job = current_session().open()
    job: Job = g.job
    return job


def close_job(error: BaseException | None) -> None:
    if job := g.pop("job", None):
        job.close()
