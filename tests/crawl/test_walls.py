"""Real crawls of sites that put something else in place of their pages."""

import json
import random
import re
from itertools import count
from urllib.parse import quote

import pytest

from focuscrawl.job.store import open_job
from tests.support.pages import bird_page, bird_site, html, prose
from tests.support.web import Reply, in_turn, redirect

A = "http://a.test"
QUICK = ("-s", "FOCUS_BACKOFF=0,0,0,0,600")
ON_TOPIC = "bird nest feather wing"


def bare(title, text, more=""):
    return f"<html><head><title>{title}</title></head><body><p>{text}</p>{more}</body></html>"


def finnish(hit):
    """In a language that has no list of phrases, with a new reference each time."""
    return bare("Hetkinen", f"Odota, tarkistamme yhteyttäsi. {ON_TOPIC} {random.getrandbits(60):x}")


def long_notice(hit):
    return bare("Tiedote", f"{prose('notice', words=300)} {random.getrandbits(60):x}")


WALLS = {
    "challenge": lambda hit: bare("One moment", f"Checking that you are human. {ON_TOPIC}"),
    "aws": lambda hit: Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    "finnish": finnish,
    "long": long_notice,
    "login": lambda hit: (
        bare("Tunnus", ON_TOPIC, "<input type=password>")
        if "?" in hit.url
        else redirect(f"/tunnus?next={quote(hit.url)}", 302)
    ),
    "queue": lambda hit: bare("Jono", f"Olet jonossa sijalla {random.randrange(999)}. {ON_TOPIC}"),
    "blank": lambda hit: f"<script>solve({random.getrandbits(60)})</script>",
    "firewall": lambda hit: Reply(status=406),
    "moved": lambda hit: finnish(hit) if "suljettu" in hit.url else redirect("/suljettu", 301),
    "closed": lambda hit: finnish(hit) if "suljettu" in hit.url else redirect("/suljettu", 302),
}


def causes(cli):
    status = json.loads(cli.run("status", cli.job, "--json"))
    return {finding["cause"]: finding["hosts"] for finding in status["diagnosis"]}


def on_host(web, name, wall, everywhere):
    """Put up a wall before a host's pages, and before its other URLs too if `everywhere`."""
    web.routes |= {url: wall for url in web.routes if f"//{name}.test/" in url}
    web[f"http://{name}.test/suljettu"] = wall
    before = web.fallback
    if everywhere:
        web.fallback = lambda hit: wall(hit) if hit.host == f"{name}.test" else before(hit)


@pytest.mark.parametrize("everywhere", [True, False])
def test_a_refresh_that_meets_walls_fails_and_changes_nothing(web, cli, any_job, everywhere):
    cli.job = any_job
    seeds = [bird_site(web, f"{name}.test", 10)[0] for name in WALLS]
    cli.crawl(seeds)
    before, pages = cli.records(), dict(web.routes)
    for name, wall in WALLS.items():
        on_host(web, name, wall, everywhere)
    output = cli.run("refresh", cli.job, "--all", "-o", "out.jsonl", *QUICK, status=1)
    assert cli.records() == before and len(before) == 11 * len(WALLS)
    assert "Pages: 0 changed" in output and "aws.test" in output and "bot challenge" in output
    with open_job(cli.job) as job:
        named = {host for hosts in job.walls.refusals().values() for host in hosts}
    assert named == {f"{name}.test" for name in WALLS}
    web.routes, web.fallback = pages, lambda hit: None
    cli.run("refresh", cli.job, "--all", "-o", "out.jsonl")
    assert cli.records() == before and causes(cli) == {}


@pytest.mark.parametrize("everywhere", [True, False])
def test_walls_that_go_up_during_a_crawl_cost_no_page(web, cli, everywhere):
    walls = WALLS | {"forbidden": lambda hit: Reply(status=403)}
    sites = {name: bird_site(web, f"{name}.test", 40) for name in walls}
    pages, served = dict(web.routes), {name: count() for name in walls}

    def answer(hit):
        name = hit.host.removesuffix(".test")
        if hit.url not in pages and not (everywhere or "tunnus" in hit.url or "sulj" in hit.url):
            return None
        return pages.get(hit.url) if next(served[name]) < 10 else walls[name](hit)

    web.routes, web.fallback = {}, answer
    seeds = [urls[0] for urls in sites.values()]
    cli.crawl(seeds, "--delay", 0.001, *QUICK)
    assert all(record["title"].startswith("Bird notes") for record in cli.records())
    for name, urls in sites.items():
        assert len(set(urls) & set(web.fetched())) < 25, name
    web.routes, web.fallback = pages, lambda hit: None
    cli.crawl(seeds)
    assert cli.exported() == sorted(pages) and causes(cli).keys() <= {"no_contact"}


