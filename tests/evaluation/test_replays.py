"""`compare`, `tune` and `--layers-from`, on jobs made by real crawls of a made-up web."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from focuscrawl.cli.main import main
from focuscrawl.evaluation import stored_web, tuning
from focuscrawl.evaluation.harvest import Harvest
from focuscrawl.job.learning.labels import REVIEW, set_label
from focuscrawl.job.store import open_job
from focuscrawl.ranking.strategies.registry import STRATEGIES
from focuscrawl.topic.file import load_model
from tests.support.commands import Commands
from tests.support.pages import bird_page, bird_site, html, prose
from tests.support.web import Reply, Web, redirect

SIZE = 120
URLS = [f"http://site.test/p{number}" for number in range(SIZE)]
BIRDS = URLS[::3]
OUTLINE = Path(__file__).parents[2] / "examples" / "nature.txt"


def fill(web, anchors=("bird nest", "engine parts")):
    """Every third page is about birds. Each links to the next and to five at random."""
    chance = random.Random(0)
    for number, url in enumerate(URLS):
        targets = [*chance.sample(URLS, 5), URLS[(number + 1) % SIZE]]
        links = [(target, anchors[target not in BIRDS]) for target in targets]
        web[url] = html("Notes", prose(url, "birds" if url in BIRDS else "cars"), links)


@pytest.fixture(scope="module")
def whole_crawl(tmp_path_factory):
    web = Web()
    fill(web)
    commands = Commands(tmp_path_factory.mktemp("whole"), web.url)
    try:
        commands.crawl(URLS[0], "--strategy", "breadth-first")
    finally:
        web.close()
    return commands.job


@pytest.fixture
def job(whole_crawl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return str(shutil.copytree(whole_crawl, tmp_path / "job"))


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main([*map(str, words)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.err + printed.out

    return command


def rows(result):
    return {row["strategy"]: row for row in result["strategies"]}


def test_compare_replays_every_strategy_that_can_run_and_says_why_not_the_rest(job, run):
    result = run("compare", job, "--json")
    assert (result["pages"], result["relevant"], result["max_pages"]) == (SIZE, 40, 60)
    assert result["skipped"].keys() == {"ssrm", "ssvsm", "ontology"}
    assert rows(result).keys() == STRATEGIES.keys() - result["skipped"].keys()
    best, plain = rows(result)["best-first"], rows(result)["breadth-first"]
    assert best["relevant"] > plain["relevant"] == plain["curve"][-1]
    assert (len(plain["curve"]), plain["lacking"]) == (60, 0)
    assert plain["found"] == plain["relevant"] / 40


def test_compare_prints_a_table_and_curves_with_the_best_first(job, run):
    outline = ["--ontology", OUTLINE, "--concept", "Birds"]
    text = run("compare", job, "--strategy", "breadth-first", *outline)
    assert "40 relevant by the job's model" in text
    assert text.index("A  ontology") < text.index("B  breadth-first") < text.index("AAA")
    assert "60 pages fetched" in text


def test_a_label_file_outranks_a_review_and_that_the_model(job, run):
    with open_job(job) as opened:
        for url in URLS[1:3]:
            set_label(opened, opened.frontier.find(url).id, REVIEW, True)
    lines = ["url,label", f"{URLS[0]}/,no", f"{URLS[3]},no", f"{URLS[1]},no", "http://x.test/,yes"]
    Path("labels.csv").write_text("\n".join(lines))
    text = run("compare", job, "--strategy", "backlinks", "--labels", "labels.csv")
    assert "39 relevant by your 4 labels" in text
    assert "Left out 1 labelled row" in text


@pytest.mark.parametrize(
    ("words", "labels", "message"),
    [
        (["compare", "--strategy", "nope"], "", "Choose from"),
        (["compare", "--strategy", "ssrm"], "", "needs WordNet"),
        (["compare", "--max-pages", "0"], "", "1 or more"),
        (["compare", "--wanted", "birds"], "", "Add --labels"),
        (["compare"], "text,label\nsome words,1", "'url' column"),
        (["compare"], f"url,label\n{URLS[1]},1\n{URLS[1]}/,0", "lines 2 and 3 disagree"),
        (["compare"], "url,label\n" + "\n".join(f"{url},0" for url in BIRDS), "no relevant page"),
        (["tune"], "url,label\n" + "\n".join(f"{url},0" for url in BIRDS[5:]), "Crawl further"),
        (["tune", "--max-time", "0"], "", "longer --max-time"),
        (["tune", "-o", "labels.csv"], "", "replaces no file"),
    ],
)
def test_mistakes_get_a_message(job, run, words, labels, message):
    Path("labels.csv").write_text(labels)
    assert message in run(*words, job, *(["--labels", "labels.csv"] if labels else []), status=1)


@pytest.mark.parametrize(("bound", "value"), [("MOST_PAGES", 30), ("MOST_BYTES", 150_000)])
def test_a_large_job_is_cut_short_and_says_so(job, run, monkeypatch, bound, value):
    monkeypatch.setattr(stored_web, bound, value)
    result = run("compare", job, "--strategy", "backlinks", "--max-pages", SIZE, "--json")
    assert result["pages"] <= 30 < result["stored_pages"]
    assert rows(result)["backlinks"]["lacking"] > 0
    assert f"the first {result['pages']} of {SIZE}" in run("compare", job, "--strategy", "hmm")


def test_a_replay_follows_redirects_and_feeds_and_lacks_only_what_was_never_tried(
    web, cli, any_job, run
):
    cli.job, site = any_job, "http://site.test"
    links = [f"{site}/{name}" for name in ("dead", "old", "feed")]
    web[f"{site}/"] = bird_page("front", *links)
    web[f"{site}/old"], web[f"{site}/new"] = redirect("/new"), bird_page("new")
    feed = f"<rss><channel><item><link>{site}/item</link></item></channel></rss>"
    web[f"{site}/feed"] = Reply(feed, headers={"Content-Type": "application/rss+xml"})
    web[f"{site}/item"] = bird_page("item", f"{site}/later")
    cli.crawl(f"{site}/", "--strategy", "breadth-first", "--max-pages", 3)
    result = run("compare", any_job, "--strategy", "breadth-first", "--max-pages", 9, "--json")
    (row,) = result["strategies"]
    assert (row["curve"], row["lacking"]) == ([1, 2, 3], 0)


def pretend_replays(monkeypatch, found):
    """`found(weights, held_out)` stands in for the relevant pages of a replay."""

    def replays(tuner, weights, starts, deadline=None):
        return [Harvest([found(weights, starts is tuner.testing_starts)], 0) for _ in starts]

    monkeypatch.setattr(tuning.Tuner, "_replays", replays)


def test_tune_saves_what_wins_and_the_first_command_still_resumes(job, run, monkeypatch, web, cli):
    pretend_replays(monkeypatch, lambda weights, _: int(20 * weights["url"] / weights["title"]))
    result = run("tune", job, "--json")
    assert result["weights"]["url"] > 2 > 0.5 > result["weights"]["title"]
    assert result["held_out"]["gain"] > 1
    assert load_model(result["saved"]).link_weights == result["weights"]
    cli.crawl([URLS[0], *bird_site(web, "more.test", 0)], "--strategy", "breadth-first")
    assert web.fetched() == ["http://more.test/"]
    with open_job(job) as opened:
        assert opened.topic() == replace(opened.topic(0), link_weights=result["weights"])
        assert not opened.topic(0).link_weights


def test_tune_never_replaces_an_earlier_model_file(job, run, monkeypatch):
    saved = []
    for name in ("url", "anchor"):
        pretend_replays(monkeypatch, lambda weights, _, name=name: int(1e6 / weights[name]))
        saved.append(run("tune", job, "--json"))
    assert [load_model(one["saved"]).link_weights for one in saved] == [
        one["weights"] for one in saved
    ]
    assert saved[1]["old_weights"] == saved[0]["weights"] != saved[1]["weights"]


def test_tune_saves_nothing_that_loses_on_the_held_out_starts(job, run, monkeypatch):
    pretend_replays(monkeypatch, lambda w, held_out: int(20 * w["url"] ** (-1 if held_out else 1)))
    assert "Nothing saved" in run("tune", job)
    with open_job(job) as opened:
        assert len(opened.topic_fingerprints()) == 1
    assert not Path("models").exists()


def test_tune_tests_by_real_replays_from_pages_that_it_did_not_tune_on(job, run, monkeypatch):
    seen, real = [], tuning.harvest
    monkeypatch.setattr(tuning, "harvest", lambda *given: seen.append(given[4]) or real(*given))
    monkeypatch.setattr(tuning, "_GENERATIONS", 0)
    monkeypatch.setattr(tuning, "_LONGEST_REPLAY", 8)
    result = run("tune", job, "--json", "--max-time", 600)
    held_out, tuned_on = (
        {url for seeds in part for url in seeds} for part in (seen[:8], seen[8:68])
    )
    assert (len(held_out), len(tuned_on), held_out & tuned_on) == (24, 18, set())
    assert result["tried"] == 9
    assert sum(result["held_out"]["before"]) > 24  # more than the seeds


def test_context_graph_learns_layers_from_an_earlier_job_and_keeps_them(web, cli, tmp_path):
    fill(web, anchors=("field report", "price list"))
    earlier = tmp_path / "earlier"
    cli.crawl(URLS[0], "--strategy", "breadth-first", "--job", earlier, "-o", "earlier.jsonl")
    links = [(f"http://new.test/{n}", "field report" if n > 5 else "price list") for n in range(9)]
    web["http://new.test/"] = html("Front", prose("front", "cars"), links)
    web.fallback = lambda hit: None if "robots" in hit.url else bird_page(hit.url)
    words = ["--strategy", "context-graph", "--layers-from", earlier, "--max-pages"]
    assert "first 120 pages" in cli.crawl("http://new.test/", *words, 1)
    shutil.rmtree(earlier)
    web.log.clear()
    cli.crawl("http://new.test/", *words, 4)
    assert sorted(web.fetched()) == [url for url, _ in links[6:]]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--strategy", "ssvsm"], "needs WordNet"),
        (["--strategy", "ontology"], "Add --ontology"),
        (["--layers-from", "earlier"], "Add --strategy context-graph"),
        (["--strategy", "context-graph", "--keywords", "opera", "--layers-from"], "no layers"),
    ],
)
def test_a_crawl_that_lacks_something_sends_no_request(web, cli, whole_crawl, words, message):
    words = [*words, whole_crawl] if words[-1] == "--layers-from" else words
    assert message in cli.crawl(URLS[0], *words, status=1)
    assert not web.log
