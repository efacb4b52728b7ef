import math

import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.topic.model import TopicModel, keyword_topic
from tests.ranking.webs import BIRDS, page, trained_birds
from tests.support.pages import prose


@pytest.mark.parametrize(
    ("keyword", "on", "off", "language"),
    [
        ("bird", "Birds sing. A bird nests here.", "Cars have engines.", "en"),
        ("ışık", "IŞIK hızı ve ışıkların rengi", "Araba motoru", "tr"),
        ("υπολογιστικό φύλλο", "ΥΠΟΛΟΓΙΣΤΙΚΑ ΦΥΛΛΑ και κελιά", "Μια παράγραφος", "el"),
        ("پرنده", "پرندگان مهاجر و لانه پرنده", "موتور خودرو", "fa"),
        ("候鸟", "中国的候鸟每年迁徙", "汽车的发动机", "zh"),
    ],
)
def test_keywords_match_in_any_language(keyword, on, off, language):
    topic = keyword_topic([keyword])
    assert topic.score_text(on, language) > 0.6
    assert topic.score_text(off, language) < 0.05


def test_a_phrase_needs_its_words_together():
    topic, filler = keyword_topic(["solar power"]), prose("x", "cars")
    assert topic.score_text(f"Solar power. {filler} Solar power.") > 0.5
    assert topic.score_text(f"Solar eclipse. {filler} Horse power.") < 0.5


def test_a_passing_mention_is_not_enough_but_a_late_theme_is():
    filler = prose("x", "cars", words=1000)
    assert BIRDS.score_text(f"{filler[:2000]} bird {filler}") < 0.5
    assert BIRDS.score_text(f"{filler} {prose('y', words=600)}") > 0.5


def test_keywords_without_a_word_are_refused():
    with pytest.raises(FocusCrawlError, match="no word"):
        keyword_topic(["", " ?! "])


def test_keywords_add_to_a_model_and_change_its_fingerprint():
    topic = trained_birds()
    wider = topic.with_keywords(["diesel"])
    assert wider.score_text(prose("x", "cars")) > topic.score_text(prose("x", "cars"))
    assert wider.fingerprint != topic.fingerprint == trained_birds().fingerprint


def test_an_explanation_names_words_of_the_page_on_both_sides():
    mixed = page("x", "Warblers sing above the Pistons")
    gains = dict(trained_birds().explain(mixed, 5))
    assert gains["warblers"] > 0 > gains["pistons"]
    assert [word for word, _ in BIRDS.explain(page("y", "Two birds"), 5)] == ["bird"]


def test_a_topic_survives_as_plain_data():
    topic = trained_birds().with_keywords(["owl"])
    assert TopicModel.from_data(topic.to_data()) == topic


@pytest.mark.parametrize(
    "damage",
    [
        {"bias": math.nan},
        {"table": b"\xff" * 12},
        {"table": b"short"},
        {"samples": [[True, b"\xff" * 4, "", "en"]]},
        {"citations": b"x"},
        {"words": None},
    ],
)
def test_damaged_data_is_refused(damage):
    with pytest.raises(FocusCrawlError, match="damaged"):
        TopicModel.from_data(BIRDS.to_data() | damage)
