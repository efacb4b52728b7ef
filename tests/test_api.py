import re
import shlex
import subprocess
import sys

import pytest

import focuscrawl
from focuscrawl import FocusCrawlError, load_topic, read_job
from focuscrawl.topic.file import save_model
from focuscrawl.topic.model import keyword_topic
from tests.support.commands import CHECKOUT
from tests.support.pages import KEYWORDS, bird_page, bird_site, car_page, html, prose

MANUAL = (CHECKOUT / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"(?:`([\w/.]+)`:\n\n)?```python\n(.*?)```", MANUAL, re.DOTALL)
TABLE, STREAM, TRAINING, SCORING, READING = (code for path, code in EXAMPLES if not path)
OWN_SPIDER, FEED, REFRESH = map(shlex.split, re.findall(r"```sh\nscrapy (.*)", MANUAL))


def python(code, folder=CHECKOUT, env=None):
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True, env=env)


def test_the_manual_names_the_whole_api():
    assert sorted(re.findall(r"^\| `(\w+)", MANUAL, re.MULTILINE)) == sorted(focuscrawl.__all__)
    assert all(getattr(focuscrawl, name).__name__ == name for name in focuscrawl.__all__)
    assert not hasattr(focuscrawl, "open_job")


def test_importing_the_package_loads_no_library():
    loaded = python("import sys, focuscrawl; print(*sys.modules)").split()
    assert not {"scrapy", "numpy", "focuscrawl.api"} & set(loaded)


@pytest.mark.parametrize("example", [TABLE, STREAM], ids=["table", "stream"])
@pytest.mark.slow
def test_the_crawling_examples(web, cli, example):
    if "pandas" in example:
        pytest.importorskip("pandas")
    web["http://a.test/"] = bird_page("front", "http://b.test/")
    web["http://b.test/"] = car_page("cars")
    (cli.folder / "seeds.txt").write_text("http://a.test/\n")
    printed = python(example, cli.folder, cli.environment)
    assert re.findall(r"http://\S+", printed) == ["http://a.test/"]


def test_the_feed_example(web, cli):
    urls = bird_site(web, "a.test", 2)
    web[urls[2]] = car_page("cars")
    (cli.folder / "seeds.txt").write_text(urls[0])
    cli.environment["SCRAPY_SETTINGS_MODULE"] = "focuscrawl.settings"
    assert "2 relevant" in cli.run(*FEED, "-a", "delay=0", program="scrapy")
    assert cli.records("nests.jsonl") == list(read_job(cli.folder / "crawls" / "nests"))


def test_the_training_example(cli):
    for name, page in (("birds", bird_page), ("other", car_page)):
        (cli.folder / "pages" / name).mkdir(parents=True)
        for number in range(8):
            (cli.folder / "pages" / name / f"{number}.html").write_text(page(f"p{number}"))
    assert python(TRAINING, cli.folder, cli.environment).split() == ["True"]
    assert (cli.folder / "models" / "birds.joblib").exists()


def test_the_scoring_example():
    assert python(SCORING).split() == ["True", "False"]


def test_a_model_by_path_with_keywords_on_top(tmp_path):
    path = tmp_path / "birds.joblib"
    save_model(keyword_topic(KEYWORDS.split(", ")), path)
    topic = load_topic(path)
    assert topic.score_html(bird_page("a")) > topic.threshold > topic.score_html(car_page("a"))
    wider = load_topic(path, keywords=["engine", "brake"])
    assert wider.score_html(car_page("a")) > topic.score_html(car_page("a"))


def test_text_ignores_a_page_s_charset_and_bytes_follow_it():
    topic = load_topic(keywords="φωλιά")
    page = "<meta charset=iso-8859-7><title>Φωλιά</title><p>Η φωλιά είναι στο δέντρο.</p>"
    assert topic.score_html(page) == topic.score_html(page.encode("iso-8859-7")) > topic.threshold
    assert topic.score_html("") == topic.score_text("") < topic.threshold


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (load_topic, "a model, or keywords"),
        (lambda: load_topic("not owls"), "only what is not wanted"),
        (lambda: load_topic("no/such.joblib"), "no model file"),
        (lambda: next(read_job("no/such/job")), "no job"),
        (lambda: next(read_job("job", threshold=2)), "from 0 to 1"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(FocusCrawlError, match=message):
        mistake()


def test_the_project_in_the_manual_crawls_and_its_job_is_read(cli, web):
    for path, code in filter(all, EXAMPLES):
        (cli.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (cli.folder / path).write_text(code)
        (cli.folder / path).with_name("__init__.py").touch()
    (cli.folder / "scrapy.cfg").write_text("[settings]\ndefault = birdwatch.settings\n")
    (cli.folder / "seeds.txt").write_text("http://a.test/\nhttp://c.test/\n")
    web["http://a.test/"] = bird_page("front", "http://a.test/heron")
    web["http://a.test/heron"] = html(
        "Heron", f"{prose('heron')} <i class=species>Ardea cinerea</i>"
    )
    web["http://c.test/"] = html("Cars", f"{prose('car', 'cars')} <i class=species>Beetle</i>")

    cli.run(*OWN_SPIDER, "-a", "wordnet=off", program="scrapy")

    (item,) = cli.records("sightings.jsonl")
    assert item.pop("score") > 0.5
    assert item == {"url": "http://a.test/heron", "region": "Crete", "species": ["Ardea cinerea"]}
    assert python(READING, cli.folder).split()[::2] == ["http://a.test/", "http://a.test/heron"]
    assert len(list(read_job(cli.folder / "crawls" / "birds", threshold=0))) == 3

    del web.routes["http://a.test/heron"]
    cli.run(*REFRESH, "-a", "refresh=all", program="scrapy")  # None is due yet.
    assert cli.records("changes.jsonl") == [{"url": item["url"], "deleted": True, "reason": "gone"}]


def test_scrapy_s_own_feeds_and_pipelines(cli, web):
    urls = bird_site(web, "a.test", 2)
    web[urls[2]] = car_page("cars")
    (cli.folder / "stamp.py").write_text(
        "class Stamp:\n    def process_item(self, item):\n        return item | {'stamp': 'ναι'}\n"
    )
    cli.environment["PYTHONPATH"] = str(cli.folder)
    options = {"keywords": KEYWORDS, "seeds": urls[0], "job": cli.job, "delay": 0, "wordnet": "off"}
    cli.scrapy(
        *(f"-a{name}={value}" for name, value in options.items()),
        *("-s", 'ITEM_PIPELINES={"stamp.Stamp": 1}'),
        *("-O", cli.folder / "feed.jsonl", "-O", cli.folder / "feed.csv"),
    )
    items = cli.records("feed.jsonl")
    assert [item.pop("stamp") for item in items] == ["ναι", "ναι"]
    assert items == list(read_job(cli.job))
    assert (cli.folder / "feed.csv").read_text(encoding="utf-8").count("ναι") == 2
