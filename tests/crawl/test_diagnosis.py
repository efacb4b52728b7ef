"""A crawl that gets little says why, in the same words everywhere."""

import json

from focuscrawl.job.store import open_job
from tests.support.pages import bird_page, bird_site, car_page
from tests.support.web import Reply

A = "http://a.test"


def findings(cli):
    status = json.loads(cli.run("status", cli.job, "--json"))
    return {finding["cause"]: finding for finding in status["diagnosis"]}


def test_every_command_gives_the_same_causes_and_remedies(web, cli):
    urls = bird_site(web, "a.test", 5)
    for url in urls[1:3]:
        web[url] = bird_page(url, head='<meta name="robots" content="noindex">')
    web[urls[3]] = Reply(status=403)
    summary = cli.crawl(urls[0], "--languages", "el")
    found = findings(cli)
    counts = {
        cause: found[cause]["count"] for cause in ("no_contact", "language", "wasted_fetches")
    }
    assert counts == {"no_contact": 1, "language": 3, "wasted_fetches": 2}
    cli.run("report", cli.job, "-o", "report.html")
    for text in (summary, cli.run("why", cli.job, A), (cli.folder / "report.html").read_text()):
        assert all(one["message"] in text and one["remedy"] in text for one in found.values())
    assert "--contact" not in cli.crawl(urls[0], "--contact", "corpus@example.org")


def test_an_empty_export_always_has_a_cause(web, cli):
    web[f"{A}/"] = car_page("home")
    assert "--languages" in cli.crawl(f"{A}/", "--languages", "el")
    with open_job(cli.job) as job, job.transaction():
        job.pages.mark_gone(job.frontier.find(f"{A}/").id, job.database.now())
    assert list(findings(cli)) == ["nothing_to_export"]


def test_hosts_that_fail_without_a_wall_are_named(web, cli):
    quick = ("-s", "FOCUS_BACKOFF=0,0,0,0,600")
    urls = bird_site(web, "a.test", 20)
    web.routes |= dict.fromkeys(urls[1:], Reply(status=500))
    cli.crawl(urls[0], "--delay", 0.001, *quick)
    assert findings(cli)["failing_hosts"]["hosts"] == ["a.test"]
    web[urls[0]] = Reply('{"error": "no"}', headers={"Content-Type": "application/json"})
    assert "1 page on a.test could not be" in cli.run("refresh", cli.job, "--all", status=1)


def test_a_sound_crawl_has_no_findings(web, cli):
    assert "Remedy" not in cli.crawl(bird_site(web, "a.test", 3)[0])
    assert findings(cli) == {}
