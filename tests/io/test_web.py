"""Files on a real web server, on loopback."""

import gzip
import json
import random
import socket
import tempfile
import zipfile
from urllib.parse import quote

import pytest

from large_fixtures.lm_eval_runs import RESULTS, samples_name
from stream_verify import verify
from tests.conftest import process
from tests.evidence import handoff, only_error, runs
from tests.formats.lm_eval.runs import Run, choices
from tests.io.conftest import Reply
from tests.io.packing import gztarred, members_of, zipped

((_, REPORT),) = members_of(handoff("evaluation"))
GZIPPED = (("Content-Encoding", "gzip"),)
NOISE = ("noise.bin", random.Random(0).randbytes(7 * 2**20))


def redirect(location):
    return Reply(status=302, headers=(("Location", location),))


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("evaluation.json", REPORT),
        ("evaluation.json", Reply(REPORT, headers=())),
        ("evaluation.json", Reply(gzip.compress(REPORT), headers=GZIPPED)),
        (
            "evaluation.json",
            Reply(
                b"%x\r\n%b\r\n0\r\n\r\n" % (len(REPORT), REPORT), headers=(("Transfer-Encoding", "chunked"),)
            ),
        ),
        ("evaluation.json.gz", Reply(gzip.compress(REPORT), headers=GZIPPED)),
        ("run.tar.gz", Reply(gztarred([("evaluation.json", REPORT)]), headers=GZIPPED)),
        ("large.zip", zipped([("evaluation.json", REPORT), NOISE], zipfile.ZIP_STORED)),
        ("download?id=7", Reply(zipped([("evaluation.json", REPORT)]), headers=())),
    ],
    ids=["plain", "no length", "gzip", "chunked", "gz as gzip", "tar.gz as gzip", "no ranges", "no name"],
)
def test_a_reply_gives_the_local_result_in_one_request(serve, check, name, reply):
    server, local = serve({f"/{name}": reply}), check("evaluation").to_dict()
    result = verify(f"{server.url}/{name}").to_dict()
    assert (result["exit_code"], result["fingerprint"]) == (0, local["fingerprint"])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "code", "words"),
    [
        (401, "READ_FAILED", "401 Unauthorized"),
        (403, "READ_FAILED", "403 Forbidden"),
        (503, "READ_FAILED", "503 Service Unavailable"),
        (206, "READ_FAILED", "206 Partial Content"),
        (404, "FILE_MISSING", "does not exist"),
    ],
)
@pytest.mark.parametrize("path", ["{}/run.zip", "{}/evaluation.json", "{}/all.zip!/run"])
def test_a_refusal_is_named(serve, status, code, words, path):
    server = serve(dict.fromkeys(("/run.zip", "/evaluation.json", "/all.zip"), Reply(REPORT, status)))
    finding = only_error(verify(path.format(server.url)))
    assert finding.code == code
    assert words in finding.message


def test_a_reply_that_ends_early_is_no_fault_of_the_evidence(serve):
    server = serve({"/evaluation.json": Reply(REPORT, headers=(("Content-Length", len(REPORT) + 1),))})
    finding = only_error(verify(f"{server.url}/evaluation.json"))
    assert (finding.code, "connection closed" in finding.message) == ("READ_FAILED", True)


