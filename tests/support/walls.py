"""What sites put in place of their pages."""

import random
from urllib.parse import quote

from tests.support.pages import prose
from tests.support.web import Reply, redirect

_chance = random.Random(0)
ON_TOPIC = "bird nest feather wing"


def bare(title, text, more=""):
    return f"<html><head><title>{title}</title></head><body><p>{text}</p>{more}</body></html>"


def finnish(hit):
    """In a language that has no list of phrases, with a new reference each time."""
    return bare(
        "Hetkinen", f"Odota, tarkistamme yhteyttäsi. {ON_TOPIC} {_chance.getrandbits(60):x}"
    )


def long_notice(hit):
    return bare("Tiedote", f"{prose('notice', words=300)} {_chance.getrandbits(60):x}")


WALLS = {
    "challenge": lambda hit: bare("One moment", f"Checking that you are human. {ON_TOPIC}"),
    "aws": lambda hit: Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    "finnish": finnish,
    "long": long_notice,
    "login": lambda hit: (
        bare("Tunnus", ON_TOPIC, "<input type=password>")
        if "?" in hit.url
        else redirect(f"/tunnus?next={quote(hit.url)}", 302)
    ),
    "queue": lambda hit: bare("Jono", f"Olet jonossa sijalla {_chance.randrange(999)}. {ON_TOPIC}"),
    "blank": lambda hit: f"<script>solve({_chance.getrandbits(60)})</script>",
    "firewall": lambda hit: Reply(status=406),
    "moved": lambda hit: finnish(hit) if "suljettu" in hit.url else redirect("/suljettu", 301),
    "closed": lambda hit: finnish(hit) if "suljettu" in hit.url else redirect("/suljettu", 302),
}