def test_soft_404s_are_dead_links_in_any_language_and_cost_no_budget(web, cli):
    notices = {
        "english": "Sorry, we have no page about {}",
        "finnish": "Valitettavasti sivua {} ei löytynyt",
        "silent": f"Sivua ei löytynyt. {ON_TOPIC}",
    }
    real = []
    for name in notices:
        home, *others = bird_site(web, f"{name}.test", 2)
        missing = [f"/{slug}-bird-nest-feather-wing" for slug in ("old", "lost", "gone", "away")]
        web[home] = bird_page(home, *missing, *others)
        web[f"{home}robots.txt"] = "User-agent: *\nDisallow:"
        real += [home, *others]

    def missing_page(hit):
        words = hit.url.rpartition("/")[2].replace("-", " ")
        return bare("Birds", notices[hit.host.removesuffix(".test")].format(words))

    web.fallback = missing_page
    assert "9 fetched" in cli.crawl([f"http://{name}.test/" for name in notices], "--threshold", 0)
    assert cli.exported() == sorted(real)
    assert cli.fate("http://finnish.test/old-bird-nest-feather-wing")[0] == "dead"
    assert [url for url in web.fetched() if "probe" in url and "english" in url] == []
    assert sum("probe" in url for url in web.fetched()) == 2


def test_long_and_numbered_soft_404s_are_found_by_a_probe(web, cli):
    """Each site has its paths of missing pages, and what it says there."""
    slugs = [f"/birds/{word}-heron" for word in ("old", "lost", "gone", "rare", "tiny")]
    sites = {
        "long.test": (slugs, f"Sivua ei ole. {prose('popular', words=400)}"),
        "echo.test": (slugs[:2], f"Sivua {{}} ei ole. {prose('popular')}"),
        "number.test": ([f"/birds?id={900 + n}" for n in range(5)], f"Ei ole: {{}}. {ON_TOPIC}"),
    }
    for host, (missing, _) in sites.items():
        paths = [f"{missing[0][:-3]}{name}" for name in ("1", "2", "3")]
        web.routes |= {f"http://{host}{path}": bird_page(host + path) for path in paths}
        web[f"http://{host}/"] = bird_page(host, *paths, *missing)
    web.fallback = lambda hit: bare(
        "Virhe", sites[hit.host][1].format(re.split("[/=]", hit.url)[-1])
    )
    cli.crawl([f"http://{host}/" for host in sites], "--strategy=breadth-first", "--delay", 0.001)
    assert cli.exported() == sorted(web.routes)


def test_a_private_site_is_named_as_a_login_in_any_language(web, cli):
    hidden = '<meta name="robots" content="noindex,nofollow">'
    link = '<a href="/k?returnto=Etusivu">kirjautua sisään</a>'
    web[f"{A}/"] = html("Suljettu", f"Sinun täytyy {link}, jotta näet sivut.", head=hidden)
    form = "<form><input type=password></form>"
    web["http://b.test/"] = html("Ei lupaa", f"Oikeutesi eivät riitä. {form}", ["/a"] * 9, hidden)
    assert "--cookies" in cli.crawl([f"{A}/", "http://b.test/"], status=1)
    assert causes(cli) == {"login": ["a.test", "b.test"]}


def test_a_wall_at_the_seed_is_not_the_end_of_a_job(web, cli):
    """The first is found by a probe. Nothing gives the second away."""
    seeds = [bird_site(web, host, 2)[0] for host in ("a.test", "b.test")]
    pages, notice = dict(web.routes), "Odota hetki, tarkistamme yhteyttäsi."
    web.routes = {seeds[1]: bare("Tiedote", notice)}
    web.fallback = lambda hit: bare("Hetkinen", notice) if hit.host == "a.test" else None
    assert "a.test answered with one text" in cli.crawl(seeds)
    web.routes, web.fallback = pages, lambda hit: None
    cli.crawl(seeds)
    assert cli.exported() == sorted(pages)


