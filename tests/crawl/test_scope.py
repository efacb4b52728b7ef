from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.support.pages import bird_page, bird_site
from tests.support.web import redirect

SEED = "http://www.a.test/docs/start.html"
INSIDE, BESIDE = "http://www.a.test/docs/more/x", "http://www.a.test/docs-old/x"
SUBDOMAIN, ELSEWHERE = "http://blog.a.test/x", "http://b.test/docs/x"


@pytest.mark.parametrize(
    ("words", "followed"),
    [
        ([], [INSIDE, BESIDE, SUBDOMAIN, ELSEWHERE]),
        (["--scope", "site"], [INSIDE, BESIDE, SUBDOMAIN]),
        (["--scope", "directory"], [INSIDE]),
        (["--allow", "more/", "--allow", "blog"], [INSIDE, SUBDOMAIN]),
        (["--deny", "docs"], [SUBDOMAIN]),
        (["--max-depth", "0"], []),
    ],
)
def test_links_out_of_scope_are_not_fetched(web, cli, words, followed):
    web[SEED] = bird_page("seed", INSIDE, BESIDE, SUBDOMAIN, ELSEWHERE)
    cli.crawl(SEED, *words)
    assert sorted(web.fetched()) == sorted([SEED, *followed])


def test_only_a_seeds_redirect_widens_the_scope(web, cli):
    web["http://old.test/"] = redirect("http://new.test/")
    web["http://new.test/"] = bird_page("home", "/in", "/out")
    web["http://new.test/in"] = bird_page("in")
    web["http://new.test/out"] = redirect(ELSEWHERE)
    cli.crawl("http://old.test/", "--scope", "site")
    assert cli.exported() == ["http://new.test/", "http://new.test/in"]
    assert not any(hit.host == "b.test" for hit in web.log)


def test_pages_per_site(web, cli):
    seeds = [bird_site(web, host, 12)[0] for host in ("a.test", "www.a.test", "b.test")]
    cli.crawl(seeds, "--max-pages-per-site", 5)
    sites = Counter(urlsplit(url).netloc.removeprefix("www.") for url in web.fetched())
    assert sites == {"a.test": 5, "b.test": 5}


def test_a_resume_keeps_its_scope_unless_given_another(web, cli):
    web[SEED] = bird_page("seed", INSIDE, ELSEWHERE)
    cli.crawl(SEED, "--scope", "site", "--max-pages", 1)
    cli.run("crawl", "--job", cli.job)
    assert web.fetched() == [SEED, INSIDE]
    cli.run("crawl", "--job", cli.job, "--scope", "web")
    assert web.fetched() == [SEED, INSIDE, ELSEWHERE]


def test_a_shorter_path_brings_deep_pages_into_reach(web, cli):
    for name, links in {"0": ["1"], "1": ["2"], "2": ["3"], "3": [], "late": ["2"]}.items():
        web[f"http://a.test/{name}"] = bird_page(name, *links)
    cli.crawl("http://a.test/0", "--max-depth", 2)
    assert cli.fate("http://a.test/3")[0] == "out_of_scope"
    cli.crawl("http://a.test/late", "--max-depth", 2)
    assert cli.records()[-1]["url"] == "http://a.test/3" and cli.records()[-1]["depth"] == 2
