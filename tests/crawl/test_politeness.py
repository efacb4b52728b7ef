import time
from email.utils import formatdate

from tests.support.pages import KEYWORDS, bird_page, bird_site
from tests.support.web import Reply, in_turn, redirect

A = "http://a.test"


def test_the_default_delay_is_a_second_and_covers_redirects(web, cli):
    web[f"{A}/"], web[f"{A}/home"] = redirect("/home"), bird_page("home")
    cli.run("crawl", "--keywords", KEYWORDS, "--seeds", f"{A}/")
    assert len(web.gaps("a.test")) == 2 and min(web.gaps("a.test")) >= 1


def test_crawl_delay_is_a_floor_and_holds_up_no_other_host(web, cli):
    slow, quick = bird_site(web, "a.test", 3), bird_site(web, "b.test", 20)
    web[f"{A}/robots.txt"] = "User-agent: *\nCrawl-delay: 2"
    cli.crawl([slow[0], quick[0]])
    assert min(web.gaps("a.test")) >= 2
    assert web.fetched()[-1] in slow and len(cli.exported()) == 25


def test_hanging_requests_hold_up_no_other_host(web, cli):
    stuck, quick = bird_site(web, "a.test", 30), bird_site(web, "b.test", 30)
    for url in stuck[1:]:
        web[url] = Reply(wait=600)
    process = cli.start_crawl([stuck[0], quick[0]], "-s", "DOWNLOAD_TIMEOUT=600")
    web.wait_for(len(quick) + 1 + 8)
    assert set(quick) <= set(web.fetched()) and process.poll() is None


def test_retry_after_is_a_floor_in_seconds_or_as_a_date(web, cli):
    def by_date(hit):
        return Reply(status=503, headers={"Retry-After": formatdate(time.time() + 4, usegmt=True)})

    web[f"{A}/"] = in_turn(Reply(status=429, headers={"Retry-After": "3"}), bird_page("a"))
    answers = in_turn(by_date, lambda hit: bird_page("b"))
    web["http://b.test/"] = lambda hit: answers(hit)(hit)
    cli.crawl([f"{A}/", "http://b.test/"])
    assert web.gaps("a.test")[1] >= 3 and web.gaps("b.test")[1] >= 3
    assert len(cli.exported()) == 2


def test_a_long_retry_after_stops_the_crawl_and_outlives_a_resume(web, cli):
    web[f"{A}/"] = bird_page("home", "/busy")
    web[f"{A}/busy"] = Reply(status=429, headers={"Retry-After": "3600"})
    for _ in range(2):
        assert "only long waits remain" in cli.crawl(f"{A}/")
        assert web.fetched() == [f"{A}/", f"{A}/busy"]
    assert cli.exported() == [f"{A}/"]


def test_a_slow_host_is_left_alone_for_as_long_as_it_took(web, cli):
    web[f"{A}/"] = Reply(bird_page("home", "/next"), wait=2.1)
    cli.crawl(f"{A}/")
    assert web.gaps("a.test")[1] >= 4.2


def test_a_failing_host_is_backed_off_then_retired_and_loses_no_page(web, cli):
    urls = bird_site(web, "a.test", 30)
    for url in urls[1:]:
        web[url] = Reply(status=503)
    output = cli.crawl(urls[0], "--delay", 0.01, "-s", "FOCUS_BACKOFF=0.2,0.4,0.8")
    assert len(web.fetched()) == 5 and "Retired" in output and "503 (4)" in output
    assert all(
        gap >= least for gap, least in zip(web.gaps("a.test")[2:], (0.2, 0.4, 0.8), strict=True)
    )
    bird_site(web, "a.test", 30)
    cli.crawl(urls[0])
    assert cli.exported() == sorted(urls)


def test_dead_links_and_one_broken_page_do_not_retire_a_host(web, cli):
    web[f"{A}/"] = bird_page("home", *(f"/dead{n}" for n in range(60)), "/broken", "/last")
    web[f"{A}/broken"], web[f"{A}/last"] = Reply(status=500), bird_page("last")
    output = cli.crawl(f"{A}/", "-s", "FOCUS_BACKOFF=0.1,0.1")
    assert cli.exported() == [f"{A}/", f"{A}/last"] and "Retired" not in output
    assert web.fetched().count(f"{A}/broken") == 3
    assert 60 <= sum("dead" in url for url in web.fetched()) <= 65


def test_requests_are_honest(web, cli):
    web[f"{A}/"] = bird_page("home", "/next")
    cli.crawl(f"{A}/", "--contact", "corpus@example.org")
    assert len(web.log) == 3
    for hit in web.log:
        assert hit.headers["user-agent"].startswith("focuscrawl/")
        assert "corpus@example.org" in hit.headers["user-agent"]
        assert not {"referer", "accept-language"} & hit.headers.keys()


def test_a_run_of_broken_urls_does_not_block_a_healthy_site(web, cli):
    broken, good = [f"{A}/broken{n}" for n in range(8)], [f"{A}/good{n}" for n in range(8)]
    web[f"{A}/"] = bird_page("home", *broken, *good)
    web.routes |= dict.fromkeys(broken, Reply(status=500)) | {url: bird_page(url) for url in good}
    cli.crawl(f"{A}/", "--delay", 0.01, "--strategy=breadth-first", "-sFOCUS_BACKOFF=0,0,0")
    assert cli.exported() == [f"{A}/", *good]


def test_a_crawl_delay_too_long_to_wait_for_still_gives_pages_on_a_resume(web, cli):
    web[f"{A}/robots.txt"], web[f"{A}/"] = "User-agent: *\nCrawl-delay: 2", bird_page("home")
    for _ in ("robots.txt", "tdmrep.json"):
        assert "FOCUS_MAX_WAIT" in cli.crawl(f"{A}/", "-s", "FOCUS_MAX_WAIT=0.5", status=1)
        time.sleep(2)
    cli.crawl(f"{A}/", "-s", "FOCUS_MAX_WAIT=0.5")
    assert web.requested() == [f"{A}/robots.txt", f"{A}/"]
