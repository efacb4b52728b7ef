"""A proxy on loopback that answers from memory and forwards nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread

from focuscrawl.demo.web import Resource

_MISSING = Resource("Not found", content_type="text/plain")
_SIGN_IN = Resource("Members only", content_type="text/plain")


class Proxy(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, pages: Mapping[str, Resource], port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.pages = pages
        self.requested: list[str] = []

    def environment(self) -> dict[str, str]:
        """This process's variables, with ours in place of the user's proxy settings."""
        kept = {name: v for name, v in os.environ.items() if not name.lower().endswith("_proxy")}
        address = f"http://127.0.0.1:{self.server_address[1]}"
        return kept | {"http_proxy": address, "https_proxy": address}

    def handle_error(self, request: object, client_address: object) -> None:
        """A crawl that is interrupted just hangs up."""


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.server.requested.append(self.path)
        document = self.server.pages.get(self.path, _MISSING)
        status = 404 if document is _MISSING else 200
        if document.cookie not in self.headers.get("Cookie", ""):
            status, document = 401, _SIGN_IN
        body = document.body.encode()
        self.send_response(status)
        self.send_header("Content-Type", document.content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """`requested` is the log."""


@contextmanager
def serving(pages: Mapping[str, Resource]) -> Iterator[Proxy]:
    with Proxy(pages) as proxy:
        Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
