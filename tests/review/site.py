"""A small web on which keywords go wrong: aircraft have wings too, and some birds go unnamed."""

import random

from tests.support.pages import bird_page, car_page, html
from tests.support.web import Reply, redirect

KEYWORDS = "bird, nest, feather, wing"
FRONT = "http://portal.test/"
BIRDS = [f"http://birds.test/p{number}" for number in range(12)]
PLANES = [f"http://planes.test/p{number}" for number in range(8)]
WADERS = [f"http://shore.test/p{number}" for number in range(8)]
CARS = [f"http://cars.test/p{number}" for number in range(8)]
GREEK = "http://el.test/%CE%9D%CE%AF%CF%83%CF%85%CF%81%CE%BF%CF%82"
PERSIAN, CHINESE, MARKUP = "http://fa.test/", "http://zh.test/", "http://markup.test/?a='b'&c=1"
COPY, NOINDEX = "http://mirror.test/copy", "http://birds.test/hidden"
MOVED, DEAD, PRIVATE = (
    "http://birds.test/old",
    "http://birds.test/none",
    "http://birds.test/private",
)
DENIED = "http://ads.test/"
NASTY = "=1+1 <img src=x onerror=alert(1)> </style><script>alert(2)</script>"

_COMMON = "the a of and in to with from near during often every small large early late north south"
_PLANES = "bird nest feather wing wing aircraft jet pilot runway cockpit fuselage airline hangar"
_WADERS = "heron plover beak egg flock song migrate perch warbler finch plumage estuary"
_GREEK = (
    "Τα πουλιά της Νισύρου φτιάχνουν τις φωλιές τους στους βράχους γύρω από το ηφαίστειο. "
    "Κάθε άνοιξη οι επισκέπτες του νησιού μπορούν να δουν γεράκια και γλάρους πάνω από τον κρατήρα."
)
_PERSIAN = (
    "پرندگان مهاجر هر سال در فصل پاییز به تالاب‌های شمال ایران می‌آیند و تا پایان زمستان در "
    "آنجا می‌مانند. بسیاری از این پرندگان در میان نیزارها لانه می‌سازند."
)
_CHINESE = "每年秋天，成千上万的候鸟飞到鄱阳湖过冬。白鹤在浅水里寻找食物，春天再飞回北方。"


def _page(title, topical, links=()):
    chance = random.Random(title)
    words = [
        chance.choice((topical if chance.random() < 0.5 else _COMMON).split()) for _ in range(120)
    ]
    return html(title, " ".join(words) + ".", links)


def _foreign(language, title, text):
    return html(title, f"{text} bird nest feather wing.").replace('"en"', f'"{language}"')


def fill(web):
    odd = [GREEK, PERSIAN, CHINESE, MARKUP, NOINDEX, MOVED, DEAD, PRIVATE, DENIED]
    web[FRONT] = bird_page("portal", *BIRDS, *PLANES, *WADERS, *CARS, *odd)
    for number, url in enumerate(BIRDS):
        web[url] = bird_page(url, *[COPY] * (number == 0))
    for number, url in enumerate(PLANES):
        web[url] = _page(f"Flight log {number}", _PLANES)
    for number, url in enumerate(WADERS):
        web[url] = _page(f"Shore diary {number}", _WADERS)
    for url in CARS:
        web[url] = car_page(url)
    web[COPY] = bird_page(BIRDS[0])
    web[NOINDEX] = bird_page("hidden zebra", head='<meta name="robots" content="noindex">')
    web[MOVED] = redirect(BIRDS[1])
    web["http://birds.test/robots.txt"] = Reply(
        "User-agent: *\nDisallow: /private\n", headers={"Content-Type": "text/plain"}
    )
    web[GREEK] = _foreign("el", "Πουλιά του Αιγαίου", _GREEK)
    web[PERSIAN] = _foreign("fa", "پرندگان مهاجر ایران", _PERSIAN)
    web[CHINESE] = _foreign("zh", "鄱阳湖的候鸟", _CHINESE)
    escaped = NASTY.replace("<", "&lt;")
    declared = '<link rel="license" href="http://free.test/1"><meta name="robots" content="noai">'
    web.fallback = lambda hit: (
        html(
            escaped, f"{escaped} quokka: the bird has a nest, a feather and a wing.", head=declared
        )
        if hit.host == "markup.test" and "robots" not in hit.url
        else None
    )


def on_topic(url):
    return url not in (*PLANES, *CARS)


def crawl(commands, *words):
    return commands.crawl(FRONT, "--deny", "ads", *words, keywords=KEYWORDS)
