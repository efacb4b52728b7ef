"""Who gets a secret, and what a job that has been signed in asks of later runs."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from focuscrawl.cli.main import main
from focuscrawl.config.access import Access
from focuscrawl.engine.startup.preparing import prepare
from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.store import open_job
from focuscrawl.urls import name_and_port
from tests.support.engines import Worker
from tests.support.pages import KEYWORDS, bird_page

A, B = "http://a.test/", "http://b.test/"
SESSION = "a.test\tFALSE\t/\tFALSE\t0\tsessionid\t4f9a8b7c6d5e4f3a"
LASTING = [
    "a.test\tFALSE\t/\tFALSE\t0\tcsrftoken\t9a8b7c6d5e4f3a2b",
    ".a.test\tTRUE\t/\tFALSE\t0\t_fbp\tfb.1.a8b7c6d5e4f3a2b1",
    "a.test\tFALSE\t/\tFALSE\t0\tlang\ten",
]
MAIL = "mail.b.test\tFALSE\t/\tFALSE\t0\tsid\t1b2c3d4e5f6a7b8c"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


def cookies(*lines):
    Path("cookies.txt").write_text("\n".join(lines))
    return "cookies.txt"


def crawl(job="job", seeds=A, **options):
    worker = Worker(job, {A: bird_page("a"), B: bird_page("b")}, seeds, **options)
    with closing(worker.engine.job):
        worker.run()
    return worker.engine.plan.access


def start(settings=None, **options):
    job, plan = prepare({"job": "job", "wordnet": "off"} | options, settings=settings or {})
    job.close()
    return plan.access


def mode(name):
    return Path(name).stat().st_mode & 0o777


def test_a_browser_s_cookies_serve_the_seeds_sites_and_those_named():
    access = Access(cookies(SESSION, MAIL, SESSION.replace("a.test", "docs.a.test")))
    access.bind([A], {})
    assert access.is_signed_in("http://docs.a.test/") and list(access.cookies) == ["a.test"]
    notices = " ".join(access.notices())
    assert "a.test, docs.a.test." in notices and "FOCUS_COOKIE_SITES" in notices
    access.bind([A], {"FOCUS_COOKIE_SITES": "c.test, B.test"})
    assert access.is_signed_in("http://mail.b.test/") and "mail.b.test" in next(access.notices())


@pytest.mark.parametrize(
    "seed", ["http://localhost:81/", "http://[::1]:81/", "http://nas.local/", A]
)
def test_cookies_count_on_any_kind_of_host(seed):
    host = "docs.a.test" if seed == A else name_and_port(seed)[0]
    access = Access(cookies(SESSION.replace("a.test", host)))
    access.bind([seed], {})
    assert list(access.credentials().values()) == [["a session cookie", "cookies"]]


@pytest.mark.parametrize(
    ("options", "settings", "answer"),
    [
        ({"header": "Authorization: Bearer 1"}, {}, "FOCUS_HEADER_HOST"),
        ({}, {"HTTPAUTH_PASS": "1"}, "HTTPAUTH_DOMAIN"),
    ],
)
def test_one_secret_for_several_sites_asks_which(tmp_path, options, settings, answer):
    options = options | {"keywords": KEYWORDS}
    with pytest.raises(FocusCrawlError, match=answer):
        start(settings, seeds=[A, B], **options)
    assert not (tmp_path / "job").exists()
    access = start(settings | {answer: "b.test"}, seeds=[A, B], **options)
    assert access.headers_for(B) and not access.headers_for(A)
    assert start(settings, seeds=[A, "http://www.a.test/"], **options).headers_for(A)


def test_a_header_that_is_no_secret_goes_to_every_seed():
    access = crawl(seeds=[A, B], header="Accept-Language: el")
    assert access.headers_for(A) == access.headers_for(B) == {"Accept-Language": "el"}
    assert mode("job") == 0o755
    start(refresh="all")


@pytest.mark.parametrize("run", [{}, {"refresh": "all"}, {"keywords": KEYWORDS, "seeds": B}])
def test_a_run_needs_each_credential_that_its_job_has_used(run):
    both = {"header": "X-Key: 1", "cookies": "cookies.txt"}
    host = {"FOCUS_HEADER_HOST": "a.test"} if "seeds" in run else {}
    cookies(SESSION, *LASTING)
    crawl(**both)
    for given, lacks in (({}, "cookie"), ({"cookies": "cookies.txt"}, "X-Key header for a.test")):
        with pytest.raises(FocusCrawlError, match=f"{lacks}.*--sign-out"):
            start(**run | given)
    expired = SESSION.replace("\t0\t", "\t1\t")
    for lines in ([MAIL], [expired], [expired, *LASTING], [SESSION.replace("a.", "mail.a.", 1)]):
        cookies(*lines)
        with pytest.raises(FocusCrawlError, match=r"cookies\.txt lacks the site's cookies"):
            start(host, **run | both)
    cookies(SESSION.replace("sessionid\t4", "renamed_session\t5"))
    assert start(host, **run | both).is_signed_in(A)


def test_signing_out_lasts_and_the_job_stays_private(any_job):
    crawl(any_job, seeds="http://me:secret@a.test/")
    start({"HTTPAUTH_USER": "me"}, job=any_job, refresh="all")
    with pytest.raises(FocusCrawlError, match="Authorization"):
        start(job=any_job, refresh="all")
    start(job=any_job, refresh="all", sign_out=True)
    start(job=any_job)
    with open_job(any_job) as job:
        assert job.is_private and not job.metadata.signed_in


def test_a_job_of_an_earlier_release_needs_some_credential():
    crawl()
    with open_job("job") as job, job.transaction():
        job.metadata.signed_in = True
    with pytest.raises(FocusCrawlError, match="give your credentials again"):
        start(refresh="all")
    assert mode("job") == 0o700 and start(cookies=cookies(SESSION)).is_signed_in(A)


def test_a_job_that_signs_in_later_becomes_private_with_all_that_is_made_of_it():
    crawl()
    for name in ("old.jsonl", "team.jsonl"):
        assert main(["export", "job", "-o", name]) == 0
    assert (mode("job"), mode("old.jsonl")) == (0o755, 0o644)
    Path("team.jsonl").chmod(0o640)
    crawl(header="X-Key: 1")
    start(job="copy", keywords=KEYWORDS, reuse="job", offline=True)
    for name in ("old.jsonl", "team.jsonl", "new.warc"):
        assert main(["export", "job", "-o", name]) == 0
    assert mode("job") == mode("copy") == 0o700 and mode("team.jsonl") == 0o640
    assert mode("job/job.sqlite") == mode("old.jsonl") == mode("new.warc") == 0o600
    assert os.umask(0o022) == 0o022


def test_a_job_in_the_working_folder_closes_only_its_files(tmp_path):
    tmp_path.chmod(0o755)
    crawl(".", header="X-Key: 1")
    assert (mode("."), mode("job.sqlite")) == (0o755, 0o600)
