"""Uploads to vsftpd and to OpenSSH's sshd."""

import json
import shutil
import stat
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from focuscrawl.export.files.ftp import FtpStore
from tests.support import sinks

pytestmark = pytest.mark.slow
AWKWARD = "p@ss/w:rd%41#?"
ROOM = 20_000  # bytes that a server may write to a file: the job's pages fit, and its chunks do not
TOO_MUCH = ("--chunks", 3)


def names(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def check_replacement(export, job, url, path):
    export(job, "--site=b.test", "-o", url)
    export(job, "-o", url)
    whole = path.read_bytes()
    assert len(json.loads(whole)) == 6
    assert "Cannot write" in export(job, *TOO_MUCH, "-o", url, status=1).err
    assert "left as it was" in export(job, "--site=c.test", "-o", url, status=1).err
    assert path.read_bytes() == whole and names(path.parent) == [path.name]


def test_ftp(job, export, tmp_path, monkeypatch):
    with sinks.vsftpd(tmp_path, AWKWARD, ROOM) as port:
        place = f"@127.0.0.1:{port}{tmp_path}/new/a.json"
        url = f"ftp://%66tp:{quote(AWKWARD, '')}{place}"
        check_replacement(export, job, url, tmp_path / "new" / "a.json")
        told = export(job, "-o", f"ftp://ftp:wr0ng{place}", status=1).err
        assert "530" in told and "wr0ng" not in told

        rename = FtpStore.rename

        def never_over_a_file(self, old, new):  # as servers on Windows do
            if Path(new).exists():
                raise PermissionError("550 Cannot create a file when that file already exists")
            rename(self, old, new)

        monkeypatch.setattr(FtpStore, "rename", never_over_a_file)
        monkeypatch.setenv("FOCUS_SINK_PASSWORD", AWKWARD)
        check_replacement(export, job, f"ftp://ftp{place}", tmp_path / "new" / "a.json")


def test_an_ftp_account_that_may_only_add_files(job, export, tmp_path):
    with sinks.vsftpd(tmp_path, "word", ROOM, anon_other_write_enable="NO") as port:
        url = f"ftp://ftp:word@127.0.0.1:{port}{tmp_path}"
        export(job, "-o", f"{url}/a.json")
        assert "Name a new file" in export(job, "-o", f"{url}/a.json", status=1).err
        assert "Part of the file" in export(job, *TOO_MUCH, "-o", f"{url}/b.json", status=1).err
    assert len(json.loads((tmp_path / "a.json").read_bytes())) == 6


def test_sftp(job, export, tmp_path, monkeypatch):
    pytest.importorskip("paramiko", reason="needs the 'sftp' extra")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    keys, path = tmp_path / ".ssh", tmp_path / "new" / "a.json"
    keys.mkdir()
    with sinks.sshd(keys, ROOM) as port:
        url, host = f"sftp://127.0.0.1:{port}{path}", f"[127.0.0.1]:{port}"
        # The client would rather have the server's other key, of type ed25519.
        right, wrong = ((keys / f"{name}.pub").read_text() for name in ("ecdsa", "id_ed25519"))
        known = keys / "known_hosts"
        assert "is not in ~/.ssh/known_hosts" in export(job, "-o", url, status=1).err
        for lines, told in [
            (f"{host} {wrong}", "is not the one"),
            (f"127.0.0.1 {right}", "is not in"),
            (f"{host} {right}@revoked * {right}", "is not in"),
        ]:
            known.write_text(lines)
            assert told in export(job, "-o", url, status=1).err
        assert not path.parent.exists()

        known.write_text(f"@cert-authority *.test {wrong}a.test,{host} {right}")
        check_replacement(export, job, url, path)
        subprocess.run([shutil.which("ssh-keygen"), "-qHf", known], check=True)
        assert host not in known.read_text()
        path.chmod(0o600)
        export(job, "-o", url)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
