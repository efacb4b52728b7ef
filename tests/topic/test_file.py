import pickle
from pathlib import Path

import joblib
import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.topic.file import FORMAT, load_model, save_model, topic_from_bytes, topic_to_bytes
from focuscrawl.topic.model import keyword_topic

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
