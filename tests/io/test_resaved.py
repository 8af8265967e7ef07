"""Files as people really save them, and accidents in transit."""

import gzip
import json
import subprocess

import pytest

from stream_verify import verify
from tests.evidence import KINDS, codes, found, handoff, needs, only_error, verdict

NODE = "console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8'))))"
FILES = ["suite.json", "suite.toml", "plan.json", "junit.xml", "jobs/strict/attempts/0002/evaluation.json"]


def through(*command):
    return lambda data: subprocess.run(command, input=data, capture_output=True, check=True).stdout


def encoded(encoding):
    return lambda data: data.decode().encode(encoding)


RESAVES = [
    *(
        pytest.param(encoded(name), id=name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le")
    ),
    pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
    pytest.param(
        lambda data: json.dumps(json.loads(data), indent="\t", sort_keys=True).encode(), id="sorted"
    ),
    pytest.param(through("jq", "-S", "."), id="jq -S", marks=needs("jq")),
    pytest.param(through("jq", "-c", "."), id="jq -c", marks=needs("jq")),
    pytest.param(through("node", "-e", NODE), id="node", marks=needs("node")),
]


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("resave", RESAVES)
def test_the_verdict_outlives_a_resave(save, kind, resave):
    folder = save(kind)
    original = verify(folder)
    for path in folder.rglob("*.json"):
        path.write_bytes(resave(path.read_bytes()))
    assert original.ok
    assert verdict(verify(folder)) == verdict(original)


def test_junit_with_crlf_and_a_bom(check):
    files = handoff("suite")
    assert check(files | {"junit.xml": files["junit.xml"].replace("\n", "\r\n").encode("utf-8-sig")}).ok


@pytest.mark.parametrize(
    ("resave", "cause"),
    [
        (lambda text: text.replace("\n", "\r\n"), "line endings became CRLF"),
        (lambda text: "\ufeff" + text, "a BOM was added"),
        (lambda text: text + "\n", "a final newline was added"),
        (lambda text: text[:-1], "final newline was removed"),
        (lambda text: text.replace("\n", "\r\n").encode("utf-16"), "UTF-16 and its line endings became CRLF"),
    ],
)
def test_a_resaved_configuration_gets_its_cause(check, resave, cause):
    files = handoff("suite")
    finding = only_error(check(files | {"suite.toml": resave(files["suite.toml"])}))
    assert (finding.code, finding.file) == ("MANIFEST_RESAVED", "suite.toml")
    assert cause in finding.message


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "FILE_EMPTY"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "LFS_POINTER"),
        (b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>", "HTML_PAGE"),
        (b"<html><head><title>404</title></head><body>Not found</body></html>", "HTML_PAGE"),
        (gzip.compress(b"{}", mtime=0), "ENCODING"),
    ],
)
def test_something_else_in_a_files_place(check, file, content, code):
    assert found(check(handoff("suite") | {file: content})) == [(code, file, "")]


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize("file", FILES)
@pytest.mark.slow
def test_a_file_that_is_cut_off_gives_the_byte(save, file):
    folder = save("suite")
    content = (folder / file).read_bytes()
    for size in range(1, len(content) - 1, 5 if file == "suite.toml" else len(content) // 37):
        (folder / file).write_bytes(content[:size])
        result = verify(folder)
        assert {named for _, named, _ in found(result)} == {file}
        assert any(f"cut off at byte {size}" in finding.message for finding in result.findings)


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize(
    ("trace", "code", "pointer"),
    [
        (b'{"a": 1, "\\u0061": 2}', "DUPLICATE_KEY", "/a"),
        (b"[0, NaN]", "NOT_FINITE", "/1"),
        (b"-Infinity", "NOT_FINITE", ""),
        (b"1e400", "NOT_FINITE", ""),
        (b'"\\ud800"', "ENCODING", ""),
        (b'"\\ud800\\u0041"', "ENCODING", ""),
        (b'"\\udc00"', "ENCODING", ""),
        (b'"\xed\xa0\x80"', "ENCODING", ""),
        (b'"\xff"', "ENCODING", ""),
        (b"\f1", "JSON_SYNTAX", ""),
        (b"\v1", "JSON_SYNTAX", ""),
        (b'"a\nb"', "JSON_SYNTAX", ""),
        (b"[1,]", "JSON_SYNTAX", "/1"),
    ],
)
@pytest.mark.rule("E5")
def test_members_that_no_rule_reads_are_strict_json_too(check, trace, code, pointer):
    text = json.dumps(handoff("evaluation")["evaluation.json"], indent=1).encode()
    start = text.index(b'"trace"')
    finding = only_error(check({"evaluation.json": b'%b"x": %b, %b' % (text[:start], trace, text[start:])}))
    assert (finding.code, finding.pointer) == (code, f"/cases/0/x{pointer}")
    assert finding.line == text.count(b"\n", 0, start) + 1


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize("form", ['%s "abc', "%s{}", "[%s]", "\ufeff\ufeff%s"])
def test_a_file_is_one_object(check, form):
    text = form % json.dumps(handoff("evaluation")["evaluation.json"])
    assert codes(check({"evaluation.json": text})) == ["JSON_SYNTAX"]


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize("number", ["1e-9999999999999999999", "9" * 400, "-0.0", "1" + "0" * 30])
def test_unusual_numbers_that_are_finite(check, number):
    text = json.dumps(handoff("evaluation")["evaluation.json"])
    assert check({"evaluation.json": text.replace('"split"', f'"size": {number}, "split"')}).ok


def test_a_surrogate_in_utf_16(check):
    text = json.dumps(handoff("evaluation")["evaluation.json"]).replace("inbox", "\ud800")
    assert codes(check({"evaluation.json": text.encode("utf-16", "surrogatepass")})) == ["ENCODING"]


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 7, 300])
@pytest.mark.slow
def test_no_verdict_depends_on_where_a_chunk_ends(save, monkeypatch, kind, size):
    files = handoff(kind)
    last = list(files)[-1]
    folders = [
        save(files),
        save(files | {last: json.dumps(files[last]).replace("true", "1", 3).encode("utf-16")}),
    ]
    whole = [verify(folder) for folder in folders]
    monkeypatch.setattr("stream_verify._io.reader.CHUNK_BYTES", size)
    assert [verify(folder) for folder in folders] == whole
    assert [result.ok for result in whole] == [True, False]


def test_a_resaved_manifest_hides_no_other_fault(check):
    files = handoff("suite")
    files["suite.toml"] = files["suite.toml"].replace("\n", "\r\n").encode()
    files["plan.json"]["planned_attempts"] += 1
    assert codes(check(files)) == ["MANIFEST_RESAVED", "CLAIM_MISMATCH"]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("junit.xml", "<testsuites name='é".encode()[:-1], "FILE_CUT_OFF"),
        ("junit.xml", b"<testsuites><a:b/></testsuites>", "XML_SYNTAX"),
        ("plan.json", '{"a": 1}'.encode("utf-16")[:-3], "FILE_CUT_OFF"),
    ],
)
def test_only_a_file_that_ends_early_is_called_cut_off(check, name, content, code):
    assert codes(check(handoff("suite") | {name: content})) == [code]


@pytest.mark.usefixtures("each_scanner")
@pytest.mark.parametrize(
    ("text", "code"),
    [('{"a": 1}', "FILE_CUT_OFF"), ('{"a": "b', "FILE_CUT_OFF"), ('{"a"; 1}', "JSON_SYNTAX")],
)
def test_half_a_character_at_the_end_hides_no_earlier_fault(check, text, code):
    assert codes(check({"evaluation.json": text.encode("utf-16") + b" "})) == [code]
