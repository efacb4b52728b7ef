import gzip
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from focuscrawl.job.db.packing import compress
from focuscrawl.job.store import open_job
from tests.support.commands import CHECKOUT
from tests.support.pages import bird_page, bird_site
from tests.support.web import TDMREP_PATH, Reply, in_turn, redirect

A, B = "http://a.test", "http://b.test"
TDM = ["tdm-reservation"]


def tdmrep(*rules):
    found = [{"location": location, "tdm-reservation": value} for location, value in rules]
    return Reply(json.dumps(found), headers={"Content-Type": "application/json"})


def page(name, header=None, tag=None):
    head = "" if tag is None else f'<meta name="tdm-reservation" content="{tag}">'
    headers = {} if header is None else {"TDM-Reservation": header}
    return Reply(bird_page(name, head=head), headers=headers)


def opt_outs(cli):
    return {record["url"]: record["opt_out"] for record in cli.records()}


def asked_for_tdmrep(web):
    return sorted(hit.host for hit in web.every_hit if hit.url.endswith(TDMREP_PATH))


def pass_a_day(cli):
    with open_job(cli.job) as job, job.transaction():
        job.database.execute(
            "UPDATE origins SET rules_at = rules_at - 86400, tdm_at = tdm_at - 86400"
        )


def test_a_tag_supersedes_the_header_and_that_the_file_also_for_stored_pages(web, cli, any_job):
    cli.job = any_job
    web.routes |= {
        f"{A}/plain": page("plain"),
        f"{A}/free/plain": page("free"),
        f"{A}/free/header": page("header reserves", "1"),
        f"{A}/free/tag": page("tag reserves", "0", "1"),
        f"{A}/header": page("header frees", "0"),
        f"{A}/tag": page("tag frees", "1", "0"),
        f"{A}/unset": page("protocol error", "no", "2"),
    }
    seeds = list(web.routes)

    def reserved():
        found = opt_outs(cli)
        assert len(found) == len(seeds) and all(said in ([], TDM) for said in found.values())
        return {url.removeprefix(A) for url, said in found.items() if said}

    own, file = {"/free/header", "/free/tag"}, tdmrep(("/free/", 0), ("/", 1))
    answers = [(file, {"/plain", "/unset"}), (bird_page("any URL"), {"/plain", "/unset"})]
    answers += [(Reply(status=404), set()), (file, {"/plain", "/unset"})]
    for day, (answer, by_file) in enumerate(answers):
        web[A + TDMREP_PATH] = answer
        cli.crawl([*seeds, f"{A}/missing{day}"])
        assert reserved() == own | by_file
        pass_a_day(cli)
    assert all(web.requested().count(url) == 1 for url in seeds)


def test_the_file_keeps_the_delay_costs_no_page_and_is_asked_for_once_a_day(web, cli):
    urls = bird_site(web, "a.test", 3)
    web[A + TDMREP_PATH] = tdmrep(("/", 1))
    cli.crawl(urls[0], "--max-pages", 1, "--delay", 0.3)
    assert opt_outs(cli) == {urls[0]: TDM}
    assert min(web.gaps("a.test", web.every_hit)) >= 0.3
    assert web.requested() == [f"{A}/robots.txt", A + TDMREP_PATH, urls[0]]
    with open_job(cli.job) as job, job.transaction():
        job.origins.expire_all_rules()
    cli.crawl(urls[0], "--max-pages", 10)
    assert opt_outs(cli) == dict.fromkeys(urls, TDM) and asked_for_tdmrep(web) == ["a.test"]


