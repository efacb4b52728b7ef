"""One suite for both back ends: the engine is driven against a made-up web, with no network."""

import random
import time
from collections import Counter

import pytest

from focuscrawl.analysis.page import PageAnalyser
from focuscrawl.config.policy import Policy
from focuscrawl.engine.startup.plan import prepare
from focuscrawl.engine.tasks import FetchResult
from focuscrawl.focus import FocusOptions
from focuscrawl.job.frontier.url_record import State, key_number
from focuscrawl.job.pages.corpus import read_pages
from focuscrawl.job.pages.storage import StoredResponse
from focuscrawl.job.store import open_job
from focuscrawl.records import Fault, FetchFailure, FetchResponse, Limits
from focuscrawl.runner import start_engine
from tests.support.engines import assert_consistent
from tests.support.pages import KEYWORDS, bird_page

PATIENT = Policy(backoff=(0,) * 50, retries=50)


@pytest.fixture
def job(any_job):
    with open_job(any_job, create=True) as opened:
        yield opened


def add(job, **priorities):
    with job.transaction():
        entries = []
        for name, priority in priorities.items():
            url = f"http://{name[0]}.test/{name}"
            entries.append(job.frontier.create(url, key_number(url), 1))
            entries[-1].priority = priority
        job.frontier.save(entries)


def test_the_best_ready_origin_follows_priorities_and_snoozes(job):
    add(job, a1=0.2, a2=0.9, b1=0.5)
    with job.transaction():
        first = job.origins.best_ready(set())
        assert job.frontier.get(first.best_url).url == "http://a.test/a2"
        assert job.origins.best_ready({first.id}).host == "b.test"
        first.snooze(100)
        job.origins.save(first)
        job.origins.wake(99)
        assert job.origins.best_ready(set()).host == "b.test"
        job.origins.wake(100)
        assert job.origins.best_ready(set()).host == "a.test"
        (top,) = job.frontier.best(1)
        top.pruned = True
        job.frontier.save([top])
        assert job.origins.best_ready(set()).host == "b.test"
    assert job.frontier.find("http://a.test/a2/index.html").state is State.PRUNED


def test_sweeps_go_round_every_open_url(job):
    add(job, **{f"a{number}": 0 for number in range(25)})
    swept = [entry.id for _ in range(4) for entry in job.frontier.sweep(10)]
    assert swept == [*range(1, 26), *range(1, 11)]


def test_metadata_keeps_its_stored_names_and_json(job):
    assert (job.metadata.evidence_key, job.metadata.snapshot) == ([], b"")
    with job.transaction():
        job.metadata.evidence_key, job.metadata.snapshot = None, b"\xff"
        job.metadata.sink("out").options = {"all": True}
        job.metadata.delivery("birds").ids = b"1"
    assert job.metadata.evidence_key is None
    assert dict(job.database.query("SELECT name, value FROM facts")) == {
        "basis": b"null",
        "snapshot": b"\xff",
        "sink:out": b'{"all": true}',
        "delivered:birds:ids": b"1",
    }


def test_metadata_that_is_not_stored_is_not_kept(job):
    job.metadata.seed_files.append("lost")
    assert job.metadata.seed_files == []
    with pytest.raises(AttributeError, match="treshold"):
        job.metadata.treshold = 1


def test_a_failed_transaction_leaves_nothing(job):
    with pytest.raises(ZeroDivisionError), job.transaction():
        job.frontier.save([job.frontier.create("http://a.test/", 1, 0)])
        job.metadata.threshold = 1 / 0
    add(job, a1=1)
    assert len(job.frontier.best(9)) == 1
    assert_consistent(job)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_to_leases_no_page_is_lost_or_stored_twice(any_job, seed):
    chance = random.Random(seed)
    urls = [f"http://host{number % 5}.test/p{number}" for number in range(40)]
    links = {url: [urls[(n + 1) % 40], *chance.sample(urls, 3)] for n, url in enumerate(urls)}
    moves = {
        url: (url + "/" if n % 2 else url + "-new") for n, url in enumerate(urls) if n % 7 == 3
    }
    links |= {target: links[source] for source, target in moves.items()}
    given = {"keywords": KEYWORDS, "seeds": urls[0], "job": any_job, "delay": 0, "wordnet": "off"}
    troubles = [
        FetchResponse(503),
        *(FetchFailure(f, "x") for f in (Fault.RESPONSE, Fault.CANCELLED)),
    ]

    def start():
        engine = start_engine(*prepare(given, PATIENT))
        return engine, PageAnalyser(engine.plan.topic, FocusOptions(), Limits())

    def fetch(lease):
        url, outcome, analysis = lease.url, FetchResponse(404), None
        if chance.random() < 0.2:
            outcome = chance.choice(troubles)
        elif url in moves:
            outcome = FetchResponse(301, {"location": moves[url]})
        elif url in links:
            response = StoredResponse(url, bird_page(url, *links[url]).encode(), {}, 200)
            outcome, analysis = FetchResponse(200), analyser.analyse(response)
        return FetchResult(lease, outcome, time.time(), analysis)

    (engine, analyser), held, stored = start(), [], Counter()
    for _ in range(2000):
        chance.shuffle(held)
        done = [held.pop() for _ in range(chance.randint(0, len(held)))]
        results = list(map(fetch, done))
        step = engine.step(results + results[:1])
        held += [task.lease for task in step.tasks]
        stored.update(page.url for page in step.pages.values())
        assert_consistent(engine.job)
        if step.stop:
            break
        if chance.random() < 0.05:
            with engine.job.transaction():
                engine.job.leases.keep_only(set())
            engine.job.close()
            (engine, analyser), held = start(), []
    assert step.stop.reason == "finished" and not held
    assert sorted(page.url for page in read_pages(engine.job)) == sorted(
        links.keys() - moves.keys()
    )
    assert set(stored.values()) == {1}
    engine.job.close()
