import re
import urllib.error
import urllib.request

import pytest

from focuscrawl.demo.proxy import serving
from focuscrawl.demo.web import PORTAL, build_web
from focuscrawl.urls import host_of


def test_every_page_can_be_reached_and_no_example_can():
    web = build_web()
    seen, queue = {PORTAL}, [PORTAL]
    while queue:
        page = web.pages.get(queue.pop())
        links = set(re.findall(r'href="(.*?)"', page.body)) if page else set()
        queue += links - seen
        seen |= links
    assert {url for url in web.pages if not url.endswith("robots.txt")} <= seen
    assert not seen & set(web.examples)
    assert all(host_of(url).endswith(".test") for url in seen)
    assert web == build_web()


def test_the_proxy_forwards_nothing():
    with serving(build_web().pages) as proxy, serving({}) as other:
        address = proxy.environment()["http_proxy"]
        request = urllib.request.Request(other.environment()["http_proxy"] + "/")
        request.set_proxy(address.removeprefix("http://"), "http")
        with pytest.raises(urllib.error.HTTPError, match="404"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert len(proxy.requested) == 1
    assert not other.requested
