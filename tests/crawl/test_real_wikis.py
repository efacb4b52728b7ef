"""Crawls of Debian's MediaWiki and DokuWiki, which have no robots.txt, judged by their logs."""

import re

import pytest

from tests.support import wikis
from tests.support.pages import prose

ARTICLES, REQUESTS = 260, 200
SITE_FILES = ("/robots.txt", "/.well-known/tdmrep.json")
ARTICLE = re.compile(
    r"/(?:index\.php/|index\.php\?title=|doku\.php\?id=)(?:bird\d+|main_page|start)"
)


def articles(home):
    def links(*numbers):
        return ", ".join(f"[[Bird{number % ARTICLES}|bird nest]]" for number in numbers)

    pages = {
        f"Bird{n}": f"{prose(n)} See {links(3 * n + 1, 3 * n + 2, 3 * n + 3)} and [[Unwritten{n}]]."
        for n in range(ARTICLES)
    }
    return pages | {home: f"{prose(home)} Start with {links(0, 1, 2)}."}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "home", "settings"),
    [
        (wikis.mediawiki, "Main Page", ""),
        (
            wikis.mediawiki,
            "Main Page",
            "$wgUsePathInfo = false; $wgArticlePath = '/index.php?title=$1';",
        ),
        (wikis.dokuwiki, "start", ""),
    ],
    ids=["mediawiki", "mediawiki with queries", "dokuwiki"],
)
def test_most_requests_go_to_articles(cli, tmp_path, engine, home, settings):
    folder = tmp_path / "wiki"
    folder.mkdir()
    cli.without_proxy()
    with engine(folder, articles(home), settings) as url:
        crawl = cli.start_crawl(f"{url}/", "--scope", "site", "--max-pages", REQUESTS)
        output = "".join(crawl.communicate(timeout=1200))  # PHP answers one request at a time
    assert crawl.returncode == 0, output
    asked = [path for path in wikis.requested(folder) if path not in SITE_FILES][:REQUESTS]
    found = {path for path in asked if ARTICLE.fullmatch(path.lower())}
    print(f"{len(found)} articles in {len(asked)} requests")
    assert len(found) >= 0.85 * REQUESTS, sorted(set(asked) - found)
    assert "Remedy" not in output, output
