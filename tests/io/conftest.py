import io
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import pytest

from stream_verify import verify
from tests.evidence import codes
from tests.io.packing import Pipe


@pytest.fixture
def verify_bytes(tmp_path):
    """The verdict is the same from a file, an open file and a pipe."""

    def verify_bytes(content, name="evidence.zip"):
        (tmp_path / name).write_bytes(content)
        results = [verify(tmp_path / name), verify(io.BytesIO(content)), verify(Pipe(content))]
        assert len({(result.exit_code, *codes(result)) for result in results}) == 1
        assert len({result.to_dict().get("fingerprint") for result in results}) == 1
        return results[0]

    return verify_bytes


class Reply(NamedTuple):
    body: bytes = b""
    status: int = 200
    headers: tuple[tuple[str, str], ...] | None = None  # by default, its Content-Length


class _Handler(BaseHTTPRequestHandler):
    """It knows no ranges."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        replies = self.server.replies
        reply = replies.get(self.path) or replies.get(self.path.partition("?")[0], Reply(status=404))
        body, status, headers = reply if isinstance(reply, Reply) else Reply(reply)
        self.send_response(status)
        for header in [("Content-Length", len(body))] if headers is None else headers:
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a web server on loopback. For the usual handler, `replies` has a `Reply` or bytes by path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(replies, handler=_Handler, tls=None):
        server = servers.enter_context(HTTPServer(("127.0.0.1", 0), handler))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.replies, server.requests = replies, []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        servers.callback(thread.join)
        servers.callback(server.shutdown)
        return server

    with ExitStack() as servers:
        yield serve
