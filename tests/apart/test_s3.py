"""URLs, against a real S3 server on loopback."""

import os
import socket
import subprocess
from typing import Any, NamedTuple

import fsspec
import pytest

from large_fixtures.shapes import build
from stream_verify import verify
from stream_verify._io.remote import _RemoteStream
from tests.conftest import process
from tests.evidence import KINDS, change, handoff, needs, only_error, runs
from tests.io.packing import PACKERS, members_of

pytestmark = needs("minio")

KEY, SECRET = "made-up-key", "made-up-secret"


class Store(NamedTuple):
    server: subprocess.Popen
    files: Any

    def put(self, members):
        # A busy machine cannot open a connection for each of a thousand uploads in time.
        self.files.pipe({f"evidence/{name}": content for name, content in members}, batch_size=8)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def client_settings(address):
    """Made-up keys, and no lookup that could leave the loopback."""
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "1",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture
def store(tmp_path, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    settings = {
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    for name, value in (settings | client_settings(address)).items():
        monkeypatch.setenv(name, value)
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    start = ["minio", "server", "--address", address, "--certs-dir", tmp_path / "certs", tmp_path / "data"]
    with subprocess.Popen(start, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert any(line.startswith("API:") for line in server.stdout), "minio did not start"
            files = fsspec.filesystem("s3")
            files.mkdir("evidence")
            yield Store(server, files)
        finally:
            server.kill()


def test_a_folder_a_report_and_an_archive_give_the_local_result(store, check):
    for kind in KINDS:
        local, members = check(kind).to_dict(), members_of(handoff(kind))
        store.put(members_of(handoff(kind), f"{kind}/"))
        store.put((f"{kind}.{suffix}", pack(members)) for suffix, pack in PACKERS.items())
        for path in (kind, f"{kind}/", f"{kind}/{kind}.json", *(f"{kind}.{suffix}" for suffix in PACKERS)):
            assert verify(f"s3://evidence/{path}").to_dict() == local


def test_a_changed_or_missing_object_is_seen_by_the_next_call(store):
    files = handoff("repetition")
    store.put(members_of(files, "run/"))
    assert verify("s3://evidence/run").ok
    store.put(members_of({"run/repetition.json": change(files["repetition.json"], "/mean_score", 1.0)}))
    assert only_error(verify("s3://evidence/run")).pointer == "/mean_score"
    assert only_error(verify("s3://evidence/other")).code == "FILE_MISSING"
    assert only_error(verify("s3://no-such-bucket/run")).code == "FILE_MISSING"


def test_a_listing_of_more_than_a_thousand_keys(store):
    ((_, content),) = members_of(handoff("evaluation"))
    store.put((f"pile/{number:04}/evaluation.json", content) for number in range(1_050))
    store.put([("pile/last/evaluation.json", content[:-9])])
    ran = process("batch", "s3://evidence/pile", "--json", "--jobs=2")
    assert (ran.exit_code, ran.err, len({line["path"] for line in ran.lines})) == (2, "", 1_051)
    assert [line["path"] for line in ran.lines if line["exit_code"]] == ["s3://evidence/pile/last"]


def test_resume_goes_by_the_etag(store, tmp_path):
    files = runs(4)
    store.put(members_of(files, "pile/"))
    batch = ("batch", "s3://evidence/pile", "--json", "--resume", "--output", tmp_path / "results.jsonl")
    assert process(*batch).exit_code == 0
    ((name, content),) = members_of({"pile/run-00/evaluation.json": files["run-00/evaluation.json"]})
    store.put([(name, content.replace(b'"valid": true', b'"valid": null'))])  # of the same size
    outcomes = {line["path"][-2:]: (line["reused"], line["exit_code"]) for line in process(*batch).lines}
    assert outcomes == {"00": (False, 2), "01": (True, 0), "02": (True, 0), "03": (True, 0)}


def test_wrong_keys_are_a_failure_to_read(store, monkeypatch):
    store.put(members_of(handoff("evaluation"), "run/"))
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-made-up-secret")
    ran = process("verify", "s3://evidence/run", "--json")
    assert (ran.exit_code, ran.err, ran.json["findings"][0]["code"]) == (2, "", "READ_FAILED")


def test_a_server_that_stops_in_the_middle_of_a_file(store, tmp_path, monkeypatch):
    folder = build("evaluation-trace", tmp_path / "run", scale=0.1)
    store.put([("run/evaluation.json", (folder / "evaluation.json").read_bytes())])
    assert verify("s3://evidence/run").ok
    read, chunks = _RemoteStream.read, []

    def read_and_stop(stream, size):
        chunks.append(read(stream, size))
        store.server.kill()
        store.server.wait()
        return chunks[-1]

    monkeypatch.setattr(_RemoteStream, "read", read_and_stop)
    finding = only_error(verify("s3://evidence/run"))
    assert (finding.code, finding.file) == ("READ_FAILED", "evaluation.json")
    assert chunks[0].startswith(b"{")


def test_folder_markers_are_not_entries(store, check):
    store.put(members_of(handoff("suite"), "pile/run/"))
    for key in ("pile_$folder$", "pile/run/jobs/strict_$folder$", "pile/run/jobs/", "pile/run/", "pile/"):
        store.files.call_s3("put_object", Bucket="evidence", Key=key)
    assert verify("s3://evidence/pile/run").to_dict() == check("suite").to_dict()
    assert process("batch", "s3://evidence/pile").out.splitlines()[::2] == ["PASS 1 of 1 handoff verified"]


def test_a_presigned_url(store):
    store.put([("run.zip", PACKERS["zip"](members_of(handoff("suite"))))])
    signer = fsspec.filesystem("s3", config_kwargs={"signature_version": "s3v4"})
    url = signer.url("evidence/run.zip")
    signature = url.partition("X-Amz-Signature=")[2][:64]
    assert len(signature) == 64
    for given, words in (
        (url, '"verified": true'),
        (f"simplecache::{url}", '"verified": true'),
        (url.replace("run.zip", "other.zip"), "403 Forbidden"),
    ):
        ran = process("batch", given, "--json", "--jobs=2")
        assert words in ran.out
        assert signature not in ran.out + ran.err and KEY not in ran.out + ran.err
