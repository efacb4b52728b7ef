import json
import sqlite3

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from focuscrawl.job.db.packing import compress
from focuscrawl.search import index
from focuscrawl.search.highlight import marked, snippet
from focuscrawl.search.query import parse_query
from focuscrawl.search.run import search
from focuscrawl.text.analyser import terms
from tests.review import site


def urls(job, query, **options):
    return [hit.page.url for hit in search(job, query, 100, off_topic=True, **options).hits]


def phrases_of(query, language):
    return parse_query(query, language).phrases


def rewrite(job, page, text):
    with job.transaction():
        job.database.execute(
            "UPDATE contents SET text = ? WHERE id = ?", compress(text.encode()), page
        )
        job.database.execute("UPDATE pages SET fetched_at = fetched_at + 1 WHERE id = ?", page)


@pytest.mark.parametrize(
    ("query", "url", "word"),
    [
        ("ΝΙΣΥΡΟΥ", site.GREEK, "Νισύρου"),
        ("ηφαιστείων", site.GREEK, "ηφαίστειο"),
        ("پاييز", site.PERSIAN, "پاییز"),
        ("白鹤", site.CHINESE, "白鹤"),
        ("「飞到鄱阳湖」", site.CHINESE, "飞到鄱阳湖"),
    ],
)
def test_other_forms_of_a_word_are_found_and_marked(job, query, url, word):
    (hit,) = search(job, query, off_topic=True).hits
    assert hit.page.url == url
    assert [piece.text for piece in hit.snippet if piece.mark] == [word]


def test_a_phrase_keeps_its_order(job):
    assert urls(job, '"γεράκια και γλάρους"') == [site.GREEK]
    assert urls(job, "“γλάρους και γεράκια”") == []
    assert urls(job, '"γλάρους και γεράκια') == [site.GREEK]


def test_every_word_must_be_there_but_for_function_words(job):
    assert len(urls(job, "which quokkas")) == 1
    assert urls(job, "quokka runway") == []


@pytest.mark.parametrize(
    ("word", "query"),
    [
        ("wolves", "wolf"),
        ("wolf", "Wolves"),
        ("MICE", "mouse"),
        ("geese", "goose"),
        ("swam", "swum"),
    ],
)
def test_irregular_forms_are_found_and_marked(job, page_id, word, query):
    rewrite(job, page_id(site.BIRDS[3]), f"Last night: {word}, by the lake.")
    (hit,) = search(job, query).hits
    assert [piece.text for piece in hit.snippet if piece.mark] == [word]


def test_a_function_word_counts_as_a_name_or_is_said_to_be_ignored(job, page_id):
    assert urls(job, "ηφαίστειο IF") == urls(job, "ηφαίστειο if") == urls(job, "quokka WHO") == []
    rewrite(job, page_id(site.GREEK), "Το ηφαίστειο και η συνάρτηση IF")
    results = search(job, "τα ηφαίστεια IF", off_topic=True)
    assert results.total == 1
    assert results.notes == ["Ignored as too common: τα. Quote a word to require it."]
    assert "first 2,000 characters" in search(job, "quokka " * 400).notes[0]


def test_later_results_go_on_where_the_first_ended(job):
    later = search(job, "bird", 5, off_topic=True, start=5).hits
    assert [hit.page.url for hit in later] == urls(job, "bird")[5:10]


def test_a_title_outranks_a_mention(job, page_id):
    rewrite(
        job, page_id(site.BIRDS[3]), "A diary is one of many things in this text. " + "word " * 99
    )
    found = urls(job, "diary")
    assert (set(found[:-1]), found[-1]) == (set(site.WADERS), site.BIRDS[3])


def test_only_exported_pages_by_default_and_never_noindex_or_copies(job):
    results = search(job, "gearbox")
    assert (results.total, results.left_out) == (0, len(urls(job, "gearbox")))
    assert results.left_out
    assert urls(job, "zebra") == []
    assert site.COPY not in urls(job, "bird")


def test_the_index_follows_changed_and_gone_pages(job, page_id):
    assert urls(job, "ΝΙΣΥΡΟΥ") == [site.GREEK]
    rewrite(job, page_id(site.GREEK), "Τα πουλιά της Τήλου")
    assert (urls(job, "ΝΙΣΥΡΟΥ"), urls(job, "ΤΗΛΟΥ")) == ([], [site.GREEK])
    with job.transaction():
        job.pages.mark_gone(page_id(site.GREEK), 1.0)
    assert urls(job, "ΤΗΛΟΥ") == []


def test_indexing_goes_on_where_its_time_ran_out(job, monkeypatch):
    monkeypatch.setattr(index, "_BATCH", 20)
    left = [search(job, "bird", seconds=0).unindexed for _ in range(3)]
    assert left[0] > left[1] > left[2] == 0


def test_a_damaged_or_outdated_index_is_replaced(job):
    path = index.index_path(job)
    outdated = path.with_name("search-0-0.sqlite")
    sqlite3.connect(outdated).close()
    assert urls(job, "ΝΙΣΥΡΟΥ") == [site.GREEK]
    assert not outdated.exists()
    for damaged in (b"no database " * 100, path.read_bytes()[:9000]):
        path.write_bytes(damaged)
        assert urls(job, "ΝΙΣΥΡΟΥ") == [site.GREEK]


_PIECES = [
    '"',
    "*",
    "NEAR(",
    " AND ",
    "NOT ",
    "title:",
    "^",
    "-",
    "\0",
    "\ud800",
    "½",
    "ﷺ",
    "bird ",
]


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=4)).map("".join))
def test_any_text_is_a_query(job, query):
    for hit in search(job, query, 3).hits:
        held = set(terms(f"{hit.page.title} {hit.page.text}", hit.page.language))
        assert all(held.issuperset(phrase) for phrase in phrases_of(query, hit.page.language))


@settings(max_examples=100)
@given(st.text("ab 火山é."), st.text("ab 火山", max_size=5))
def test_marking_loses_no_text(text, query):
    pieces = marked(text, "en", dict.fromkeys(phrases_of(query, "en"), "match"))
    assert "".join(piece.text for piece in pieces) == text


def test_a_snippet_is_where_the_words_meet():
    text = "An owl. " + "Filler words. " * 50 + "Owls hunt voles. " + "Filler words. " * 50
    pieces = snippet(text, "en", phrases_of("owl vole", "en"))
    assert [piece.text for piece in pieces if piece.mark] == ["Owls", "voles"]
    assert len("".join(piece.text for piece in pieces)) < 230


def test_the_command(run, folder, job, page_id):
    rewrite(job, page_id(site.BIRDS[3]), "A wombat \x1b[2J\x9b\u202e here")
    shown = run("search", folder, "wombat")
    assert site.BIRDS[3] in shown
    line = run("search", folder, "wombat", "--json").splitlines()[0]
    assert json.loads(line)["snippet"] == "A wombat \x1b[2J\x9b\u202e here"
    assert not set(shown + line) & set("\x1b\x9b\u202e")
    assert "--all adds" in run("search", folder, "--", "-gearbox")
    assert "--limit" in run("search", folder, "bird", "--limit", "0", status=1)