def test_a_server_that_is_not_listening(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        finding = only_error(verify(f"http://127.0.0.1:{ours.getsockname()[1]}/run.zip"))
    assert (finding.code, "refused" in finding.message) == ("READ_FAILED", True)


@pytest.mark.parametrize(
    "path", ["", "/", "/run", "/run/", "/unlisted/", "/run/suite.json", "/run/comparison.json"]
)
@pytest.mark.parametrize("verb", ["verify", "batch"])
def test_a_folder_or_a_report_that_needs_its_folder(serve, command, verb, path):
    index = Reply(b"<html><a href='suite.json'>", headers=(("Content-Type", "text/html"),))
    files = dict(members_of(handoff("suite") | handoff("comparison"), "/run/"))
    server = serve(files | {"/": index, "/run": redirect("/run/"), "/run/": index})
    ran = command(verb, server.url + path, "--json", "--jobs=1")
    assert ran.exit_code == 2
    assert "folders cannot be listed" in ran.json["error"]


def test_a_batch_with_workers(serve):
    server = serve({"/evaluation.json": REPORT, "/all.zip": zipped(members_of(runs(2)))})
    ran = process("batch", f"{server.url}/evaluation.json", f"{server.url}/all.zip", "--jobs=2", "--json")
    assert (ran.exit_code, ran.err) == (0, "")
    paths = sorted(line["path"].removeprefix(server.url) for line in ran.lines)
    assert paths == ["/all.zip!/run-00", "/all.zip!/run-01", "/evaluation.json"]


def test_a_user_part_is_sent_to_its_own_server_and_no_other(serve):
    other = serve({"/evaluation.json": REPORT})
    first = serve({"/a": redirect("/b"), "/b": redirect(f"{other.url}/evaluation.json")})
    assert verify(f"http://name:pass%2Fword@{first.host}/a").ok
    assert first.requests == [(path, "Basic bmFtZTpwYXNzL3dvcmQ=") for path in ("/a", "/b")]
    assert other.requests == [("/evaluation.json", None)]


def test_a_signed_query_is_sent_as_it_was_spelt(serve):
    path = "/all.zip?sig=a%2Fb%3d+c&se=2026-01-01T00:00Z"
    server = serve({path: zipped(members_of(runs(2)))})
    assert verify(f"{server.url}{path}!/run-01").ok


@pytest.mark.parametrize("headers", [None, ()])
def test_the_limit_on_a_download(serve, monkeypatch, headers):
    url = serve({"/evaluation.json": Reply(REPORT, headers=headers)}).url + "/evaluation.json"
    monkeypatch.setattr("stream_verify._core.limits.DOWNLOAD_BYTES", len(REPORT))
    assert verify(url).ok
    monkeypatch.setattr("stream_verify._core.limits.DOWNLOAD_BYTES", len(REPORT) - 1)
    assert only_error(verify(url)).code == "LIMIT_EXCEEDED"


def test_no_room_for_a_download_is_no_fault_of_the_evidence(serve, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    assert only_error(verify(serve({"/a.json": REPORT}).url + "/a.json")).code == "WRITE_FAILED"


def lm_eval_run(folder, run):
    """Replies for each file of the run."""
    return {f"/out/{quote(file.name)}": file.read_bytes() for file in run.write(folder).parent.iterdir()}


@pytest.mark.parametrize("task", ["plain", "a b?#%é"])
def test_the_samples_beside_an_lm_eval_result_are_fetched(serve, tmp_path, task):
    replies = lm_eval_run(tmp_path, Run(**{task: choices(), "other": choices(3)}))
    server = serve(replies)
    result = verify(f"http://name:SECRET@{server.host}/out/{RESULTS}?sig=SECRET")
    assert (result.ok, result.runs) == (True, verify(tmp_path).runs)
    assert result.to_dict()["fingerprint"] == verify(tmp_path).to_dict()["fingerprint"]
    assert [(finding.severity, finding.code) for finding in result.findings] == [
        ("note", "SAMPLES_UNCLAIMED")
    ]
    assert sorted(server.requests) == sorted(
        (f"{path}?sig=SECRET", "Basic bmFtZTpTRUNSRVQ=") for path in replies
    )


@pytest.mark.parametrize(
    ("status", "exit_code", "code"), [(404, 0, "SAMPLES_NOT_SHARED"), (403, 2, "READ_FAILED")]
)
def test_a_samples_file_that_is_not_served(serve, tmp_path, status, exit_code, code):
    replies = lm_eval_run(tmp_path, Run(a=choices(), b=choices(3)))
    server = serve(replies | {f"/out/{samples_name('b')}": Reply(status=status)})
    result = verify(f"http://name:SECRET@{server.host}/out/{RESULTS}?sig=SECRET", allow_unchecked=True)
    assert (result.exit_code, result.findings[0].code) == (exit_code, code)
    assert samples_name("b") in result.findings[0].file
    assert "SECRET" not in repr(result.to_dict())


def test_no_request_leaves_the_folder_of_the_results(serve, tmp_path):
    run = Run(**{"x/../../secret": choices()})
    server = serve({f"/out/{RESULTS}": json.dumps(run.results).encode()})
    assert only_error(verify(f"{server.url}/out/{RESULTS}")).code == "NOTHING_CHECKED"
    assert len(server.requests) == 1


def test_a_resume_sees_that_only_a_samples_file_has_changed(serve, tmp_path):
    server = serve(lm_eval_run(tmp_path / "run", Run(t=choices())))
    batch = ("batch", f"{server.url}/out/{RESULTS}", "--output", tmp_path / "lines.jsonl", "--jobs=2")
    assert process(*batch).exit_code == 0
    path = f"/out/{samples_name('t')}"
    server.replies[path] = server.replies[path].replace(b'"acc": 0.0', b'"acc": 1.0', 1)
    assert process(*batch, "--resume").exit_code == 2
