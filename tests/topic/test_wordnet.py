import pickle
import zipfile

import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.topic.knowledge import wordnet as module
from focuscrawl.topic.knowledge.wordnet import WordNet, find_wordnet, wordnet_notice

# words, the position of its hypernym in this list, gloss
SENSES = [
    ("entity", None, "anything"),
    ("animal", 0, "a living thing that moves"),
    ("bird", 1, 'an animal with feathers; "birds sing"'),
    ("goose", 2, "a bird that honks"),
    ("bird_of_prey raptor", 2, "a bird that hunts"),
    ("snow_goose", 3, "a white goose"),
    ("rock", 0, "a lump of stone"),
]
LINE = 200


def describe(wordnet, phrase):
    return ". ".join(wordnet.sense(id_).gloss for id_ in wordnet.head_senses(phrase)[:2])


@pytest.fixture
def folder(tmp_path):
    data, index = [], []
    for number, (words, parent, gloss) in enumerate(SENSES):
        pointers = [] if parent is None else [f"@ {parent * LINE:08} n 0000"]
        pointers += [f"~ {n * LINE:08} n 0000" for n, one in enumerate(SENSES) if one[1] == number]
        names = " ".join(f"{word} 0" for word in words.split())
        head = f"{number * LINE:08} 05 n {len(words.split()):02x} {names} {len(pointers):03}"
        data.append(f"{head} {' '.join(pointers)} | {gloss}".ljust(LINE - 1) + "\n")
        index += [f"{word} n 1 1 @ 1 0 {number * LINE:08}  \n" for word in words.split()]
    place = tmp_path / "dict"
    place.mkdir()
    (place / "data.noun").write_text("".join(data))
    (place / "index.noun").write_text("  1 a licence\n" + "".join(sorted(index)))
    (place / "noun.exc").write_text("geese goose\n")
    return place


@pytest.fixture
def nothing_installed(monkeypatch):
    for name in ("_SYSTEM_FOLDERS", "_NLTK_PARENTS"):
        monkeypatch.setattr(module, name, ())
    for name in ("WNSEARCHDIR", "NLTK_DATA"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("phrase", "word"),
    [
        ("Animals", "animal"),
        ("rock", "rock"),
        ("GEESE", "goose"),
        ("snow geese", "snow goose"),
        ("Snow-goose", "snow goose"),
        ("birds of prey", "bird of prey"),
        ("Lesser snow goose", "snow goose"),
        ("Wild geese of the rock", "goose"),
        ("Raptor (rock band)", "bird of prey"),
    ],
)
def test_inflections_phrases_and_heads(folder, phrase, word):
    wordnet = WordNet(folder)
    assert wordnet.sense(wordnet.head_senses(phrase)[0]).words[0] == word


def test_a_sense_has_synonyms_gloss_and_hypernyms_but_no_examples(folder):
    wordnet = WordNet(folder)
    (raptor,) = map(wordnet.sense, wordnet.head_senses("raptor"))
    assert (raptor.words, raptor.gloss) == (("bird of prey", "raptor"), "a bird that hunts")
    (bird,) = map(wordnet.sense, raptor.broader)
    assert bird.words == ("bird",) and "sing" not in bird.gloss


@pytest.mark.parametrize("phrase", ["", "  ", "1", "aaa", "zzz", "πουλί", "bir", "a\nb"])
def test_unknown_phrases_have_no_senses(folder, phrase):
    assert WordNet(folder).head_senses(phrase) == ()


def test_similarity(folder):
    wordnet = pickle.loads(pickle.dumps(WordNet(folder)))
    assert wordnet.similarity("raptor", "bird of prey") == 1
    assert wordnet.similarity("goose", "raptor") == pytest.approx(4 / 6)
    assert wordnet.similarity("goose", "rock") == wordnet.similarity("goose", "zzz") == 0


def test_it_is_found_by_folder_variable_or_nltk_zip(
    folder, tmp_path, monkeypatch, nothing_installed
):
    assert find_wordnet(None) is None
    assert "wordnet-base" in wordnet_notice(None)
    assert wordnet_notice(None, is_off=True) == "WordNet: off."
    assert find_wordnet(str(tmp_path)) == folder
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora/wordnet.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in folder.iterdir():
            archive.write(file, f"wordnet/{file.name}")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert "honks" in describe(WordNet(find_wordnet(None)), "geese")
    monkeypatch.setenv("WNSEARCHDIR", str(folder))
    assert find_wordnet(None) == folder
    assert find_wordnet("off") is None


def test_a_wrong_folder_or_damaged_data_is_named(folder):
    with pytest.raises(FocusCrawlError, match="nowhere does not hold WordNet"):
        find_wordnet(str(folder / "nowhere"))
    (folder / "data.noun").write_text("cut short\n")
    with pytest.raises(FocusCrawlError, match="damaged"):
        describe(WordNet(folder), "goose")


@pytest.mark.skipif(find_wordnet(None) is None, reason="WordNet is not installed")
def test_the_real_wordnet():
    wordnet = WordNet(find_wordnet(None))
    assert "Missouri" in describe(wordnet, "St. Louis")
    assert "mammal" in describe(wordnet, "Aardvarks")
    assert wordnet.similarity("wolves", "fox") > 0.8 > wordnet.similarity("wolf", "piano")
