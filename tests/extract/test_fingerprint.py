import hashlib
import random

import pytest

from focuscrawl.extract.document import extract
from focuscrawl.extract.fingerprint import fingerprint, near_duplicates
from focuscrawl.records import Page


def words(count, seed=0):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(5000)}" for _ in range(count))


def page(text, title="Owls"):
    return Page("http://a.test/", title, text, text)


def match(a, b):
    a, b = fingerprint(a), fingerprint(b)
    near = set(a.bands) & set(b.bands) and near_duplicates(a.sketch, b.sketch)
    return a.content_hash == b.content_hash or bool(near)


@pytest.mark.parametrize("text", [words(200), "".join(chr(0x4E00 + 7 * n) for n in range(200))])
def test_counters_and_print_versions_match(text):
    assert match(page(f"{text} visitor 17"), page(f"{text} visitor 18"))
    assert match(page(text), page(f"Print this page. {text}", "Owls (print)"))


def test_pages_that_share_a_template_do_not_match():
    assert not match(page(f"{words(30)} red"), page(f"{words(30)} blue"))
    shared = words(300)
    assert not match(page(f"{shared} {words(60, 1)}"), page(f"{shared} {words(60, 2)}"))
    assert not match(
        page(f"{shared} {words(12, 1)}", "SIN"), page(f"{shared} {words(12, 2)}", "COS")
    )


@pytest.mark.parametrize("notice", ["", "<noframes>This page needs frames.</noframes>"])
def test_framesets_are_known_by_their_frames(notice):
    body = f"<frameset><frame src=main.html>{notice}</frameset>".encode()
    assert not match(extract("http://a.test/1/", body), extract("http://a.test/2/", body))


def test_the_stored_form_never_changes():
    found = fingerprint(page(" ".join(f"word{n * n}" for n in range(300))))
    assert found.content_hash == "777fc7dc34ac263688721168ee55e432"
    assert hashlib.sha256(found.sketch).hexdigest()[:16] == "467312eb908fb49f"
    assert (len(found.bands), found.bands[0]) == (8, 8618765228957397086)
