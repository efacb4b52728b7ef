"""A resume must not read through the frontier, which may hold millions of URLs."""

from focuscrawl.engine.startup.preparing import prepare
from focuscrawl.engine.step import CrawlEngine
from focuscrawl.job.frontier.url_record import key_number
from tests.support.pages import KEYWORDS


def instructions_of_a_resume(folder, waiting):
    """SQLite's, in hundreds, up to the first lease."""
    options = {"job": str(folder), "seeds": "http://a.test/", "wordnet": "off"}
    job, plan = prepare(options | {"keywords": KEYWORDS})
    with job:
        CrawlEngine(job, plan).finish()
        with job.transaction():
            job.counters.add("fetched")  # a job without a page tries all its dead URLs again
            urls = [f"http://a.test/{number}" for number in range(waiting)]
            job.frontier.save([job.frontier.create(url, key_number(url), 1) for url in urls])
    counted = []
    job, plan = prepare(options)
    with job:
        job.database._connection.set_progress_handler(lambda: counted.append(1), 100)
        assert CrawlEngine(job, plan).step([]).tasks
    return len(counted)


def test_the_work_does_not_grow_with_the_frontier(tmp_path):
    small, large = (instructions_of_a_resume(tmp_path / str(n), n) for n in (100, 10_000))
    assert large < small + 20
