"""A job's models, in words."""

from collections.abc import Iterator

from focuscrawl.job.learning.models import ModelInfo, list_models
from focuscrawl.job.status.diagnosis import counted
from focuscrawl.job.store import Job


def learned_from(model: ModelInfo) -> str:
    sources = [
        model.labels and counted(model.labels, "label"),
        model.teacher_labels and counted(model.teacher_labels, "teacher's answer"),
    ]
    given = " and ".join(map(str, filter(None, sources)))
    if given:
        return f"having learned from {given}"
    return "by the topic as given" if model.number == 1 else "by a later version of the topic"


def model_lines(job: Job) -> Iterator[str]:
    for model in list_models(job):
        use = f"; it scores {counted(model.pages, 'page')}" if model.pages or model.current else ""
        mark = "*" if model.current else " "
        yield f"{mark} {model.number:<3}{model.fingerprint}  {learned_from(model)}{use}"
