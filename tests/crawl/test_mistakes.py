import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.pages import KEYWORDS, bird_site
from tests.support.web import Reply

SEED = "http://a.test/"


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--max-pages", "ten"], "--max-pages"),
        (["--delay", "nan"], "--delay"),
        (["--threshold", "50"], "0 to 1"),
        (["--strategy", "fastest"], "breadth-first"),
        (["--deny", "("], "regular expression"),
        (["--languages", "Greek"], "ISO 639-1"),
        (["--contact", "me\r\nX-Evil: 1"], "--contact"),
        (["--topic", "models/absent.joblib"], "absent.joblib"),
        (["--topic", "birds", "--topic=cars"], "--topic was given twice"),
        (["--seeds", "absent.txt"], "absent.txt"),
        (["--seeds", "empty.txt"], "empty.txt"),
        (["-o", "empty.txt/out.jsonl"], "Cannot write"),
        (["-o", "x" * 300 + ".jsonl"], "Cannot write"),
        (["--save-model", "empty.txt/model.joblib"], "Cannot write"),
        (["--job", "empty.txt"], "job folder"),
        (["-s", "FOCUS_MAX_LINK=5"], "FOCUS_MAX_LINKS"),
        (["-s", "LOG_LEVEL=loud"], "DEBUG"),
        (["-s", "FOCUS_QUIET=yes"], "true or false"),
        (["-s", "DOWNLOAD_MAXSIZE=big"], "DOWNLOAD_MAXSIZE"),
    ],
)
def test_a_mistake_fails_before_any_request(web, cli, words, named):
    (cli.folder / "empty.txt").write_text("# nothing yet\n")
    assert named in cli.crawl(SEED, *words, status=1)
    assert web.log == [] and not Path(cli.job).exists()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["-a", "max_page=5"], "Did you mean max_pages"),
        (["-a", "topic=birds", "-a", "topic=cars"], "given twice"),
        (["-O", "LICENSE/out.jsonl"], "Cannot write"),
    ],
)
def test_scrapy_fails_as_briefly(web, cli, words, named):
    given = ["-a", f"keywords={KEYWORDS}", "-a", f"seeds={SEED}", "-a", f"job={cli.job}"]
    assert named in cli.scrapy(*given, *words, status=1)
    assert web.log == []


def test_scrapy_fails_when_nothing_could_be_fetched(cli):
    given = ["-a", "keywords=bird", "-a", f"seeds={SEED}", "-a", f"job={cli.job}", "-a", "delay=0"]
    assert "404" in cli.scrapy(*given, status=1)


def test_a_time_limit_does_not_hide_that_nothing_could_be_fetched(web, cli):
    web[SEED] = Reply(status=500)
    output = cli.crawl(SEED, "--max-time=6", "-s", "FOCUS_BACKOFF=30", status=1)
    assert "No page could be fetched" in output and "500" in output
    assert not (cli.folder / "out.jsonl").exists()


def test_a_misspelt_flag_or_setting_is_named(web, cli):
    assert "Did you mean --max-pages?" in cli.crawl(SEED, "--max-page=3", status=2)
    assert web.log == []
    settings = ("-s", "DOWNLOAD_TIMOUT=3", "-s", "MY_PIPELINE_PATH=x", "-s", "RETRY_TIMES=1")
    output = cli.crawl(bird_site(web, "a.test", 1)[0], *settings)
    assert "Did you mean DOWNLOAD_TIMEOUT?" in output and output.count("Did you mean") == 1


def test_a_crawl_with_no_seeds_names_the_command_that_finds_them(cli):
    assert "focuscrawl seeds" in cli.run("crawl", "--topic", "birds", status=1)


def test_a_second_process_on_a_job_is_refused(web, cli):
    web[SEED] = Reply(wait=600)
    cli.start_crawl(SEED)
    web.wait_for(1)
    assert "Another process" in cli.crawl(SEED, status=1)
    assert web.fetched() == [SEED]


def test_a_mistyped_job_is_named(cli):
    assert "no job in typo" in cli.run("crawl", "--job", "typo", status=1)


def test_a_resume_with_another_topic_is_refused(web, cli):
    cli.crawl(bird_site(web, "a.test", 3)[0], "--max-pages", 1)
    assert "different topic" in cli.crawl(SEED, keywords="engine", status=1)
    assert web.fetched() == [SEED]


def make_newer(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE format SET version = version + 1")


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (make_newer, "newer"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"not a database" * 100), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20000]), "damaged"),
    ],
)
def test_a_spoilt_job_is_refused_by_name_and_left_untouched(web, cli, spoil, named):
    cli.crawl(bird_site(web, "a.test", 3)[0], "--max-pages", 1)
    path = Path(cli.job, "job.sqlite")
    spoil(path)
    before = path.read_bytes()
    for output in (cli.crawl(SEED, status=1), cli.run("export", cli.job, status=1)):
        assert named in output and cli.job in output
    assert path.read_bytes() == before and web.fetched() == [SEED]
