import json
from pathlib import Path

import pytest

from focuscrawl.cli.main import main
from focuscrawl.topic.file import load_model
from tests.support.pages import bird_page, car_page, prose


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder, page in (("on", bird_page), ("off", car_page)):
        Path(folder).mkdir()
        for number in range(6):
            Path(folder, f"{number}.html").write_text(page(number))
    Path("empty").mkdir()

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def test_train_reports_and_score_evaluates(run):
    Path("on/broken.html").touch()
    trained = run("train birds --positive on --negative off --keywords owl,lark")
    assert "Skipped on/broken.html: empty" in trained.err
    assert "6 on-topic and 6 off-topic" in trained.out and "F1 1.000" in trained.out
    assert "Strongest terms against" in trained.out
    assert load_model("models/birds.joblib").keywords == ("owl", "lark")
    Path("off/mislabelled.html").write_text(bird_page("new"))
    scored = run("score --topic birds --positive on --negative off").out
    assert "on   off/mislabelled.html  (labelled off)" in scored
    assert "precision 0.857, recall 1.000, F1 0.923" in scored


def test_a_model_that_learned_nothing_comes_with_a_warning(run):
    assert "poorly" not in run("train b --positive on --negative off").err
    rows = [f"{int(n < 4)},{prose(n, 'birds')}" for n in range(40)]
    Path("labels.csv").write_text("\n".join(["label,text", *rows]))
    assert "tells the examples apart poorly" in run("train b --labels labels.csv").err


def test_on_topic_examples_alone_and_json_lines(run):
    assert "Not evaluated" in run("train --positive on -o b.joblib").out
    lines = run("score --topic b.joblib on/0.html off/0.html --json").out.splitlines()
    bird, car = map(json.loads, lines)
    assert (bird["source"], bird["label"]) == ("on/0.html", None)
    assert bird["score"] > car["score"]


def test_a_label_file_with_texts_paths_and_a_conflict(run):
    rows = [
        f"{kind};{prose(n, kind)};;s{n}{kind}.test" for n in range(4) for kind in ("birds", "cars")
    ]
    rows += ["birds;;on/0.html;", "cars;;absent.html;", "birds;same;;", "cars;same;;", ";unread;;"]
    Path("labels.csv").write_text("\n".join(["Class;Text;Path;URL", *rows]))
    result = run("train b --labels labels.csv --wanted birds --skip-blank")
    assert "5 on-topic and 4 off-topic" in result.out and "split by site" in result.out
    assert "absent.html: no such file" in result.err
    assert "line 12: the same text has the other label in labels.csv, line 13" in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train b", "Give example pages"),
        ("train --positive on", "Name the model"),
        ("train b --positive absent", "no file or folder absent"),
        ("train b --positive empty --negative off", "no usable on-topic example in empty."),
        ("train b --positive on --negative empty", "no usable off-topic example in empty."),
        ("train b --positive on --negative .", "in both"),
        ("train b --labels off.csv", "no usable on-topic"),
        ("train --labels on.csv --negative empty -o b", "no usable off-topic"),
        ("train --labels on.csv -o on", "is a folder"),
        ("train --labels on.csv -o on.csv/b", "Cannot write"),
        ("train --labels on.csv -o on.csv", "one of the inputs"),
        ("train b --labels on.csv --keywords ,", "no word"),
        ("score --topic b.joblib --labels on.csv", "no model file"),
        ("score --topic birds", "Name what to score"),
        ("score --topic birds on.csv", "--labels"),
    ],
)
def test_mistakes_fail_before_any_request(run, web, line, message):
    Path("on.csv").write_text(f"label,url\n1,{web.url}/a\n")
    Path("off.csv").write_text(f"label,url\n0,{web.url}/a\n")
    assert message in run(line, status=1).err
    assert not web.log and not list(Path().rglob("*.joblib"))


@pytest.mark.slow
def test_urls_are_fetched_as_a_crawl_would(cli, web):
    web["http://a.test/robots.txt"] = "User-agent: *\nDisallow: /private"
    web["http://a.test/1,2"], web["http://b.test/"] = bird_page("a"), car_page("b")
    (cli.folder / "labels.csv").write_text(
        'url,label\n"http://a.test/1,2",1\na.test/private,1\nb.test,0\nb.test/gone,0\n'
    )
    output = cli.run("train", "b", "--labels", "labels.csv", "--delay", 0, "--contact", "me@c.test")
    assert "1 on-topic and 1 off-topic" in output
    assert "Skipped http://a.test/private" in output and "Skipped http://b.test/gone" in output
    assert "http://a.test/private" not in web.requested()
    assert all("me@c.test" in hit.headers["user-agent"] for hit in web.log)
