import json
import re

from tests.support.pages import bird_site, bird_tree, car_page


def test_min_yield_stops_a_crawl_that_has_dried_up(web, cli):
    urls = bird_tree(web, 600)
    for number in range(20, 600):
        web[urls[number]] = car_page(f"car{number}", *urls[number + 1 : number + 9])
    output = cli.crawl(urls[0], "--min-yield", 0.05, "--strategy=breadth-first")
    assert "under 5% of the last 100 pages" in output and "dried up" in output
    assert cli.exported() == sorted(urls[:20]) and 150 <= len(web.fetched()) < 250
    status = json.loads(cli.run("status", cli.job, "--json"))
    assert (status["stop"], status["recent_yield"]) == ("min_yield", 0)


def test_an_empty_export_shows_the_best_pages_and_how_to_get_them(web, cli):
    urls = bird_site(web, "a.test", 2)
    output = cli.crawl(urls[0], "--threshold", 1)
    assert cli.exported() == [] and all(url in output for url in urls)
    cli.run(
        "export", cli.job, "-o", "out.jsonl", *re.search(r"--threshold [\d.]*\d", output)[0].split()
    )
    assert cli.exported() == sorted(urls)
