"""The review flow, in a real Chromium."""

import shutil
import threading

import pytest

from focuscrawl.job.corpus import read_pages
from focuscrawl.job.labels import AUDIT, get_labels
from focuscrawl.reports.page import render_report
from focuscrawl.review.server import ReviewServer
from tests.review import site

playwright = pytest.importorskip("playwright.sync_api", reason="needs the 'test' extra")
expect = playwright.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        # No name resolves, so that not even the browser's own services leave loopback.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield driver.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])


@pytest.fixture
def tab(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def server(folder):
    started = ReviewServer(folder)
    threading.Thread(target=started.serve, daemon=True).start()
    yield started
    started.stop()


@pytest.fixture
def review(tab, server):
    tab.goto(server.address)
    shown(tab)
    return tab


def shown(tab):
    """The URL of the page being asked about."""
    expect(tab.locator("body")).to_have_attribute("aria-busy", "false")
    return tab.locator("article").get_attribute("data-url")


def press(tab, key):
    tab.keyboard.press(key)
    return shown(tab)


def find(tab, query):
    tab.keyboard.press("/")
    tab.locator("#query").fill(query)
    tab.keyboard.press("Enter")


def test_label_undo_retrain_and_export_by_keyboard(review, job, page_id):
    first = shown(review)
    assert press(review, "y") != first
    assert get_labels(job) == {page_id(first): True}
    review.reload()
    shown(review)
    assert press(review, "u") == first
    assert get_labels(job) == {}

    url = press(review, "s")
    assert url != first
    for _ in range(20):
        url = press(review, "y" if site.on_topic(url) else "n")
    assert len(get_labels(job)) == 20
    review.keyboard.press("r")
    expect(review.locator("#progress")).to_contain_text("Trained model 2 with 20 labels")
    exported = {page.url for page in read_pages(job)}
    assert exported.isdisjoint(site.PLANES)
    expect(review.locator("#harvest")).to_contain_text(f"{len(exported)} judged")
    with review.expect_download() as download:
        review.get_by_text("Export labels").click()
    assert download.value.path().read_text("utf-8-sig").startswith("label,url,title,text")


def test_search_open_and_label_a_page_in_persian(review, job, page_id):
    find(review, "پاييز")
    expect(review.locator("#stage mark.match")).to_have_text("پاییز")
    review.locator("[data-page]").click()
    assert shown(review) == site.PERSIAN
    expect(review.locator(".text p").first).to_have_css("direction", "rtl")
    expect(review.locator("#why")).to_contain_text("Path from a seed")
    assert review.locator(".text mark.for").count()
    # The N key of a Persian keyboard.
    review.locator("#stage").dispatch_event("keydown", {"key": "د", "code": "KeyN"})
    shown(review)
    assert get_labels(job) == {page_id(site.PERSIAN): False}


def test_a_url_is_explained_and_markup_stays_text(review, job):
    find(review, site.PRIVATE)
    expect(review.locator("#stage")).to_contain_text("robots.txt disallows it")
    review.locator("#query").fill("")
    review.keyboard.type("quokka any\n")
    review.locator("[data-page]").click()
    shown(review)
    expect(review.locator("#stage h2")).to_have_text(site.NASTY)
    assert not review.locator("#stage img, #stage script").count()
    assert get_labels(job) == {}


def test_an_audit_gives_precision(review, job):
    review.get_by_role("button", name="Audit").click()
    first = shown(review)
    assert press(review, "s") == first
    for key in "yyyn":
        press(review, key)
    expect(review.locator(".precision")).to_have_text("75%")
    assert (len(get_labels(job, AUDIT)), get_labels(job)) == (4, {})


def test_labels_are_imported_and_the_curve_is_live(review, job):
    sheet = f"url,label\n{site.CARS[0]},1\n".encode()
    review.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": sheet})
    expect(review.locator("#notice")).to_contain_text("1 on topic, 0 off topic")
    with job.transaction():
        job.set_metadata("threshold", 0)
    expect(review.locator("#harvest")).to_contain_text(f"{len(list(read_pages(job)))} judged")


def test_an_answer_that_was_not_saved_says_so(tab, server, job):
    # Before the page loads: a route added to an open page can miss its next request.
    tab.route("**/label", lambda route: route.abort())
    tab.goto(server.address)
    first = shown(tab)
    assert press(tab, "y") == first
    expect(tab.locator("#notice")).to_contain_text("does not answer")
    assert get_labels(job) == {}


def test_both_pages_fit_a_phone_and_the_report_loads_nothing(review, job, tmp_path):
    overflow = "document.documentElement.scrollWidth - innerWidth"
    review.set_viewport_size({"width": 360, "height": 700})
    assert review.evaluate(overflow) <= 0
    report, requests = tmp_path / "report.html", []
    report.write_text(render_report(job), "utf-8")
    review.goto("about:blank")
    review.on("request", lambda request: requests.append(request.url))
    review.goto(report.as_uri())
    assert review.evaluate(overflow) <= 0
    assert requests == [report.as_uri()]
