"""Made-up pages that are plainly about birds, or plainly not, and never alike."""

import random

KEYWORDS = "bird, nest, feather, wing"
_BIRDS = "bird nest feather wing beak egg flock song migrate perch warbler finch heron plumage"
_CARS = "engine brake tyre piston garage fuel clutch gearbox motorway exhaust sedan diesel wheel"
_COMMON = (
    "the a of and in to with from near during often every small large early late morning north "
    "south people year place long short many several old new seen found kept known called"
)
PDF_WORDS = b"BT /F 12 Tf 20 100 Td (Barn owls hunt voles, see http://b.test/owls.) Tj ET"


def prose(name, about="birds", words=120):
    """The same for one name, and different for another."""
    chance = random.Random(f"{about} {name}")
    topical = (_BIRDS if about == "birds" else _CARS).split()
    chosen = [
        chance.choice(topical if chance.random() < 0.4 else _COMMON.split()) for _ in range(words)
    ]
    if about == "birds":
        chosen[:4] = KEYWORDS.split(", ")
    return " ".join(" ".join(chosen[at : at + 12]).capitalize() + "." for at in range(0, words, 12))


def html(title, text, links=(), head="", anchor="more"):
    """A link is a URL, or a URL and its anchor."""
    pairs = [(link, anchor) if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{url}">{words}</a></li>' for url, words in pairs)
    return (
        f'<!doctype html><html lang="en"><head><title>{title}</title>{head}</head>'
        f"<body><main><p>{text}</p></main><ul>{items}</ul></body></html>"
    )


def bird_page(name, *links, head=""):
    return html(f"Bird notes {name}", prose(name), links, head, anchor="bird nest")


def car_page(name, *links, head=""):
    return html(f"Car notes {name}", prose(name, "cars"), links, head, anchor="engine parts")


def bird_site(web, host, count):
    """A front page that links to `count` pages. Returns all the URLs, the front page first."""
    urls = [f"http://{host}/", *(f"http://{host}/p{number}" for number in range(count))]
    web[urls[0]] = bird_page(urls[0], *urls[1:])
    for url in urls[1:]:
        web[url] = bird_page(url)
    return urls


def bird_tree(web, count, hosts=4, wait=0):
    """Pages spread over hosts, each linking to three more and back to the first."""
    from tests.support.web import Reply

    urls = [f"http://tree{number % hosts}.test/p{number}" for number in range(count)]
    for number, url in enumerate(urls):
        children = urls[3 * number + 1 : 3 * number + 4]
        web[url] = Reply(bird_page(url, urls[0], *children), wait=wait)
    return urls


def make_pdf(content=PDF_WORDS, pages=1, trailer=b"", page=b"", cmap=b""):
    font = b"/Type/Font/Subtype/Type1/BaseFont/Helvetica" + (b"/ToUnicode 7 0 R" if cmap else b"")
    page += b"/Resources<</Font<</F<<%s>>>>>>" % font
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (pages, b"3 0 R " * pages),
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R%s>>" % page,
        b"<</Length %d>>stream\n%s\nendstream" % (len(content), content),
        b"<</Title(Owls)/CreationDate(D:20200304050607)>>",
        b"<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32),
        b"<</Length %d>>stream\n%s\nendstream" % (len(cmap), cmap),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer\n<</Root 1 0 R/Info 5 0 R%s>>\n%%%%EOF" % (body, trailer)
