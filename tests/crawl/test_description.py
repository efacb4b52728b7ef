from tests.support.pages import bird_site, car_page, html, prose


def test_a_sentence_with_an_exclusion_and_more_exclusions_later(web, cli):
    def about(name):
        return html(f"The {name}", f"{prose(name)} " + f"The {name} is a bird. " * 5)

    birds = [f"http://a.test/bird{number}" for number in range(4)]
    others = ["http://a.test/gull", "http://a.test/owl", "http://a.test/car"]
    web["http://a.test/"] = car_page("home", *birds, *others)
    for url in birds:
        web[url] = html("Birds", f"{prose(url)} A gull flew by.")
    web[others[0]], web[others[1]], web[others[2]] = about("gull"), about("owl"), car_page("c")
    sentence = "Find me pages on birds and their nests/feathers, but not gulls."
    output = cli.crawl("http://a.test/", "--topic", sentence, keywords=None)
    assert 'Topic: pages on "birds", "nests", "feathers".\nNot wanted: pages on "gulls".' in output
    assert cli.exported() == [*birds, others[1]]

    fetched = len(web.fetched())
    assert '"gulls", "owls"' in cli.crawl([], "--exclude", "owls", keywords=None)
    assert cli.exported() == birds and len(web.fetched()) == fetched


def test_a_job_that_holds_plain_words_as_keywords_resumes_with_them(web, cli):
    words = "bird, nest, feather, wing, eggs of birds"
    urls = bird_site(web, "a.test", 4)
    # Format 1 stored the same model for these words after --topic as after --keywords.
    cli.crawl(urls[0], "--max-pages", 2, keywords=words)
    assert "keeps to that" in cli.crawl(urls[0], "--topic", words, keywords=None)
    assert cli.exported() == sorted(urls) == sorted(web.fetched())
