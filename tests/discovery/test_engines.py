import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.discovery.client import Client, EngineError, Reply
from focuscrawl.discovery.engines import MediaWiki, SearXNG, wikipedia
from focuscrawl.errors import FocusCrawlError


def client(waits=None):
    return Client(delay=0, sleep=([] if waits is None else waits).append)


def urls(pages):
    return [hit.url for page in pages for hit in page]


@pytest.mark.parametrize("path", ["/searx", "/searx/", "/searx/search", "/searx/search?q=x"])
def test_searxng_is_paged_until_a_reply_is_empty(engine, path):
    def answer(request):
        number = int(request.query["pageno"])
        found = [{"url": f"http://a.test/{number}"}, {"url": "magnet:?xt=1"}, {"url": None}]
        return {"results": found if number < 3 else []}

    server = engine(answer)
    found = urls(SearXNG(server.url + path, client()).search("!!owls :fr"))
    assert found == ["http://a.test/1", "http://a.test/2"]
    assert server.log[2].path == "/searx/search"
    assert server.log[2].query == {"q": "owls fr", "format": "json", "pageno": "3"}


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ((403, {}, b"Forbidden"), "search.formats"),
        ((429, {}, b""), "server.limiter"),
        ((200, {}, b"<html>"), "front page"),
        ((500, {}, b""), "HTTP 500"),
        ({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}, "bing: CAPTCHA"),
    ],
)
def test_searxng_failures_say_what_to_do(engine, answer, advice):
    with pytest.raises(EngineError, match=advice):
        urls(SearXNG(engine(lambda request: answer).url, client()).search("owls"))


def wiki_page(name, index):
    return {"title": name, "index": index, "fullurl": f"//wiki.test/wiki/{name}"}


def test_mediawiki_is_found_ranked_continued_and_waited_for(engine):
    lagged = (200, {"Retry-After": "5"}, {"error": {"code": "maxlag", "info": "Waiting"}})
    onward = {"gsroffset": 2, "continue": "gsroffset||"}
    answers = iter(
        [
            {"continue": onward, "query": {"pages": [wiki_page("B", 2), wiki_page("A", 1)]}},
            lagged,
            {"batchcomplete": True, "query": {"pages": [wiki_page("C", 3)]}},
        ]
    )
    server = engine(lambda asked: next(answers) if asked.path == "/w/api.php" else (404, {}, b""))
    waits = []
    found = urls(MediaWiki(f"{server.url}/wiki/Main_Page", client(waits)).search("owls"))
    assert found == [f"http://wiki.test/wiki/{name}" for name in "ABC"]
    assert waits == [5]
    assert len(server.log) == 4
    assert server.log[-1].query.items() >= {"gsroffset": "2", "maxlag": "5"}.items()


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ({"error": {"code": "ratelimited"}}, "still busy"),
        ({"error": {"code": "readapidenied", "info": "Log in."}}, "readapidenied: Log in"),
        ((403, {}, b""), "--contact"),
        ((200, {}, b"<html>"), "api.php"),
    ],
)
def test_mediawiki_failures_say_what_to_do(engine, answer, advice):
    with pytest.raises(EngineError, match=advice):
        urls(MediaWiki(engine(lambda request: answer).url, client()).search("owls"))


def test_wikipedia_takes_only_a_language_code():
    assert wikipedia("EL", client()).url == "https://el.wikipedia.org/w/api.php"
    with pytest.raises(FocusCrawlError, match="language code"):
        wikipedia("other.test/", client())


NAMES = ["results", "url", "title", "query", "pages", "fullurl", "index", "error", "code"]
VALUES = st.sampled_from([None, 1, "", "http://a.test/\ud800", "<b>", "http://a.test/"])
HITS = st.lists(st.fixed_dictionaries(dict.fromkeys(["url", "fullurl", "title", "index"], VALUES)))
JSON = HITS | st.recursive(
    VALUES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES), inner),
    max_leaves=12,
)


@settings(max_examples=150)
@given(st.sampled_from([SearXNG, MediaWiki]), JSON, st.none() | JSON)
def test_any_json_gives_hits_or_a_message(kind, value, error):
    class Canned:
        def get(self, *arguments):
            return Reply(200, {"results": value, "query": {"pages": value}, "error": error})

    try:
        page = next(kind("http://engine.test", Canned()).search("owls"), [])
    except EngineError:
        return
    assert all(hit.url.startswith("http://") and hit.url.isascii() for hit in page)
