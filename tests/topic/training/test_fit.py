import random

import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.topic.file import topic_from_bytes, topic_to_bytes
from focuscrawl.topic.training.fit import Example, train
from tests.ranking.webs import page, trained_birds
from tests.support.pages import prose


def examples(on, off, host=lambda number: "site"):
    kinds = ["birds"] * on + ["cars"] * off
    return [
        Example(page(f"http://{host(number)}.test/{number}", about), about == "birds")
        for number, about in enumerate(kinds)
    ]


@pytest.mark.parametrize(
    ("on", "off"), [(1, 0), (6, 0), (1, 1), (2, 2), (1, 30), (30, 2), (20, 60)]
)
def test_any_number_of_examples_gives_a_working_model(on, off):
    topic, evaluation = train(examples(on, off), "birds")
    assert topic.score_text(prose("new")) > topic.threshold > topic.score_text(prose("new", "cars"))
    assert topic.score_text("") < topic.threshold
    assert (evaluation is None) == (min(on, off) < 2)


def test_the_evaluation_is_by_site_only_where_there_are_several():
    _, one_site = train(examples(10, 10), "birds")
    _, many = train(examples(10, 10, lambda number: f"site{number // 2}"), "birds")
    assert (one_site.by_site, one_site.f1, many.by_site, many.f1) == (False, 1, True, 1)


def test_knowing_a_site_s_pages_does_not_flatter_the_evaluation():
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randrange(3000)}" for _ in range(60)) for _ in range(20)]
    copies = [
        Example(page(f"http://site{site}.test/{copy}", text), site % 2 == 0)
        for site, text in enumerate(texts)
        for copy in range(4)
    ]
    assert train(copies, "noise")[1].f1 < 0.75


def test_scores_allow_for_on_topic_pages_being_rare():
    alike = [Example(page(f"p{n}", prose(n, "cars")), n % 4 > 0) for n in range(120)]
    topic, _ = train(alike, "noise")
    scores = [topic.score_text(prose(f"new{n}", "cars")) for n in range(40)]
    assert sum(scores) / len(scores) == pytest.approx(0.25, abs=0.12)


def test_the_strongest_terms_are_readable():
    words = dict(trained_birds().strongest_terms(15))
    assert words["plumage"] > 0 > words["engine"]
    assert "the" not in words


def test_short_examples_match_words_that_they_hold_only_parts_of():
    def sentences(stems, relevant):
        texts = (f"the {stem}{end} is here" for stem in stems for end in ("ology", "ling", "ward"))
        return [Example(Page("", text=text, language="en"), relevant) for text in texts]

    given = sentences(["feather", "plumage"], True) + sentences(["piston", "gasket"], False)
    topic = topic_from_bytes(topic_to_bytes(train(given, "birds")[0]))
    assert topic.score_text("underfeathered", "en") > topic.score_text("the", "en")
    assert topic.score_text("the", "en") > topic.score_text("multipistoned", "en")


def test_training_without_on_topic_text_is_refused():
    with pytest.raises(FocusCrawlError, match="on-topic"):
        train([Example(page("a", ""), True), *examples(0, 3)], "birds")