def test_pages_that_only_look_like_walls_are_kept(web, cli):
    form = "<form><input type=password></form>"
    quoted = "Cloudflare's page sets _cf_chl_opt and says: checking that you are human."
    pages = {
        "/captcha": html("Are you human? How CAPTCHAs work", f"{prose(1)} {quoted}"),
        "/glossary/captcha": html("CAPTCHA", f"A test that you are human, not a {ON_TOPIC}."),
        "/errors/404": html("404", f"Page not found: what a server says of a lost {ON_TOPIC}."),
        "/dodo": html("Dodo", f"The dodo is not found in Europe. {ON_TOPIC}"),
        "/moa": html("Moa", f"Sorry, the moa does not exist any more. {ON_TOPIC}"),
        "/sidebar": bird_page("sidebar").replace("<ul>", f"{form}<ul>"),
        "/docs/login": bird_page("how to sign in"),
    }
    copies = {
        f"/{kind}/{number}": html(kind, text)
        for kind, text in (("short", f"Opening hours. {ON_TOPIC}"), ("long", prose(2, words=300)))
        for number in range(8)
    }
    closed = [f"/private/{number}" for number in range(8)]
    web.routes |= {A + path: page for path, page in (pages | copies).items()}
    web.routes |= {A + path: Reply(status=403) for path in closed}
    web[f"{A}/"] = bird_page("home", *closed[:4], *pages, *copies, "/moved", *closed[4:])
    web[f"{A}/moved"] = redirect("/docs/login")
    web[f"{A}/robots.txt"] = "User-agent: *\nDisallow: /glossary/f"
    cli.crawl(f"{A}/", "--threshold", 0, "-s", "FOCUS_BACKOFF=0,0,0,0,0,0,0,0,0")
    found = {url for one in cli.records() for url in (one["url"], *one["other_urls"])}
    assert found == {A + path for path in ("/", *pages, *copies)}
    extra = len(web.fetched()) - len(web.routes) + 1
    assert extra <= 10 and f"{A}/glossary/focuscrawlprobe" not in web.fetched()


def test_a_page_lost_to_an_unknown_wall_comes_back(web, cli):
    urls = bird_site(web, "a.test", 1)
    cli.crawl(urls[0])
    page = web.routes[urls[1]]
    for name in ("one notice", "another"):
        web[urls[1]] = html("Tiedote", prose(name, "cars"))
        cli.run("refresh", cli.job, "--all", "-o", "out.jsonl")
        assert cli.exported() == urls[:1]
    web[urls[1]] = page
    cli.run("refresh", cli.job, "--all", "-o", "out.jsonl")
    assert cli.exported() == urls


def test_a_consent_host_does_not_enter_the_scope(web, cli):
    urls = bird_site(web, "a.test", 2)
    consent = f"http://privacy.firm.test/ask?continue={quote(urls[0], safe='')}"
    web[urls[0]] = in_turn(redirect(consent, 302), web.routes[urls[0]])
    web[consent] = bird_page("consent", *bird_site(web, "www.firm.test", 2))
    assert "redirect" in cli.crawl(urls[0], "--scope", "site", "--sitemaps", status=1)
    assert web.fetched() == [urls[0], f"{A}/sitemap.xml", consent]
    web[urls[1]] = bird_page("p0", "http://www.firm.test/")
    cli.crawl(urls[0], "--scope", "site")
    assert cli.exported() == urls


def test_redirects_to_a_wall_outside_the_scope_are_asked_for_again(web, cli):
    gates = {
        "a.test": lambda hit: redirect(f"http://gate.test/?continue={quote(hit.url)}", 302),
        "b.test": lambda hit: redirect(f"http://gate.test/q?{random.getrandbits(60):x}", 302),
        "c.test": lambda hit: redirect("http://gate.test/ask?id=7", 302),
    }
    seeds = [bird_site(web, host, 12)[0] for host in gates]
    pages, served = dict(web.routes), {host: count(3 * (host == "c.test")) for host in gates}
    web.routes = {"http://gate.test/ask?id=7": bird_page("gate", "/more")}

    def answer(hit):
        is_walled = hit.url in pages and next(served[hit.host]) >= 3
        return gates[hit.host](hit) if is_walled else pages.get(hit.url)

    web.fallback = answer
    cli.crawl(seeds, "--scope", "site", "--delay", 0.001, *QUICK)
    assert causes(cli).keys() == {"redirect"} and "http://gate.test/more" not in web.fetched()
    web.routes = pages
    cli.crawl(seeds, "--scope", "site")
    assert cli.exported() == sorted(pages)


def test_a_site_that_answers_every_url_with_its_home_page_keeps_it(web, cli):
    urls = bird_site(web, "a.test", 3)
    home = web[urls[0]] = bird_page("home", *urls[1:], *(f"/gone{n}" for n in range(8)))
    web.fallback = lambda hit: home
    assert "answered with" not in cli.crawl(urls[0])
    assert cli.exported() == urls


def test_a_proxys_407_is_not_taken_for_a_missing_robots_txt(web, cli):
    urls = bird_site(web, "a.test", 2)
    web[f"{A}/robots.txt"] = in_turn(Reply(status=407), "User-agent: *\nDisallow: /p0")
    assert "proxy refused our password" in cli.crawl(urls[0], status=1)
    cli.crawl(urls[0])
    assert web.fetched() == [urls[0], urls[2]]
