"""An SFTP server whose host key is in OpenSSH's known_hosts."""

import logging
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import paramiko
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from focuscrawl.errors import FocusCrawlError
from focuscrawl.export.files.remote_store import TIMEOUT, Report, Store

_KNOWN_HOSTS = ("/etc/ssh/ssh_known_hosts", "~/.ssh/known_hosts")
_PORT = 22

# It logs a broken connection with a traceback; the error that is raised says the same.
logging.getLogger("paramiko").propagate = False
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class _RefuseUnknownHost(paramiko.MissingHostKeyPolicy):
    def __init__(self, command: str) -> None:
        self._command = command

    def missing_host_key(
        self, client: paramiko.SSHClient, hostname: str, key: paramiko.PKey
    ) -> None:
        raise FocusCrawlError(
            f"The host key of {hostname} ({key.fingerprint}) is not in ~/.ssh/known_hosts, so"
            f" nothing was sent. Connect once with `{self._command}`, and accept the key if it is"
            " that server's."
        )


class SftpStore(Store):
    def __init__(self, url: str, user: str, password: str) -> None:
        parts = urlsplit(url, allow_fragments=False)
        host, port = parts.hostname or "", parts.port or _PORT
        self.path, self._client = parts.path, paramiko.SSHClient()
        self._client.set_missing_host_key_policy(_RefuseUnknownHost(f"sftp -P {port} {host}"))
        name = host if port == _PORT else f"[{host}]:{port}"
        for key in _known_keys(name):
            self._client.get_host_keys().add(name, key.get_name(), key)
        try:
            self._client.connect(
                host, port, user or None, password or None, timeout=TIMEOUT, channel_timeout=TIMEOUT
            )
            transport = self._client.get_transport()
            assert transport
            channel = transport.open_session()
            channel.settimeout(TIMEOUT)
            channel.invoke_subsystem("sftp")
            self._sftp = paramiko.SFTPClient(channel)
        except BaseException as error:
            self.close()
            if isinstance(error, paramiko.BadHostKeyException):
                raise FocusCrawlError(
                    f"The host key of {name} ({error.key.fingerprint}) is not the one in"
                    " known_hosts, so nothing was sent. If the server's key has really changed,"
                    f" run `ssh-keygen -R '{name}'` and connect once with sftp."
                ) from None
            raise

    def is_folder(self, path: str) -> bool:
        with suppress(FileNotFoundError):
            return stat.S_ISDIR(self._sftp.stat(path).st_mode or 0)
        return False

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return int(self._sftp.stat(path).st_size or 0)
        return None

    def put(self, file: Path, path: str, report: Report = lambda sent: None) -> None:
        for folder in reversed(PurePosixPath(path).parents[:-1]):
            with suppress(OSError):
                self._sftp.mkdir(str(folder))
        with file.open("rb") as data, self._sftp.open(path, "wb") as upload:
            with suppress(OSError):  # A private file stays private.
                upload.chmod(stat.S_IMODE(self._sftp.stat(self.path).st_mode or 0o600))
            # Writes that are not waited for are faster, but their errors can go unseen.
            upload.set_pipelined()
            while block := data.read(1 << 15):
                upload.write(block)
                report(data.tell())
        with suppress(PermissionError):
            if (stored := self.size(path)) != file.stat().st_size:
                raise OSError(f"only {stored or 0:,} bytes arrived")

    def rename(self, old: str, new: str) -> None:
        try:
            self._sftp.posix_rename(old, new)
        except OSError:  # It is an extension of OpenSSH's.
            self._sftp.rename(old, new)

    def remove(self, path: str) -> None:
        self._sftp.remove(path)

    def close(self) -> None:
        self._client.close()


def _known_keys(name: str) -> list[paramiko.PKey]:
    """paramiko's own reader fails at a line with a marker, such as @revoked or @cert-authority."""
    lines: list[list[str]] = []
    for path in (Path(one).expanduser() for one in _KNOWN_HOSTS):
        with suppress(FileNotFoundError):
            lines += map(str.split, path.read_text("utf-8-sig", "replace").splitlines())
    revoked = {word for words in lines if words[:1] == ["@revoked"] for word in words[3:4]}
    keys = []
    for words in lines:
        if len(words) >= 3 and words[0][0] not in "#@" and words[2] not in revoked:
            with suppress(InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
                entry = HostKeyEntry.from_line(" ".join(words))
                if entry and any(_is_named(name, known) for known in entry.hostnames):
                    keys.append(entry.key)
    return keys


def _is_named(name: str, known: str) -> bool:
    is_hashed = known.startswith("|1|")
    return bool(known == (paramiko.HostKeys.hash_host(name, known) if is_hashed else name))
