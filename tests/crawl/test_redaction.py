"""Secrets that a page repeats, and the ordinary values that look like them."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from scrapy import Request
from scrapy.http import Response

from focuscrawl.config.access import Access
from focuscrawl.download.sessions import SessionMiddleware

A = "http://a.test/"
SIGNED = "s:Zk3x9QpL0vB7.mN4+tY8/uW2eR6iO1aS5=="
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJrZWVwZXIifQ.dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
SPELLINGS = {
    "plain": str,
    "percent": lambda text: quote(text, safe=""),
    "percent, twice": lambda text: quote(quote_plus(text)),
    "percent, all": lambda text: "".join(f"%{ord(one):02x}" for one in text),
    "entities": lambda text: "".join(f"&#x{ord(one):X};" for one in text),
    "named entities": lambda text: html.escape(text).replace("/", "&sol;").replace("+", "&plus;"),
    "json": lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("+", "\\u002B"),
    "base64": lambda text: base64.b64encode(text.encode()).decode().rstrip("="),
    "hex": lambda text: text.encode().hex().upper(),
}


@pytest.fixture
def session(tmp_path):
    """`session(name=value)` gives a function from what a site sends to what is kept of it."""

    def start(*headers, prefix="", **cookies):
        lines = [f"{prefix}a.test\tFALSE\t/\tFALSE\t0\t{k}\t{v}" for k, v in cookies.items()]
        (path := tmp_path / "cookies.txt").write_text("\n".join(lines))
        access = Access(str(path) if lines else None, headers)
        access.bind([A], {})
        middleware = SessionMiddleware(access, keeps_cookies=True)

        def kept(body, headers=None, url=A, encoding="utf-8"):
            middleware.process_request(request := Request(url))
            sent = Response(url, headers=headers, body=body.encode(encoding))
            response = middleware.process_response(request, sent)
            assert "Set-Cookie" not in response.headers
            return response.body.decode(encoding) + response.headers.get("Link", b"").decode()

        return kept

    return start


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("cookie", [{"jwt": JWT}, {"x": quote(SIGNED, safe="")}, {"y": SIGNED}])
def test_a_cookie_is_taken_out_in_any_spelling(session, cookie, spelling):
    echo = SPELLINGS[spelling](JWT if "jwt" in cookie else SIGNED)
    kept = session(**cookie)(f"5%25 &amp; <b>{echo}</b> é%20", {"Link": echo})
    assert kept == "5%25 &amp; <b>REDACTED</b> é%20REDACTED"


@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_a_secret_inside_longer_base64_or_utf_16(session, before):
    blob = base64.urlsafe_b64encode(f"{before}{SIGNED} and so on".encode()).decode()
    assert "REDACTED" in session(x=SIGNED)(blob)
    assert session(x=SIGNED)(f"é {before}{SIGNED}", encoding="utf-16") == f"é {before}REDACTED"


def test_renewed_cookies_and_tokens_and_their_pieces(session):
    kept, first, second = session(PHPSESSID="0f4user77first"), "r3n3w3d" * 3, "qwertzuiopasdf"
    assert kept(first, {"Set-Cookie": f"PHPSESSID={first}; path=/"}) == "REDACTED"
    renewal = {"Set-Cookie": f"PHPSESSID={second}", "X-Auth-Token": "n3w-t0ken-99"}
    assert kept("", renewal) == ""
    assert kept(f"0f4user77first {first} {second} n3w-t0ken-99").split() == ["REDACTED"] * 4
    kept = session(wordpress_logged_in="keeper%7C1900000000%7CaB3dE5fG7hJ9kL1m")
    assert kept("keeper has aB3dE5fG7hJ9kL1m") == "keeper has REDACTED"


def test_headers_and_passwords_on_any_host_of_their_site(session):
    basic = base64.b64encode(b"keeper:open sesame!").decode()
    kept = session(f"Authorization: Basic {basic}", "Cookie: a=b; c=9f8e7d6c5b4a", "X-Team: herons")
    text = f"keeper of herons: {basic} open+sesame%21 9f8e7d6c5b4a"
    assert kept(text) == "keeper of herons: REDACTED REDACTED REDACTED"
    assert kept(text, url="http://www.a.test/") == kept(text)
    assert kept(text, url="http://b.test/") == text


@pytest.mark.parametrize("prefix", ["", "#HttpOnly_"])
def test_ordinary_values_stay(session, prefix):
    ordinary = {
        "lang": "en-US",
        "session_language": "Portuguese",
        "wikiUserName": "JohnSmith1984",
        "login": "margaret.hamilton",
        "comment_author": "Margaret%20Hamilton",
        "auth_user": "MargaretHamiltonJohnson",
        "remember": "john.smith84@example.org",
        "tz": "America/Argentina/Buenos_Aires",
        "logged_in": "true",
        "session_start": "2024-05-01T10:00:00Z",
        "session_expires": "1900000000",
        "sidebar": "collapsed-by-default",
        "keywords": "great blue heron",
        "login_return": "/docs/5f2b8c9e4a1d3e7f",
        "recently_viewed": "5f2b8c9e4a1d3e7f8a9b0c1d",
    }
    text = " ".join([*ordinary.values(), "Margaret Hamilton", JWT.partition(".")[0]])
    assert session(prefix=prefix, jwt=JWT, **ordinary)(text) == text


def test_the_id_of_a_page_stays_although_a_cookie_holds_it(session):
    kept, project = session(sid="4f9a8b7c6d5e4f3a"), "5f2b8c9e4a1d3e7f"
    link = f"/p/{project}/2"
    assert kept(link, {"Set-Cookie": f"project={project}"}, f"{A}p/{project}/1") == link
    assert kept(link) == link
