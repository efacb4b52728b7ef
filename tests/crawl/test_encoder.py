from pathlib import Path

import pytest

from tests.support.pages import KEYWORDS, bird_site

SEED = "http://a.test/"


@pytest.fixture
def encoder(hub, encoder_name, cli):
    """A folder that stands for the model; the commands have no Hugging Face cache."""
    folder = cli.folder / "encoder"
    folder.symlink_to(Path(hub.try_to_load_from_cache(encoder_name, "tokenizer.json")).parent)
    return folder


@pytest.mark.parametrize(
    ("topic", "notice"),
    [
        (["--keywords", KEYWORDS], "Encoder: in use"),
        (["--keywords", "ηφαίστειο, λάβα"], "cannot read the topic's script"),
        (["--like-seeds"], "Encoder: not in use. It needs keywords"),
    ],
)
def test_a_crawl_says_whether_the_encoder_is_in_use(web, cli, encoder, topic, notice):
    bird_site(web, "a.test", 1)
    assert notice in cli.crawl(SEED, *topic, "--encoder", encoder, keywords=None)


def test_a_job_whose_encoder_is_gone_fetches_nothing_until_it_is_dropped(web, cli, encoder):
    urls = bird_site(web, "a.test", 3)
    cli.crawl(SEED, "--encoder", encoder, "--max-pages", 1)
    encoder.unlink()
    requests = len(web.log)
    refusal = cli.crawl([], keywords=None, status=1)
    assert "no encoder folder" in refusal and "--encoder off" in refusal
    assert len(web.log) == requests
    assert "Encoder" not in cli.crawl([], "--encoder", "off", keywords=None)
    assert cli.exported() == sorted(urls)
    assert "Encoder" not in cli.crawl([], keywords=None)
