import json
import re
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protego import Protego

from focuscrawl.config.policy import ROBOTS_BYTES
from focuscrawl.engine.tasks import FetchResponse
from focuscrawl.politeness.hosts import retry_after
from focuscrawl.politeness.robots import Rules, read_rules
from focuscrawl.politeness.tdmrep import is_reserved, read_reservations


def allows(body, path="/page"):
    return Rules(read_rules(body)).allows(f"http://a.test{path}")


@pytest.mark.parametrize(
    ("group", "ours"),
    [
        ("focuscrawl", True),
        ("FocusCrawl/1.0 (any)", True),
        ("focus", False),
        ("crawl", False),
        ("focuscrawler", False),
        ("focuscrawl-news", False),
    ],
)
def test_groups_match_the_whole_product_token(group, ours):
    assert allows(f"User-agent: *\nAllow: /\n\nUser-agent: {group}\nDisallow: /".encode()) != ours


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_rules_are_read_as_people_save_them(encoding, newline):
    assert not allows(f"USER-AGENT:* # all{newline}disallow:/page".encode(encoding))


def test_a_notice_is_not_read_as_rules():
    assert read_rules(b"<html><body>\nAllow cookies to go on\nSitemap and help\n</body>") == ""


def test_a_line_cut_by_the_size_limit_is_dropped():
    start = b"User-agent: *\nDisallow: /\n"
    padding = b"#" * (ROBOTS_BYTES - len(start) - len(b"\nAllow: /")) + b"\n"
    assert not allows(start + padding + b"Allow: /public\n")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": " 120 "}, 120),
        ({"retry-after": formatdate(1090, usegmt=True)}, 90),
        ({"retry-after": formatdate(560, usegmt=True), "date": formatdate(500, usegmt=True)}, 60),
        ({"retry-after": "9" * 400}, 365 * 86400),
        ({"retry-after": "-5"}, 0),
        ({"retry-after": "soon"}, 0),
        ({}, 0),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(FetchResponse(429, headers), now=1000) == seconds


@pytest.mark.parametrize(
    ("lines", "path", "allowed"),
    [
        ("Allow: /*?page=|Disallow: /", "/list?page=2", True),
        ("Allow: /a/index.html|Disallow: /", "/a/", True),
        ("Disallow: /caf%e9", "/caf%E9", False),
        ("Content-Usage: train-ai=n||User-agent: other|Disallow: /", "/page", True),
        ("Content-Signal: ai-train=no|User-agent: other|Disallow: /", "/page", True),
        ("Allow: /page|Disallow: /page", "/page", True),
        ("Disallow: /*.pdf$", "/a.pdf?b.pdf", False),
        ("Disallow: /*.pdf$", "/a.pdf?b", True),
        ("Disallow: /φωλιά", "/%CF%86%CF%89%CE%BB%CE%B9%CE%AC", False),
        ("Disallow: /%7ejoe", "/~joe", False),
        ("Disallow: /a%2Fb", "/a/b", True),
        ("Disallow: /file-%2A", "/file-*", False),
        ("Disallow: /*?", "/page?", False),
        ("Dissallow /page", "/page", False),
        ("Disallow: /" + "*a" * 500 + "b", "/" + "a" * 2000, True),
        ("Disallow:|User-agent: other|Disallow: /", "/page", True),
        ("Sitemap: /map.xml|User-agent: other|Disallow: /", "/page", False),
        ("Allow: /x|User-agent: *Yandex*|Disallow: /", "/page", True),
        ("Allow: /x|User-agent: other|Allow: /y|User-agent: *|Disallow: /", "/page", False),
        ("Disallow: /|User-agent: focuscrawl", "/page", True),
    ],
)
def test_groups_and_precedence_follow_rfc_9309(lines, path, allowed):
    assert allows("\n".join(["User-agent: *", *lines.split("|")]).encode(), path) == allowed


@settings(max_examples=300)
@given(st.text("ab/?=*", max_size=6), st.booleans(), st.text("ab/?=", max_size=8))
def test_a_pattern_matches_as_a_regular_expression_would(pattern, anchored, path):
    expression = ".*".join(map(re.escape, pattern.split("*"))) + "$" * anchored
    body = f"User-agent: *\nDisallow: /{pattern}{'$' * anchored}".encode()
    assert allows(body, f"/{path}") == (re.match(expression, path) is None)


