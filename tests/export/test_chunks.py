import csv
import json
import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from focuscrawl import FocusCrawlError, read_job
from focuscrawl.export.records import CHUNK_FIELDS, FIELDS
from focuscrawl.job.learning.labels import REVIEW, set_labels
from focuscrawl.job.store import open_job
from tests.support.commands import CHECKOUT
from tests.support.pages import html, prose
from tests.support.web import Reply

MIXED, GONE = "http://a.test/mixed", "http://a.test/gone"


def manual(**sections):
    parts = [f'<h2 id="{name}">On {name}</h2><p>{text}' for name, text in sections.items()]
    return html("Notes", "<h1>Notes</h1>" + "".join(parts))


def test_chunks_hold_their_pages_words_and_fields(either_job, records):
    pages, chunks = records(either_job), records(either_job, "--chunks", 30)
    assert len({chunk["chunk_id"] for chunk in chunks}) == len(chunks) > 2 * len(pages) > 0
    assert all(len(chunk["text"].split()) <= 30 for chunk in chunks)
    for page in pages:
        own = [chunk for chunk in chunks if chunk["url"] == page["url"]]
        assert " ".join(chunk["text"] for chunk in own).split() == page["text"].split()
        assert list(own[-1]) == [*FIELDS, *CHUNK_FIELDS]
        assert own[-1] | page == own[-1] | {"text": page["text"]}


def test_the_manual_s_recipe(job, export):
    page = (CHECKOUT / "docs" / "records.md").read_text(encoding="utf-8")
    export(job, *re.search("^focuscrawl export crawls/birds (--chunks.*)", page, re.M)[1].split())
    chunks = list(map(json.loads, Path("passages.jsonl").read_bytes().splitlines()))
    assert chunks and all(one["chunk_score"] >= 0.5 and "cars" not in one["url"] for one in chunks)


def test_chunks_in_other_formats(job, export, records):
    words = (job, "--chunks", 30, "--text", "markdown", "--since", 2000)
    chunks = records(*words)
    assert any(chunk["text"].startswith("## Where they nest") for chunk in chunks)
    assert f"Wrote {len(chunks)} chunks of 6 pages" in export(*words, "-o", "a.csv").err
    with Path("a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["chunk_id"] for row in csv.DictReader(file)] == [c["chunk_id"] for c in chunks]
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs the 'parquet' extra")
    export(*words, "-o", "a.parquet")
    assert parquet.read_table("a.parquet").to_pylist() == [c | {"reason": None} for c in chunks]


def test_readers_of_chunks_follow_a_refresh(cli, web, export, records):
    cars = {f"cars{number}": prose(number, "cars", 180) for number in range(12)}
    birds = prose("kept", words=24)
    web[MIXED] = manual(φωλιά=birds, old=prose("old", words=24), **cars)
    web[GONE] = manual(wings=prose("wings"))
    cli.crawl([MIXED, GONE])
    with open_job(cli.job) as job:
        set_labels(job, {job.frontier.find(MIXED).id: False}, REVIEW)
    assert [page["url"] for page in records(cli.job)] == [GONE]

    def follow(index, since, *words):
        told = export(cli.job, "--chunks", 200, "--since", since, "-o", "c.jsonl", *words).err
        reasons = []
        for chunk in cli.records("c.jsonl"):
            if chunk["deleted"]:
                reasons += [chunk["reason"]] if index.pop(chunk["chunk_id"], None) else []
            else:
                index[chunk["chunk_id"]] = chunk
        return sorted(reasons), re.search(r"--since (\S+)", told)[1]

    best, late, on_topic = {}, {}, ("--chunk-threshold", 0.5)
    _, since = follow(best, 2000, *on_topic)
    _, late_since = follow(late, 2000, *on_topic)
    assert sorted(chunk["url"] for chunk in best.values()) == [GONE, MIXED, MIXED]
    kept, old = (chunk for chunk in best.values() if chunk["url"] == MIXED)
    assert (kept["chunk_url"], old["headings"]) == (
        f"{MIXED}#%CF%86%CF%89%CE%BB%CE%B9%CE%AC",
        ["Notes", "On old"],
    )
    assert 0.5 < kept["chunk_score"] != kept["score"]

    web[MIXED] = manual(φωλιά=birds, new=prose("new", words=24), **cars)
    web[GONE] = Reply(status=410)
    cli.run("refresh", cli.job, "--all")
    reasons, since = follow(best, since, *on_topic)
    assert reasons == ["changed", "gone"] and kept["chunk_id"] in best
    assert best.keys() == {c["chunk_id"] for c in records(cli.job, "--chunks", 200, *on_topic)}
    assert follow(late, late_since, *on_topic)[0] == reasons and late == best
    assert records(cli.job, "--chunks", 200, "--since", since, *on_topic) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--chunks 0", "1 or more"),
        ("--chunks many", "a number of words"),
        ("--chunk-threshold 0.5", "Add --chunks"),
        ("--chunks 9 --chunk-threshold 2", "--chunk-threshold takes a number from 0 to 1"),
        ("--chunks 9 -o a.warc", "WARC holds the responses"),
        ("--chunks 9 --text precise", "Drop --text precise"),
    ],
)
def test_bad_chunk_options(job, export, words, message):
    assert message in export(job, *words.split(), status=1).err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"chunks": 30, "chunk_threshold": 0.6}, "--chunks 30 --chunk-threshold 0.6"),
        (
            {"text": "markdown", "site": "a.test", "all": True},
            "--text markdown --site a.test --all",
        ),
        ({"published": 2019, "since": timedelta(days=1)}, "--published 2019 --since 1d"),
        ({"published": (date(2020, 1, 1), None)}, "--published 2020.."),
        (
            {"since": datetime(2001, 1, 1, tzinfo=UTC), "languages": "el"},
            "--since 2001 --languages el",
        ),
        ({"fetched": 1e9 + 0.5, "site": ["b.test"]}, "--site b.test"),
    ],
)
def test_read_job_takes_the_export_s_options(job, records, options, words):
    assert list(read_job(job, **options)) == records(job, *words.split()) != []


def test_read_job_refuses_what_the_command_does(job):
    with pytest.raises(FocusCrawlError, match="--text takes one of"):
        next(read_job(job, text="html"))


def test_passages_like_the_seeds_are_found(cli, web, records):
    seeds = [f"http://a.test/{number}" for number in range(3)]
    for url in seeds:
        web[url] = html("Notes", prose(url, words=360), [MIXED])
    web[MIXED] = manual(cars=prose("cars", "cars", 60), birds=prose("birds", words=60))
    cli.crawl(seeds, "--like-seeds", keywords=None)
    chunks = records(cli.job, "--chunks", 70, "--chunk-threshold", 0.5)
    assert {chunk["url"] for chunk in chunks} >= set(seeds)
    assert f"{MIXED}#cars" not in [chunk["chunk_url"] for chunk in chunks]
