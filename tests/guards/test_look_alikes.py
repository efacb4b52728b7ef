"""Ordinary pages that sound like a wall, or stand where one might."""

from itertools import count

import pytest

from tests.support.pages import bird_page, bird_site, html, prose
from tests.support.web import Reply, in_turn, redirect

A = "http://a.test"
ON_TOPIC = "bird nest feather wing"
SOFT_404 = html("Page not found", f"Sorry, that page was not found. {ON_TOPIC}")


@pytest.mark.parametrize("unknown", [None, SOFT_404], ids=["404", "soft 404"])
def test_pages_that_sound_like_walls_are_kept_with_their_links(crawler, unknown):
    subcategories = [f"/?view=category&id={number}" for number in (9, 10, 11)]
    said = {
        "/help/missing": ("Page not found errors", "If a page is not found, check its URL."),
        "/help/errors?lang=en": ("Page not found", "Such a page has moved. " + prose(1, words=36)),
        "/blog/back": ("We will be back soon", "The hide is closed for maintenance."),
        "/faq/robots": ("Are you a robot?", "No, a ringer answers."),
        "/club": ("Members only", "Please log in to the logbook at the door."),
    }
    pages = {
        path: html(title, f"{text} {ON_TOPIC}", [f"/behind/{number}"])
        for number, (path, (title, text)) in enumerate(said.items())
    }
    pages["/?view=category&id=8"] = html(
        "Owls", f"There are no articles in this category. {ON_TOPIC}", subcategories
    )
    behind = [*subcategories, *(f"/behind/{number}" for number in range(len(said)))]
    crawler.routes |= {A + path: page for path, page in pages.items()}
    crawler.routes |= {A + path: bird_page(path) for path in behind}
    crawler[f"{A}/"] = bird_page("home", *pages)

    def answer(hit):
        if hit.url.startswith(f"{A}/help/errors?"):
            return pages["/help/errors?lang=en"]
        return None if "robots.txt" in hit.url else unknown

    crawler.fallback = answer
    crawler.crawl(f"{A}/", threshold=0)
    assert crawler.exported() == sorted(crawler.routes)


def test_an_empty_category_with_subcategories_is_not_like_one_that_does_not_exist(crawler):
    text, below = f"No articles were found in this category. {ON_TOPIC}", ["/a", "/b", "/c"]
    crawler[f"{A}/"] = bird_page("home", "/?id=7", "/?id=8")
    crawler[f"{A}/?id=8"] = html("Category", text, below)
    crawler.routes |= {A + path: bird_page(path) for path in below}
    crawler.fallback = lambda hit: html("Category", text) if "id=" in hit.url else None
    crawler.crawl(f"{A}/", threshold=0)
    assert crawler.exported() == sorted(crawler.routes)
    assert "not-found page" in crawler.why(f"{A}/?id=7")
    assert "not-found page with status 200 (1)" in crawler.summary()


@pytest.mark.parametrize("status", [301, 302])
@pytest.mark.parametrize(
    "target", ["http://auth0.test/", "http://sso.b.test/birds", f"{A}/events/photo-challenge"]
)
def test_a_redirect_to_a_url_that_names_a_wall_is_followed(crawler, target, status):
    crawler[f"{A}/"], crawler[f"{A}/old"] = bird_page("home", "/old"), redirect(target, status)
    crawler[target] = html("Our photographs", f"Send us a {ON_TOPIC} by May.")
    crawler.crawl(f"{A}/", threshold=0)
    assert crawler.exported() == sorted([f"{A}/", target])


@pytest.mark.parametrize("title", ["Bird Glossary", "Wing loading index", "Contents", "Site map"])
def test_a_title_does_not_lower_a_score(crawler, title):
    lines = "</p><p>".join(prose(number, words=12) for number in range(14))
    crawler[f"{A}/glossary"] = html(title, lines, [f"/{number}" for number in range(12)])
    crawler.crawl(f"{A}/glossary", max_pages=1)
    assert crawler.exported() == [f"{A}/glossary"]


def test_one_empty_answer_does_not_end_a_url(crawler):
    urls = bird_site(crawler, "a.test", 2)
    error = Reply('{"error": "busy"}', headers={"Content-Type": "application/json"})
    crawler[urls[1]] = in_turn("", crawler.routes[urls[1]])
    crawler[urls[2]] = in_turn(error, crawler.routes[urls[2]])
    crawler.crawl(urls[0])
    assert crawler.exported() == urls[:2]
    crawler.crawl(urls[0])
    assert crawler.exported() == urls


def test_short_pages_beside_a_login_box_or_a_captcha_are_kept(crawler):
    boxes = ["<form><input type=password></form>", '<div class="g-recaptcha"></div>']
    urls = [f"{A}/topic?t={number}" for number in range(8)]
    for number, url in enumerate(urls):
        page = html(f"Seen this? {number}", prose(url, words=24))
        crawler[url] = page.replace("<ul>", f"{boxes[number % 2]}<ul>")
    crawler[f"{A}/"] = bird_page("home", *urls)
    crawler.crawl(f"{A}/")
    assert crawler.exported() == sorted(crawler.routes)


def test_soft_404s_with_changing_suggestions_are_dead_links(crawler):
    urls, shown = bird_site(crawler, "a.test", 3), count()
    crawler[urls[0]] = bird_page("home", *urls[1:], *(f"/old-{name}" for name in "abcdef"))
    opening = "Sorry, we could not find that page. You may like:"
    crawler.fallback = lambda hit: html("Page not found", f"{opening} {prose(next(shown))}")
    crawler.crawl(urls[0])
    assert crawler.exported() == urls
