"""An FTP server."""

import ftplib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from focuscrawl.export.files.remote_store import TIMEOUT, Report, Store


class FtpStore(Store):
    def __init__(self, url: str, user: str, password: str) -> None:
        parts = urlsplit(url, allow_fragments=False)
        self.path, self._ftp = parts.path, ftplib.FTP(timeout=TIMEOUT)
        try:
            self._ftp.connect(parts.hostname or "", parts.port or ftplib.FTP_PORT)
            self._ftp.login(user, password)
            self._ftp.voidcmd("TYPE I")  # SIZE needs it
        except BaseException:
            self.close()
            raise

    def is_folder(self, path: str) -> bool:
        with suppress(ftplib.error_perm):
            return bool(self._ftp.cwd(path))
        return False

    def size(self, path: str) -> int | None:
        with suppress(ftplib.error_perm):
            return self._ftp.size(path)
        return None

    def put(self, file: Path, path: str, report: Report = lambda sent: None) -> None:
        for folder in reversed(PurePosixPath(path).parents[:-1]):
            with suppress(ftplib.error_perm):
                self._ftp.mkd(str(folder))
        with file.open("rb") as data, _refusals():
            self._ftp.storbinary(f"STOR {path}", data, 1 << 16, lambda _: report(data.tell()))

    def rename(self, old: str, new: str) -> None:
        with _refusals():
            self._ftp.rename(old, new)

    def remove(self, path: str) -> None:
        with _refusals():
            self._ftp.delete(path)

    def close(self) -> None:
        self._ftp.close()


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ftplib.error_perm as error:
        raise PermissionError(str(error)) from None
