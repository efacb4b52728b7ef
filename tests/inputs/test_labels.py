import csv
import io
import json
import os
import threading
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.labels import LabelFile, read_labels
from focuscrawl.topic.training import sampling
from focuscrawl.topic.training.examples import gather_examples, open_sources


def labels(folder, text, *wanted, encoding="utf-8", **options):
    (folder / "labels.csv").write_bytes(text.encode(encoding))
    return list(read_labels(folder / "labels.csv", *wanted, **options))


def pairs(rows):
    return [(row.label, row.text) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        'label,text\n1,"owls, too"\n0,cars',
        "label,text\n1.0,owls, too\n0.0,cars\n",
        '```\nlabel,text\n1.0e+00,"owls, too"\n0E+00,cars\0\n```\n',
        "My labels;;\n\nID; TEXT ;Label\n1;owls, too;Yes\n;;\n2;cars;NO\n",
        "# note\nrelevant\tcontent\nTRUE\towls, too\n# more\nfalse\tcars\n",
        'text, label\n"owls, too" , relevant\ntext,label\ncars, Not relevant\n',
        '// note\n{"Label": true, "text": "owls, too"}\n\n{"text": "cars", "label": 0, "x": []}\n',
        '[\n {"label": ["yes"],\n "text": "owls, too"},\n {"label": -1, "text": "cars"}\n]',
    ],
)
def test_tables_and_json_as_people_write_them(tmp_path, text):
    assert pairs(labels(tmp_path, text)) == [(True, "owls, too"), (False, "cars")]


def test_class_names_need_the_wanted_one(tmp_path):
    text = "class,text\nBirds,owls\ncars,vans\nbirds ,tits\n"
    assert [row.label for row in labels(tmp_path, text, "BIRDS")] == [True, False, True]
    with pytest.raises(FocusCrawlError, match=r"line 2: .*'Birds'.*--wanted"):
        labels(tmp_path, text)
    with pytest.raises(FocusCrawlError, match=r"label 'fish'.*'cars'"):
        labels(tmp_path, text, "fish")


def test_paths_are_beside_the_file_and_urls_are_resolved(tmp_path):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/a.html").touch()
    first, second = labels(tmp_path, "label,file,url\n1,pages\\a.html,\n0,,A.test/x\n")
    assert (first.path, first.url, first.line) == (tmp_path / "pages/a.html", "", 2)
    assert (second.path, second.url, second.line) == (None, "http://a.test/x", 3)


def test_blank_labels_are_skipped_only_on_request(tmp_path):
    text = 'text,label\n"two\nlines",1\nunread,\n'
    assert pairs(labels(tmp_path, text, skip_blank=True)) == [(True, "two\nlines")]
    with pytest.raises(FocusCrawlError, match="line 4: the label is blank"):
        labels(tmp_path, text)


def test_long_texts_and_unquoted_tsv(tmp_path):
    assert len(labels(tmp_path, f"label,text\n1,{'a' * 500_000}\n")[0].text) == 500_000
    rows = labels(tmp_path, 'label\ttext\n1\t"owls\n0\tcars\n')
    assert pairs(rows) == [(True, '"owls'), (False, "cars")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no labelled rows"),
        ("label,text\n", "has no labelled rows"),
        ("1,owls\n0,cars\n", "line 1: no header"),
        ("label,text,Label\n1,owls,0\n", "line 1: two columns"),
        ("label,text\n1,owls\n0.5,cars\n", "line 3: the label '0.5'"),
        ("label,text\n1,owls\n0,cars\n-1,vans\n", "line 4: both 0 and -1"),
        ("text,label\nowls,1,0\n", "line 2: more cells"),
        ('label,text\n1,"owls\n0,cars\n', "line 2: a quote is not closed"),
        ("label,url\n1,ftp://a.test/\n", "line 2: .* not an http"),
        ('{"label": 1, "text": "a"}\n{"label": 1, "te', "line 2: this is not valid JSON"),
        ('{"label": 1, "text": "a"}\n7\n', "line 2: each line must be an object"),
        ('{"label": ["a", "b"], "text": "a"}', "line 1: 'label' must be one value"),
        pytest.param('{"text": ' + "[" * 100_000, "line 1: this is not valid JSON", id="deep"),
    ],
)
def test_mistakes_name_the_file_and_line(tmp_path, text, message):
    with pytest.raises(FocusCrawlError, match=rf"labels\.csv,? {message}"):
        labels(tmp_path, text)


texts = st.text('ab ςİ中,;\t"\n#{\u2028', min_size=1).map(str.strip).filter(bool)
examples = st.lists(st.tuples(st.booleans(), texts), min_size=1, max_size=5)
spellings = st.sampled_from(
    [("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("irrelevant", "relevant")]
)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
quick = settings(max_examples=80)


@quick
@given(examples, spellings, encodings, st.sampled_from(",;\t"), st.booleans())
def test_any_table_reads_back(tmp_path_factory, wanted, words, encoding, separator, flip):
    table = [["LABEL", "Text"], *([words[label], text] for label, text in wanted)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(row[::-1] if flip else row for row in table)
    assert (
        pairs(labels(tmp_path_factory.getbasetemp(), text.getvalue(), encoding=encoding)) == wanted
    )


@quick
@given(examples, encodings)
def test_any_json_lines_read_back(tmp_path_factory, wanted, encoding):
    lines = [
        json.dumps({"label": label, "text": text}, ensure_ascii=False) for label, text in wanted
    ]
    rows = labels(tmp_path_factory.getbasetemp(), "\r\n".join(lines), encoding=encoding)
    assert pairs(rows) == wanted
    assert [row.line for row in rows] == list(range(1, len(wanted) + 1))


@quick
@given(st.sampled_from(["", "label,path\n", '{"text":']), st.text(',;\t"\n 10a{}[]\0~'))
def test_anything_gives_rows_or_a_message(tmp_path_factory, opening, rest):
    try:
        assert labels(tmp_path_factory.getbasetemp(), opening + rest)
    except FocusCrawlError as error:
        assert "labels.csv" in str(error)


@pytest.mark.parametrize(
    ("opening", "row"),
    [("label,text\n", '1,"{}\nend"\n'), ("[", '{{"label": 1, "text": "{}\\nend"}},')],
)
def test_a_large_file_is_streamed(tmp_path, opening, row):
    (tmp_path / "big").write_text(opening + row.format("owl " * 5000) * 1500)
    tracemalloc.start()
    try:
        lengths = [len(one.text) for one in LabelFile(tmp_path / "big")]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert lengths == [20_004] * 1500
    assert peak < (tmp_path / "big").stat().st_size / 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_iterated_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["label,text\n1,owls\n"], daemon=True).start()
    file = LabelFile(pipe)
    assert pairs(file) == pairs(file) == [(True, "owls")]


def test_training_samples_only_the_label_that_does_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_ROOM", 7000)
    rows = "".join(f"{int(number < 3)},page number {number}\n" for number in range(100))
    (tmp_path / "f.csv").write_text(f"label,text\n{rows}")
    skipped = []
    sources = open_sources(label_files=[tmp_path / "f.csv"])
    examples = gather_examples(sources, None, lambda *notice: skipped.append(notice))
    assert [one.relevant for one in examples] == [True] * 3 + [False] * 11
    assert [source[:18] for source, _ in skipped] == ["86 of the 100 rows"]
