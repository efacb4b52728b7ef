import itertools
import random
from collections import deque
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focuscrawl.politeness.signature import page_signature
from focuscrawl.politeness.traps import TrapDetector
from focuscrawl.politeness.url_shapes import url_trap
from focuscrawl.records import Link, Page
from focuscrawl.urls import resolve

SITE = "http://site.test"
BIRDS = "Owls, herons and finches nest by the lake, where birdwatchers count them."
GREEK_MONTHS = "Ιαν Φεβ Μαρ Απρ Μάι Ιούν Ιούλ Αύγ Σεπ Οκτ Νοέ Δεκ"


def crawl(site, *starts, budget=600):
    """The paths fetched breadth-first from `site`, a function from a path to (text, links)."""
    queue, seen, fetched, data = deque(starts), set(starts), [], b""
    while queue and len(fetched) < budget:
        path = queue.popleft()
        detector = TrapDetector(data)
        if url_trap(SITE + path) or detector.verdict(SITE + path):
            continue
        fetched.append(path)
        text, links = site(path)
        page = Page(SITE + path, text=text, links=tuple(Link(SITE + link) for link in links))
        detector.observe(page.url, page_signature(page), False)
        data = detector.dump()
        queue.extend(link for link in dict.fromkeys(links) if link not in seen)
        seen.update(links)
    assert len(data) < 3000
    return fetched


def prose(seed):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeioulmnrst", k=6)) for _ in range(40))


def number(path):
    return int("".join(filter(str.isdigit, path)))


@pytest.mark.parametrize(
    "path",
    [
        "/birds/birds/birds/",
        "/x/owls/more/owls/more/owls/more/page.html",
        "/owls/a1/owls/b2/owls/c3/owls",
        "/more1/more2/more3/more4/more5/more6",
        "/1/1/1/1/1/1",
        "/owls-more-more-more-more-more",
        "/list?sort=up&sort=up&sort=up",
        "/list?" + "&".join(f"f{n}=1" for n in range(30)),
        "/login?next=%2Flogin%3Fnext%3D%252Flogin%253Fnext%253D%25252F%2525253F",
        "/list?a=1&amp;amp;amp;b=2",
        "/" + "/".join("abcdefghijklmnopqrstuvwxyz"),
    ],
)
def test_a_url_that_grew_out_of_itself_is_a_trap(path):
    assert url_trap(SITE + path)


@pytest.mark.parametrize(
    "path",
    [
        "/2011/11/11/11/story",
        "/files/a/a/a/aaa.pdf",
        "/scrapy/scrapy/tree/master/scrapy",
        "/wiki/Gorilla_gorilla_gorilla",
        "/item/1000000000",
        "/forum-0-0-0-0-0-0.html",
        "/calendar/2099/01",
        "/search?tag=a&tag=b&tag=c&tag=d",
        "/wiki/" + "%CE%B1" * 30,
    ],
)
def test_an_odd_but_honest_url_is_not(path):
    assert url_trap(SITE + path) is None


@pytest.mark.parametrize(
    ("spelling", "step"),
    [
        ("/events/{0:%Y/%m}/", 31),
        ("/events/{0:%Y-%m-%d}.html", 1),
        ("/birds?when={0:%Y%m%d}", 7),
        ("/birds?m={0.month}&y={0.year}", 31),
        ("/walks/{0:%B-%Y}", 31),
        ("/calendar?offset={1}", 31),
    ],
)
@pytest.mark.parametrize("greek", [False, True])
def test_a_calendar_is_cut_off(spelling, step, greek):
    days = [date(2005, 1, 1) + timedelta(step * n) for n in range(700)]
    paths = [spelling.format(day, n) for n, day in enumerate(days)]

    def site(path):
        day = days[place := paths.index(path)]
        month = GREEK_MONTHS.split()[day.month - 1] if greek else f"{day:%A %B}"
        return f"Bird walks, {day.day} {month} {day.year}. {BIRDS}", ["/", paths[place + 1]]

    fetched = crawl(lambda path: ("Home", []) if path == "/" else site(path), paths[0])
    assert len(fetched) < (80 if greek else 20)


def test_a_calendar_with_shuffled_text_ends_soon_after_the_present():
    def site(path):
        year, month = map(int, path.split("/")[2:])
        words = random.Random(path).sample(BIRDS.split(), 8)
        return " ".join(words), [f"/walks/{year + month // 12}/{month % 12 + 1}"]

    assert len(crawl(site, f"/walks/{date.today().year}/1")) < 50


@pytest.mark.parametrize("values", [["on"], ["red", "green", "blue", "grey"], list("12345")])
def test_filters_on_one_catalogue_are_cut_off(values):
    names = [f"by{letter}" for letter in "abcdefghijkl"[: 12 if len(values) == 1 else 5]]

    def site(path):
        chosen = dict(parse_qsl(path.partition("?")[2]))
        links = [
            "/shop?" + urlencode(sorted({**chosen, name: value}.items()))
            for name, value in itertools.product(names, values)
        ]
        return f"{BIRDS} Showing {chosen}", links

    start = "/shop?" + urlencode([(name, values[0]) for name in names[:2]])
    assert len(crawl(site, start)) < 90


@pytest.mark.parametrize(
    "text", [BIRDS, BIRDS + " You asked for {path}.", "Sorry, '{name}' was not found. Ref {ref}"]
)
@pytest.mark.parametrize("spelling", ["/birds/{}", "/find?q={}", "/birds/{0}/{0}x"])
def test_many_urls_with_one_text_are_cut_off(text, spelling):
    def site(path):
        name = path.replace("=", "/").rpartition("/")[2]
        links = [spelling.format(word) for word in prose(path).split()[:5]]
        return text.format(path=path, name=name, ref=random.Random(path).getrandbits(30)), links

    assert len(crawl(site, spelling.format("start"))) < 90


