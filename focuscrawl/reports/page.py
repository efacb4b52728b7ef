"""Putting the report together."""

import time
from typing import Any

from focuscrawl.config.options import OPTIONS
from focuscrawl.job.corpus import timestamp
from focuscrawl.job.labels import audit, get_labels
from focuscrawl.job.store import Job
from focuscrawl.job.summary import summarise
from focuscrawl.reports import contents, losses
from focuscrawl.reports.charts import harvest_curve, score_histogram
from focuscrawl.reports.rendering import render

_ALWAYS_SHOWN = ("strategy", "tunnel", "scope", "delay")


def render_report(job: Job) -> str:
    summary, corpus = summarise(job), contents.survey(job)
    return render(
        "report.html",
        summary=summary,
        corpus=corpus,
        audit=audit(job),
        curve=harvest_curve(job),
        histogram=score_histogram(job),
        sites=contents.best_sites(job, corpus),
        hubs=contents.best_hubs(job, corpus),
        key_terms=contents.key_terms(job, corpus),
        key_term_pages=min(len(corpus.ids), contents.KEY_TERM_SAMPLE),
        samples=contents.samples(job),
        fates=losses.page_fates(job),
        left=losses.urls_left(job, summary.urls),
        settings=_settings(job.metadata("options", {})),
        seeds=list(job.seeds().values()),
        models=job.topic_fingerprints(),
        labels=list(get_labels(job).values()),
        written_at=timestamp(time.time()),
    )


def _settings(stored: dict[str, Any]) -> list[tuple[str, str]]:
    """The last run's options that were not the defaults, and a few that always matter."""
    shown = []
    for name, value in stored.items():
        default = OPTIONS[name].default if name in OPTIONS else None
        values = tuple(value) if isinstance(value, list) else value
        if values != default or name in _ALWAYS_SHOWN:
            text = ", ".join(map(str, values)) if isinstance(values, tuple) else str(value)
            shown.append((f"--{name.replace('_', '-')}", "yes" if value is True else text))
    return shown
