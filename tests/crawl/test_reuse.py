import gzip
import io
import json
import re
import shlex
import time
import zlib
from pathlib import Path

import brotli
import pytest
from warcio.warcwriter import WARCWriter

from focuscrawl.job.db.packing import zstd
from tests.support.commands import CHECKOUT
from tests.support.pages import bird_page, bird_site, bird_tree, car_page
from tests.support.postgres import PASSWORD
from tests.support.web import Reply, redirect

MANUAL = (CHECKOUT / "docs" / "commands.md").read_text(encoding="utf-8")
FROM_JOB, FROM_WARC = map(shlex.split, re.findall(r"^focuscrawl (.*--reuse.*)", MANUAL, re.M))
CARS = [f"http://a.test/cars/{name}" for name in ("", "one", "two")]
LATER = "http://b.test/later"


@pytest.fixture
def earlier(web, cli):
    """A crawl for birds that has fetched the cars too, but for the one on b.test."""
    web["http://a.test/robots.txt"] = Reply("User-agent: *\nContent-Signal: ai-train=no\nAllow: /")
    web["http://a.test/"] = bird_page("front", "/old", "/missing")
    web["http://a.test/old"] = redirect("/cars")
    web["http://a.test/cars"] = redirect("/cars/")
    web[CARS[0]] = car_page("cars", "one", "two", LATER)
    for url in [*CARS[1:], LATER]:
        web[url] = car_page(url)
    cli.job = str(cli.folder / "crawls" / "birds")
    cli.crawl("http://a.test/", "--scope=site", "--threshold=0")
    web.log.clear()
    time.sleep(1)  # so that a new `fetched_at` would differ
    return {record["url"]: record for record in cli.records()}


def test_a_second_topic_fetches_only_the_rest(web, cli, earlier):
    stored = Path(cli.job, "job.sqlite").read_bytes()
    output = cli.run(*FROM_JOB, "--wordnet=off")
    assert web.requested() == ["http://b.test/robots.txt", LATER]
    assert cli.exported("cars.jsonl") == sorted([*CARS, LATER])
    assert "1 fetched and 4 reused" in output and "had --scope; this crawl has not" in output
    for record in cli.records("cars.jsonl"):
        if before := earlier.get(record["url"]):
            assert record["fetched_at"] == before["fetched_at"]
            assert record["opt_out"] == before["opt_out"] != []
    assert Path(cli.job, "job.sqlite").read_bytes() == stored


def test_stored_pages_wait_for_no_delay_and_outlive_their_host(web, cli, earlier):
    web["http://a.test/robots.txt"] = Reply(status=503, headers={"Retry-After": "3600"})
    seeds = ["--seeds=http://a.test/new", "--seeds=http://a.test/"]
    output = cli.run(*FROM_JOB, *seeds, "--delay=50", "--scope=site", "--wordnet=off")
    assert "this crawl has not" not in output
    assert web.requested() == ["http://a.test/robots.txt"]
    assert cli.exported("cars.jsonl") == CARS


def test_a_warc_offline_and_then_the_rest(web, cli, earlier):
    cli.run("export", cli.job, "-o", "plain.warc")
    whole = gzip.compress((cli.folder / "plain.warc").read_bytes())
    (cli.folder / "archive.warc.gz").write_bytes(whole)
    cli.run(*FROM_WARC, "--job=cars", "--wordnet=off")
    cli.run("crawl", "--job=cars")
    assert web.log == [] and cli.exported("cars.jsonl") == CARS
    assert {r["fetched_at"] for r in cli.records("cars.jsonl")} <= {
        record["fetched_at"] for record in earlier.values()
    }
    assert "--offline" in cli.run("why", "cars", LATER)
    cli.run("crawl", "--job=cars", "--reuse=off", "--delay=0", "-o", "cars.jsonl")
    assert LATER in cli.exported("cars.jsonl") and not set(CARS) & set(web.fetched())
    assert json.loads(cli.run("status", "cars", "--json"))["reused"] == 4


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--offline"], "Add --reuse"),
        (["--reuse", "absent"], "there is no absent"),
        (["--reuse", "notes.txt"], "no WARC file"),
        (["--reuse", ".", "--offline", "--find-seeds"], "asks a search engine"),
        (["--reuse", "."], "no job and no WARC"),
        (["--reuse", "job"], "the job itself"),
    ],
)
def test_mistakes(web, cli, words, named):
    (cli.folder / "notes.txt").write_text("notes")
    assert named in cli.crawl("http://a.test/", *words, status=1)
    assert web.log == [] and not Path(cli.job).exists()