@pytest.mark.parametrize(
    "spelling",
    ["/item/{}", "/list?page={}", "/view?lang=en&kind=bird&id={}", "/p{}.html", "/{}/"],
)
def test_a_numbered_site_with_templated_pages_is_kept_whole(spelling):
    def site(path):
        return f"Ring {number(path)}. {BIRDS}", [spelling.format(min(number(path) + 1, 2299))]

    assert len(crawl(site, spelling.format(1800))) == 500


def test_soft_404s_and_duplicates_among_real_pages_lose_none():
    def site(path):
        n = number(path)
        gone = random.Random(n).random() < 0.7 or 200 < n < 300
        return f"{path} was not found" if gone else prose(n % 450), []

    assert len(crawl(site, *[f"/item/{n}" for n in range(500)])) == 500


def test_a_dated_archive_is_kept_whole():
    months = [f"/news/{year}/{month:02}" for year in range(2010, 2020) for month in range(1, 13)]

    def site(path):
        if path not in months:
            return f"Report {number(path)}. {BIRDS}", []
        stories = [f"{path}/0{n}/report-{n}" for n in (1, 2, 3)]
        return f"Archive for {path[6:]}", stories + months[months.index(path) + 1 :][:1]

    assert len(crawl(site, months[0])) == 480


def test_templated_news_named_by_date_alone_is_kept_whole():
    days = [f"/news/{date(2015, 1, 1) + timedelta(n):%Y/%m/%d}" for n in range(400)]
    assert len(crawl(lambda path: (f"Count {number(path)}. {BIRDS}", []), *days)) == 400


def test_a_diary_with_a_real_page_each_day_is_kept_whole():
    days = [f"/diary/{date(1660, 1, 1) + timedelta(n):%Y/%m/%d}" for n in range(400)]
    assert len(crawl(lambda path: (prose(path), []), *days)) == 400


@pytest.mark.parametrize(
    ("index", "item"), [("/list?page={}", "/item/{}"), ("/?page={}", "/?id={}")]
)
def test_index_pages_with_one_text_are_kept_for_their_links(index, item):
    def site(path):
        n = number(path)
        if "page" not in path:
            return prose(n), []
        return "Our birds", [
            index.format(min(n + 1, 149)),
            *(item.format(2 * n + k) for k in (0, 1)),
        ]

    assert len(crawl(site, index.format(0))) == 450


def test_real_pages_named_by_three_parameters_are_kept_whole():
    grid = itertools.product(range(8), repeat=3)
    paths = [f"/read?book={a}&chapter={b}&verse={c}" for a, b, c in grid]
    assert len(crawl(lambda path: (prose(path), []), *paths)) == 512


def test_a_trap_does_not_close_the_rest_of_its_site():
    real = [f"/birds/{word}" for word in prose(1).split()] + ["/about", "/birds/owls/7"]
    gone = [f"/birds/{n}" for n in range(300)]
    fetched = crawl(lambda path: (prose(path) if path in real else "Gone", []), *gone, *real)
    assert set(real) <= set(fetched)
    assert len(fetched) < len(real) + 40


def test_a_probe_that_finds_a_real_page_reopens_the_family():
    detector, urls = TrapDetector(), [f"{SITE}/item/{n}" for n in range(200)]
    for url in urls[:26]:
        assert not detector.observe(url, page_signature(Page(url, text="Gone")), False)
    probes = [url for url in urls[26:] if detector.verdict(url) is None]
    assert 0 < len(probes) < 40
    assert detector.observe(probes[0], page_signature(Page(probes[0], text=BIRDS)), False)
    assert not any(map(detector.verdict, urls))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab/?&=%-.019é", max_size=40), st.text(max_size=60), st.binary(max_size=30))
def test_any_url_text_and_stored_data_are_taken(path, text, data):
    url = resolve(f"{SITE}/{path}")
    url_trap(url)
    detector = TrapDetector(data)
    detector.observe(url, page_signature(Page(url, text=text, links=(Link(url),))), False)
    assert detector.verdict(url) is None
    assert TrapDetector(detector.dump()).dump() == detector.dump()


@pytest.mark.parametrize("names", [["colour", "size"], ["colour", "size", "sort", "view"]])
def test_filters_with_endless_pages_are_cut_off(names):
    def site(path):
        chosen = dict(parse_qsl(path.partition("?")[2]))
        changes = [{"page": int(chosen["page"]) + 1}]
        changes += [{name: value} for name in names for value in ("low", "mid", "high")]
        text = prose(path) if len(names) > 2 else f"{BIRDS} Showing {chosen}"
        return text, ["/shop?" + urlencode(chosen | change) for change in changes]

    assert len(crawl(site, "/shop?" + urlencode(dict.fromkeys(names, "low") | {"page": 1}))) < 90


def test_pages_of_a_sorted_category_are_kept_for_their_items():
    def site(path):
        if "item" in path:
            return prose(path), []
        chosen = dict(parse_qsl(path.partition("?")[2]))
        onward = urlencode(chosen | {"page": min(int(chosen["page"]) + 1, 40)})
        item = f"/item/{chosen['kind']}/{chosen['page']}"
        return f"Page {chosen['page']} of {chosen['kind']}", [f"/list?{onward}", item]

    starts = [f"/list?kind={kind}&sort={sort}&page=1" for kind in "abc" for sort in "xy"]
    assert sum("item" in path for path in crawl(site, *starts)) == 120
