import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class ChatServer(ThreadingHTTPServer):
    """Plays a language model, directly at `url` or as a proxy.

    `reply(prompt)` gives the reply's text, or a status, a JSON body and perhaps headers.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.reply = lambda prompt: "Yes." if "Title: Bird" in prompt else "No."
        self.requests = []  # path, headers and body
        self.closed = threading.Event()

    def handle_error(self, request, client_address):
        pass

    def prompts(self):
        return [body["messages"][-1]["content"] for _, _, body in self.requests]

    def pages(self):
        """The first URL of each question, or None."""
        return [(url := re.search(r"https?://\S+", one)) and url[0] for one in self.prompts()]

    def hang(self, prompt=None):
        self.closed.wait()
        return ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, request))
        reply = self.server.reply(request["messages"][-1]["content"])
        if isinstance(reply, str):
            reply = 200, {"model": "tutor-1", "choices": [{"message": {"content": reply}}]}
        status, body, headers = (*reply, {})[:3]
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def chat():
    server = ChatServer()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.closed.set()
    server.shutdown()
    server.server_close()
