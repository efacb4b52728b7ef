import pickle
import sys

import numpy as np
import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.topic.encoder import EXAMPLE, Encoder


@pytest.fixture(scope="module")
def encoder(encoder_name):
    return Encoder(encoder_name)


def test_like_meanings_lie_close(encoder):
    vectors = encoder.encode(["mammals", "Aardvark and otter", "tax law", "", "\ud800"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.15
    assert encoder.encode([]).shape == (0, vectors.shape[1])


def test_a_vector_depends_on_neither_its_batch_nor_text_past_the_cut(encoder):
    long = "owls hunt at night " * 100
    together = encoder.encode(["owl", long, long + "tax law " * 5000])
    alone = pickle.loads(pickle.dumps(encoder)).encode(["owl"])
    assert together[0] == pytest.approx(alone[0], abs=1e-4)
    assert together[1] == pytest.approx(together[2], abs=1e-4)


def test_an_english_model_reads_rare_words_but_not_other_scripts(encoder):
    assert all(map(encoder.can_read, ["axolotl, xenopus", "AI, ML, NLP", "Vögel und ihr Nest"]))
    assert not any(map(encoder.can_read, ["ηφαίστειο, λάβα, Calc", "перелётные птицы"]))


def test_a_token_for_each_character_is_usual_in_a_script_without_spaces(encoder):
    assert all(map(encoder.can_read, ["山,川,海", "山, 川, 海"]))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(FocusCrawlError, match="'encoder' extra"):
        Encoder(EXAMPLE)


def test_missing_and_broken_folders(hub, tmp_path):
    with pytest.raises(FocusCrawlError, match="no encoder folder"):
        Encoder(tmp_path / "absent")
    with pytest.raises(FocusCrawlError, match=r"not a folder with model\.onnx"):
        Encoder(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(FocusCrawlError, match="not a usable sentence encoder"):
        Encoder(tmp_path)


def test_no_network(hub, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(hub, "hf_hub_download", unreachable)
    with pytest.raises(FocusCrawlError, match="Cannot download some/model"):
        Encoder("some/model")
