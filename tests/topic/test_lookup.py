import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.topic import lookup
from focuscrawl.topic.file import save_model
from focuscrawl.topic.lookup import find_topic
from focuscrawl.topic.model import keyword_topic


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lookup, "_SHIPPED_MODELS", tmp_path / "shipped")
    for path, word in [("models/birds", "owl"), ("shipped/birds", "lark"), ("shipped/fish", "cod")]:
        save_model(keyword_topic([word]), f"{path}.joblib")


@pytest.mark.parametrize("name", ["birds", "birds.joblib", "models/birds", "./models/birds.joblib"])
def test_a_model_by_name_or_path(name):
    topic, line = find_topic(name, None)
    assert (topic.keywords, line) == (("owl",), "Topic: the model models/birds.joblib.")


def test_shipped_models_come_second_and_keywords_go_on_top():
    topic, line = find_topic("fish", "eel, sea bass,")
    assert topic.keywords == ("cod", "eel", "sea bass")
    assert '"sea bass"' in line


def test_plain_words_are_a_description_and_the_line_says_so(tmp_path):
    (tmp_path / "bird").mkdir()
    topic, line = find_topic("bird", "鸟，鹰")
    assert (topic.description, topic.keywords) == ("bird", ("鸟", "鹰"))
    assert "No model is named 'bird'" in line and "Did you mean the model 'birds'" in line


@pytest.mark.parametrize(
    "words", ["TLS/SSL", "models/actors and their agents", "Node.js. Or Deno.", "owls and " * 200]
)
def test_slashes_dots_and_length_make_no_path(words):
    assert find_topic(words, None)[0].description == words.strip()


def test_a_plain_list_is_keywords_and_any_other_a_description():
    topic, line = find_topic("bird, song thrush; nest", "owl")
    assert topic == keyword_topic(["bird", "song thrush", "nest", "owl"])
    assert line == 'Topic: the keywords "bird", "song thrush", "nest", "owl".'
    for words in ("birds, not owls", "find birds, nests", "secure network connections, TLS"):
        assert find_topic(words, None)[0].description == words


def test_the_lines_show_what_is_wanted_and_what_is_not():
    _, lines = find_topic("Find pages on sea birds, not gulls", None, exclude="oil spills, birds")
    assert lines.splitlines() == [
        'Topic: pages on "sea birds".',
        'Not wanted: pages on "gulls", "oil spills".',
        'Not excluded, as the topic itself asks for it: "birds".',
    ]


def test_keywords_keep_their_meaning_and_warn_of_a_minus():
    topic, lines = find_topic(None, "not owls, e-mail, jaguar -car")
    assert topic.keywords == ("not owls", "e-mail", "jaguar -car") and not topic.excluded
    assert '--exclude "car"' in lines


@pytest.mark.parametrize(
    ("topic", "keywords", "message"),
    [
        ("models/cats.joblib", None, "no model file"),
        ("cats.joblib", "cat", "no model file"),
        ("models/", None, "is a folder"),
        ("./no model", None, "no model file"),
        ("no owls", None, "only what is not wanted"),
        ("owl " * 2000, None, "the most is 5,000"),
        (None, None, "Name a topic"),
        (None, " , !", "no word"),
    ],
)
def test_mistakes(topic, keywords, message):
    with pytest.raises(FocusCrawlError, match=message):
        find_topic(topic, keywords)
