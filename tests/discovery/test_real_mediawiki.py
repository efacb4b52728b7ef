"""Against Debian's packages mediawiki, php-cli and php-sqlite3, on loopback."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import unquote

import pytest

from focuscrawl.cli.main import main
from focuscrawl.discovery.client import Client, EngineError
from focuscrawl.discovery.engines import MediaWiki
from focuscrawl.inputs.seeds import read_seeds

HOME = Path("/usr/share/mediawiki")
ARTICLES = {f"Marsh {n}": f"Here a heron was seen fishing {n} times." for n in range(25)} | {
    "Γλάρος": "Ο γλάρος είναι θαλασσοπούλι.",
    "Granite": "A coarse igneous rock.",
}


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    if not (HOME.is_dir() and shutil.which("php") and "pdo_sqlite" in php("-m")):
        pytest.skip("needs Debian's mediawiki, php-cli and php-sqlite3")
    folder = tmp_path_factory.mktemp("wiki")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    url = f"http://127.0.0.1:{address[1]}"
    environment = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
    php(
        *(HOME / "maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}"),
        *(f"--confpath={folder}", f"--server={url}", "--scriptpath=", "--skins=Vector"),
        *("--pass=only-for-this-test", "Birds", "Keeper"),
        env=environment,
    )
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(f"$wgCacheDirectory = '{folder}'; $wgJobRunRate = 0; $wgPingback = false;\n")
    for title, text in ARTICLES.items():
        (folder / f"{title}.txt").write_text(text, encoding="utf-8")
    php(HOME / "maintenance/importTextFiles.php", *folder.glob("*.txt"), env=environment)
    command = ["php", "-S", url.removeprefix("http://"), "-t", HOME]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(address)
            yield url
        finally:
            server.terminate()


def php(*words, env=None):
    done = subprocess.run(["php", *words], env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(address):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.05)
    pytest.fail("PHP's server did not start")


def test_results_come_from_every_page_of_the_search(wiki):
    assert main(["seeds", "heron, γλάρος", "--mediawiki", wiki, "--delay", "0", "-o", "s.txt"]) == 0
    titles = {unquote(url).rpartition("/")[2].rpartition("=")[2] for url in read_seeds("s.txt")}
    assert titles == {title.replace(" ", "_") for title in ARTICLES} - {"Granite"}


def test_no_match_is_an_empty_list(wiki):
    assert list(MediaWiki(wiki, Client(delay=0)).search("zeppelin")) == [[]]


def test_its_own_maxlag_reply_is_waited_for(wiki):
    class Impatient(Client):
        def get(self, url, parameters, is_busy):
            return super().get(url, parameters | {"maxlag": -2}, is_busy)

    waits = []
    with pytest.raises(EngineError, match="maxlag"):
        list(MediaWiki(wiki, Impatient(delay=0, sleep=waits.append)).search("heron"))
    assert waits == [5, 5, 8]
