"""Keeping a signed-in job from the machine's other users."""

import stat
from pathlib import Path

from focuscrawl.errors import FocusCrawlError
from focuscrawl.job.db.sqlite import FILE_NAME
from focuscrawl.job.store import Job

_FILES = (f"{FILE_NAME}*", "search-*.sqlite*", "crawl.lock")


def make_private(job: Job) -> None:
    """For good, as its pages stay when it is signed out. PostgreSQL has its own permissions."""
    with job.transaction():
        job.metadata.private = True
    if job.database.shared:
        return
    folder = Path(job.name).resolve()
    # A folder such as /tmp or the working one is not the job's to close.
    is_own = not (folder.stat().st_mode & stat.S_ISVTX or Path.cwd().is_relative_to(folder))
    files = [file for pattern in _FILES for file in folder.glob(pattern)]
    for path in [*files, folder] if is_own else files:
        try:
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
        except FileNotFoundError:
            continue
        except OSError as error:
            raise FocusCrawlError(
                f"A signed-in job must be private, and {path} cannot be made so ({error.strerror})."
                " Copy the job to a folder of your own."
            ) from error
