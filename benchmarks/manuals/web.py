"""The manuals as a web of .test hosts. Nothing in a page is changed but its links' targets."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urljoin

from w3lib.encoding import html_to_unicode

from focuscrawl.demo.web import Resource


class Manual(NamedTuple):
    package: str  # in Debian 12
    folder: str  # in /usr/share/doc
    host: str


MANUALS = (
    Manual("python3.11-doc", "python3.11/html", "python.test"),
    Manual("postgresql-doc-15", "postgresql-doc-15/html", "postgres.test"),
    Manual("apache2-doc", "apache2-doc/manual", "apache.test"),
    Manual("python-django-doc", "python-django-doc/html", "django.test"),
    Manual("git-doc", "git-doc", "git.test"),
    Manual("debian-handbook", "debian-handbook/html/en-US", "handbook.test"),
)
_DOCS = "usr/share/doc"
_HREF = re.compile(r"""(?<=\bhref=)(["'])(.*?)\1""", re.IGNORECASE)
_HOST = re.compile(r"^https?://([^/?#]*)", re.IGNORECASE)
# Debian points Django's links at the installed Python manual.
_INSTALLED_PYTHON = f"/{_DOCS}/python3-doc/html/"


def unpack(cache: Path) -> None:
    """Download the packages that `cache` lacks. Nothing is installed, and root is not needed."""
    for manual in MANUALS:
        if (cache / manual.host).is_dir():
            continue
        if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
            raise SystemExit("This needs apt-get and dpkg-deb. Run it on Debian 12 (bookworm).")
        print(f"Downloading {manual.package}...", flush=True)
        cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            command = ["apt-get", "download", "-qq", manual.package]
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if done.returncode:
                raise SystemExit(
                    f"{done.stderr}Cannot get {manual.package}. It is in Debian 12 (bookworm); "
                    "there, run `apt-get update` first."
                )
            subprocess.run(["dpkg-deb", "-x", *Path(scratch).glob("*.deb"), scratch], check=True)
            Path(scratch, _DOCS, manual.folder).rename(cache / manual.host)


class ManualsWeb(Mapping[str, Resource]):
    """Pages by URL, read when they are asked for."""

    def __init__(self, cache: Path) -> None:
        self._files = {
            f"http://{path.relative_to(cache).as_posix()}": path
            for manual in MANUALS
            for path in (cache / manual.host).rglob("*.html")
            if not path.is_symlink()  # these stand in for missing translations
        }

    def __getitem__(self, url: str) -> Resource:
        _, html = html_to_unicode(None, self._files[url].read_bytes())
        return Resource(_HREF.sub(lambda href: href[1] + _target(url, href[2]) + href[1], html))

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, url: object) -> bool:
        return url in self._files


def _target(page: str, href: str) -> str:
    """A folder becomes its index page, and a real host a .test host that has no pages."""
    if href.startswith(_INSTALLED_PYTHON):
        return f"http://python.test/{href.removeprefix(_INSTALLED_PYTHON)}"
    if _HOST.match(href := f"http:{href}" if href.startswith("//") else href):
        return _HOST.sub(lambda host: f"http://{re.sub('[.:@]', '-', host[1])}.test", href)
    path, mark, fragment = href.partition("#")
    if path.endswith(("/", "..")) and ":" not in path:
        return f"{urljoin(page, path)}index.html{mark}{fragment}"
    return href
