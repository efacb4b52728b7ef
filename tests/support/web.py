"""A made-up web on loopback that logs every request. It forwards nothing."""

import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import urlsplit

TDMREP_PATH = "/.well-known/tdmrep.json"


@dataclass
class Reply:
    """`body` may be text, bytes, or an iterable of bytes, which is streamed until it ends."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def in_turn(*replies):
    """One reply for each request, and the last for ever."""
    left = list(replies)
    return lambda hit: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Hit:
    url: str
    headers: dict  # names in lower case
    at: float

    @property
    def host(self):
        return urlsplit(self.url).netloc


class Web(ThreadingHTTPServer):
    """Serves as a proxy for `.test` hosts, and directly at `self.url`.

    `web[url] = x`, where x is HTML, a Reply, or a function from a Hit to either. Other URLs go
    to `web.fallback(hit)`, and get a 404 if that gives None. A tdmrep.json that has no route gets
    a 404 at once, and is only in `web.every_hit`, not in `web.log`.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, address="127.0.0.1", port=0, tls=None, routes=()):
        super().__init__((address, port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.scheme = "https" if tls else "http"
        self.url = f"{self.scheme}://{address}:{self.server_port}"
        self.routes = dict(routes)
        self.fallback = lambda hit: None
        self.log, self.every_hit = [], []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __setitem__(self, url, reply):
        self.routes[url] = reply

    def close(self):
        if not self.closed.is_set():
            self.closed.set()
            self.shutdown()
            self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def requested(self):
        """Every URL asked for, in order."""
        return [hit.url for hit in self.log]

    def fetched(self):
        """The same without robots.txt."""
        return [url for url in self.requested() if not url.endswith("/robots.txt")]

    def gaps(self, host, hits=None):
        times = [hit.at for hit in hits or self.log if hit.host == host]
        return [later - earlier for earlier, later in pairwise(times)]

    def wait_for(self, pages, timeout=60):
        deadline = time.monotonic() + timeout
        while len(self.fetched()) < pages:
            assert time.monotonic() < deadline, f"only {len(self.fetched())} of {pages} requests"
            time.sleep(0.002)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server
        if web.closed.is_set():
            self.close_connection = True
            return
        # Not self.path, in which leading slashes are collapsed.
        url = self.requestline.split()[1]
        if url.startswith("/"):
            url = f"{web.scheme}://{self.headers['Host']}{url}"
        hit = Hit(url, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        web.every_hit.append(hit)
        if url.endswith(TDMREP_PATH) and url not in web.routes:
            self._send(Reply("not found", 404))
            return
        web.log.append(hit)
        reply = web.routes.get(url, web.fallback)
        reply = reply(hit) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply("not found", 404) if reply is None else Reply(reply)
        web.closed.wait(reply.wait)
        self._send(reply)

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": str(len(body))} if whole else {"Connection": "close"}
        self.send_response(reply.status)
        headers = {"Content-Type": "text/html; charset=utf-8"} | framing | reply.headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if whole else body:
            if self.server.closed.is_set():
                self.close_connection = True
                break
            self.wfile.write(piece)

    def do_CONNECT(self):
        self._send(Reply(status=403, headers={"Connection": "close"}))

    def log_message(self, *arguments):
        pass
