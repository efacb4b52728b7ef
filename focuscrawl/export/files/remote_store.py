"""What an upload needs of a store."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

Report = Callable[[int], None]  # takes the bytes sent so far
TIMEOUT = 30  # seconds of silence


class Store(ABC):
    """One connection. What the account may not do raises `PermissionError`."""

    has_atomic_uploads = False  # as in an object store, where no part of a file ever shows
    path: str  # of the file that the URL names

    def confirms_write_access(self) -> bool:
        """True if it can tell, without making a file, that `path` may be written."""
        return False

    @abstractmethod
    def is_folder(self, path: str) -> bool: ...

    @abstractmethod
    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def put(self, file: Path, path: str, report: Report = lambda sent: None) -> None:
        """It makes the folders that are missing."""

    @abstractmethod
    def rename(self, old: str, new: str) -> None:
        """Some servers raise an `OSError` rather than replace a file."""

    @abstractmethod
    def remove(self, path: str) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
