import re

from tests.support.commands import CHECKOUT
from tests.support.pages import bird_site

EXAMPLES = re.findall(r"```python\n(.*?)```", (CHECKOUT / "CONTRIBUTING.md").read_text(), re.S)
REGISTER = """
from focuscrawl.ranking.strategies.registry import STRATEGIES
STRATEGIES["early"] = EarlyLinks
"""


def test_its_strategy_and_format_work_in_a_crawl(web, cli):
    cli.run_first("\n".join([*EXAMPLES, REGISTER]))
    urls = bird_site(web, "a.test", 3)
    cli.crawl(urls[0], "--strategy", "early", "-o", "found.urls")
    assert sorted((cli.folder / "found.urls").read_text().split()) == sorted(urls)
