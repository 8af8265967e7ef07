"""Redirects, retries, proxies and TLS, against servers on loopback."""

import socket
import ssl
import subprocess
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest

from stream_verify import verify
from stream_verify._io import http_client
from tests.evidence import handoff, needs, only_error
from tests.io.packing import members_of

((_, REPORT),) = members_of(handoff("evaluation"))
GOOD = (200, {"Content-Length": len(REPORT)}, REPORT)


class Handler(BaseHTTPRequestHandler):
    """Gives its server's replies in turn, and then the last one again."""

    def do_GET(self):
        requests, replies = self.server.requests, self.server.replies
        status, headers, body = replies[min(len(requests), len(replies) - 1)]
        requests.append((self.path, self.headers))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def do_CONNECT(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def start(monkeypatch, serve):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(*replies, tls=None):
        server = serve(replies, Handler, tls)
        server.url += "/evaluation.json"
        return server

    return start


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(http_client.time, "sleep", waits.append)
    return waits


@pytest.fixture
def tls(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def failure(url):
    finding = only_error(verify(url))
    assert finding.code == "READ_FAILED"
    return finding.message


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_each_kind_of_redirect_is_followed(start, status):
    server = start((status, {"Location": "/moved here?a=%2f"}, b""), GOOD)
    assert verify(server.url).ok
    assert server.requests[1][0] == "/moved%20here?a=%2f"


@pytest.mark.parametrize(("status", "header"), [(302, {"Location": "/b"}), (429, {"Retry-After": "0"})])
def test_the_body_of_a_reply_that_is_not_wanted_is_not_read(start, status, header):
    megabytes = (bytes(2**20) for _ in range(500))
    assert verify(start((status, header, megabytes), GOOD).url).ok
    assert sum(1 for _ in megabytes) > 450


def test_a_loop_of_redirects_ends(start):
    server = start((302, {"Location": "/again"}, b""))
    assert "redirected more than 10 times" in failure(server.url)
    assert len(server.requests) == 11


def test_a_redirect_to_another_protocol_or_to_nonsense_is_refused(start, tmp_path):
    (tmp_path / "evaluation.json").write_bytes(REPORT)
    assert "from http to file" in failure(start((302, {"Location": f"file://{tmp_path}"}, b"")).url)
    assert "not valid" in failure(start((302, {"Location": "http://["}, b"")).url)


@needs("openssl")
def test_https_may_follow_http_but_not_the_other_way(start, tls):
    plain, secure = start(GOOD), start(GOOD, tls=tls)
    assert verify(start((302, {"Location": secure.url}, b"")).url).ok
    assert "from https to http" in failure(start((302, {"Location": plain.url}, b""), tls=tls).url)
    assert plain.requests == []


@needs("openssl")
def test_a_certificate_that_is_not_trusted(start, tls, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate verify failed" in failure(start(GOOD, tls=tls).url)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(("after", "seconds"), [("7", 7), ("Thu, 01 Jan 2015 00:00:00 GMT", 0)])
def test_a_busy_server_is_asked_again_when_it_says(start, waits, status, after, seconds):
    assert verify(start((status, {"Retry-After": after}, b""), GOOD).url).ok
    assert waits == [seconds]


@pytest.mark.parametrize(("after", "requests"), [("1", 5), ("61", 1), ("soon", 1), ("9" * 5000, 1)])
def test_waiting_is_bounded(start, waits, after, requests):
    server = start((429, {"Retry-After": after}, b""))
    assert "429 Too Many Requests" in failure(server.url)
    assert (len(server.requests), len(waits)) == (requests, requests - 1)


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_the_proxy_of_the_environment_is_used(start, monkeypatch, scheme):
    server, proxy = start(GOOD), start(GOOD)
    monkeypatch.setenv("http_proxy", f"{scheme}name:pass%2Fword@{proxy.host}")
    assert verify(server.url).ok
    assert (len(server.requests), proxy.requests) == (1, [])

    monkeypatch.delenv("no_proxy")
    assert verify(f"{server.url}?sig=%2f").ok
    ((target, headers),) = proxy.requests
    assert (target, headers["Host"]) == (f"{server.url}?sig=%2f", server.host)
    assert headers["Proxy-Authorization"] == "Basic bmFtZTpwYXNzL3dvcmQ="
    assert len(server.requests) == 1


def test_https_asks_the_proxy_for_a_tunnel(start, monkeypatch):
    server, proxy = start(GOOD), start((407, {}, b""))
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("https_proxy", f"http://name:SECRET@{proxy.host}")
    message = failure(urlsplit(server.url)._replace(scheme="https").geturl())
    assert ("proxy" in message, "407" in message, "SECRET" in message) == (True, True, False)
    assert [target for target, _ in proxy.requests] == [server.host]


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(start, monkeypatch):
    server = start(GOOD)
    monkeypatch.delenv("no_proxy")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for scheme in ("http", "socks5"):
            monkeypatch.setenv("http_proxy", f"{scheme}://name:SECRET@127.0.0.1:{ours.getsockname()[1]}")
            message = failure(server.url)
            assert ("proxy" in message, "SECRET" in message) == (True, False)
    assert server.requests == []


@pytest.mark.parametrize("url", ["http:///evaluation.json", "http://127.0.0.1:port/a", "http://[/a"])
def test_a_url_that_is_not_valid(url):
    assert "not a valid URL" in only_error(verify(url)).message
