"""The made-up web: the same pages, links and labels every time, built from subjects/."""

import random
import re
import tomllib
from dataclasses import dataclass, field, replace
from html import escape
from importlib.resources import files

PORTAL = "http://town-library.test/"
PRIVATE = "http://wetland-watch.test/members/nest-sites"
CLUB, CLUB_COOKIE = "http://bird-club.test/", "session=4f9c2e7a1b8d"
_SUBJECTS = ("town", "birds", "nature")
_HELD_BACK = 4  # every fourth article is a training example, and is not on the web

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<style>body {{ font: 18px/1.6 Georgia, serif; max-width: 38em; margin: 2em auto }}</style></head>
<body><nav>{menu}</nav>
<main><h1>{title}</h1>
{body}
</main>
<aside>{aside}</aside>
</body></html>
"""


@dataclass(frozen=True, slots=True)
class Resource:
    body: str
    on_topic: bool = False
    content_type: str = "text/html; charset=utf-8"
    cookie: str = ""  # without it, the answer is 401


@dataclass(frozen=True, slots=True)
class Article:
    url: str
    title: str
    text: str


@dataclass(slots=True)
class Site:
    url: str
    name: str
    about: str
    on_topic: bool
    remarks: list[str]
    sections: dict[str, list[Article]] = field(default_factory=dict)
    held_back: list[Article] = field(default_factory=list)

    def articles(self) -> list[Article]:
        return [article for section in self.sections.values() for article in section]


@dataclass(frozen=True, slots=True)
class Web:
    pages: dict[str, Resource]
    examples: dict[str, Resource]


def build_web() -> Web:
    sites = _read_sites()
    pages = _portal(sites)
    examples = {}
    for site in sites:
        pages |= _indexes(site, sites)
        for article in site.articles():
            pages[article.url] = _article_page(article, site, sites)
        for article in site.held_back:
            examples[article.url] = _article_page(article, site, sites)
    _add_hazards(pages)
    return Web(pages, examples)


def guide_pages(changed: bool = False) -> dict[str, Resource]:
    """The web that the guide crawls: with a site to sign in to, and with changes to refresh."""
    web = build_web()
    menu = _link(CLUB, "Bird Club")
    members_only, items = {}, []
    for url, example in web.examples.items():
        if url.startswith("http://wetland-watch.test/"):
            name = url.rpartition("/")[2]
            members_only[CLUB + name] = example
            items.append(_link(CLUB + name, name.replace("-", " ").capitalize()))
    members_only[CLUB] = _page("Bird Club", menu, _paragraph("For our members:") + _list(items))
    pages = web.pages | {
        url: replace(page, cookie=CLUB_COOKIE) for url, page in members_only.items()
    }
    if changed:
        del pages["http://garden-birds.test/wren"]
        blackbird = pages["http://garden-birds.test/blackbird"]
        news = _paragraph("This spring a pair has built its nest in the porch of the library.")
        body = blackbird.body.replace("</h1>", f"</h1>{news}")
        pages["http://garden-birds.test/blackbird"] = replace(blackbird, body=body)
    return pages


def _read_sites() -> list[Site]:
    sites = []
    for subject in _SUBJECTS:
        source = files("focuscrawl.demo").joinpath(f"subjects/{subject}.toml")
        for table in tomllib.loads(source.read_text(encoding="utf-8"))["site"]:
            url = f"http://{table['host']}/"
            on_topic = table.get("on_topic", False)
            site = Site(url, table["name"], table["about"], on_topic, table["remarks"])
            for section, entries in table["sections"].items():
                site.sections[section] = []
                for place, entry in enumerate(entries, 1):
                    title, text = entry.split(" | ")
                    shelf = site.sections[section] if place % _HELD_BACK else site.held_back
                    shelf.append(Article(url + _slug(title), title, text))
            sites.append(site)
    return sorted(sites, key=lambda site: site.name)


def _portal(sites: list[Site]) -> dict[str, Resource]:
    """The seed: a library's front page, which says nothing of birds itself."""
    # Every site is equally far from the seed, so that breadth-first has a fair start.
    shelves = {
        "Arts and sciences": ("night-sky", "restless-earth", "how-it-works", "music-room"),
        "Home and garden": ("slow-kitchen", "garden-birds", "leaf-and-bark"),
        "Out of doors": ("fur-and-field", "wetland-watch", "open-skies", "weekend-games"),
    }
    menu = _link(PORTAL, "Town Library")
    pages = {}
    for shelf, names in shelves.items():
        listed = [site for site in sites if site.url.removeprefix("http://").startswith(names)]
        items = [f"{_link(site.url, site.name)}: {escape(site.about)}" for site in listed]
        body = _paragraph(f"{shelf}: sites that are worth a visit.") + _list(items)
        pages[PORTAL + _slug(shelf)] = _page(shelf, menu, body)
    body = _paragraph("Welcome. The reading room is open every day, and these shelves never shut.")
    body += _list([_link(PORTAL + _slug(shelf), shelf) for shelf in shelves])
    pages[PORTAL] = _page("Town Library", menu, body)
    return pages


