"""Stripping the markup must not change what a text says."""

import pytest

from focuscrawl.extract.document import extract
from focuscrawl.extract.output.markdown import markdown

URL = "http://a.test/page"
HTML = {"content-type": "text/html; charset=utf-8"}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> m<sup>-3</sup>, e<sup>x + 1</sup>", "10^6 m^-3, e^(x + 1)"),
        ("CO<sub>2</sub>, log<sub>2</sub>8, 101<sub>2</sub>", "CO2, log_2 8, 101_2"),
        ("the 1<sup>st</sup> in 1902<sup><a href=#n>3</a></sup>", "the 1st in 1902[3]"),
        ("1<sup>1</sup>⁄<sub>2</sub> cups", "1 1⁄2 cups"),
        ("<del>50</del> 30, <q>he said</q>", "~~50~~ 30, “he said”"),
        ("vol&shy;cano", "volcano"),
        ("<math><mfrac><mn>1</mn> <msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "(1/(x^2))"),
        ('is <img class=math alt="a < b">, so press <img alt=Enter>', "is a < b, so press Enter"),
        ("<p>Click <button>Save</button> now", "Click Save now"),
        ("<h2>Owls<a href=#owls>¶</a></h2>", "Owls"),
        ("<ol start=4><li>a<li value=9>b<ol type=a><li>c</ol></ol>", "4. a\n9. b\n   a. c"),
        ("<ol reversed><li>a<li>b</ol><ul><li>c<ul><li>d</ul></ul>", "2. a\n1. b\nc\n  d"),
        ("<p>a<blockquote>b</blockquote>", "a\n\n> b"),
        ("<pre><div>if a:</div><div><span class=linenos>2</span>  b</div></pre>", "if a:\n  b"),
        ("<table><tr><td><th>b<th>c<tr><td>1<td><td><p>3<p>4</table>", "\tb\tc\n1\t\t3; 4"),
        ("<table><tr><td>a<br>b<td><ul><li>x<li>y</ul></table>", "a b\tx; y"),
        (
            "<div role=row><span role=cell>1</span><span role=cell></span><span role=cell>2",
            "1\t\t2",
        ),
        (
            '10<span style="vertical-align: super">6</span> <span class=strikethrough>9</span>',
            "10^6 ~~9~~",
        ),
        (
            "<a href=x>Owls</a><a href=y>Voles</a> <a href=z>bar</a><a href=z>n</a>",
            "Owls Voles barn",
        ),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "a\nb"),
        ("<figure><figcaption>Figure 1: Lava</figcaption></figure><p>a", "Figure 1: Lava\n\na"),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>1<td><img alt=yes><td>3</table>",
            "a\tb\t\tc\na\t1\tyes\t3",
        ),
        ("<table><tr><td><h1>a</h1><p>b<td>c</table>", "a\n\nb\n\nc"),
    ],
)
def test_plain_text(html, text):
    assert extract(URL, html.encode(), HTML).text == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<pre><code class="x language-c++">a```</code></pre>', "````c++\na```\n````"),
        ('<div class="highlight-sql"><div class=highlight><pre>a</pre>', "```sql\na\n```"),
        ("<a href=b#c>x</a> <a href=#d>y</a>", f"[x](http://a.test/b#c) [y]({URL}#d)"),
        (
            "<a href=b><code>a_*</code></a> <b>is <i>so</i></b>",
            "[`a_*`](http://a.test/b) **is so**",
        ),
        ("10<sup>6</sup> <s>a</s> ~b~ un<b>bold</b>", "10^6 ~~a~~ \\~b\\~ unbold"),
        ("1<sup>1</sup>/<sub>2</sub>", "1 1/2"),
        ("<ol start=3><li>a<pre>b</pre></ol>", "3. a\n\n   ```\n   b\n   ```"),
        (
            "<table><tr><td>a|<td>b<tr><td><td>2<td>3</table>",
            "|  |  |  |\n| --- | --- | --- |\n| a\\| | b |\n|  | 2 | 3 |",
        ),
    ],
)
def test_markdown(html, text):
    assert markdown(URL, html.encode(), HTML) == text
