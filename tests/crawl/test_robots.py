import pytest

from focuscrawl.job.store import open_job
from tests.support.pages import bird_page, bird_site
from tests.support.web import Reply, in_turn, redirect

A, B = "http://a.test", "http://b.test"


def rules(text, **more):
    return Reply(f"User-agent: *\n{text}\n", headers={"Content-Type": "text/plain"}, **more)


def test_no_request_is_made_before_the_rules_are_in(web, cli):
    web[f"{A}/robots.txt"] = rules("Disallow: /no", wait=0.5)
    web[f"{B}/robots.txt"] = rules("Disallow: /", wait=0.5)
    web[f"{A}/yes"] = bird_page("yes", "/moved", "/inward")
    web[f"{A}/moved"], web[f"{A}/inward"] = redirect(f"{B}/page"), redirect("/no/thanks")
    cli.crawl([f"{A}/yes", *(f"{A}/no{n}" for n in range(10))])
    assert sorted(web.requested()) == [
        *(f"{A}/{path}" for path in ("inward", "moved", "robots.txt", "yes")),
        f"{B}/robots.txt",
    ]
    assert cli.fate(f"{B}/page")[0] == "disallowed"


def test_rules_belong_to_one_origin(web, cli):
    web[f"{A}/robots.txt"] = rules("Disallow: /")
    web[f"{A}:81/"] = bird_page("other port")
    cli.crawl([f"{A}/", f"{A}:81/"])
    assert web.fetched() == [f"{A}:81/"]


def test_a_4xx_allows_and_trouble_closes_the_host_until_a_try_succeeds(web, cli):
    good = rules("Disallow: /p0")
    first_answers = {
        "s401": [Reply("User-agent: *\nDisallow: /", 401)],
        "s403": [Reply(status=403)],
        "s503": [Reply(status=503), Reply(status=500), good],
        "s429": [Reply(status=429), good],
        "slow": [rules("", wait=30), good],
    }
    sites = {name: bird_site(web, f"{name}.test", 2) for name in first_answers}
    for name, answers in first_answers.items():
        web[f"http://{name}.test/robots.txt"] = in_turn(*answers)
    cli.crawl([urls[0] for urls in sites.values()], "-s", "DOWNLOAD_TIMEOUT=3")
    for name, answers in first_answers.items():
        asked = [hit.url for hit in web.log if hit.host == f"{name}.test"]
        assert asked[: len(answers)] == [f"http://{name}.test/robots.txt"] * len(answers)
        allowed = [url for url in sites[name] if len(answers) == 1 or "p0" not in url]
        assert sorted(asked[len(answers) :]) == allowed


def test_a_closed_host_keeps_its_urls_for_a_resume(web, cli):
    web[f"{A}/"] = bird_page("home", f"{B}/")
    web[f"{B}/"] = bird_page("b")
    web[f"{B}/robots.txt"] = Reply(status=503)
    assert "only long waits remain" in cli.crawl(f"{A}/", "-s", "FOCUS_BACKOFF=0.1,600")
    assert web.fetched() == [f"{A}/"]
    web[f"{B}/robots.txt"] = rules("")
    cli.crawl(f"{A}/")
    assert cli.exported() == [f"{A}/", f"{B}/"]


def test_500_kib_are_read_of_an_endless_file(web, cli):
    def endless():
        yield b"User-agent: *\n" + (b"#" * 99 + b"\n") * 5000 + b"Disallow: /p0\n"
        yield (b"#" * 99 + b"\n") * 200
        while True:
            yield b"Disallow: /p1\n" * 1000

    urls = bird_site(web, "a.test", 2)
    web[f"{A}/robots.txt"] = Reply(endless())
    cli.crawl(urls[0])
    assert web.fetched() == [f"{A}/", f"{A}/p1"]


def test_redirects_of_robots_txt_are_followed_politely(web, cli):
    urls = bird_site(web, "a.test", 1)
    web[f"{A}/robots.txt"], web[f"{A}/r1"] = redirect("/r1"), redirect(f"{B}/r2")
    web[f"{B}/r2"] = rules("Disallow: /p0")
    cli.crawl(urls[0], "--delay", 0.3)
    assert web.fetched() == [f"{A}/r1", f"{B}/r2", f"{A}/"]
    assert min(web.gaps("a.test")) >= 0.3


def test_rules_expire_after_a_day(web, cli):
    urls = bird_site(web, "a.test", 2)
    web[f"{A}/robots.txt"] = in_turn(rules("Disallow: /p0"), rules("Disallow: /late"))
    cli.crawl(urls[0])
    for hours, reads in ((23, 1), (2, 2)):
        with open_job(cli.job) as job, job.transaction():
            job.database.execute("UPDATE origins SET rules_at = rules_at - ?", hours * 3600)
        cli.crawl(f"{A}/late{hours}")
        assert web.requested().count(f"{A}/robots.txt") == reads
    assert web.fetched() == [f"{A}/", f"{A}/p1", f"{A}/late23", f"{A}/p0"]


@pytest.mark.parametrize("place", ["meta", "header"])
def test_noindex_nofollow_and_none(web, cli, place):
    values = ["NoIndex", "NOFOLLOW", "none", "all"]
    for value in values:
        head = f'<META NAME="Robots" CONTENT="{value}">' if place == "meta" else ""
        headers = {"X-Robots-Tag": value} if place == "header" else {}
        body = bird_page(value, f"/from-{value}", head=head)
        body = body.replace("<ul>", '<ul><a rel="ugc NoFollow" href="/rel">bird</a>')
        web[f"{A}/{value}"] = Reply(body, headers=headers)
    cli.crawl([f"{A}/{value}" for value in values], "--threshold", 0)
    assert cli.exported() == [f"{A}/NOFOLLOW", f"{A}/all"]
    assert sorted(web.fetched()[4:]) == [f"{A}/from-NoIndex", f"{A}/from-all"]


def test_a_wall_replaces_no_rules_and_a_new_content_signal_reaches_the_records(web, cli):
    urls = bird_site(web, "a.test", 2)
    web[f"{A}/robots.txt"] = rules("Disallow: /p0")
    web[f"{A}/"] = in_turn(web.routes[f"{A}/"], Reply(status=304))
    cli.crawl(urls[0])
    for answer in (bird_page("some page"), Reply(status=403), rules("Content-Signal: ai-train=no")):
        assert urls[1] not in web.fetched()
        assert [record["opt_out"] for record in cli.records()] == [[], []]
        web[f"{A}/robots.txt"] = answer
        with open_job(cli.job) as job, job.transaction():
            job.origins.expire_all_rules()
        cli.crawl(f"{A}/unknown{len(web.log)}")
    assert [record["opt_out"] for record in cli.records()] == [["no-ai-training"]] * 3


def test_the_usual_sitemap_is_tried_where_robots_txt_names_none(web, cli):
    listing = f"<urlset><url><loc>{A}/unlinked</loc></url></urlset>"
    web[f"{A}/sitemap.xml"] = Reply(listing, headers={"Content-Type": "application/xml"})
    web[f"{B}/sitemap.xml"] = bird_page("the answer to any URL")
    web["http://c.test/robots.txt"] = "Sitemap: http://c.test/map.xml"
    seeds = [f"{A}/", f"{B}/", "http://c.test/"]
    web.routes |= {url: bird_page(url) for url in (*seeds, f"{A}/unlinked")}
    cli.crawl(seeds, "--sitemaps")
    assert cli.exported() == sorted([*seeds, f"{A}/unlinked"])
    assert "http://c.test/sitemap.xml" not in web.fetched()
