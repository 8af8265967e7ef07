"""What `verify` says of a file that it does not know, and of evidence beside the handoff."""

import gzip
import json

import pytest

from large_fixtures.inspect_logs import write_log
from stream_verify import verify
from stream_verify._engine import unknown
from stream_verify._formats import FORMATS
from tests.evidence import found, handoff, only_error


@pytest.fixture(params=["plain", "gzip"])
def verify_file(request, tmp_path):
    def verify_file(name, content):
        is_packed = request.param == "gzip"
        path = tmp_path / (f"{name}.gz" if is_packed else name)
        path.write_bytes(gzip.compress(content) if is_packed else content)
        return verify(path)

    return verify_file


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scores.json", b'{"accuracy": NaN}'),
        ("scores.json", b'{"schema_version": "other.v2"}'),
        ("scores.json", b'{"schema_version": 2}'),
        ("scores.json", b'[{"accuracy": 1}]'),
        ("scores.jsonl", b'{"a": 1}\n{"a": 2}\n'),
        ("scores.csv", b"model,score\n"),
        ("plot.png", b"\x89PNG\r\n\x1a\n\0\0"),
    ],
)
def test_an_unknown_file_is_told_what_is_read(verify_file, name, content):
    result = verify_file(name, content)
    finding = only_error(result)
    assert (finding.code, finding.file) == ("SCHEMA_UNKNOWN", name)
    assert all(format.looks_like in finding.message for format in FORMATS)
    assert result.to_dict()["schema_version"] == "evalarc.verification.v1"


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("run", b"", "FILE_EMPTY"),
        ("run", b"<!DOCTYPE html><title>Sign in", "HTML_PAGE"),
        ("run.bin", b"version https://git-lfs.github.com/spec/v1\n", "LFS_POINTER"),
        ("run", b'{"cases": [1, 2', "FILE_CUT_OFF"),
        ("run.json", b"Not Found", "JSON_SYNTAX"),
        ("run.json", b'{"evaluation_id": "a"}', "WRONG_COMMAND"),
    ],
)
def test_a_damaged_file_gets_its_real_cause(verify_file, name, content, code):
    assert found(verify_file(name, content))[0][:2] == (code, name)


def test_a_renamed_report_whose_mark_comes_late(verify_file, monkeypatch):
    content = json.dumps({"notes": "x" * 5000} | handoff("evaluation")["evaluation.json"]).encode()
    assert verify_file("mine.json", content).ok
    monkeypatch.setattr(unknown, "UNKNOWN_FILE_BYTES", 5000)
    assert only_error(verify_file("mine.json", content)).code == "LIMIT_EXCEEDED"


def test_evidence_of_another_format_beside_the_handoff_is_named(save, command):
    folder = save(handoff("suite") | {"index.html": "<html>", "notes.json": {"by": "me"}})
    assert verify(folder).findings == ()
    write_log(folder / "run.eval", 2)
    result = verify(folder, strict=True)
    assert (result.ok, found(result, "note")) == (True, [("OTHER_EVIDENCE", "run.eval", "")])
    assert "run.eval" in command("verify", folder).out
