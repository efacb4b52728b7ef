"""A page with content of its own is never a duplicate; a copy is."""

import pytest

from tests.support.pages import bird_page, html, prose

A = "http://a.test"
TEXT = prose("shared", words=360)
NOINDEX = '<meta name="robots" content="noindex">'


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def table(*cells):
    rows = "".join(f"<tr><td>Part {n}<td>{cell}" for n, cell in enumerate(cells))
    return f"{TEXT}</p><table><tr><th>Part<th>Fitted{rows}</table><p>"


def crawl(crawler, pages):
    crawler.routes |= {A + path: page for path, page in pages.items()}
    crawler[f"{A}/"] = bird_page("home", *pages, head=NOINDEX)
    crawler.crawl(f"{A}/")
    return [url.removeprefix(A) for url in crawler.exported()]


OWN_CONTENT = {
    "titles": {f"/{n}": html(n, TEXT) for n in ("X1", "X1-Pro", "X1-Pro-Max", "X1-(2024)")},
    "names": {
        f"/{n}": html(name, f"{name}. {TEXT}")
        for n, name in enumerate(["X1", "X1 Pro", "X1 Pro Max"])
    },
    "figures": {
        f"/report?month={n}": html("Monthly report", f"{TEXT} Nests counted: {7 * n}.")
        for n in range(1, 13)
    },
    "visitors as a figure": {
        f"/report/{n}": html("Report", f"{TEXT} The hide had {n} visitors.") for n in (40, 41)
    },
    "versions": {
        f"/{version}/guide": html("Guide", f"{TEXT} It is {value}", head=canonical("/2.0/guide"))
        for version, value in (("0.8", "off"), ("0.9", "3"), ("1.0", "3.5"), ("2.0", "-3"))
    },
    "cells": {
        f"/{n}": html("Parts", table(*cells))
        for n, cells in enumerate([("yes", "no"), ("no", "yes"), ("✓", "✗"), ("✗", "✓")])
    },
    "later pages": {
        path: html("Story", prose(path), head=canonical("/story"))
        for path in ("/story", "/story/2", "/story-2.html", "/story?pageNumber=2", "/story?rev=2")
    },
}


@pytest.mark.parametrize("kind", OWN_CONTENT)
def test_pages_that_differ_a_little_are_all_exported(crawler, kind):
    assert crawl(crawler, OWN_CONTENT[kind]) == sorted(OWN_CONTENT[kind])


def test_copies_give_one_record(crawler):
    pages = {
        "/a": html("Heron", f"{TEXT} Viewed 17 times."),
        "/b": html("Heron", f"{TEXT} Viewed 1,018 times. Page generated in 0.02 seconds."),
        "/c": html("Heron (print)", f"Print this page. {TEXT} {A}/c"),
        "/d": html("Tulosta", f"Tulostettava versio. {TEXT}", head=canonical("/a")),
        "/e": html("Heron, part 1", TEXT[:1000].rpartition(".")[0], head=canonical("/a")),
    }
    assert len(crawl(crawler, pages)) == 1
    assert "4 duplicates" in crawler.summary() and "duplicate of" in crawler.why(f"{A}/e")


def test_a_mirror_may_have_its_own_title(crawler):
    crawler[f"{A}/x"], crawler["http://b.test/y"] = html("Heron", TEXT), html("Mirror 2", TEXT)
    crawler.crawl([f"{A}/x", "http://b.test/y"])
    assert len(crawler.exported()) == 1


def test_a_url_that_two_pages_name_as_canonical_is_fetched_and_kept(crawler):
    crawler[f"{A}/a"] = html("Heron", TEXT)
    copies = {f"/a?from={name}": html("Heron", TEXT, head=canonical("/a")) for name in "xy"}
    assert crawl(crawler, copies) == ["/a"]


def test_of_duplicates_the_canonical_url_is_kept_then_one_in_its_language(crawler):
    copies = {
        "/print/a": bird_page("a", "/a", head=canonical("/a")),
        "/a": bird_page("a"),
        "/da/b": bird_page("b", "/en/b"),
        "/en/b": bird_page("b", "/fr/b"),
        "/fr/b": bird_page("b"),
    }
    crawler.routes |= {A + path: page for path, page in copies.items()}
    crawler.crawl([f"{A}/print/a", f"{A}/da/b"])
    assert {url: page.other_urls for url, page in crawler.records().items()} == {
        f"{A}/a": [f"{A}/print/a"],
        f"{A}/en/b": [f"{A}/da/b", f"{A}/fr/b"],
    }
