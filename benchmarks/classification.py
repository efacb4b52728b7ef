"""Run `focuscrawl train` on ACHE's Ebola pages: python -m benchmarks.classification FOLDER

FOLDER holds ebola.zip, in which row N of index.tsv (URL, label, type) describes the member N.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote_plus
from zipfile import ZipFile

from focuscrawl.cli.main import main as focuscrawl

_LONGEST_NAME = 250


def unpack(archive_path: Path, folder: Path) -> None:
    """Into ACHE's layout: a folder for each label, and each page under its escaped URL."""
    with ZipFile(archive_path) as archive:
        for number, row in enumerate(archive.read("index.tsv").decode().splitlines()):
            url, label, _ = row.split("\t")
            (folder / label).mkdir(exist_ok=True)
            (folder / label / quote_plus(url)[:_LONGEST_NAME]).write_bytes(
                archive.read(str(number))
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    archive = parser.parse_args().folder / "ebola.zip"
    with TemporaryDirectory() as scratch:
        unpack(archive, Path(scratch))
        classes = [f"--{label}={scratch}/{label}" for label in ("positive", "negative")]
        return focuscrawl(["train", *classes, "-o", f"{scratch}/ebola.joblib"])


if __name__ == "__main__":
    sys.exit(main())
