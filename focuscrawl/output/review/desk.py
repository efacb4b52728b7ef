"""What one review keeps between requests, each of which opens the job for itself."""

import threading
import time
from dataclasses import dataclass

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.store import Job, open_job
from focuscrawl.output.judges import Judges
from focuscrawl.output.review.questions import Questions
from focuscrawl.steering.retrain import retrain

# While a crawl goes on learning, its models are read again this often.
_JUDGES_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Retraining:
    running: bool = False
    message: str = ""
    failed: bool = False


class Desk:
    def __init__(self, location: str) -> None:
        self._location = location
        # Held while the questions or the judges are in use.
        self.lock = threading.Lock()
        self.questions = Questions()
        self.retraining = Retraining()
        self._judges: tuple[object, int, float, Judges] | None = None

    def open(self) -> Job:
        return open_job(self._location)

    def judges(self, job: Job) -> Judges:
        basis, fetched = job.fact("basis"), job.counters.read()["fetched"]
        if self._judges:
            old_basis, old_fetched, read_at, judges = self._judges
            recent = time.monotonic() - read_at < _JUDGES_SECONDS
            if basis == old_basis and (fetched == old_fetched or recent):
                return judges
        self._judges = (basis, fetched, time.monotonic(), Judges(job))
        return self._judges[-1]

    def start_retraining(self) -> None:
        """In the background, as a large job takes minutes."""
        if not self.retraining.running:
            self.retraining = Retraining(True, "Training a new model…")
            threading.Thread(target=self._retrain, daemon=True).start()

    def _retrain(self) -> None:
        def tell(done: int, total: int) -> None:
            self.retraining = Retraining(True, f"Judging the pages again: {done:,} of {total:,}…")

        outcome = Retraining(False, "Retraining failed; the terminal says why.", failed=True)
        try:
            outcome = Retraining(False, retrain(self._location, tell).message)
        except FocusCrawlError as error:
            outcome = Retraining(False, str(error), failed=True)
        finally:
            self.retraining = outcome
