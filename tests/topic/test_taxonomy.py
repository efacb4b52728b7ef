import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.errors import FocusCrawlError
from focuscrawl.records import Page
from focuscrawl.text.analyser import terms
from focuscrawl.topic.file import topic_from_bytes, topic_to_bytes
from focuscrawl.topic.knowledge.ontology import read_taxonomy
from focuscrawl.topic.knowledge.taxonomy import Taxonomy
from focuscrawl.topic.lookup import find_topic

NATURE = Path(__file__).parents[2] / "examples/nature.txt"
CLASSES = [
    ("500", "Science"),
    ("590", "Animals"),
    ("598", "Birds"),
    ("599", "Mammals"),
    ("599.5", "Whales and dolphins"),
    ("599.75", "Cats (Felidae)"),
    ("600", "Technology"),
]
TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://t.test/> .
:a skos:prefLabel "Animals"@en, "Ζώα"@el ; skos:narrower :b .
:b skos:prefLabel "Birds"@en, "Πουλιά"@el ; skos:altLabel "Aves" ; skos:related :n .
:o skos:prefLabel "Owls (birds)"@en, "Γλαύκες"@el ; skos:broader :b ; skos:notation "7" .
:n a skos:Concept ; skos:prefLabel "Nests"@en .
"""


def read(folder, text, concept, name="taxonomy.txt"):
    (folder / name).write_text(text, encoding="utf-8")
    return read_taxonomy(folder / name, concept)[0]


def weights(taxonomy):
    return {concept.title: concept.weight for concept in taxonomy.concepts}


def test_weights_fall_with_distance():
    found = weights(read_taxonomy(NATURE, "birds")[0])
    order = [
        "1.1 Birds",
        "1.1.2 Seabirds",
        "1 Animals",
        "1.2 Mammals",
        "1.2.3 Primates",
        "2 Plants",
    ]
    assert [found[title] for title in order] == [1, 0.9, 0.4, 0.16, 0.064, 0]


@pytest.mark.parametrize(
    ("name", "layout"),
    [("t.txt", "{} {}"), ("t.txt", "{}\t{}"), ("t.csv", "{};{};a note"), ("t.csv", '"{1}",{0}')],
)
def test_a_number_means_its_class_and_all_below_in_a_flat_table(tmp_path, name, layout):
    text = "\n".join(layout.format(*row) for row in [("Class", "Caption"), *CLASSES])
    mammals = read(tmp_path, text, "599", name)
    assert mammals.phrases == ["Mammals", "Whales", "dolphins", "Cats", "Felidae"]
    assert read(tmp_path, text, "599.7", name).phrases == ["Cats", "Felidae"]
    science = read(tmp_path, text, "500", name).phrases
    assert "Cats" in science and "Technology" not in science


def test_numbers_that_a_spreadsheet_changed(tmp_path):
    text = "4,0;Computing\n500,0;Science\n599,0;Mammals\n599,5;Whales\n"
    assert read(tmp_path, text, "500", "t.csv").phrases == ["Science", "Mammals", "Whales"]
    assert read(tmp_path, text, "004", "t.csv").phrases == ["Computing"]


def test_section_numbers_do_not_nest_by_digit(tmp_path):
    text = "1 Birds\n1.1 Owls\n1.10 Wrens\n10 Fish\n"
    assert read(tmp_path, text, "1.1").phrases == ["Owls"]
    assert read(tmp_path, text, "1").phrases == ["Birds", "Owls", "Wrens"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "Ζώα\n\tΠουλιά\n\t\tΓλάροι\n\n\tΨάρια\n"),
        ("t.txt", "# note\n- Ζώα\n  - Πουλιά\n    - Γλάροι # common\n  - Ψάρια\n"),
        ("t.md", "# Ζώα\n## Πουλιά\n* Γλάροι\n## Ψάρια\n"),
        ("t.csv", "Ζώα;;\n;Πουλιά;\n;;Γλάροι\n;Ψάρια;\n"),
    ],
)
def test_outlines_in_any_style_and_language(tmp_path, name, text):
    assert read(tmp_path, text, "ΠΟΥΛΙΑ", name).phrases == ["Πουλιά", "Γλάροι"]


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml", "nt"])
def test_skos(tmp_path, syntax):
    from rdflib import Graph

    text = Graph().parse(data=TURTLE, format="turtle").serialize(format=syntax)
    taxonomy = read(tmp_path, text, "πουλιά")
    assert taxonomy.phrases == ["Πουλιά", "Birds", "Aves", "Γλαύκες", "Owls"]
    assert weights(taxonomy) == {"Πουλιά": 1, "7 Γλαύκες": 0.9, "Ζώα": 0.4, "Nests": 0.4}


def test_a_cycle_ends(tmp_path):
    assert "Animals" in read(tmp_path, TURTLE + ":a skos:broader :o .", "Birds").phrases


@pytest.mark.parametrize(
    ("text", "concept", "message"),
    [
        ("Mammals\nBirds\n", "mamals", "Did you mean 'Mammals'"),
        ("Mammals\nBirds\n", None, "--concept, such as 'Mammals', 'Birds'"),
        ("Birds\n Cranes\nMachines\n Cranes\n", "cranes", "'Birds > Cranes', 'Machines > Cranes'"),
        ("# empty\n", "x", "has no concepts"),
        (TURTLE + ":x :y", "x", "not valid Turtle"),
        ('<?xml version="1.0"?>\n<a>\n</b>', "x", "line 3: this is not valid RDF/XML"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "x", "entities"),
    ],
)
def test_mistakes(tmp_path, text, concept, message):
    with pytest.raises(FocusCrawlError, match=message):
        read(tmp_path, text, concept)


def test_a_path_settles_an_ambiguous_label(tmp_path):
    text = "Birds\n Cranes\n  Sandhill\nMachines\n Cranes\n  Gantry\n"
    assert read(tmp_path, text, "machines > cranes").phrases == ["Cranes", "Gantry"]


def test_the_longest_label_matches_in_any_inflection_and_script(tmp_path):
    taxonomy = pickle.loads(pickle.dumps(read_taxonomy(NATURE, "1.2")[0]))
    found = taxonomy.matches(terms("Sea lions, a lion and the sea", "en"), "en")
    assert [concept.title for concept in found] == ["1.2.2 Marine mammals", "1.2.1 Carnivores"]
    chinese = read(tmp_path, "动物\n  大熊猫\n", "动物")
    assert chinese.best_class(Page("", text="四川的大熊猫很多", language="zh")) == "大熊猫"


def test_it_works_as_a_topic_and_survives_the_model_file():
    topic, line = find_topic(None, None, str(NATURE), "1.1")
    topic = topic_from_bytes(topic_to_bytes(topic))
    text = "The puffin and the gull are birds. Gulls nest by an oak, far from any hawk."
    assert topic.name == "Birds" and "nature.txt" in line
    assert topic.score_text(text) > topic.threshold > topic.score_text("The whale and the oak.")
    taxonomy = Taxonomy.from_data(topic.taxonomy)
    assert taxonomy.best_class(Page("", text=text, language="en")) == "1.1.2 Seabirds"
    assert taxonomy.best_class(Page("", text="Tax law", language="en")) == ""


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*' \t\n,;|#"-().0', "owl", "599", "1.2"])),
    st.sampled_from(["t.txt", "t.csv", "t.md"]),
    st.sampled_from(["owl", "599", "1", ">"]),
)
def test_any_outline_gives_phrases_or_a_message(tmp_path_factory, pieces, name, concept):
    try:
        assert read(tmp_path_factory.getbasetemp(), "".join(pieces), concept, name).phrases
    except FocusCrawlError as error:
        assert name in str(error)


def test_a_large_class_keeps_its_labels_or_says_how_many_it_lost(tmp_path, monkeypatch):
    outline = "Birds\n" + "".join(f"  Finch f{number}\n" for number in range(2000)) + "Cars\n"
    assert "Finch f1999" in read(tmp_path, outline, "Birds").phrases
    told = []
    read_taxonomy(tmp_path / "taxonomy.txt", "Birds", told.append)
    assert told == []
    monkeypatch.setattr("focuscrawl.topic.knowledge.ontology.MOST_CONCEPTS", 100)
    read_taxonomy(tmp_path / "taxonomy.txt", "Birds", told.append)
    assert "2,001 labels, and only the nearest 100" in told[0]
