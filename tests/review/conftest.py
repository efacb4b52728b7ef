import shutil

import pytest

from focuscrawl.cli.main import main
from focuscrawl.job.store import open_job
from tests.review import site
from tests.support.commands import Commands
from tests.support.web import Web


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    web = Web()
    try:
        site.fill(web)
        commands = Commands(tmp_path_factory.mktemp("crawled"), web.url)
        site.crawl(commands)
    finally:
        web.close()
    return commands.job


@pytest.fixture
def folder(crawled, tmp_path):
    """A copy of the crawl of `site`, where the `cli` fixture looks for its job."""
    return str(shutil.copytree(crawled, tmp_path / "job"))


@pytest.fixture
def job(folder):
    with open_job(folder) as opened:
        yield opened


@pytest.fixture
def page_id(job):
    return lambda url: job.frontier.find(url).id


@pytest.fixture
def run(capfd):
    """Runs a command in this process, and returns all that it printed."""

    def command(*words, status=0):
        ended = main(list(map(str, words)))
        output = "".join(capfd.readouterr())
        assert ended == status, output
        return output

    return command
