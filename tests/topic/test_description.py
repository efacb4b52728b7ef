import pytest

from focuscrawl import load_topic
from focuscrawl.records import Page
from focuscrawl.topic.file import topic_from_bytes, topic_to_bytes
from focuscrawl.topic.model import described_topic, keyword_topic

FILLER = "The weather was mild and the road was long, so the walk took a while. " * 12
LOGS = "The server writes logs. Rotate the logs of the server, and keep old logs. "


def page(title, text, language="en"):
    return Page("", title, f"{text} {FILLER}", language=language)


def test_rare_words_weigh_more_than_common_ones():
    weights = described_topic("how people in large cities use velodromes").described
    assert weights["velodromes"] > weights["cities"] > weights["people"]


def test_words_that_fit_any_subject_weigh_little_unless_they_stand_alone():
    weights = described_topic("how to configure logs").described
    assert weights["configure"] < weights["logs"] / 2
    assert described_topic("configuration").described == {"configuration": 1}


def test_other_spellings_of_a_compound_match():
    assert {"email", "backup"} <= described_topic("back up my e-mail").described.keys()


def test_an_exclusion_counts_against_pages_about_it_alone():
    plain = described_topic("server logs")
    topic = described_topic("server logs, but not write-ahead logs")
    shares_words = page("Server logs", LOGS * 3)
    mentions = page("Server logs", f"{LOGS * 5} The write-ahead log is another matter.")
    about = page("The write-ahead log", LOGS * 3 + "Flush the write-ahead log first. " * 3)
    for harmless in (shares_words, mentions):
        assert topic.score_page(harmless) == plain.score_page(harmless) > 0.9
    assert topic.score_page(about) < 0.1 < 0.9 < plain.score_page(about)


def test_a_model_file_keeps_the_description_and_exclusions():
    topic = described_topic("ηφαίστεια και σεισμοί, όχι ταινίες").with_exclusions(["βιβλία"])
    assert topic_from_bytes(topic_to_bytes(topic)) == topic
    assert (topic.language, topic.excluded) == ("el", ("ταινίες", "βιβλία"))


def test_load_topic_takes_a_description_and_exclusions():
    topic = load_topic("I want pages on how owls and/or gulls hunt", exclude=["films"])
    owls = "Owls hunt at night. Young owls learn to hunt."
    assert topic.score_text(owls) > 0.5 > topic.score_text(f"{owls} A film of films. " * 6)


@pytest.mark.parametrize(
    ("keyword", "match", "other", "language"),
    [
        ("HTTPS", "https", "HTTP", "fr"),
        ("http", "HTTP", "HTTPS", "fr"),
        ("AIDS", "Aids", "aid", "en"),
        ("WHO", "WHO", "who", "en"),
        ("C++", "c++", "C", "en"),
        ("API", "APIs", "apium", "en"),
    ],
)
def test_an_acronym_matches_only_as_it_is_spelt(keyword, match, other, language):
    topic = keyword_topic([keyword])
    found, missed = (page(word, f"{word} and {word}.", language) for word in (match, other))
    assert topic.score_page(found) > 0.9 and topic.score_page(missed) < 0.05


def test_an_elided_article_is_no_part_of_a_word():
    assert described_topic("la réécriture d'URL").described["URL"] == 1
