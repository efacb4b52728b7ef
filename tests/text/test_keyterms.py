from focuscrawl.text.keyterms import corpus_key_terms, key_terms

OWLS = (
    "The barn owl hunts voles. Barn owls nest in towers, and a barn owl hears the voles. "
    "Voles are what the barn owl eats."
)


def test_key_terms_are_readable_phrases_without_their_parts():
    found = key_terms(OWLS, "en")
    assert found[:2] == ["barn owl", "voles"]
    assert not {"barn", "owl", "the"} & set(found)


def test_the_title_counts():
    assert "towers" in key_terms(OWLS, "en", 3, title="About towers")


def test_accents_are_kept():
    assert key_terms("Το ηφαίστειο και το ηφαίστειο της Νισύρου.", "el", 1) == ["ηφαίστειο"]


def test_unspaced_text_gives_whole_words():
    assert key_terms("大熊猫吃竹子。我们保护大熊猫。四川有大熊猫基地。", "zh", 1) == ["大熊猫"]


def test_corpus_terms_count_pages():
    pages = [(OWLS, "en"), ("Voles dig. Voles hide.", "en"), ("", "und")]
    assert corpus_key_terms(iter(pages), 1) == [("voles", 2)]


def test_a_long_page_s_phrases_keep_their_hyphens_and_end_at_punctuation():
    rare = " ".join(f"word{number}" for number in range(1000))
    text = rare + ". Long-eared owls, voles; moss - bark" * 5 + ". A long-eared owls' tree."
    assert set(key_terms(text, "en", 4)) == {"long-eared owls", "voles", "moss", "bark"}
