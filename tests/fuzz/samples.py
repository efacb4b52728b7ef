"""Well-formed files that use most of what each parser knows."""

from tests.support.pages import prose

ROBOTS = [
    """# Rules
User-agent: other
User-agent: *
Disallow: /private/*.pdf$
Allow: /private/index.html
Disallow: /caf%C3%A9?q=*&page=
Crawl-delay: 2.5
Content-Signal: search=yes, ai-train=no
Content-Usage: /news/ train-ai=n
Sitemap: http://a.test/sitemap.xml

User-agent: focuscrawl/1.0
Disallow: /*/a/*b
Allow: /
Crawl-delay: 1
"""
]

TDMREP = [
    '[{"location": "/news/*.html", "tdm-reservation": 1},{"location":"/","tdm-reservation":0}]'
]

LISTINGS = [
    """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:news="http://n.test/">
<url><loc>http://a.test/owls?a=1&amp;b=2</loc><lastmod>2024-03-04T05:06:07+01:00</lastmod>
<priority>0.8</priority><news:news><news:title>Owls</news:title></news:news></url>
<url><loc><![CDATA[/wrens]]></loc><lastmod>2024-03</lastmod></url></urlset>""",
    """<!DOCTYPE sitemapindex [<!ENTITY host "a.test">]><sitemapindex><sitemap>
<loc>http://&host;/1.xml.gz</loc><lastmod>2024-03-04</lastmod></sitemap></sitemapindex>""",
    """<rss version="2.0"><channel><title>Birds</title><language>en-GB</language><item>
<title>Owls</title><link>http://a.test/owls</link><guid isPermaLink="true">http://a.test/1</guid>
<pubDate>Mon, 04 Mar 2024 05:06:07 +0100</pubDate>
<description>&lt;p&gt;Barn owls&lt;/p&gt;</description></item></channel></rss>""",
    """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="http://a.test/b/" xml:lang="en">
<title>Birds</title><link rel="next" href="?page=2"/><entry><title type="html">Owls</title>
<link rel="alternate" href="owls"/><updated>2024-03-04T05:06:07Z</updated>
<summary>Barn owls</summary></entry></feed>""",
    "http://a.test/owls\nhttp://a.test/wrens\nhttp://a.test:8080/caf%C3%A9\n",
]

PAGES = [
    """<!doctype html><html lang="en-GB"><head><meta charset="utf-8"><title>Owls | Birds</title>
<base href="http://a.test/b/"><link rel="canonical" href="/owls">
<link rel="alternate" hreflang="de" href="/de/"><meta name="robots" content="max-snippet:20, noai">
<meta http-equiv="refresh" content="5; url=/next"><meta name="author" content="A. Writer">
<meta property="article:published_time" content="2024-03-04T05:06:07+01:00">
<script type="application/ld+json">{"@graph": [{"@type": "Article", "headline": "Owls",
"datePublished": "2024-03-04", "author": [{"name": "A. Writer"}], "license": "http://l.test/",
"isAccessibleForFree": false}]}</script></head><body><h1>Owls</h1>
<p class="byline">Published 4 March 2024, <time datetime="2024-03-04 05:06">3/4/24</time></p>
<p>Barn owls hunt voles at night, and they nest in the barns of the north.</p></body></html>""",
    """<html><body><nav><a href="/">Home</a></nav><article><h2 id="a">Owls</h2>
<ol start="3" reversed><li value="7">One<ul><li><p>Two <b>bold <i>and</i></b><br>more</li></ul></ol>
<table><caption>Sizes</caption><tr><th colspan="2">Owl<tr><td rowspan="2">Barn<td>34 | cm</table>
<pre><code class="language-py">  print(`1`)\n</code></pre>
<blockquote><p>Hoo<sup>2</sup></blockquote>
<dl><dt>Wing<dd>Long <math alttext="x^2"><mi>x</mi></math><ruby>鳥<rt>とり</rt></ruby></dl>
<figure><a href="//b.test:81/x y#z" rel="nofollow"><img src="o.png" alt="Owl"
width="20"></a></figure>
<p style="display:none" hidden>Hidden</p><iframe src="/frame"></iframe><svg><title>x</title></svg>
</article><form action="/login"><input type="password"><select><option>1</select></form>
<noscript>Enable JavaScript</noscript><script>location.href = "/on";</script>
<div id="root"></div>""",
    f"""<html><title>Nests</title><header class="site-header"><a href="?p=2">Next</a></header>
<main><h1>Nests</h1><p>{prose(1, words=48)}</p><p>Οι κουκουβάγιες κυνηγούν τη νύχτα. 鳥は巣を作る。
<div class="comments"><p>{prose(2, words=24)}</div></main><footer>© 2024</footer>""",
    '<frameset cols="20%,*"><frame src="menu.html" name="menu"><frame src="main.html"></frameset>',
    "# Owls\n\nBarn owls hunt voles, see http://b.test/owls.\n\n```\ncode\n```\n- one\n- two\n",
]

SEEDS = [
    "# birds\nhttp://a.test/  # the best\n- <https://me:pw@b.test:8080/x?y=1#z>\nc.test/é\n[::1]/\n",
    'sep=;\nName;Start URL;Note\nOwls;"http://a.test/a;b";"two\nlines"\nWrens;www.b.test;\n',
    "url,title\nhttp://a.test/,Owls\nhttp://127.0.0.1:81/,Wrens\n",
    "title\tlink\nOwls\thttp://a.test/\n",
]

LABELS = [
    'label,text,title\n1,"Owls, ""barn""\nowls",Owls\nno,Engines,Cars\n0.0,Tyres,\n',
    "My labels\nURL;Relevant;Path\nhttp://a.test/;yes;~/a.html\nb.test/x;FALSE;pages/b.html\n",
    '{"text": "Owls", "label": true, "url": "http://a.test/"}\n{"path": "b.html", "label": 0}\n',
]

CLASSES = [
    "class\ttext\nbirds\tOwls\ncars/engines\tPistons\n",
    '{"text": "Owls", "label": "birds"}\n{"text": "Tyres", "label": "cars"}\n',
]
