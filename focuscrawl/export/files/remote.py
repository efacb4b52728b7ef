"""A file in an object store or on another machine."""

import os
import re
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from focuscrawl.engine.monitor import WorkMonitor
from focuscrawl.errors import FocusCrawlError, missing_extra
from focuscrawl.export.files.ftp import FtpStore
from focuscrawl.export.files.remote_store import Report, Store
from focuscrawl.files import scratch_file

# Each with its extra. fsspec knows more, such as memory:// and http://, which would keep nothing.
SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "ftp": ""}
SCHEMES |= {"sftp": "sftp", "ssh": "sftp"} | dict.fromkeys(
    ("az", "abfs", "abfss", "oss", "oci", "hdfs", "webhdfs", "smb"), "fsspec"
)
_CREDENTIALS = re.compile(r"(?<=://)([^/:]*):(.*)@", re.S)
# In other schemes a name before "@" is a container or a bucket.
_WITH_LOGIN = ("ftp", "sftp", "ssh", "smb")
_USER = re.compile(r"(?<=://)([^/]*)()@")


class RemoteFile:
    """It is written on this machine first, and takes the place of an earlier one when it is whole.

    Call `check` before `open`.
    """

    def __init__(self, url: str) -> None:
        self._url, self._scheme = url, url.partition(":")[0]
        has_login = self._scheme in _WITH_LOGIN
        found = _CREDENTIALS.search(url) or (_USER.search(url) if has_login else None)
        user, self._typed_password = found.groups() if found else ("", "")
        self._user, self._password = unquote(user), unquote(self._typed_password)
        if has_login and user and not self._password:
            self._password = os.environ.get("FOCUS_SINK_PASSWORD", "")
        self.name, query, _ = (url.replace(found[0], "", 1) if found else url).partition("?")
        if query or not re.search("://.*/.", self.name):
            raise FocusCrawlError(
                f"Write -o as {self._scheme}://BUCKET/FILE or {self._scheme}://HOST/FILE, with no"
                " parameters: endpoints and keys come from the environment."
            )
        self._can_rename = True

    def check(self) -> None:
        """Only a write shows that the credentials allow one. They need allow nothing else."""
        with self._store() as store, tempfile.NamedTemporaryFile() as empty:
            is_folder = False
            with suppress(Exception):  # Each library refuses a listing in its own way.
                is_folder = store.is_folder(store.path)
            if is_folder:
                raise FocusCrawlError(f"Cannot write {self.name}: it is a folder. Name a file.")
            if store.confirms_write_access():
                return
            probe, renamed = _part_name(store.path), _part_name(store.path)
            store.put(Path(empty.name), probe)
            if not store.has_atomic_uploads:
                try:
                    store.rename(probe, renamed)
                    probe = renamed
                except OSError:
                    self._can_rename = False
            with suppress(Exception):
                store.remove(probe)
            if not self._can_rename and _size(store):
                raise FocusCrawlError(
                    f"{self.name} exists, and this account may not rename files, so a broken"
                    " upload would destroy it. Name a new file, or allow renaming."
                )

    def may_hold_data(self) -> bool:
        """True also if the credentials cannot tell."""
        with self._store() as store, suppress(Exception):
            return bool(store.size(store.path))
        return True

    @contextmanager
    def open(self, notify: Callable[[str], None]) -> Iterator[BinaryIO]:
        with scratch_file(Path(tempfile.gettempdir(), "upload")) as scratch:
            scratch.chmod(0o600)
            with scratch.open("wb") as file:
                yield file
            monitor, total = WorkMonitor(notify), scratch.stat().st_size // 10**6
            self._upload(scratch, lambda sent: monitor.report("Uploading MB", sent // 10**6, total))

    def _upload(self, file: Path, report: Report) -> None:
        with self._store() as store:
            if store.has_atomic_uploads:
                store.put(file, store.path, report)
                return
            part = _part_name(store.path) if self._can_rename else store.path
            try:
                store.put(file, part, report)
            except BaseException:
                # The first connection may be what broke.
                with suppress(Exception), closing(self._connect()) as again:
                    again.remove(part)
                raise
            if part != store.path:
                _replace(store, part)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        try:
            with closing(self._connect()) as store:
                yield store
        except FocusCrawlError:
            raise
        except ImportError as error:
            extra = SCHEMES[self._scheme]
            if extra != "fsspec" or error.name == "fsspec":
                raise missing_extra(f"-o {self._scheme}://", extra) from None
            raise FocusCrawlError(f"Cannot write {self.name}. {error}.") from None
        except Exception as error:  # Each store's library has exceptions of its own.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            for secret in filter(None, (self._typed_password, self._password)):
                cause = cause.replace(secret, "***")
            left = "" if self._can_rename else " Part of the file may be left there."
            raise FocusCrawlError(
                f"Cannot write {self.name} ({cause}).{left} Check the name, credentials and server."
            ) from None

    def _connect(self) -> Store:
        extra, user, password = SCHEMES[self._scheme], self._user, self._password
        if self._scheme == "ftp":
            return FtpStore(self.name, user, password)
        if extra == "sftp":
            from focuscrawl.export.files.sftp import SftpStore

            return SftpStore(self.name, user, password)
        from focuscrawl.export.files.filesystem import FsspecStore, S3Store

        if extra == "s3":  # Keys may be in the URL, as Scrapy's feeds take them.
            return S3Store(self.name, **({"key": user, "secret": password} if password else {}))
        if self._scheme == "smb" and user:
            return FsspecStore(self.name, username=user, password=password)
        return FsspecStore(self._url)


def _part_name(path: str) -> str:
    """Not a hidden one, which some FTP servers refuse."""
    return f"{path.rpartition('/')[0]}/focuscrawl-{secrets.token_hex(4)}.part"


def _size(store: Store) -> int | None:
    with suppress(OSError):
        return store.size(store.path)
    return None


def _replace(store: Store, part: str) -> None:
    try:
        store.rename(part, store.path)
    except OSError:
        if _size(store) is None:
            raise
        # This server does not rename over a file.
        earlier = _part_name(store.path)
        store.rename(store.path, earlier)
        try:
            store.rename(part, store.path)
        except OSError:
            store.rename(earlier, store.path)
            raise
        with suppress(OSError):
            store.remove(earlier)
