from email.utils import formatdate

import pytest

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
