import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.urls import key_of, name_and_port, resolve, site_of

thorough = settings(max_examples=200)
words = st.text(string.ascii_letters + string.digits + "-_~é", min_size=1, max_size=6)
paths = st.lists(words, max_size=4)
queries = st.dictionaries(st.text("abxyz", min_size=1, max_size=3), words, max_size=4)


def key(url):
    return key_of(resolve(url))


def plain(path, query):
    return f"http://site.test/{'/'.join(path)}?{'&'.join(f'{k}={v}' for k, v in query.items())}"


@thorough
@given(paths, queries, st.randoms(use_true_random=False))
def test_every_spelling_has_one_key(path, query, chance):
    def escaped(word):
        return "".join(
            f"%{ord(c):02x}" if c.isascii() and chance.random() < 0.3 else c for c in word
        )

    pairs = [f"{name}={escaped(value)}" for name, value in query.items()]
    pairs += chance.sample(["utm_source=x", "fbclid=1", "PHPSESSID=abc", ""], chance.randint(0, 3))
    chance.shuffle(pairs)
    segments = [chance.choice(["/", "/./", "/x/../"]) + escaped(word) for word in path]
    spelling = (
        chance.choice(["http://site.test", "HTTP://Site.TEST:80"])
        + "".join(segments)
        + chance.choice(["", "/", "/index.html", "/;jsessionid=12AB"])
        + f"?{'&'.join(pairs)}"
        + chance.choice(["", "#top"])
    )
    assert key(spelling) == key(plain(path, query))


@thorough
@given(paths, queries, paths, queries)
def test_different_pages_have_different_keys(path, query, other_path, other_query):
    same = (path, query) == (other_path, other_query)
    assert (key(plain(path, query)) == key(plain(other_path, other_query))) == same


@thorough
@given(st.text() | st.text(":/?#@[]%\\ .hτtps0x\x00\ud800", max_size=20))
def test_any_href_gives_a_fetchable_url_or_none(href):
    url = resolve(href, "http://site.test/a/b")
    if url is not None:
        assert url.isascii() and url.startswith(("http://", "https://")) and "#" not in url
        assert resolve(url) == url
        assert key_of(url).startswith("http") and name_and_port(url)[0] and site_of(url)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/a%2Bb", "/a+b"),
        ("/a%2Fb", "/a/b"),
        ("/?123", "/?123="),
        ("/A", "/a"),
        ("/?sid=1", "/?sid=2"),
        ("/?x=1&x=2", "/?x=2&x=1"),
        ("/myindex.html", "/my"),
    ],
)
def test_meaningful_differences_are_kept(one, other):
    assert key(f"http://site.test{one}") != key(f"http://site.test{other}")


def test_credentials_are_dropped():
    assert resolve("http://me:secret@site.test/a@b") == "http://site.test/a@b"


def test_a_site_is_its_registered_domain():
    assert site_of("http://www.shop.example.co.uk/") == "example.co.uk"
    assert site_of("http://www.birds.test/") == site_of("https://birds.test/") == "birds.test"
    assert site_of("http://127.0.0.1:81/") != site_of("http://127.0.0.1:82/")
