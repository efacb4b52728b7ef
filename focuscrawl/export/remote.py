"""A file in an object store or on another machine, through fsspec."""

import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from focuscrawl.engine.monitor import WorkMonitor
from focuscrawl.errors import FocusCrawlError, missing_extra
from focuscrawl.files import scratch_file

# Each with its extra. fsspec knows more, such as memory:// and http://, which would keep nothing.
SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"} | dict.fromkeys(
    ("az", "abfs", "abfss", "oss", "oci", "hdfs", "webhdfs", "sftp", "ssh", "ftp", "smb"), "fsspec"
)
_CREDENTIALS = re.compile(r"(?<=://)([^/:@]*):(.*)@", re.S)


class RemoteFile:
    """It is written on this machine first, so that only a whole file is uploaded."""

    def __init__(self, url: str) -> None:
        self._url, self._scheme = url, url.partition(":")[0]
        found = _CREDENTIALS.search(url)
        self._user, self._password = found.groups() if found else ("", "")
        self.name, query, _ = _CREDENTIALS.sub("", url).partition("?")
        if query or not re.search("://.*/.", self.name):
            raise FocusCrawlError(
                f"Write -o as {self._scheme}://BUCKET/FILE or {self._scheme}://HOST/FILE, with no"
                " parameters: endpoints and keys come from the environment."
            )

    def check(self) -> None:
        """Only a write shows that the credentials allow one, so write an empty file beside it."""
        with self._filesystem() as (filesystem, path), tempfile.NamedTemporaryFile() as empty:
            if filesystem.isdir(path):
                raise FocusCrawlError(f"Cannot write {self.name}: it is a folder. Name a file.")
            probe = f"{path.rpartition('/')[0]}/.focuscrawl-check-{secrets.token_hex(4)}"
            filesystem.put_file(empty.name, probe)
            with suppress(OSError):
                filesystem.rm_file(probe)

    @contextmanager
    def open(self, notify: Callable[[str], None]) -> Iterator[BinaryIO]:
        with scratch_file(Path(tempfile.gettempdir(), "upload")) as scratch:
            scratch.chmod(0o600)
            with scratch.open("wb") as file:
                yield file
            with self._filesystem() as (filesystem, path):
                filesystem.put_file(str(scratch), path, callback=_upload_progress(scratch, notify))

    @contextmanager
    def _filesystem(self) -> Iterator[tuple[Any, str]]:
        extra = SCHEMES[self._scheme]
        try:
            import fsspec
        except ImportError:
            raise missing_extra(f"-o {self._scheme}://", extra) from None
        try:
            if extra == "s3" and self._password:  # as Scrapy's feeds take them
                keys = {"key": unquote(self._user), "secret": unquote(self._password)}
                yield fsspec.url_to_fs(self.name, **keys)
            else:
                yield fsspec.url_to_fs(self._url)
        except FocusCrawlError:
            raise
        except ImportError as error:
            if extra != "fsspec":
                raise missing_extra(f"-o {self._scheme}://", extra) from None
            raise FocusCrawlError(f"Cannot write {self.name}. {error}.") from None
        except Exception as error:  # Each store's library has exceptions of its own.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            for secret in filter(None, (self._password, unquote(self._password))):
                cause = cause.replace(secret, "***")
            raise FocusCrawlError(
                f"Cannot write {self.name} ({cause}). Check the name, credentials and server."
            ) from None


def _upload_progress(file: Path, notify: Callable[[str], None]) -> Any:
    from fsspec.callbacks import Callback

    monitor, size = WorkMonitor(notify), file.stat().st_size

    def report(_: int | None, sent: int) -> None:
        monitor.report("Uploading MB", sent // 10**6, size // 10**6)

    return Callback(hooks={"report": report})
