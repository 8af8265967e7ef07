"""Keys that S3 allows and MinIO does not, from a small server on loopback that speaks S3's protocol."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.apart.test_s3 import client_settings
from tests.conftest import process
from tests.evidence import handoff
from tests.io.packing import members_of

((_, REPORT),) = members_of(handoff("evaluation"))
WRONG = REPORT.replace(b'"valid": true', b'"valid": null')


class Bucket(BaseHTTPRequestHandler):
    def do_GET(self):
        url, objects = urlsplit(self.path), self.server.objects
        key = unquote(url.path).removeprefix("/evidence").removeprefix("/")
        body = objects.get(key) if key else self.listing(dict(parse_qsl(url.query)))
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", len(body or b""))
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def listing(self, query):
        prefix, items = query.get("prefix", ""), {}
        for key, content in sorted(self.server.objects.items()):
            if key.startswith(prefix):
                name, slash, _ = key.removeprefix(prefix).partition("/")
                folder = f"<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>"
                file = f"<Contents><Key>{key}</Key><Size>{len(content)}</Size></Contents>"
                items[folder if slash and query.get("delimiter") else file] = None
        return (
            f"<ListBucketResult><KeyCount>{len(items)}</KeyCount>{''.join(items)}</ListBucketResult>".encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def run_on():
    def run_on(objects, *arguments):
        server.objects = objects
        return process(*arguments, env=os.environ | client_settings(f"127.0.0.1:{server.server_port}"))

    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run_on
        server.shutdown()


@pytest.mark.parametrize(
    "keys",
    [
        ["b//run/evaluation.json"],
        ["b//evaluation.json"],
        ["a//evaluation.json"],
        ["/run/evaluation.json"],
        ["b/", "b//run/evaluation.json"],
        ["b/../run/evaluation.json"],
        ["b/./evaluation.json"],
        ["b", "b/evaluation.json"],
    ],
    ids=" ".join,
)
def test_a_key_that_no_path_leads_to_fails_the_batch(run_on, keys):
    objects = {"a/evaluation.json": REPORT} | {key: b"" if key.endswith("/") else WRONG for key in keys}
    ran = run_on(objects, "batch", "s3://evidence", "--json", "--jobs=1")
    assert sorted(line["exit_code"] for line in ran.lines) == [0, 2]
    assert "rename the keys" in ran.out


def test_an_empty_object_named_as_a_folder_is_no_entry(run_on):
    objects = dict(members_of(handoff("suite"), "run/"))
    objects |= dict.fromkeys(("run", "run/jobs", "run/jobs/strict", "run/jobs/strict/attempts/0001"), b"")
    assert run_on(objects, "verify", "s3://evidence/run").exit_code == 0
    assert run_on(objects, "batch", "s3://evidence").out.splitlines()[::2] == ["PASS 1 of 1 handoff verified"]
