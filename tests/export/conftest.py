import gzip
import json

import pytest

from focuscrawl.cli.main import main
from tests.support.commands import Commands
from tests.support.pages import bird_page, car_page, html, prose
from tests.support.web import Reply, Web

AWKWARD = "Πουλιά\u2028&#x85;, “quoted”; =SUM(A1)"
GREEK = (
    "Το πουλί χτίζει τη φωλιά του στο δέντρο και τα μικρά του μένουν εκεί για πολλές ημέρες. " * 3
)


def _dated(name, date):
    return bird_page(name, head=f'<meta property="article:published_time" content="{date}">')


def _pages():
    structured = (
        "<html><head><title>Herons</title></head><body><main><h2>Where they nest</h2>"
        f"<p>{prose('herons')}</p><ul><li>In reeds by the lake</li>"
        '<li>In <a href="/old">tall trees</a> of the wood</li></ul></main></body></html>'
    )
    packed = {"Content-Encoding": "gzip", "X-Place": "Καλημέρα".encode().decode("latin-1")}
    return {
        "http://a.test/old": _dated("old", "2019-12-31T23:30:00-05:00"),
        "http://blog.a.test/new": _dated("new", "2024-03"),
        "http://a.test/structured": structured,
        "http://a.test/cars": car_page("cars"),
        "http://a.test/private": bird_page("private", head='<meta name=robots content="noindex">'),
        "http://nota.test/formula": html("=1+cmd|' /C calc'!A0", f"{prose('formula')} {AWKWARD}"),
        "http://b.test/packed": Reply(gzip.compress(bird_page("packed").encode()), headers=packed),
        "http://b.test/greek": html("Bird nest feather wing", f"{GREEK} bird nest feather wing"),
    }


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    """Makes a job by a real crawl, once for each place. Tests must not change it."""
    done = {}

    def crawl(job=None):
        if job not in done:
            web = Web()
            web.routes.update(_pages())
            commands = Commands(tmp_path_factory.mktemp("export"), web.url)
            commands.job = job or commands.job
            try:
                commands.crawl(list(web.routes))
            finally:
                web.close()
            done[job] = commands.job
        return done[job]

    return crawl


@pytest.fixture
def job(crawled):
    return crawled()


@pytest.fixture(params=["sqlite", "postgres"])
def either_job(request, crawled):
    if request.param == "sqlite":
        return crawled()
    return crawled(request.getfixturevalue("postgres").url("export"))


@pytest.fixture
def export(capfd, tmp_path, monkeypatch):
    """`focuscrawl export` in a scratch folder. Returns its standard output and error."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        assert main(["export", *map(str, words)]) == status
        return capfd.readouterr()

    return run


@pytest.fixture
def records(export):
    return lambda *words: [json.loads(line) for line in export(*words).out.splitlines()]
