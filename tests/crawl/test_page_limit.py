import pytest

from focuscrawl.engine.startup.preparing import prepare
from tests.support.pages import bird_site


@pytest.mark.parametrize(
    ("limit", "notice"), [(None, "does not carry over"), (2, "3 so far"), (4, None)]
)
def test_a_resume_says_what_becomes_of_the_page_limit(crawler, limit, notice):
    crawler.crawl(bird_site(crawler, "a.test", 5)[0], max_pages=3)
    lines = []
    job, _ = prepare({"job": crawler.job, "max_pages": limit}, notify=lines.append)
    job.close()
    said = [line for line in lines if "--max-pages" in line]
    assert [notice in line for line in said] == [True] * bool(notice)
