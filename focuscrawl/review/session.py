"""What one review keeps between requests, each of which opens the job for itself."""

import threading
import time
from dataclasses import dataclass

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.store import Job, open_job
from focuscrawl.reports.explainer import ScoreExplainer
from focuscrawl.review.retrain import retrain
from focuscrawl.review.sampling import UncertaintySampler

# While a crawl goes on learning, its models are read again this often.
_EXPLAINER_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Retraining:
    running: bool = False
    message: str = ""
    failed: bool = False


class ReviewSession:
    def __init__(self, location: str) -> None:
        self._location = location
        # Held while the sampler or the explainer are in use.
        self.lock = threading.Lock()
        self.sampler = UncertaintySampler()
        self.retraining = Retraining()
        self._explainer: tuple[object, int, float, ScoreExplainer] | None = None

    def open(self) -> Job:
        return open_job(self._location)

    def explainer(self, job: Job) -> ScoreExplainer:
        evidence_key, fetched = job.metadata("basis"), job.counters.read()["fetched"]
        if self._explainer:
            old_key, old_fetched, read_at, explainer = self._explainer
            recent = time.monotonic() - read_at < _EXPLAINER_SECONDS
            if evidence_key == old_key and (fetched == old_fetched or recent):
                return explainer
        self._explainer = (evidence_key, fetched, time.monotonic(), ScoreExplainer(job))
        return self._explainer[-1]

    def start_retraining(self) -> None:
        """In the background, as a large job takes minutes."""
        if not self.retraining.running:
            self.retraining = Retraining(True, "Training a new model…")
            threading.Thread(target=self._retrain, daemon=True).start()

    def _retrain(self) -> None:
        def notify(done: int, total: int) -> None:
            self.retraining = Retraining(True, f"Scoring the pages again: {done:,} of {total:,}…")

        outcome = Retraining(False, "Retraining failed; the terminal says why.", failed=True)
        try:
            outcome = Retraining(False, retrain(self._location, notify).message)
        except FocusCrawlError as error:
            outcome = Retraining(False, str(error), failed=True)
        finally:
            self.retraining = outcome
