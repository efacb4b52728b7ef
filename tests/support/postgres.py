"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.ports import free_port

PASSWORD = "s3cret-word"


def find_programs():
    on_path = shutil.which("pg_ctl")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="focuscrawl-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        self.port = free_port()
        self._run("initdb", "-U", "crawler", "-A", "md5", "--pwfile=password", "-E", "UTF8", "-N")
        self.start()

    def url(self, job):
        return f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}/postgres?job={job}"

    def start(self):
        # -F: no fsync, with which a restart on a busy disk outlasts a client's retries.
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -F"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *words):
        command = [self._programs / program, "-D", "data", *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)


class PgBouncer:
    """In transaction mode, with two connections to the server that all clients take turns on."""

    def __init__(self, program, postgres):
        self._postgres, self.port = postgres, free_port()
        folder = postgres.folder
        (folder / "users").write_text(f'"crawler" "{PASSWORD}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        command = [program, "-q", "pgbouncer.ini"]
        self._process = subprocess.Popen(command, cwd=folder, user=postgres.user)
        while self._process.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise RuntimeError("pgbouncer did not start")

    def url(self, job):
        return self._postgres.url(job).replace(f":{self._postgres.port}/", f":{self.port}/")

    def close(self):
        self._process.terminate()
        self._process.wait()


@contextmanager
def pooler_before(postgres):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    with closing(PgBouncer(program, postgres)) as pooler:
        yield pooler
