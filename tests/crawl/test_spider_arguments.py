"""Which of a subclass's attributes are options of its crawl."""

import pytest
from scrapy.settings import Settings

from focuscrawl import FocusCrawlError, FocusedSpider
from focuscrawl.spiders.arguments import crawl_options, is_own_argument


def spider_with(**attributes):
    spider = type("Birds", (FocusedSpider,), attributes)()
    spider.settings = Settings()
    return spider


def test_an_attribute_named_as_an_option_is_that_option_and_any_other_is_the_spider_s():
    options = {"min_yield": 0.5, "header": {"X-Key": "open"}}
    spider = spider_with(**options, region="Crete", headers={}, render_page=lambda self: None)
    assert crawl_options(spider, {}) == options
    names = ("region", "headers", "_job", "min_yield", "max_pages", "regoin")
    own = [name for name in names if is_own_argument(type(spider), name)]
    assert own == ["region", "headers", "_job"]


def test_an_argument_replaces_an_attribute_that_is_only_a_placeholder():
    given = {"keywords": "bird"}
    assert crawl_options(spider_with(keywords=""), given) == given


@pytest.mark.parametrize(
    ("name", "value"),
    [("refresh", "weekly"), ("exclude", lambda self: None), ("cookies", {"id": "s3cret"})],
)
def test_an_attribute_that_cannot_be_the_option_is_refused_by_name(name, value):
    with pytest.raises(FocusCrawlError, match=f"spider's `{name}` .* rename it") as refusal:
        crawl_options(spider_with(**{name: value}), {})
    assert "s3cret" not in str(refusal.value)
