"""Seeds for a real crawl, and from one."""

import json

from tests.support.commands import CHECKOUT, read_seeds
from tests.support.pages import bird_page, car_page
from tests.support.web import redirect


def test_find_seeds_searches_once_and_then_crawls(web, cli):
    web["http://owls.test/"] = bird_page("owls")
    results = json.dumps({"results": [{"url": "http://owls.test/"}]})
    web.fallback = lambda hit: results if hit.host == "engine.test" else None
    words = ("--find-seeds", "--searxng", "http://engine.test", "--contact", "me@example.org")
    cli.crawl([], *words)
    assert cli.exported() == ["http://owls.test/"]
    assert len({hit.headers["user-agent"] for hit in web.log}) == 1
    web.log.clear()
    cli.crawl([], *words)
    assert not web.log


def test_a_jobs_hubs_and_authorities_make_a_seed_list(web, cli, any_job):
    birds = [f"http://bird{number}.test/" for number in range(4)]
    advert = "http://cars.test/"
    web["http://start.test/"] = car_page("start", *(f"http://{name}.test/" for name in "abc"))
    web["http://a.test/"] = car_page("a", *birds, advert)
    web["http://b.test/"] = car_page("b", "http://old.test/", advert)
    web["http://c.test/"] = car_page("c", advert)
    web["http://old.test/"] = redirect(birds[2])
    web[advert] = car_page("advert")
    for url in birds:
        web[url] = bird_page(url)
    cli.job = any_job
    cli.crawl("http://start.test/", "--strategy", "breadth-first")
    cli.run("seeds", "--from-job", any_job, "--count", 2, "-o", "best.txt")
    assert read_seeds(str(cli.folder / "best.txt")) == ["http://a.test/", birds[2]]
    assert advert not in cli.run("seeds", "--from-job", any_job)


def test_the_shipped_lists_can_be_read():
    lists = list((CHECKOUT / "seeds").glob("*.txt"))
    assert lists
    assert all(read_seeds(str(path)) for path in lists)
