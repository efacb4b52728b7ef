from focuscrawl.job.store import open_job
from tests.support.pages import bird_page

COUNT = 9000


def write_seeds(cli, last=""):
    urls = [f"http://h{n % 3}.test/{'long-name-' * 10}{n}" for n in range(COUNT)]
    (cli.folder / "seeds.txt").write_text("\n".join([*urls, last]))
    return urls


def test_it_is_read_once_and_no_seed_is_lost_to_an_early_stop(web, cli):
    urls = write_seeds(cli, last="http://last.test/")
    web.fallback = lambda hit: None if "robots" in hit.url else bird_page(hit.url)
    assert "Reading the seeds" in cli.crawl("seeds.txt", "--max-pages", 2)
    assert set(web.fetched()) <= set(urls[:9])
    assert "Reading the seeds" not in cli.crawl("seeds.txt", "--max-pages", 4)
    assert len(web.fetched()) == len(set(web.fetched())) == 4

    (cli.folder / "seeds.txt").unlink()
    for number in range(3):
        web[f"http://h{number}.test/robots.txt"] = "User-agent: *\nDisallow: /"
    with open_job(cli.job) as job, job.transaction():
        job.origins.expire_all_rules()
    cli.crawl([], keywords=None)
    assert web.fetched()[4:] == ["http://last.test/"]
    with open_job(cli.job) as job:
        assert job.seed_store.given_urls() == [*urls, "http://last.test/"]


def test_a_mistake_on_its_last_line_is_refused_before_any_request(web, cli):
    write_seeds(cli, last="not a url")
    assert f"line {COUNT + 1:,}" in cli.crawl("seeds.txt", status=1).replace("9001", "9,001")
    assert not web.log and not (cli.folder / "job").exists()


def test_reading_it_obeys_the_time_limit(web, cli):
    seeds = (f"http://h{number}.test/" for number in range(260_000))
    (cli.folder / "seeds.txt").write_text("\n".join(seeds))
    assert "longer --max-time" in cli.crawl("seeds.txt", "--max-time", 0.001, status=1)
    assert not web.log and not (cli.folder / "job").exists()
