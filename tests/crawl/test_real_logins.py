"""Private wikis, signed in to with curl."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.pages import prose
from tests.support.wikis import dokuwiki, mediawiki, requested

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")]
NAMES = ("Heron", "Finch", "Warbler")
LINKS = " ".join(f"[[{name}]]" for name in NAMES)
ARTICLES = {name: f"{prose(name, words=300)} {LINKS}" for name in NAMES}
PASSWORD = "only-for-this-test"


@pytest.fixture
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


def curl(cli, url, **form):
    fields = [f"{name}={value}" for name, value in form.items()]
    words = ["curl", "-s", "--noproxy", "*", "-b", "cookies.txt", "-c", "cookies.txt", url]
    words += [word for field in fields for word in ("--data-urlencode", field)]
    return subprocess.check_output(words, cwd=cli.folder, text=True)


def check_signed_in_crawl(cli, site, seed):
    cli.without_proxy()
    limits = ("--scope", "site", "--max-pages", 25, "--strategy", "breadth-first")
    output = cli.crawl(seed, *limits, "--cookies", "cookies.txt")
    texts = "".join(record["text"] for record in cli.records())
    assert all(prose(name, words=300) in texts for name in NAMES)
    output += cli.run("refresh", cli.job, "--all", "--cookies", "cookies.txt")
    assert "0 gone" in output and "Errors:" not in output and "JavaScript" not in output
    assert not [path for path in requested(site) if re.search("(?i)logout|=delete|sectok=.", path)]
    assert prose(NAMES[0]) in curl(cli, seed)  # still signed in

    signed_out = cli.start("refresh", cli.job, "--all", "--sign-out").communicate(timeout=180)
    assert "demand to log in" in "".join(signed_out)
    cli.run("export", cli.job, "-o", "out.jsonl")
    texts = "".join(record["text"] for record in cli.records())
    assert all(prose(name, words=300) in texts for name in NAMES)
    cli.run("export", cli.job, "-o", "out.warc")
    kept = output.encode() + (cli.folder / "out.warc").read_bytes()
    kept += b"".join(path.read_bytes() for path in Path(cli.job).iterdir() if path.is_file())
    secrets = re.findall(rb"\t(\S{24,})\n", (cli.folder / "cookies.txt").read_bytes())
    assert secrets and not [secret for secret in secrets if secret in kept]


def test_a_private_mediawiki(cli, site):
    with mediawiki(site, ARTICLES, "$wgGroupPermissions['*']['read'] = false;") as url:
        api = f"{url}/api.php?format=json&action="
        tokens = json.loads(curl(cli, f"{api}query&meta=tokens&type=login"))["query"]["tokens"]
        login = {"username": "Keeper", "password": PASSWORD, "loginreturnurl": url}
        assert "PASS" in curl(cli, f"{api}clientlogin", **login, **tokens)
        check_signed_in_crawl(cli, site, f"{url}/index.php?title=Heron")


def test_a_private_dokuwiki(cli, site):
    hashed = subprocess.check_output(["openssl", "passwd", "-1", PASSWORD], text=True).strip()
    (site / "users.auth.php").write_text(f"keeper:{hashed}:Keeper:keeper@a.test:user\n")
    (site / "acl.auth.php").write_text("*\t@ALL\t0\n*\t@user\t16\n")
    with dokuwiki(site, ARTICLES, "$conf['useacl'] = 1;") as url:
        curl(cli, f"{url}/doku.php", do="login", u="keeper", p=PASSWORD)
        check_signed_in_crawl(cli, site, f"{url}/doku.php?id=heron")