@pytest.mark.parametrize(
    ("lines", "path", "allowed"),
    [
        # Section 2.2.1: a group is ours by the whole product token.
        ("User-agent: focus|Disallow: /", "/page", True),
        ("User-agent: focuscrawl/1.0|Disallow: /", "/page", False),
        # Section 2.2.2: the match with the most octets holds, and octets are compared.
        ("User-agent: *|Allow: /*?page=|Disallow: /private/*", "/private/?page=2", False),
        ("User-agent: *|Allow: /a&b,c|Disallow: /a*******", "/a&b,c", False),
        ("User-agent: *|Disallow: /%EF%EE", "/%E4%EE%EC", True),
        # Section 2.2.4: other records do not end a group.
        ("User-agent: *|Crawl-delay: 5||User-agent: other|Disallow: /", "/page", False),
    ],
)
def test_where_protego_alone_breaks_rfc_9309(lines, path, allowed):
    """Once protego gets one right, our code for it can go."""
    text = lines.replace("|", "\n")
    assert Protego.parse(text).can_fetch(f"http://a.test{path}", "focuscrawl") != allowed
    assert allows(text.encode(), path) == allowed


@pytest.mark.parametrize(
    ("lines", "seconds"),
    [
        ("User-agent: other|Crawl-delay: 900|User-agent: *|Crawl-delay: 2", 2),
        ("User-agent: *|Crawl-delay: 2||User-agent: other|Crawl-delay: 3600", 2),
        ("User-agent: *|Content-Usage: train-ai=n|User-agent: other|Crawl-delay: 3600", 0),
        ("User-agent: *|Disallow:|User-agent: focus|Crawl-delay: 3600", 0),
        ("User-agent: *|Crawl-delay: 9|User-agent: FocusCrawl/1.0|Crawl-delay: 0.5", 0.5),
        ("User-agent: *|User-agent: other|Crawl-delay: 3", 3),
        ("User-agent: *|Crawl-delay: inf", 0),
    ],
)
def test_a_crawl_delay_binds_only_the_agents_right_above_it(lines, seconds):
    assert Rules(read_rules(lines.replace("|", "\n").encode())).crawl_delay == seconds


@pytest.mark.parametrize(
    ("lines", "home", "blog"),
    [
        ("User-agent: *|Content-Signal: search=yes, ai-train=no", "ai-training", "ai-training"),
        ("Content-Signal: ai-train=no|User-agent: *|Allow: /", "ai-training", "ai-training"),
        ("User-agent: *|Content-Signal: ai-train=yes, ai-input=no", "ai-input", "ai-input"),
        ("User-agent: other|Content-Signal: ai-train=no|User-agent: *|Allow: /", "", ""),
        ("User-agent: *|Content-Usage: ai-use=n|Content-Usage: /blog/ ai-use=y", "ai-input", ""),
        ("User-agent: *|Content-Signal: /blog/ ai-train=no, search=no", "", "ai-training search"),
        ("User-agent: *|Content-Usage: /b ai-use=y|Content-Usage: /b ai-use=n", "", "ai-input"),
        (
            "User-agent: *|Content-Usage: /b ai-use=n|Content-Signal: /b ai-input=yes",
            "",
            "ai-input",
        ),
        ("User-agent: *|Content-Usage: /b search=n|User-agent: focuscrawl|Allow: /", "", "search"),
        (
            "User-agent: *|Content-Usage: search=n|User-agent: focuscrawl|Content-Usage: search=y",
            "",
            "",
        ),
        ("User-agent: *|Content-Usage: research=n, ai-use=never|Content-Usage: /?search=n", "", ""),
    ],
)
def test_opt_outs_in_robots_txt(lines, home, blog):
    rules = Rules(read_rules(lines.replace("|", "\n").encode()))
    for path, uses in (("/", home), ("/blog/a", blog)):
        assert rules.opt_outs(f"http://a.test{path}") == {f"no-{use}" for use in uses.split()}


@pytest.mark.parametrize(
    ("rules", "path", "reserved"),
    [
        ([("/a/", 0), ("/", 1)], "/a/b", False),
        ([("/", 1), ("/a/", 0)], "/a/b", True),
        ([("/a/", 0), ("/a/", "1")], "/a/b", True),
        ([("/a/", 1)], "/A/b", False),
        ([("/*.pdf$", 1)], "/a/b.pdf", True),
        ([("/*.pdf$", 1)], "/b.pdf.html", False),
        ([("/φωλιά 1", 1)], "/%CF%86%CF%89%CE%BB%CE%B9%CE%AC%201", True),
        ([("/", 2), (None, 1), ("", 1), ("/x\n1 /\0\ud800", 1)], "/a", False),
    ],
)
def test_the_first_matching_rule_of_a_tdmrep_json_holds(rules, path, reserved):
    text = json.dumps([{"location": place, "tdm-reservation": said} for place, said in rules])
    assert (
        is_reserved(read_reservations(text.encode("utf-8-sig")), f"http://a.test{path}") == reserved
    )


@pytest.mark.parametrize("body", [b"", b"<html>", b'{"error": 404}', b"\xff\x00\xfe", b"[" * 9999])
def test_other_answers_are_no_tdmrep_json(body):
    assert read_reservations(body) is None