def test_no_answer_for_the_file_costs_a_page_and_no_request_is_wasted(web, cli):
    everything = tdmrep(("/", 1))
    answers = {
        "busy": in_turn(Reply(status=503), everything),
        "moved": redirect("http://files.test/tdm.json"),
        "broken": Reply(status=500),
        "forbidden": Reply(status=403),
        "garbled": Reply('[{"location": "/", "tdm-reservation": 1,}]'),
        "home": redirect("/start"),
        "loop": redirect(TDMREP_PATH),
        "to-closed": redirect("http://closed.test/tdm.json"),
        "hidden": everything,
    }
    for name, answer in answers.items():
        web[f"http://{name}.test{TDMREP_PATH}"] = answer
        web[f"http://{name}.test/"] = bird_page(name)
    web["http://files.test/tdm.json"] = everything
    web["http://closed.test/robots.txt"] = "User-agent: *\nDisallow: /"
    web["http://hidden.test/robots.txt"] = "User-agent: *\nDisallow: /.well-known/"
    # Both send us to their www twin for robots.txt, but only one does so for its page.
    for name in ("twin", "stays"):
        web[f"http://{name}.test/robots.txt"] = redirect(f"http://www.{name}.test/robots.txt")
    web["http://twin.test/"] = redirect("http://www.twin.test/")
    web["http://www.twin.test/"], web["http://stays.test/"] = bird_page("twin"), bird_page("stays")
    web[f"http://stays.test{TDMREP_PATH}"] = everything
    output = cli.crawl([f"http://{name}.test/" for name in (*answers, "closed", "twin", "stays")])
    assert opt_outs(cli) == {
        f"http://{name}.test/": TDM if name in ("busy", "moved", "stays") else []
        for name in (*answers, "www.twin", "stays")
    }
    assert not {"hidden.test", "closed.test", "twin.test"} & set(asked_for_tdmrep(web))
    assert not {"http://home.test/start", "http://closed.test/tdm.json"} & set(web.requested())
    assert "tdmrep.json: HTTP 500" in output and "tdmrep.json: not valid JSON" in output


def test_the_file_may_not_redirect_to_a_private_address(web, cli, serve):
    private = serve("127.0.0.2")
    web[f"{web.url}/"] = bird_page("home")
    web[web.url + TDMREP_PATH] = redirect(f"{private.url}/tdm.json")
    cli.without_proxy()
    cli.crawl(f"{web.url}/")
    assert cli.exported() == [f"{web.url}/"] and not private.every_hit


def test_refusals_in_robots_txt_and_in_headers_add_up(web, cli):
    web[f"{A}/robots.txt"] = "User-agent: *\nContent-Signal: search=yes, ai-input=no\nAllow: /"
    web[f"{A}/"] = Reply(bird_page("a"), headers={"Content-Usage": "ai-use=y, train-ai=n"})
    web[f"{B}/"] = Reply(bird_page("b"), headers={"Content-Usage": "ai-use=n"})
    web[f"{B}/yes"] = Reply(bird_page("yes"), headers={"Content-Signal": "ai-input=yes"})
    cli.crawl([f"{A}/", f"{B}/", f"{B}/yes"])
    expected = {f"{A}/": ["no-ai-training", "no-ai-input"], f"{B}/": ["no-ai-input"]}
    assert opt_outs(cli) == expected | {f"{B}/yes": []}


def test_rules_that_a_release_stored_hold_and_their_opt_outs_reach_its_pages(cli, web):
    packed = (CHECKOUT / "tests/released/format-2/job.sqlite.gz").read_bytes()
    Path(cli.job).mkdir()
    (path := Path(cli.job, "job.sqlite")).write_bytes(gzip.decompress(packed))
    rules = b"USER-AGENT:* \ndisallow:/closed\nContent-Signal: ai-input=no\n"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE robots SET rules = ?", [compress(rules)])
        database.execute("UPDATE origins SET rules_at = ?", [time.time()])
    site = "http://tree0.test"
    web[site + TDMREP_PATH] = tdmrep(("/p0", 1))
    cli.crawl([f"{site}/closed", f"{site}/open"], keywords=None)
    assert f"{site}/open" in web.fetched()
    assert not {f"{site}/closed", f"{site}/robots.txt"} & set(web.requested())
    found = opt_outs(cli)
    assert (found[f"{site}/p0"], found[f"{site}/p8"]) == ([*TDM, "no-ai-input"], ["no-ai-input"])
