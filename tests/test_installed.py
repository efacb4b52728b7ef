import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.commands import CHECKOUT


@pytest.mark.slow
def test_the_wheel_runs_the_demo_and_an_export_outside_the_checkout(cli):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", cli.folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    (wheel,) = cli.folder.glob("*.whl")
    site = cli.folder / "site"
    zipfile.ZipFile(wheel).extractall(site)

    def files(root):
        return {p.relative_to(root) for p in root.rglob("*.*") if "__pycache__" not in p.parts}

    assert files(site / "focuscrawl") - {Path("models/demo.joblib")} == files(
        CHECKOUT / "focuscrawl"
    )
    cli.environment["PYTHONPATH"], cli.fresh = str(site), True
    locate = [sys.executable, "-c", "import focuscrawl; print(focuscrawl.__file__)"]
    found = subprocess.check_output(locate, cwd=cli.folder, env=cli.environment, text=True)
    assert found.startswith(str(site))
    cli.run("demo")
    cli.run("export", "crawls/demo", "-o", "again.jsonl")
    assert cli.exported("again.jsonl") == cli.exported("crawls/demo.jsonl") != []
