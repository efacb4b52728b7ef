"""Sitemaps and feeds in a real crawl."""

import gzip
import zlib

import pytest

from tests.support.pages import bird_page, car_page
from tests.support.web import Reply

XML = {"Content-Type": "application/xml"}
NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
FRONT, HERON, FINCH = "http://a.test/", "http://a.test/heron", "http://a.test/finch"


def sitemap(*urls):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return f"<urlset {NAMESPACE}>{entries}</urlset>"


def index(*urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex {NAMESPACE}>{entries}</sitemapindex>"


def rss(*urls):
    items = "".join(f"<item><title>A bird</title><link>{url}</link></item>" for url in urls)
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def atom(*urls):
    entries = "".join(f'<entry><title>A bird</title><link href="{url}"/></entry>' for url in urls)
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title>{entries}</feed>'


@pytest.fixture(autouse=True)
def unlinked_pages(web):
    for url in (FRONT, HERON, FINCH):
        web[url] = bird_page(url)


def test_the_sitemaps_in_robots_txt_are_read_only_when_asked(cli, web):
    web["http://a.test/robots.txt"] = "User-agent: *\nDisallow: /shut\nSitemap: http://a.test/i.xml"
    web["http://a.test/i.xml"] = Reply(index(f"{FRONT}1.xml", f"{FRONT}2.xml.gz"), headers=XML)
    web["http://a.test/1.xml"] = Reply(sitemap(HERON, f"{FRONT}shut"), headers=XML)
    packed = gzip.compress(sitemap(FINCH).encode())
    web["http://a.test/2.xml.gz"] = Reply(packed, headers={"Content-Type": "application/gzip"})
    cli.crawl(FRONT, "--job", "plain")
    assert web.fetched() == [FRONT]
    cli.crawl(FRONT, "--sitemaps")
    assert cli.exported() == sorted([FRONT, HERON, FINCH])
    assert f"{FRONT}shut" not in web.fetched()


def test_a_resume_may_add_sitemaps(cli, web):
    web["http://a.test/robots.txt"] = "Sitemap: http://a.test/1.xml"
    web["http://a.test/1.xml"] = Reply(sitemap(HERON), headers=XML)
    cli.crawl(FRONT)
    cli.crawl(FRONT, "--sitemaps")
    assert cli.exported() == [FRONT, HERON]


@pytest.mark.parametrize("listing", [sitemap, rss, atom])
def test_a_listing_is_a_seed_and_no_record(cli, web, listing):
    web["http://a.test/list"] = Reply(listing(HERON, FINCH), headers=XML)
    cli.crawl("http://a.test/list", "--threshold", 0, "--max-pages", 2)
    assert cli.exported() == [FINCH, HERON]


def test_a_sitemap_s_entries_are_ranked_like_links(cli, web):
    wanted = "http://a.test/bird-nest-feather"
    others = [f"http://a.test/engine-parts-{number}" for number in range(20)]
    web["http://a.test/list"] = Reply(sitemap(*others[:10], wanted, *others[10:]), headers=XML)
    web[wanted] = bird_page("wanted")
    web.routes.update({url: car_page(url) for url in others})
    cli.crawl("http://a.test/list", "--max-pages", 1)
    assert cli.exported() == [wanted]


def test_entities_are_not_expanded(cli, web):
    entities = '<!ENTITY inner "finch"><!ENTITY outer SYSTEM "http://a.test/entity">'
    body = f"<!DOCTYPE urlset [{entities}]>" + sitemap(HERON, f"{FRONT}&inner;", f"{FRONT}&outer;")
    web["http://a.test/list"] = Reply(body, headers=XML)
    cli.crawl(["http://a.test/list", FRONT])
    assert "http://a.test/list" in web.fetched()
    assert not {FINCH, "http://a.test/entity"} & set(web.fetched())


@pytest.mark.parametrize("encoding", ["identity", "gzip", "deflate"])
def test_a_sitemap_may_be_larger_than_a_page(cli, web, encoding):
    pack = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress}[encoding]
    headers, padding = {"Content-Encoding": encoding}, " " * 150_000
    large = sitemap(FINCH, HERON).replace("<url>", f"{padding}<url>")
    web["http://a.test/robots.txt"] = "Sitemap: http://a.test/1.xml"
    web["http://a.test/1.xml"] = Reply(pack(large.encode()), headers=XML | headers)
    web[FINCH] = Reply(pack(f"<p>{padding}birds".encode()), headers=headers)
    said = cli.crawl(FRONT, "--sitemaps", "-s", "DOWNLOAD_MAXSIZE=100000")
    assert cli.exported() == [FRONT, HERON]
    assert "DOWNLOAD_MAXSIZE) (1)" in said
