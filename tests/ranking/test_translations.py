import pytest

from focuscrawl.topic.model import described_topic, keyword_topic
from tests.ranking.webs import BIRDS, Crawl, link, page

LANGUAGES = ("en", "fr", "de")
FORMS = [
    "{code}/{name}.html",
    "{name}.{code}.html",
    "{name}.html.{code}",
    "{name}?lang={code}",
    "http://{code}.site.test/{name}",
]
OISEAUX = "Les oiseaux font leurs nids au printemps, et les oiseaux y chantent. " * 9


def manual(form, text=lambda code: "birds"):
    """Six pages in a row, each of which links to its translations first."""
    names = [[form.format(code=code, name=f"p{n}") for code in LANGUAGES] for n in range(6)]
    return [
        page(
            name,
            text(code),
            *(link(other, "bird nests") for other in row if other != name),
            *(later[column] for later in names[n + 1 :]),
            language=code,
        )
        for n, row in enumerate(names)
        for column, (code, name) in enumerate(zip(LANGUAGES, row, strict=True))
    ]


def languages_fetched(pages, topic=BIRDS, **options):
    by_url = {one.url: one.language for one in pages}
    return [by_url[url] for url in Crawl(pages, topic, **options).result.urls]


@pytest.mark.parametrize("form", FORMS)
def test_translations_come_last_but_are_not_lost(form):
    fetched = languages_fetched(manual(form))
    assert fetched[:4] == ["en"] * 4 and fetched[:8].count("en") == 6 and len(fetched) == 18


@pytest.mark.parametrize(
    "topic", [described_topic("les oiseaux et leurs nids"), keyword_topic(["oiseaux", "nids"])]
)
def test_a_seed_in_another_language_leads_to_the_topics(topic):
    pages = manual(FORMS[0], lambda code: OISEAUX if code == "fr" else "birds")
    assert languages_fetched(pages, topic)[1] == "fr"
    priorities = Crawl(pages, topic, max_pages=2).result.frontier.best(5)
    assert priorities and all("/fr/" in one.url for one in priorities)


def test_languages_overrules_the_topics():
    assert languages_fetched(manual(FORMS[0]), languages=("de",))[1] == "de"


def test_a_folder_that_only_looks_like_a_language_is_no_translation():
    start = page("", "birds", link("it/", "bird nests"), "about")
    assert Crawl([start, page("it/", "birds"), page("about", "cars")]).fetched[1] == "it/"
