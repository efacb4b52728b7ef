import pytest

from focuscrawl.text.language import identify, wanted_language

TEXTS = {
    "en": "The birds of the marsh are counted each spring, and they have been for many years.",
    "el": "Το ηφαίστειο της Νισύρου είναι ενεργό (active volcano).",
    "tr": "Göçmen kuşlar her yıl ilkbaharda bu göle gelir ve sonbahara kadar burada kalır.",
    "de": "Die Vögel des Moores werden jedes Frühjahr gezählt, und das schon seit vielen Jahren.",
    "fa": "پرندگان مهاجر هر سال در بهار به این دریاچه می‌آیند و تا پاییز در آنجا می‌مانند.",
    "uk": "Перелітні птахи щороку навесні прилітають на це озеро і залишаються тут до осені.",
    "zh": "候鸟每年春天来到这个湖泊。",
    "ja": "渡り鳥は毎年春にこの湖に来ます。",
}


@pytest.mark.parametrize("language", TEXTS)
def test_identifies(language):
    assert identify(TEXTS[language]) == language


@pytest.mark.parametrize("language", TEXTS)
def test_text_overrules_a_template_s_declaration(language):
    assert identify(TEXTS[language] * 3, hint="fr") == language


def test_a_table_of_figures_keeps_the_declared_language():
    table = " ".join(f"{year} km {year * 7} total {year * 13} via" for year in range(1990, 2020))
    assert identify(table, hint="de") == "de"


def test_too_little_text_takes_the_hint_or_is_unknown():
    assert identify("Menu", hint="pt-BR") == "pt"
    assert identify("Menu") == identify("12 34") == identify("", hint="\0?") == "und"


def mixed(language, paragraphs):
    """Ten paragraphs, of which the first few are translated."""
    return "\n\n".join(
        " ".join([TEXTS[language if n < paragraphs else "en"]] * 3) for n in range(10)
    )


def test_a_half_translated_text_is_not_called_english():
    assert identify(mixed("fa", 3)) == "fa"
    assert identify(mixed("de", 3), hint="de") == "de"
    assert identify(mixed("fa", 1)) == identify(mixed("de", 1), hint="de") == "en"


@pytest.mark.parametrize("language", ["fa", "de", "tr", "uk"])
def test_a_substantial_part_in_a_wanted_language_counts(language):
    assert wanted_language(mixed(language, 3), "en", ["fr", language]) == language
    assert wanted_language(mixed(language, 5), language, ["en"]) == "en"
    assert wanted_language(mixed(language, 1), "en", [language]) == "en"
    assert wanted_language(mixed(language, 5), "en", ["nl", "ar", "ru"]) == "en"
