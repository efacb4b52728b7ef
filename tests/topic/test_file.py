import pickle
import re
from pathlib import Path

import joblib
import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.text import analyser, stemming
from focuscrawl.topic import features
from focuscrawl.topic.file import FORMAT, load_model, save_model, topic_from_bytes, topic_to_bytes
from focuscrawl.topic.model import keyword_topic
from focuscrawl.topic.training.fit import Example, train

TOPIC = keyword_topic(["owl", "πουλιά"])


def test_a_topic_comes_back_and_joblib_sees_plain_data(tmp_path):
    save_model(TOPIC, tmp_path / "new/owls.joblib")
    assert load_model(tmp_path / "new/owls.joblib").to_data() == TOPIC.to_data()
    stored = joblib.load(tmp_path / "new/owls.joblib")
    assert {type(value) for value in stored.values()} == {str, int}


@pytest.mark.parametrize("version", ["format_version", "analyser_version"])
def test_a_newer_file_is_refused_by_name_and_left_alone(tmp_path, version):
    path = tmp_path / "owls.joblib"
    joblib.dump(pickle.loads(topic_to_bytes(TOPIC)) | {version: 999}, path, protocol=4)
    before = path.read_bytes()
    with pytest.raises(FocusCrawlError, match=r"owls\.joblib was made by a newer"):
        load_model(path)
    assert path.read_bytes() == before


def test_no_code_runs(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(FocusCrawlError, match="damaged"):
        topic_from_bytes(pickle.dumps({"format": FORMAT, "topic": Touch()}))
    assert not (tmp_path / "ran").exists()


def test_data_that_unfolds_without_end_is_refused():
    folded = ()
    for _ in range(60):
        folded = (folded, folded)
    with pytest.raises(FocusCrawlError, match="damaged"):
        topic_from_bytes(pickle.dumps({"format": FORMAT, "topic": folded}))


@pytest.mark.parametrize("content", [b"", b"owl, lark", pickle.dumps({"weights": [1.0]})])
def test_other_files_are_not_models(content):
    with pytest.raises(FocusCrawlError, match="x is not a focuscrawl model"):
        topic_from_bytes(content, "x")


def test_no_cut_or_flipped_bit_gives_another_topic():
    whole = topic_to_bytes(TOPIC)
    for at in range(len(whole)):
        with pytest.raises(FocusCrawlError):
            topic_from_bytes(whole[:at])
        try:
            topic = topic_from_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        except FocusCrawlError:
            continue
        assert topic.to_data() == TOPIC.to_data()


def test_a_model_of_analyser_1_still_knows_its_acronyms(monkeypatch):
    def page(text):
        return Page("", text=f"Le serveur et les clients avec {text}.", language="fr")

    def forget_terms():
        analyser._lexicon.cache_clear()
        features.term_ids.cache_clear()

    with monkeypatch.context() as former:
        former.setattr(stemming, "_ACRONYM", re.compile("$^"))
        former.setattr("focuscrawl.topic.file.ANALYSER_VERSION", 1)
        forget_terms()
        assert analyser.terms("TLS", "fr") == ["tl"]
        old, _ = train([Example(page("TLS"), True), Example(page("SQL"), False)], "tls")
        stored, score = topic_to_bytes(old), old.score_page(page("TLS"))
    forget_terms()
    assert topic_from_bytes(stored).score_page(page("TLS")) == pytest.approx(score)
    assert old.score_page(page("TLS")) < score - 0.05
