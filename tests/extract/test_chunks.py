import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.extract.document import extract
from focuscrawl.extract.output.chunks import Chunk, chunks, count_words
from tests.extract.test_formats import make_pdf

URL = "http://a.test/page"
HTML = {"content-type": "text/html; charset=utf-8"}


def cut(html, max_words, **options):
    return chunks(URL, html.encode(), HTML, max_words, **options)


def test_headings_start_chunks_and_give_their_paths_and_anchors():
    html = (
        "<h1 id=top>Owls</h1><section id=barn><span id=old></span><h2>Barn</h2><p>a b<p>c d"
        "<h3><a name=diet></a>Diet</h3><p>e f g<p id=more>h i j k</section><h2 id=t>Tawny</h2><p>l"
    )
    assert cut(html, 6) == [
        Chunk("Owls\n\nBarn\n\na b\n\nc d", ("Owls", "Barn"), "barn"),
        Chunk("Diet\n\ne f g", ("Owls", "Barn", "Diet"), "diet"),
        Chunk("h i j k", ("Owls", "Barn", "Diet"), "more"),
        Chunk("Tawny\n\nl", ("Owls", "Tawny"), "t"),
    ]


def test_code_and_rows_that_fit_stay_whole_and_prose_is_cut_at_sentences():
    html = (
        "<p>a b<pre>c d\n\n  e f</pre><table><tr><td>g<td>h i<tr><td><td>j k l</table>"
        "<p>One two three. Four five six."
    )
    assert [chunk.text for chunk in cut(html, 5)] == [
        *("a b", "c d\n\n  e f", "g\th i", "\tj k l", "One two three.", "Four five six.")
    ]


def test_each_part_of_a_long_markdown_code_block_is_fenced():
    html = "<pre class=language-c>" + "a b c\n" * 3
    assert [chunk.text for chunk in cut(html, 8, markdown=True)] == [
        *("```c\na b c\na b c\n```", "```c\na b c\n```")
    ]


def test_text_files_and_pdfs():
    text = b"# Owls\n\na b\n```\n# c\n\nd\n```\nDiet\n----\ne"
    assert chunks(URL, text, {"content-type": "text/markdown"}, 5) == [
        Chunk("# Owls\n\na b", ("Owls",), ""),
        Chunk("```\n# c\n\nd\n```", ("Owls",), ""),
        Chunk("Diet\n----\ne", ("Owls", "Diet"), ""),
    ]
    assert [chunk.anchor for chunk in chunks(URL, make_pdf(pages=2), {}, 6)] == ["page=1", "page=2"]


PIECES = ["<p>", "<h1>", "</h1>", "<h2>", "<pre>", "</pre>", "<li>", "<table><td>", "<td>", "<br>"]
PIECES += ["owl ", "a. ", "猫头鹰在夜里捕食", "。", "นกฮูกที่นี่", "x", "\n", "\n\n", "```", "# ", "---"]


@pytest.mark.parametrize("content_type", ["text/html", "text/markdown"])
@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.integers(1, 12))
def test_chunks_fit_and_lose_nothing(content_type, pieces, max_words):
    body, headers = "".join(["x", *pieces]).encode(), {"content-type": content_type}
    texts = [chunk.text for chunk in chunks(URL, body, headers, max_words)]
    assert all(0 < len(text.split()) <= count_words(text) <= max_words for text in texts)
    assert "".join("".join(texts).split()) == "".join(extract(URL, body, headers).text.split())
