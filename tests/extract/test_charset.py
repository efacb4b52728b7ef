import pytest

from focuscrawl.extract.document import extract

TEXTS = {
    "windows-1253": "Άνοιξη: το ηφαίστειο της Νισύρου είναι ένα από τα νεότερα στην Ελλάδα.",
    "iso-8859-9": "Göçmen kuşlar her yıl ilkbaharda bu göle gelir; ışığı ve sıcağı çok sever.",
    "windows-1256": "تصل الطيور المهاجرة إلى هذه البحيرة في الربيع من كل عام.",
    "gbk": "候鸟每年春天来到这个湖泊，它们在这里的芦苇中筑巢。",
    "shift_jis": "渡り鳥は毎年春にこの湖に来ます。そして秋まで滞在しています。",
    "windows-1251": "Перелётные птицы прилетают на это озеро весной и живут там до осени.",
    "windows-1252": "Les oiseaux migrateurs arrivent à l’étang dès le début de l’été.",
}


def text_of(body, label=""):
    return extract("", body, {"content-type": f"text/html; charset={label}"}).text


@pytest.mark.parametrize("charset", TEXTS)
@pytest.mark.parametrize("header", [None, "", "zlib"])
@pytest.mark.parametrize("in_meta", [True, False])
def test_legacy_charsets(charset, header, in_meta):
    meta = f'<meta charset="{charset}">' if in_meta else ""
    body = f"{meta}<p>{TEXTS[charset]}".encode(charset)
    assert text_of(body, charset if header is None else header) == TEXTS[charset]


@pytest.mark.parametrize("charset", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_beats_a_wrong_header(charset):
    assert text_of(f"<html><p>{TEXTS['gbk']}".encode(charset), "iso-8859-1") == TEXTS["gbk"]


def test_one_bad_byte_leaves_utf8_standing():
    assert text_of("<p>ηφαίστειο ".encode() + b"\xff", "utf-8") == "ηφαίστειο \ufffd"


def test_a_query_is_sent_in_the_page_s_charset():
    body = '<a href="/ά?q=ά">x</a>'.encode("cp1253")
    page = extract("http://a.test/", body, {"content-type": "text/html; charset=windows-1253"})
    assert page.links[0].url == "http://a.test/%CE%AC?q=%DC"


@pytest.mark.parametrize("text", ["»»»»» Next", "José, Müller and Núñez", "5 µm at 20 °C, ©"])
def test_a_declared_charset_is_believed(text):
    assert text_of(f"<p>{text}".encode("cp1252"), "iso-8859-1") == text


@pytest.mark.parametrize("label", ["x-user-defined", "hex", "idna"])
def test_odd_charsets_do_not_break_links(label):
    headers = {"content-type": f"text/html; charset={label}"}
    (link,) = extract("http://a.test/", b'<a href="/?q=&#940;">x</a>', headers).links
    assert link.url == "http://a.test/?q=%CE%AC"
