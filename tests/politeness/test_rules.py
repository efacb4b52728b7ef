import re
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.config.policy import ROBOTS_BYTES
from focuscrawl.engine.tasks import FetchResponse
from focuscrawl.politeness.hosts import retry_after
from focuscrawl.politeness.robots import Rules, read_rules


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
        ("Allow: /*?page=|Disallow: /private/*", "/private/?page=2", False),
        ("Allow: /*?page=|Disallow: /", "/list?page=2", True),
        ("Allow: /a&b,c|Disallow: /a*******", "/a&b,c", False),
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
        ("Crawl-delay: 5||User-agent: other|Disallow: /", "/page", False),
        ("Sitemap: /map.xml|User-agent: other|Disallow: /", "/page", False),
        ("Allow: /x|User-agent: *Yandex*|Disallow: /", "/page", True),
        ("Allow: /x|User-agent: other|Allow: /y|User-agent: *|Disallow: /", "/page", False),
        ("Disallow: /|User-agent: focuscrawl", "/page", True),
    ],
)
def test_groups_and_precedence_follow_rfc_9309(lines, path, allowed):
    assert allows("\n".join(["User-agent: *", *lines.split("|")]).encode(), path) == allowed


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab/?=*", max_size=6), st.booleans(), st.text("ab/?=", max_size=8))
def test_a_pattern_matches_as_a_regular_expression_would(pattern, anchored, path):
    expression = ".*".join(map(re.escape, pattern.split("*"))) + "$" * anchored
    body = f"User-agent: *\nDisallow: /{pattern}{'$' * anchored}".encode()
    assert allows(body, f"/{path}") == (re.match(expression, path) is None)


def test_a_crawl_delay_binds_only_the_agents_above_it():
    assert (
        Rules("User-agent: other\nCrawl-delay: 900\nUser-agent: *\nCrawl-delay: 2").crawl_delay == 2
    )


@pytest.mark.parametrize(
    ("lines", "reserved"),
    [
        ("User-agent: *|Content-Signal: search=yes, ai-train=no", ["/", "/blog/a"]),
        ("Content-Signal: ai-train=no|User-agent: *|Allow: /", ["/", "/blog/a"]),
        ("User-agent: *|Content-Signal: ai-train=yes, ai-input=no", []),
        ("User-agent: other|Content-Signal: ai-train=no|User-agent: *|Allow: /", []),
        ("User-agent: *|Content-Usage: train-ai=n|Content-Usage: /blog/ train-ai=y", ["/"]),
        ("User-agent: *|Content-Signal: /blog/ ai-train=no", ["/blog/a"]),
    ],
)
def test_reservations_against_training(lines, reserved):
    rules = Rules(read_rules(lines.replace("|", "\n").encode()))
    paths = ["/", "/blog/a"]
    assert [path for path in paths if not rules.allows_training(f"http://a.test{path}")] == reserved
