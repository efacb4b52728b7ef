"""What a real crawl makes of the documents that it meets."""

import json
import re

from tests.support.pages import KEYWORDS, bird_page, bird_site, car_page, html, prose
from tests.support.web import Reply

PDF = {"Content-Type": "application/pdf"}
GREEK = (
    "Το πουλί χτίζει τη φωλιά του στο δέντρο και τα μικρά του μένουν εκεί για πολλές ημέρες. " * 3
)


def pdf(text="", trailer=""):
    lines = "".join(f"({sentence}.) ' " for sentence in text.split(".") if sentence)
    content = f"BT /F 9 Tf 12 TL 20 760 Td {lines} ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources"
        " << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        "<< /Title (A survey) >>",
        f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>",
    ]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 5 0 R {trailer} >>\n%%EOF\n".encode()


def by_url(records):
    return {record["url"]: record for record in records}


def test_metadata(cli, web):
    head = (
        '<meta name="description" content="On herons"><meta name="author" content="Field desk">'
        '<meta property="article:published_time" content="2024-03-05">'
        '<link rel="canonical" href="/herons"><meta name="robots" content="noai">'
        '<link rel="license" href="http://licences.test/by/4.0/">'
    )
    web["http://a.test/"] = bird_page("front", ("/h", "heron nest"))
    web["http://a.test/h"] = Reply(bird_page("h", head=head), headers={"TDM-Reservation": "1"})
    cli.crawl("http://a.test/")
    front, record = cli.records()
    expected = {
        "text": prose("h"),
        "language": "en",
        "parent": "http://a.test/",
        "anchor": "heron nest",
        "depth": 1,
        "description": "On herons",
        "author": "Field desk",
        "published": "2024-03-05",
        "canonical_url": "http://a.test/herons",
        "license": "http://licences.test/by/4.0/",
        "opt_out": ["noai", "tdm-reservation"],
        "content_type": "text/html",
        "word_count": 120,
    }
    assert {name: record[name] for name in expected} == expected
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", record["fetched_at"])
    assert record["content_hash"] != front["content_hash"]
    assert re.fullmatch(r"bird.*@[0-9a-f]+", record["model"])
    words = f"{record['title']} {record['text']}".lower()
    assert record["key_terms"] and all(term.lower() in words for term in record["key_terms"])
    assert (front["parent"], front["author"], front["opt_out"]) == (None, None, [])


def test_languages_keep_a_crawl_to_them(cli, web):
    web["http://a.test/"] = bird_page("front", "/b")
    web["http://a.test/b"] = html("Η φωλιά", GREEK)
    cli.crawl("http://a.test/", "--languages", "el", keywords=f"{KEYWORDS}, πουλί, φωλιά")
    assert cli.exported() == ["http://a.test/b"]
    cli.run("export", cli.job, "--all", "-o", "all.jsonl")
    assert [record["language"] for record in cli.records("all.jsonl")] == ["en", "el"]


def test_languages_steer_a_crawl(cli, web):
    links = [f"/{language}/p{number}" for number in range(6) for language in ("de", "en")]
    web["http://a.test/"] = bird_page("front", *links)
    web.fallback = lambda hit: bird_page(hit.url)
    cli.crawl("http://a.test/", "--languages", "en", "--max-pages", 6)
    assert [url.split("/")[3] for url in web.fetched()[1:]] == ["en"] * 5


def test_near_duplicates_give_one_record_across_a_resume(cli, web, any_job):
    cli.job = any_job
    original, text = "http://a.test/", prose("heron", words=360)
    copies = {
        "http://mirror.test/": html("Heron", text),
        "http://a.test/print": html("Print: Heron", f"Print this page. {text}"),
        "http://a.test/counted": html("Heron", f"{text} You are visitor 48213."),
    }
    web[original] = html("Heron", text, copies, anchor="bird nest")
    web.routes.update(copies)
    cli.crawl(original, "--max-pages", 1)
    assert cli.records()[0]["other_urls"] == []
    cli.crawl(original)
    (record,) = cli.records()
    assert (record["url"], sorted(record["other_urls"])) == (original, sorted(copies))


def test_short_pages_of_one_template_are_not_duplicates(cli, web):
    urls = bird_site(web, "a.test", 3)
    for url, name in zip(urls[1:], ["heron", "finch", "warbler"], strict=True):
        web[url] = html("Bird card", f"This bird, its nest, feather and wing: the {name}.")
    cli.crawl(urls[0], "--threshold", 0)
    assert cli.exported() == urls


def test_pdf_and_plain_text_are_judged_like_html(cli, web):
    plain = {"Content-Type": "text/plain; charset=utf-8"}
    replies = {
        "http://a.test/birds.pdf": Reply(pdf(prose("survey")), headers=PDF),
        "http://a.test/birds.txt": Reply(prose("notes"), headers=plain),
        "http://a.test/cars.pdf": Reply(pdf(prose("survey", "cars")), headers=PDF),
        "http://a.test/cars.txt": Reply(prose("notes", "cars"), headers=plain),
    }
    web["http://a.test/"] = bird_page("front", *replies)
    web.routes.update(replies)
    cli.crawl("http://a.test/")
    assert set(replies) < set(web.fetched())
    assert cli.exported() == ["http://a.test/", *list(replies)[:2]]
    survey, notes = (by_url(cli.records())[url] for url in list(replies)[:2])
    assert (survey["title"], survey["content_type"]) == ("A survey", "application/pdf")
    assert survey["text"].split() == prose("survey").split()
    assert (notes["text"], notes["content_type"]) == (prose("notes"), "text/plain")


def test_an_unreadable_pdf_is_recorded_with_its_reason(cli, web):
    bodies = {
        "encrypted": pdf(prose("locked"), "/Encrypt 6 0 R /ID [<00> <00>]"),
        "scanned": pdf(),
        "broken": pdf(prose("cut"))[:60],
    }
    web["http://a.test/"] = bird_page("front", *(f"/{kind}.pdf" for kind in bodies))
    for kind, body in bodies.items():
        web[f"http://a.test/{kind}.pdf"] = Reply(body, headers=PDF)
    summary = cli.crawl("http://a.test/")
    assert cli.exported() == ["http://a.test/"]
    for kind in bodies:
        assert cli.fate(f"http://a.test/{kind}.pdf")[1].startswith(f"{kind} PDF")
        assert f"{kind} PDF" in summary


def test_an_exported_warc_trains_and_is_scored(cli, web):
    for number in range(12):
        web[f"http://s{number}.birds.test/"] = bird_page(number)
        web[f"http://s{number}.cars.test/"] = car_page(number)
    cli.crawl(list(web.routes))
    cli.run("export", cli.job, "-o", "on.warc.gz")
    cli.run("export", cli.job, "--all", "--site", "cars.test", "-o", "off.warc")
    cli.run("train", "--positive", "on.warc.gz", "--negative", "off.warc", "-o", "birds.joblib")
    scored = cli.run("score", "--topic", "birds.joblib", "--json", "on.warc.gz", "off.warc")
    rows = [json.loads(line) for line in scored.splitlines() if line.startswith("{")]
    verdicts = {row["url"]: row["relevant"] for row in rows}
    assert verdicts == {url: "birds" in url for url in web.routes}
