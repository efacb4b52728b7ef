"""Driving a job's engine against pages in a dictionary, with no network."""

import time

from focuscrawl.analysis.page import PageAnalyser
from focuscrawl.config.policy import Policy
from focuscrawl.engine.startup.preparing import prepare
from focuscrawl.engine.step import CrawlEngine
from focuscrawl.engine.tasks import FetchResult
from focuscrawl.job.counters import with_prefix
from focuscrawl.job.pages.storage import StoredResponse
from focuscrawl.records import FetchResponse
from tests.support.pages import KEYWORDS


class Worker:
    def __init__(self, job, pages, seeds, policy=Policy(), **options):
        given = {"keywords": KEYWORDS, "seeds": seeds, "job": job, "delay": 0, "wordnet": "off"}
        self.engine = CrawlEngine(*prepare(given | options, policy))
        plan = self.engine.plan
        self._analyser, self._pages = PageAnalyser(plan.topic, plan.focus, plan.limits), pages
        self.held, self.fetched = [], []

    def fetch(self, lease):
        if lease.url not in self._pages:
            return FetchResult(lease, FetchResponse(404), time.time())
        self.fetched.append(lease.url)
        response = StoredResponse(lease.url, self._pages[lease.url].encode(), {}, 200)
        return FetchResult(lease, FetchResponse(200), time.time(), self._analyser.analyse(response))

    def step(self, **options):
        """Answer every request that it holds."""
        results, self.held = list(map(self.fetch, self.held)), []
        step = self.engine.step(results, **options)
        self.held = [task.lease for task in step.tasks]
        return step

    def step_until_it_holds(self, url):
        while url not in [lease.url for lease in self.held]:
            assert not self.step().stop

    def run(self):
        deadline = time.monotonic() + 120
        while not (step := self.step()).stop:
            assert time.monotonic() < deadline
            time.sleep(0 if self.held else min(step.pause, 0.02))
        self.engine.finish()
        return step.stop


def assert_consistent(job):
    query = job.database.query
    by_state = dict(query("SELECT state, count(*) FROM urls GROUP BY state"))
    totals = job.counters.read()
    assert with_prefix(totals, "state:") == by_state
    assert (
        totals["fetched"] == query("SELECT count(*) FROM pages")[0][0] == by_state.get("fetched", 0)
    )
    leased = {row[0] for row in query("SELECT id FROM urls WHERE state = 'leased'")}
    assert leased == {lease.entry for lease in job.leases.all() if lease.entry}
    best = query("SELECT origin, max(priority) FROM urls WHERE state = 'waiting' GROUP BY origin")
    assert dict(best) == dict(query("SELECT id, best FROM origins WHERE best IS NOT NULL"))
