"""The review page, and the parts of it that its script asks for."""

import io
import re
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, Response, abort, current_app, g, request, send_file

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.addresses import has_scheme, typed_url
from focuscrawl.job.corpus import StoredPage, get_pages
from focuscrawl.job.labels import AUDIT, REVIEW, audit, get_labels, set_label
from focuscrawl.job.store import Job
from focuscrawl.reports.addresses import known_records
from focuscrawl.reports.charts import harvest_curve
from focuscrawl.reports.page import render_report
from focuscrawl.reports.rendering import render
from focuscrawl.reports.why import explain
from focuscrawl.review.label_files import import_labels, write_labels
from focuscrawl.review.session import ReviewSession
from focuscrawl.search.highlight import Piece, marked
from focuscrawl.search.run import search
from focuscrawl.text.analyser import terms
from focuscrawl.topic.file import topic_to_bytes

LARGEST_UPLOAD = 128 * 1024 * 1024
_TEXT_SHOWN = 12_000  # characters
_HITS = 20
_INDEXING_SECONDS = 1.0  # in one request; the script asks again until all is indexed

views = Blueprint("review", __name__)


def _session() -> ReviewSession:
    session: ReviewSession = current_app.extensions["review"]
    return session


def _job() -> Job:
    if "job" not in g:
        g.job = _session().open()
    job: Job = g.job
    return job


@views.teardown_request
def _close_job(error: BaseException | None) -> None:
    if job := g.pop("job", None):
        job.close()


@views.get("/")
def page() -> str:
    return render("review.html", topic=_job().topic().name, job=_job().name)


@views.get("/style.css")
def style() -> Response:
    return Response(render("base.css") + render("review.css"), mimetype="text/css")


@views.get("/question")
def question() -> dict[str, Any]:
    """The next page to label, or with `page` that one. An audit shows none of the model's view."""
    job, kind = _job(), _kind(request.args.get("kind"))
    skipped = set(map(int, re.findall("[0-9]{1,18}", request.args.get("skip", ""))))
    with _session().lock:
        wanted = request.args.get("page", type=int) or (
            audit(job).next_page if kind == AUDIT else _session().sampler.next(job, skipped)
        )
        if wanted is None:
            return {"page": None, "html": render("done.html", kind=kind, skipped=len(skipped))}
        stored = _stored(wanted)
        why = explain(job, stored.url, _session().explainer) if kind == REVIEW else None
        marks = {
            tuple(terms(word, stored.language)): "for" if amount > 0 else "against"
            for word, amount in (why.terms if why else ())
        }
        text = stored.text[:_TEXT_SHOWN]
        lines = [line for line in text.splitlines() if line.strip()]
        if len(lines) > 1 and lines[0] == stored.title:
            del lines[0]
        paragraphs: list[list[Piece]] = [marked(line, stored.language, marks) for line in lines]
    html = render(
        "question.html",
        page=stored,
        title=marked(stored.title, stored.language, marks),
        paragraphs=paragraphs,
        cut=len(text) < len(stored.text),
        why=why,
    )
    return {"page": stored.id, "html": html, "why": why and render("why.html", why=why)}


@views.post("/label")
def label() -> dict[str, Any]:
    given = request.get_json()
    if not isinstance(given, dict) or not isinstance(given.get("relevant", ""), bool | None):
        abort(400, "A label needs `page`, `kind`, and `relevant`: true, false or null.")
    page_id, kind = _stored(given.get("page")).id, _kind(given.get("kind"))
    return {"previous": set_label(_job(), page_id, kind, given["relevant"])}


@views.get("/status")
def status() -> dict[str, Any]:
    job = _job()
    retraining = _session().retraining
    labels, sample = list(get_labels(job).values()), audit(job)
    models = len(job.topic_fingerprints())
    running = job.database.is_claimed() and not job.metadata("stop") and not retraining.running
    return {
        "retraining": asdict(retraining),
        "parts": {
            "harvest": render("harvest.html", curve=harvest_curve(job), running=running),
            "counts": render("label_counts.html", labels=labels, audit=sample),
            "models": render("models.html", count=models),
        },
    }


@views.get("/search")
def find() -> dict[str, Any]:
    """Words are searched for; a URL is explained."""
    job, query = _job(), request.args.get("q", "")
    url = typed_url(query) if len(query.split()) == 1 else None
    entry = next(known_records(job, url), None) if url else None
    with _session().lock:
        if entry or (url and has_scheme(query)):
            page_id = entry and job.frontier.destination(entry).id
            html = render(
                "explained.html",
                why=explain(job, query, _session().explainer),
                page=page_id if page_id and job.pages.exists(page_id) else None,
            )
            return {"html": html, "unindexed": 0}
        results = search(job, query, _HITS, off_topic=True, seconds=_INDEXING_SECONDS)
    html = render("results.html", query=query, results=results)
    return {"html": html, "unindexed": results.unindexed}


@views.post("/retrain")
def start_retraining() -> dict[str, Any]:
    with _session().lock:
        _session().start_retraining()
    return asdict(_session().retraining)


@views.get("/labels.csv")
def download_labels() -> Response:
    file = io.BytesIO()
    write_labels(_job(), file)
    return _download(file.getvalue(), "labels.csv", "text/csv")


@views.post("/labels")
def upload_labels() -> dict[str, str]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "labels")
        path.write_bytes(request.get_data())
        try:
            return {"message": import_labels(_job(), path)}
        except FocusCrawlError as error:
            name = request.args.get("name", "the file")
            raise FocusCrawlError(str(error).replace(str(path), name)) from error


@views.get("/model-<int:number>.joblib")
def download_model(number: int) -> Response:
    if not 1 <= number <= len(_job().topic_fingerprints()):
        abort(404, "The job has no such model.")
    content = topic_to_bytes(_job().topic(number - 1))
    return _download(content, f"model-{number}.joblib", "application/octet-stream")


@views.get("/report.html")
def download_report() -> Response:
    return _download(render_report(_job()).encode(), "report.html", "text/html")


def _download(content: bytes, name: str, mimetype: str) -> Response:
    return send_file(io.BytesIO(content), mimetype, as_attachment=True, download_name=name)


def _kind(given: object) -> str:
    if given not in (REVIEW, AUDIT):
        abort(400, f"`kind` is {REVIEW} or {AUDIT}.")
    return str(given)


def _stored(page_id: object) -> StoredPage:
    pages = get_pages(_job(), [page_id]) if type(page_id) is int and 0 < page_id < 2**63 else []
    if not pages:
        abort(404, "The job has no such page.")
    return pages[0]
