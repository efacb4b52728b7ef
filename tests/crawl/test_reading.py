from focuscrawl.job.pages.corpus import Selection, read_pages
from focuscrawl.job.store import open_job
from tests.support.pages import bird_page
from tests.support.web import Reply

TEXTS = {
    "windows-1253": "Το ηφαίστειο της Νισύρου είναι ένα από τα νεότερα της Ελλάδας, και οι "
    "επισκέπτες μπορούν να περπατήσουν μέσα στον κρατήρα του κάθε καλοκαίρι.",
    "iso-8859-9": "İstanbul Boğazı üzerinden her yıl binlerce göçmen kuş geçer ve gözlemciler "
    "sabahın ilk ışığında tepelere çıkıp onları saymak için bütün gün çalışır.",
    "windows-1256": "تهاجر الطيور في فصل الخريف من الشمال إلى الجنوب بحثا عن الدفء والطعام، ثم "
    "تعود في الربيع إلى أعشاشها لتضع البيض وتربي صغارها.",
    "gbk": "每年秋天，成千上万的候鸟从北方飞到南方过冬，到了春天它们又回到原来的地方筑巢，"
    "我们可以在湖边看到很多不同种类的鸟。",
    "shift_jis": "毎年秋になると、たくさんの渡り鳥が北の国から日本へやって来ます。"
    "春にはまた北へ帰って、巣を作り、ひなを育てます。",
}


def test_legacy_charsets_however_they_are_declared(web, cli):
    expected = {}
    for number, (charset, text) in enumerate(TEXTS.items()):
        meta = f'<meta charset="{charset}">'
        ways = {
            "header": (f"; charset={charset}", ""),
            "meta": ("", meta),
            "nowhere": ("", ""),
            "unknown": ("; charset=none", meta),
        }
        for way, (parameter, head) in ways.items():
            url = f"http://site{number}.test/{way}"
            body = f"<html><head>{head}<title>{way}</title></head><body><p>{text} {way}</p>"
            web[url] = Reply(
                body.encode(charset), headers={"Content-Type": f"text/html{parameter}"}
            )
            expected[url] = f"{text} {way}"
    cli.crawl(list(expected), "--threshold", 0)
    with open_job(cli.job) as job:
        texts = {page.url: page.text for page in read_pages(job, Selection(everything=True))}
    assert texts == expected


def test_only_a_quick_meta_refresh_is_a_redirect(web, cli):
    refresh = '<meta http-equiv="Refresh" content="{}; url=/to-{}">'
    heads = {
        "quick": refresh.format(0, "quick"),
        "slow": refresh.format(60, "slow"),
        "noscript": f"<noscript>{refresh.format(0, 'noscript')}</noscript>",
    }
    for name, head in heads.items():
        web[f"http://a.test/{name}"] = bird_page(name, head=head)
        web[f"http://a.test/to-{name}"] = bird_page(f"to {name}")
    cli.crawl([f"http://a.test/{name}" for name in heads])
    assert cli.exported() == [f"http://a.test/{name}" for name in ("noscript", "slow", "to-quick")]
    assert len(web.fetched()) == 4


def test_a_half_translated_page_passes_the_language_filter(cli, web):
    english = "The birds of the marsh are counted each spring, and they have been for many years. "
    german = (
        "Die Vögel des Moores werden jedes Frühjahr gezählt, und das schon seit vielen Jahren. "
    )
    for name, translated in (("half", 3), ("quote", 1)):
        paragraphs = [german * 2] * translated + [english * 2] * (10 - translated)
        web[f"http://a.test/{name}"] = f"<meta charset=utf-8><p>{'<p>'.join(paragraphs)}"
    cli.crawl(
        ["http://a.test/half", "http://a.test/quote"], "--languages", "de", "--threshold", "0"
    )
    assert [(r["url"], r["language"]) for r in cli.records()] == [("http://a.test/half", "de")]