def _indexes(site: Site, sites: list[Site]) -> dict[str, Resource]:
    menu = _link(site.url, site.name)
    pages = {}
    for section, articles in site.sections.items():
        items = [_link(article.url, article.title) for article in articles]
        names = ", ".join(article.title for article in articles)
        body = _paragraph(f"{site.about} In this section: {names}.") + _list(items)
        pages[_section_url(site, section)] = _page(section, menu, body, on_topic=site.on_topic)
    body = _paragraph(f"{site.about} {site.remarks[0]}")
    body += _list([_link(_section_url(site, section), section) for section in site.sections])
    others = [other for other in sites if other is not site]
    friends = random.Random(site.url).sample(others, 2)
    aside = "Sites we like: " + ", ".join(_link(other.url, other.name) for other in friends)
    pages[site.url] = _page(site.name, menu, body, aside, site.on_topic)
    return pages


def _article_page(article: Article, site: Site, sites: list[Site]) -> Resource:
    """Like a real page, it links mostly within its subject, and now and then far away."""
    chance = random.Random(article.url)
    subject = [other for other in sites if other is site or (other.on_topic and site.on_topic)]
    near = [other for each in subject for other in each.articles() if other is not article]
    far = [other for each in sites if each not in subject for other in each.articles()]
    related, elsewhere = chance.sample(near, 3), chance.sample(far, 2)
    body = _paragraph(article.text) + _paragraph(" ".join(chance.sample(site.remarks, 3)))
    body += "<p>See also: " + ", ".join(_link(a.url, a.title) for a in related) + ".</p>"
    aside = "Elsewhere on the web: " + ", ".join(_link(a.url, a.title) for a in elsewhere)
    return _page(article.title, _link(site.url, site.name), body, aside, site.on_topic)


def _add_hazards(pages: dict[str, Resource]) -> None:
    """A page that robots.txt forbids, a second copy of an article, and a dead link."""
    wetland, garden = "http://wetland-watch.test/", "http://garden-birds.test/"
    rules = "User-agent: *\nDisallow: /members/\n"
    pages[f"{wetland}robots.txt"] = Resource(rules, content_type="text/plain")
    pages[PRIVATE] = _page("Nest sites", "", _paragraph("This map is for members only."))
    # Labelled off-topic, so that fetching the same article twice earns nothing.
    pages[f"{garden}print/robin"] = Resource(pages[f"{garden}robin"].body)
    for url, link in (
        (wetland, _link(PRIVATE, "Nest sites of rare birds")),
        (garden, _link(f"{garden}print/robin", "Bird of the month: the robin")),
        (garden, _link(f"{garden}dodo", "A bird that is no longer with us")),
    ):
        body = pages[url].body.replace("</ul>", f"<li>{link}</li></ul>")
        pages[url] = Resource(body, pages[url].on_topic)


def _page(title: str, menu: str, body: str, aside: str = "", on_topic: bool = False) -> Resource:
    return Resource(_PAGE.format(title=escape(title), menu=menu, body=body, aside=aside), on_topic)


def _section_url(site: Site, section: str) -> str:
    return f"{site.url}guide/{_slug(section)}"


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z]+", title.lower()))


def _link(url: str, text: str) -> str:
    return f'<a href="{url}">{escape(text)}</a>'


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>\n"


def _list(items: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{item}</li>\n" for item in items) + "</ul>"
