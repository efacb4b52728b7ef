"""Becoming a worker of a job."""

import uuid

from focuscrawl.job.store import Job
from focuscrawl.job.worker import SoleWorker, Worker


def join(job: Job) -> Worker:
    """The caller has claimed the job's database. Closing the worker's `job` ends the worker."""
    name = uuid.uuid4().hex
    if not job.database.shared:
        return SoleWorker(job, name)
    from focuscrawl.job.shared.worker import SharedWorker  # it needs the postgres extra

    return SharedWorker(job, name)
