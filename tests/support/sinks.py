"""Real servers to export to, on loopback. Their programs must be on the PATH."""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.postgres import PASSWORD


def _program(name, package):
    if not (found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")):
        pytest.skip(f"{name} is not on the PATH; the package {package} has it")
    return Path(found)


def _free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def request(port, method, path, body=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, data, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()


@contextmanager
def _running(command, folder, is_ready, **popen):
    log = Path(folder, "output")
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **popen)
    try:
        deadline = time.monotonic() + 900
        while True:
            with suppress(OSError):
                if is_ready():
                    break
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.5)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def _file_server(command, port, largest_file):
    """Its writes fail past that size, as on a full disk."""
    limited = ["sh", "-c", f'trap "" XFSZ; exec prlimit --fsize={largest_file} "$@"', "-", *command]

    def is_ready():
        with socket.create_connection(("127.0.0.1", port)):
            return True

    with tempfile.TemporaryDirectory() as folder, _running(limited, folder, is_ready):
        yield port


def vsftpd(folder, password, largest_file, **settings):
    """Yields its port. The user is "ftp", and paths are this machine's."""
    program, (port,) = _program("vsftpd", "vsftpd"), _free_ports(1)
    (folder / "passwords").write_text(f"{password}\n")
    enabled = "listen run_as_launching_user anonymous_enable secure_email_list_enable write_enable"
    enabled += " anon_upload_enable anon_mkdir_write_enable anon_other_write_enable"
    settings = dict.fromkeys(enabled.split(), "YES") | settings
    settings |= {"listen_address": "127.0.0.1", "listen_port": port, "delay_failed_login": 0}
    settings |= {"email_password_file": folder / "passwords", "anon_world_readable_only": "NO"}
    config = folder / "vsftpd.conf"
    config.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    return _file_server([program, config], port, largest_file)


def sshd(keys, largest_file):
    """Yields its port. It leaves two host keys in that folder, and the client's `id_ed25519`."""
    program, (port,) = _program("sshd", "openssh-server"), _free_ports(1)
    for name in ("ed25519", "ecdsa", "id_ed25519"):
        kind = name.removeprefix("id_")
        subprocess.run(["ssh-keygen", "-qN", "", "-t", kind, "-f", keys / name], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    (keys / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {keys}/ed25519\nHostKey {keys}/ecdsa\n"
        f"AuthorizedKeysFile {keys}/id_ed25519.pub\nStrictModes no\nPidFile none\n"
        "PasswordAuthentication no\nSubsystem sftp internal-sftp\n"
    )
    return _file_server([program, "-Def", keys / "sshd_config"], port, largest_file)


@contextmanager
def seaweedfs():
    """Yields the environment of an S3 client. The key "writer" has no rights of its own."""
    weed = _program("weed", "seaweedfs")
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    keys = {"AWS_ACCESS_KEY_ID": "crawler", "AWS_SECRET_ACCESS_KEY": PASSWORD}
    with tempfile.TemporaryDirectory() as folder:
        command = [weed, "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
        command += ["-volume.minFreeSpace=10MiB", "-s3.port.iceberg=0"]
        command += [f"-{part}.localSocket={folder}/{part}.sock" for part in ("filer", "s3")]
        command += [f"-{name}={port}" for name, port in ports.items()]
        rights = {"crawler": ["Admin"], "writer": []}
        users = [
            {
                "name": name,
                "credentials": [{"accessKey": name, "secretKey": PASSWORD}],
                "actions": allowed,
            }
            for name, allowed in rights.items()
        ]
        Path(folder, "s3.json").write_text(json.dumps({"identities": users}))
        command += [f"-s3.config={folder}/s3.json"]

        def is_ready():
            return request(ports["s3.port"], "GET", "/healthz")[0] == 200

        with _running(command, folder, is_ready, env={}):
            yield keys | {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
                "AWS_EC2_METADATA_DISABLED": "true",
            }


@contextmanager
def opensearch():
    """Yields its port."""
    program = _program("opensearch", "opensearch")
    port, transport = _free_ports(2)
    settings = {
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": transport,
        "discovery.type": "single-node",
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # It writes to its own home, so it runs from a copy.
        shutil.copytree(program.resolve().parents[1], folder, dirs_exist_ok=True)
        config = folder / "config"
        (folder / "plugins").mkdir(exist_ok=True)
        (config / "opensearch.yml").write_text(json.dumps(settings))
        (config / "jvm.options").write_text(
            "-Xms384m\n-Xmx384m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n"
            "-javaagent:agent/opensearch-agent.jar\n"
            "--add-opens=java.base/java.nio=ALL-UNNAMED\n"
        )
        for path in [folder, *folder.rglob("*")] if user else ():
            shutil.chown(path, user)
        environment = {"PATH": os.environ["PATH"], "OPENSEARCH_TMPDIR": name}
        if (java := program.parents[1] / "lib" / "jvm").is_dir():
            environment["OPENSEARCH_JAVA_HOME"] = str(java)

        def is_ready():
            return request(port, "GET", "/_cluster/health?wait_for_status=yellow")[0] == 200

        with _running(
            [folder / "bin" / "opensearch"], folder, is_ready, env=environment, user=user
        ):
            yield port


class BulkRelay(ThreadingHTTPServer):
    """Stands before a search server: asks for a login, and loses replies or refuses items."""

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.upstream = port
        self.refuse = lambda document_id: None  # may return a status for that item
        self.after_bulk = lambda: True  # False loses the reply
        self.hidden = None  # a field that reads do not show, like a vector in Elasticsearch 9.2
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def bulk(self, path, body):
        lines, passed, items = iter(body.splitlines(keepends=True)), b"", []
        for line in lines:
            ((verb, action),) = json.loads(line).items()
            whole = line + (b"" if verb == "delete" else next(lines))
            status = self.refuse(action["_id"])
            items.append(status and {verb: {"status": status, "error": {"type": "said_no"}}})
            passed += b"" if status else whole
        done = json.loads(request(self.upstream, "POST", path, passed)[1]) if passed else {}
        replies = iter(done.get("items", ()))
        return json.dumps({"items": [item or next(replies) for item in items]}).encode()


class _RelayHandler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        login = base64.b64encode(f"crawler:{PASSWORD}".encode()).decode()
        if self.headers.get("Authorization") != f"Basic {login}":
            status, reply = 401, b"Unauthorized"
        elif "_bulk" in self.path:
            status, reply = 200, self.server.bulk(self.path, body)
            if not self.server.after_bulk():
                return
        else:
            status, reply = request(self.server.upstream, self.command, self.path, body)
        if self.server.hidden and "_mget" in self.path:
            found = json.loads(reply)
            for document in found["docs"]:
                document.get("_source", {}).pop(self.server.hidden, None)
            reply = json.dumps(found).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *arguments):
        pass
