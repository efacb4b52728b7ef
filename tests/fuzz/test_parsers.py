"""Our parsers read damaged files, or refuse them with a message: no traceback and no hang.

FUZZ_SEEDS=5000:9000 tries other inputs than the usual ones.
"""

import math
import os
import traceback

import pytest

from focuscrawl.analysis.page import PageAnalyser
from focuscrawl.errors import FocusCrawlError
from focuscrawl.extract.output.chunks import chunks
from focuscrawl.extract.output.markdown import markdown
from focuscrawl.focus import FocusOptions
from focuscrawl.inputs.labels import read_labels
from focuscrawl.inputs.seeds import stream_seeds
from focuscrawl.job.pages.storage import StoredResponse
from focuscrawl.politeness.robots import Rules, read_rules
from focuscrawl.politeness.tdmrep import is_reserved, read_reservations
from focuscrawl.records import Limits
from focuscrawl.topic.lookup import find_topic
from tests.fuzz import samples
from tests.support.fuzzing import Hang, cpu_limit, damaged
from tests.support.pages import KEYWORDS

pytestmark = pytest.mark.slow

SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:1000").split(":")))
URL = "http://a.test/news/a/caf%C3%A9.html?q=1"
LONG_URL = f"http://a.test/{'a/' * 900}"


@pytest.fixture
def fuzz(tmp_path):
    """`read(data)` returns what it found. An input that breaks it is left in a file."""

    def run(read, examples):
        assert all(read(example.encode()) for example in examples)
        faults, still_read = {}, 0
        for seed in SEEDS:
            data = damaged(examples, seed)
            try:
                with cpu_limit(5):
                    still_read += bool(read(data))
            except FocusCrawlError as refusal:
                assert 0 < len(str(refusal)) < 1000, seed
            except (Exception, Hang) as fault:
                (tmp_path / str(seed)).write_bytes(data)
                frames = traceback.extract_tb(fault.__traceback__)
                last = frames[-2 if isinstance(fault, Hang) else -1]
                faults.setdefault(f"{last.filename}:{last.lineno}", f"{seed}: {fault!r:.200}")
        assert not faults, f"The inputs are in {tmp_path}: {faults}"
        assert still_read > len(SEEDS) / 20, "most inputs never got past the first check"

    return run


@pytest.fixture(scope="module")
def analyse():
    analyser = PageAnalyser(find_topic(None, KEYWORDS, None, ())[0], FocusOptions(), Limits())

    def run(body, headers):
        analysis = analyser.analyse(StoredResponse(URL, body, headers, 200))
        return None if isinstance(analysis, str) else analysis

    return run


def test_robots_txt(fuzz):
    def read(data):
        rules = Rules(read_rules(data))
        assert 0 <= rules.crawl_delay < math.inf
        for url in (URL, LONG_URL):
            rules.allows(url)
            rules.opt_outs(url)
        return rules.size

    fuzz(read, samples.ROBOTS)


def test_tdmrep_json(fuzz):
    def read(data):
        reservations = read_reservations(data) or ""
        is_reserved(reservations, URL)
        return reservations

    fuzz(read, samples.TDMREP)


def test_sitemaps_and_feeds(fuzz, analyse):
    def read(data):
        analysis = analyse(data, {"content-type": "application/xml"})
        return analysis and analysis.targets

    fuzz(read, samples.LISTINGS)


def test_pages_to_text(fuzz, analyse):
    def read(data):
        headers = {"content-type": "text/html" if data.startswith(b"<") else "text/markdown"}
        analysis = analyse(data, headers)
        markdown(URL, data, headers).encode()
        return chunks(URL, data, headers, 20, markdown=len(data) % 2 == 0) or analysis

    fuzz(read, samples.PAGES)


@pytest.mark.parametrize("name", ["seeds.txt", "seeds.csv"])
def test_seed_files(fuzz, tmp_path, name):
    def read(data):
        (tmp_path / name).write_bytes(data)
        return list(stream_seeds(str(tmp_path / name)))

    fuzz(read, samples.SEEDS)


@pytest.mark.parametrize("wanted", [None, "birds"])
def test_label_files(fuzz, tmp_path, wanted):
    def read(data):
        (tmp_path / "labels").write_bytes(data)
        return list(read_labels(tmp_path / "labels", wanted))

    fuzz(read, samples.CLASSES if wanted else samples.LABELS)