def test_a_released_job_is_reused_as_it_is(web, cli):
    released = CHECKOUT / "tests" / "released" / "format-1"
    stored, old = gzip.decompress((released / "job.sqlite.gz").read_bytes()), cli.folder / "old"
    old.mkdir()
    (old / "job.sqlite").write_bytes(stored)
    urls = bird_tree(web, 20)
    assert "12 fetched and 8 reused" in cli.crawl([], "--reuse", old)
    had = {record["url"] for record in cli.records(released / "pages.jsonl")}
    assert sorted(web.fetched()) == sorted(set(urls) - had) and cli.exported() == sorted(urls)
    assert [path.read_bytes() for path in old.iterdir()] == [stored]


def test_jobs_of_both_kinds_are_reused_together(web, cli, any_job, shared_job):
    first, second = bird_site(web, "a.test", 2), bird_site(web, "b.test", 2)
    cli.crawl(first[0], "--job=folder")
    cli.crawl(second[0], f"--job={shared_job}")
    web.log.clear()
    cli.job = any_job if any_job != shared_job else f"{any_job}2"
    output = cli.crawl([], "--reuse=folder", f"--reuse={shared_job}", "--delay=50")
    assert "0 fetched and 6 reused" in output and PASSWORD not in output
    assert cli.exported() == sorted(first + second) and web.log == []


def write_warc(path, *responses):
    """As other crawlers write them: each body as it travelled."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=path.suffix == ".gz")
        for url, head, body, fields in responses:
            data = f"HTTP/1.1 {head}\r\n\r\n".encode() + body
            fields = {"WARC-Date": "2020-05-01T10:00:00Z"} | fields
            writer.write_record(
                writer.create_warc_record(
                    url, "response", io.BytesIO(data), len(data), warc_headers_dict=fields
                )
            )


def test_a_folder_of_other_crawlers_warcs(web, cli):
    ok, site = "200 OK\r\nContent-Type: text/html", "http://a.test/"
    codings = {"gzip": gzip.compress, "br": brotli.compress, "deflate": zlib.compress}
    packed = [
        (site + name, f"{ok}\r\nContent-Encoding: {name}", pack(bird_page(name).encode()), {})
        for name, pack in (codings | {"zstd": zstd.compress}).items()
    ]
    page = bird_page("chunked").encode()
    chunked = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (page[:99], page[99:], b""))
    write_warc(cli.folder / "old" / "a.warc.gz", *packed, (site, ok, car_page("old").encode(), {}))
    write_warc(
        cli.folder / "old" / "more" / "b.warc",
        (
            site,
            f"{ok}\r\nTransfer-Encoding: chunked",
            chunked,
            {"WARC-Date": "2021-01-01T00:00:00Z"},
        ),
        (site + "cut", ok, bird_page("cut").encode(), {"WARC-Truncated": "length"}),
        (site + "logo", "200 OK\r\nContent-Type: image/png", b"\x89PNG", {}),
    )
    output = cli.crawl([], "--reuse=old", "--offline")
    assert "1 truncated" in output and "Errors" not in output and web.log == []
    assert {record["url"]: record["fetched_at"][:4] for record in cli.records()} == {
        site: "2021",
        **{url: "2020" for url, *_ in packed},
    }
    write_warc(cli.folder / "new.warc", (LATER, ok, bird_page("later").encode(), {}))
    cli.crawl([], "--reuse=new.warc", "--offline", keywords=None)
    assert LATER in cli.exported()
