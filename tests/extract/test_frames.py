import pytest

from focuscrawl.extract.document import extract
from tests.support.pages import prose

OTHER = "http://b.test/"
FRAME, IFRAME = f"<frame src={OTHER}>", f"<iframe src={OTHER}></iframe>"
TRACKER = "<noscript><iframe src=http://c.test/></iframe></noscript>"


def read(markup):
    return extract("http://a.test/", f"<html><title>Birds</title>{markup}".encode())


@pytest.mark.parametrize(
    "markup",
    [
        f"<frameset>{FRAME}<frame src=about:blank></frameset>",
        f"<frameset>{FRAME}<noframes>No frames? <a href=/x>Go on</a></noframes></frameset>",
        f"<body>{TRACKER}<div id=all>{IFRAME}</div><script src=count.js></script>",
        f"<body><object data={OTHER}></object>",
    ],
)
def test_a_page_that_is_one_frame_is_a_redirect(markup):
    assert read(markup).redirect == OTHER


@pytest.mark.parametrize(
    "markup",
    [
        f"<body><h1>Our film</h1>{IFRAME}",
        f"<body><a href=/next><img src=next.png></a>{IFRAME}",
        f"<body><a href={OTHER}><img src=enter.png></a>",
        f"<body><div id=root></div>{IFRAME}<script src=app.js></script>",
        f"<body>{TRACKER}<script src=app.js></script>",
        f"<body><iframe src={OTHER} width=0 height=0></iframe>",
        f"<body><iframe src={OTHER} style='display: none'></iframe>",
        f"<meta name=robots content=nofollow><frameset>{FRAME}</frameset>",
        f"<frameset><frame src=menu>{FRAME}</frameset>",
        "<frameset><frame src=/></frameset>",
    ],
)
def test_other_pages_with_frames_are_not(markup):
    assert read(markup).redirect == ""


def test_a_framesets_notice_is_no_text_but_its_article_is():
    frameset = f"<frameset><frame src=menu>{FRAME}<noframes>{{}}</noframes></frameset>"
    assert read(frameset.format("Your browser does not support frames.")).text == ""
    assert read(frameset.format(prose(0))).text == prose(0)
