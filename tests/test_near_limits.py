"""Input at 95% of each limit in the docs works, in 2 GB of address space for each process."""

import csv
import gzip
import random
import resource
import sys
from dataclasses import replace

import pytest

from focuscrawl.job.store import open_job
from focuscrawl.topic.file import LIMIT as MODEL_BYTES
from focuscrawl.topic.file import load_model, save_model
from tests.support.pages import bird_page, bird_site, html, make_pdf, prose
from tests.support.web import Reply, redirect

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS"),
]

MIB = 1024 * 1024
A = "http://a.test/"
LAST_WORDS = "The albatross comes last."


def near(limit):
    return int(0.95 * limit)


def in_two_gigabytes():
    resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))


def crawl(cli, seeds, *words, **options):
    return cli.crawl(seeds, *words, preexec_fn=in_two_gigabytes, **options)


def paragraphs(characters):
    return [prose(number) for number in range(characters // len(prose(0)))]


def page_ending_in(markup):
    return html("Bird notes", f"{prose(0)}</p>{markup}<p>{prose(1)} {LAST_WORDS}")


def in_pieces(text, count):
    body = text.encode()
    step = len(body) // count + 1
    chunks = [body[start : start + step] for start in range(0, len(body), step)]
    framed = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
    return Reply([framed], headers={"Transfer-Encoding": "chunked"})


PAGES = {
    "body": lambda: page_ending_in(f"<script>{'x=1;' * (near(10 * MIB) // 4)}</script>"),
    "text": lambda: page_ending_in("".join(f"<p>{one}</p>" for one in paragraphs(930_000))),
    "tags": lambda: page_ending_in(
        f"<table>{'<tr><td>owl</td></tr>' * (near(250_000) // 4)}</table>"
    ),
    "nesting": lambda: page_ending_in(f"{'<div>' * near(512)}owl{'</div>' * near(512)}"),
    "pieces": lambda: in_pieces(page_ending_in(f"<!--{'x' * 2 * MIB}-->"), near(20_000)),
    "headers": lambda: Reply(
        page_ending_in(""), headers={f"X-{n:03}": "x" * 1015 for n in range(near(256))}
    ),
}


@pytest.mark.parametrize("limit", PAGES)
def test_a_page_is_kept_to_its_end(web, cli, limit):
    web[A] = PAGES[limit]()
    crawl(cli, A)
    (record,) = cli.records()
    assert record["text"].endswith(LAST_WORDS)


def test_a_long_pdf_is_kept_to_its_end(web, cli):
    lines = [b"(%s) '" % prose(number, words=12).encode() for number in range(40)]
    content = b"BT /F 4 Tf 4 TL 20 190 Td %s (%s) ' ET" % (b" ".join(lines[:24]), b"Albatross")
    web[A] = Reply(make_pdf(content, near(500)), headers={"Content-Type": "application/pdf"})
    crawl(cli, A)
    assert cli.records()[0]["text"].count("Albatross") == near(500)


def test_many_long_links_are_all_queued(web, cli):
    names = random.Random(0)
    urls = [f"{A}{names.randbytes(near(2048) // 2 - 7).hex()}" for _ in range(near(2000))]
    web[A], web.fallback = bird_page("home", *urls), lambda hit: bird_page(hit.url)
    crawl(cli, A, "--max-pages", 2)
    assert len(cli.exported()) == 2
    assert cli.fate(urls[-1])[0] in ("waiting", "fetched")


def test_the_last_link_of_a_long_directory_is_queued(web, cli):
    urls = [f"{A}bird{number}" for number in range(near(20_000))]
    web[A] = bird_page("home", *urls)
    crawl(cli, A, "--max-pages", 1)
    assert cli.fate(urls[-1])[0] == "waiting"


def test_long_robots_rules_hold_to_their_end_and_redirects_are_followed(web, cli):
    rules = "".join(f"Disallow: /closed/{number:06}/\n" for number in range(near(500 * 1024) // 26))
    web[f"{A}robots.txt"] = f"User-agent: *\n{rules}Disallow: /secret\n"
    for hop in range(9):
        web[f"{A}{hop}"] = redirect(f"{A}{hop + 1}")
    web[f"{A}9"] = bird_page("end", f"{A}secret")
    crawl(cli, f"{A}0")
    assert cli.exported() == [f"{A}9"] and f"{A}secret" not in web.requested()


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "filler", [f"<caption>{'bird ' * 190}</caption>", "<priority>1</priority>" * 44], ids=len
)
def test_a_large_sitemap_is_read_to_its_end(web, cli, filler, packed):
    urls = [f"{A}page/{number}" for number in range(near(50_000))]
    entries = "".join(f"<url><loc>{url}</loc>{filler}</url>" for url in urls)
    body = f"<urlset>{entries}</urlset>".encode()
    assert 0.9 < len(body) / (50 * MIB) < 1
    kind = "application/gzip" if packed else "application/xml"
    web[f"{A}map"] = Reply(gzip.compress(body, 1) if packed else body, 200, {"Content-Type": kind})
    web.fallback = lambda hit: bird_page(hit.url)
    crawl(cli, f"{A}map", "--max-pages", 2)
    assert cli.fate(urls[-1])[0] in ("waiting", "fetched")


@pytest.mark.parametrize("name", ["outline.txt", "table.csv"])
def test_a_large_taxonomy_is_read_to_its_end(web, cli, name):
    words = random.Random(0)
    with (cli.folder / name).open("w") as file:
        for number in range(near(500_000)):
            caption = " | ".join(f"w{words.randbytes(12).hex()}" for _ in range(4))
            branch, leaf = divmod(number, 1000)
            place = f"{branch + 1}.{leaf}" if leaf else branch + 1
            print(
                f"{place},{caption}" if ".csv" in name else f"{'  ' * bool(leaf)}{caption}",
                file=file,
            )
        print(
            "999,Birds | nest | feather" if ".csv" in name else "Birds | nest | feather", file=file
        )
    urls = bird_site(web, "a.test", 2)
    topic = ["--ontology", name, "--concept", "Birds"]
    assert "--max-time" in crawl(cli, urls[0], *topic, "--max-time=0.1", keywords=None, status=1)
    assert not web.log
    assert "concepts so far" in crawl(cli, urls[0], *topic, keywords=None)
    assert cli.exported() == sorted(urls)


def test_a_long_row_a_large_page_and_a_large_model_serve_a_crawl(web, cli):
    (cli.folder / "large.html").write_text(page_ending_in(f"<!--{'x' * near(10 * MIB)}-->"))
    with (cli.folder / "labels.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["label", "text", "source"])
        rows.writerows([(1, prose(number)) for number in range(20)])
        rows.writerows([(0, prose(number, "cars")) for number in range(20)])
        text = f"{prose('long')} " * (near(10 * MIB) // len(prose("long")))
        rows.writerow([1, text, "x" * (near(32 * MIB) - len(text))])
    words = ["--labels", "labels.csv", "--positive", "large.html", "-o", "birds.joblib"]
    assert "22 on" in cli.run("train", *words, preexec_fn=in_two_gigabytes)

    path = cli.folder / "birds.joblib"
    topic = load_model(path)
    room = near(MODEL_BYTES) - path.stat().st_size
    save_model(replace(topic, words={f"w{n:059}": 0.5 for n in range(room // 67)}), path)
    urls = bird_site(web, "a.test", 2)
    crawl(cli, urls[0], "--topic", path, keywords=None)
    assert cli.exported() == sorted(urls)
    with open_job(cli.job) as job:
        assert len(job.topic().words) == room // 67


def test_a_long_description_serves_a_crawl(web, cli):
    urls = bird_site(web, "a.test", 2)
    crawl(cli, urls[0], "--topic", prose("topic", words=1000)[: near(5000)], keywords=None)
    assert cli.exported() == sorted(urls)
