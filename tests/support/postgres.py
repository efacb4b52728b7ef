"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

PASSWORD = "s3cret-word"


def find_programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="focuscrawl-postgres-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run("initdb", "-U", "crawler", "-A", "md5", "--pwfile=password", "-E", "UTF8", "-N")
        self.start()

    def url(self, job):
        return f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self._port}/postgres?job={job}"

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *words):
        command = [self._programs / program, "-D", "data", *words]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, capture_output=True)
