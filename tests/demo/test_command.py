import re
import shlex

from focuscrawl.demo.web import PRIVATE
from focuscrawl.topic.file import load_model
from tests.support.commands import CHECKOUT


def test_the_demo_beats_breadth_first_and_touches_nothing_of_the_users(web, cli):
    mine = cli.folder / "crawls" / "demo.jsonl"
    mine.parent.mkdir()
    mine.write_text("mine")
    cli.environment |= {"no_proxy": "*", "NO_PROXY": ".test", "HTTP_PROXY": web.url}
    output = cli.run("demo")

    (focused, budget), (plain, same_budget) = re.findall(r"(\d+) in (\d+) fetches", output)
    assert int(focused) > 1.5 * int(plain)
    assert budget == same_budget
    urls = cli.exported("crawls/demo-2.jsonl")
    assert len(urls) > int(plain)
    assert PRIVATE not in urls
    assert mine.read_text() == "mine"
    suggestions = re.findall(r"^  focuscrawl (\w+ crawls/demo-2.*)", output, re.MULTILINE)
    assert suggestions
    for command in suggestions:
        if command.startswith("review"):
            serving = cli.start(*shlex.split(command), "--no-browser")
            assert "http://127.0.0.1" in serving.stdout.readline()
        else:
            cli.run(*shlex.split(command))
    assert not web.log


def test_the_shipped_model_loads_and_knows_a_bird():
    topic = load_model(CHECKOUT / "models" / "demo.joblib")
    bird = "The warbler is a small bird with brown plumage. It builds a nest and feeds its chicks."
    soup = "Soften the onions in butter, add stock and salt, and let the soup simmer for an hour."
    assert topic.score_text(bird) > topic.threshold > topic.score_text(soup)
