"""Real crawls of sites that offer the same page, or no page, under many URLs."""

import random
import re

import pytest

from tests.support.pages import bird_page, bird_site, html, prose
from tests.support.web import Reply

A = "http://a.test"
NOINDEX = '<meta name="robots" content="noindex">'


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def test_wasteful_shapes_go_to_the_back_but_hubs_do_not(web, cli):
    lists = [f"{A}/list/{number}" for number in range(20)]
    articles = [f"{A}/bird/{number}" for number in range(60)]
    for number, url in enumerate(lists):
        links = [*articles[3 * number : 3 * number + 3], *lists[number + 1 : number + 2]]
        web[url] = bird_page(url, *links, head=NOINDEX)
    for url in articles:
        web[url] = bird_page(url, f"{url}?ansicht=druck", f"{url}/muokkaa")
        web[f"{url}?ansicht=druck"] = web.routes[url]
        web[f"{url}/muokkaa"] = bird_page(f"edit {url}", url, head=NOINDEX)
    cli.crawl(lists[0], "--strategy", "breadth-first", "--max-pages", 100)
    assert cli.exported() == sorted(articles)
    assert "Postponed" in cli.run("why", cli.job, f"{articles[-1]}?ansicht=druck")
    cli.crawl(lists[0], "--strategy", "breadth-first")
    assert {f"{url}/muokkaa" for url in articles} <= set(web.fetched())


def test_a_parameter_that_names_pages_is_not_blamed_for_the_others(web, cli):
    """Its URLs would wait for ever behind another host's."""
    tools = [f"/w?id=start&do={name}" for name in ("edit", "diff", "info", "talk", "list", "raw")]
    articles = [f"{A}/w?id=bird{number}" for number in range(10)]
    web.routes |= {A + path: bird_page(path, head=NOINDEX) for path in tools}
    web.routes |= {url: bird_page(url) for url in articles}
    web[f"{A}/"] = bird_page("home", *tools, *articles, *bird_site(web, "b.test", 30))
    cli.crawl(f"{A}/", "--strategy", "breadth-first", "--max-pages", 30, "--delay", 0.001)
    assert sum(cli.fate(url)[0] in ("fetched", "waiting") for url in articles) == len(articles)
    assert cli.fate(A + tools[-1])[0] == "postponed"


def test_tools_that_are_closed_to_crawlers_are_not_asked_for_on_every_page(web, cli):
    urls = [f"{A}/bird/{number}" for number in range(40)]
    web.routes |= {
        url: bird_page(url, f"{url}?tool=edit", *urls[n : n + 2]) for n, url in enumerate(urls)
    }
    web.fallback = lambda hit: Reply(status=403)
    cli.crawl(urls[0], "--strategy", "breadth-first", "--max-pages", 40, "--delay", 0.001)
    assert cli.exported() == sorted(urls) and len(web.fetched()) <= 46


@pytest.mark.parametrize("spelling", ["/show.php?t={}&s={}", "/{1}/thread{0}", "/thread{};k={:.8}"])
def test_fresh_session_ids_are_learned_and_document_ids_are_not(web, cli, spelling):
    def forum(hit):
        if not (found := re.search(r"(?:t=|thread)(\d+)", hit.url)):
            return None
        thread, session = int(found[1]), f"{random.getrandbits(128):032x}"
        linked = range(40) if thread == 0 else [0, thread % 39 + 1, (thread + 6) % 39 + 1]
        return bird_page(thread, *(spelling.format(other, session) for other in linked))

    documents = [f"http://b.test/view?doc={random.getrandbits(128):032x}" for _ in range(12)]
    web.routes |= {url: bird_page(f"d{max(n, 3)}", *documents) for n, url in enumerate(documents)}
    web.fallback = forum
    cli.crawl([A + spelling.format(0, "0" * 32), documents[0]])
    assert len(cli.records()) == 40 + 9
    assert sum(url.startswith(A) for url in web.fetched()) <= 60


def test_versions_join_their_article_and_careless_canonical_links_lose_nothing(web, cli, any_job):
    cli.job = any_job
    articles = [f"{A}/wiki/bird{number}" for number in range(15)]
    versions = {f"{url}?old={age}": url for url in articles for age in range(3)}
    for url, article in (versions | {url: url for url in articles}).items():
        web[url] = html(f"Notes on {article[-6:]}", prose(url), head=canonical(article))
    # Some versions come before their article, and some articles have no link at all.
    web[f"{A}/"] = bird_page("home", *articles[:5], *versions, *articles[5:10], head=NOINDEX)
    careless = {
        "http://b.test/": "/p{}",
        "http://c.test/show.php": "/show.php?id={}",
        "http://e.test/blog/": "/blog/{}",
    }
    kept = list(careless)
    for home, path in careless.items():
        pages = [home[:13] + path.format(number) for number in range(5)]
        for url in (home, *pages):
            web[url] = html("Birds", prose(url), pages, canonical(home), "bird nest")
        kept += pages
    story = ["http://d.test/story", "http://d.test/story?page=2"]
    web.routes |= {url: html("Story", prose(url), story, canonical(story[0])) for url in story}
    cli.crawl([f"{A}/", *careless, story[0]])
    assert cli.exported() == sorted([*articles, *kept, *story])


def test_of_duplicates_the_canonical_url_is_kept_then_one_in_its_language(web, cli):
    copies = {
        "/print/a": bird_page("a", "/a", head=canonical("/a")),
        "/a": bird_page("a"),
        "/da/b": bird_page("b", "/en/b"),
        "/en/b": bird_page("b", "/fr/b"),
        "/fr/b": bird_page("b"),
    }
    web.routes |= {A + path: page for path, page in copies.items()}
    cli.crawl([f"{A}/print/a", f"{A}/da/b"])
    assert {record["url"]: record["other_urls"] for record in cli.records()} == {
        f"{A}/a": [f"{A}/print/a"],
        f"{A}/en/b": [f"{A}/da/b", f"{A}/fr/b"],
    }
