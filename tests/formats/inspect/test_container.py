"""The zip, and the text in it."""

import hashlib
import json
import struct

import pytest

from stream_verify import verify
from stream_verify._formats.inspect import limits, zip_log
from stream_verify._formats.inspect.look_ahead import Outline
from tests.evidence import GONE, change
from tests.formats.inspect.logs import (
    NAN,
    as_eval,
    as_json,
    entry,
    make_log,
    members_of,
    packed,
    plain_log,
    zipfile,
    zstd,
)

FIRST, LAST = "samples/1_epoch_1.json", "samples/4_epoch_1.json"
# Where these fields are in an entry of the directory
FLAGS, METHOD, CRC, SIZE, OFFSET = (8, "<H"), (10, "<H"), (16, "<I"), (24, "<I"), (42, "<I")

rule = pytest.mark.rule


def patched(content, name, field, new):
    data, (offset, form) = bytearray(content), field
    place = content.rindex(name.encode()) - 46 + offset
    struct.pack_into(form, data, place, new(*struct.unpack_from(form, data, place)))
    return bytes(data)


def with_member(name, content):
    return packed(members_of(plain_log()) | {name: content})


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
@pytest.mark.parametrize("style", [{}, {"indent": 2, "sort_keys": True}])
def test_members_in_any_method_order_and_layout(check_bytes, each_scanner, method, style):
    members = [("samples/", b""), ("notes.txt", b"not JSON"), *reversed(members_of(plain_log()).items())]
    checked = check_bytes(packed(members, method, **style))
    assert (checked.recomputed["grade/accuracy"], checked.findings) == (0.75, ())


def test_zip64(check_bytes, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 2)
    content = as_eval(plain_log())
    assert b"PK\6\6" in content
    assert check_bytes(content).run.score == 0.75


def test_a_member_of_several_frames_and_chunks(check_bytes, each_scanner, monkeypatch):
    class FrameForEachPart:
        def compress(self, data):
            return b"".join(
                zstd.compress(data[start : start + 99_999]) for start in range(0, len(data), 99_999)
            )

        def flush(self):
            return b""

    monkeypatch.setattr(zipfile, "_get_compressor", lambda *_: FrameForEachPart())
    log = change(
        plain_log(), "/samples/1/messages", [hashlib.sha256(b"%d" % n).hexdigest() for n in range(9999)]
    )
    assert check_bytes(as_eval(log)).run.score == 0.75


def test_the_hash_covers_dead_bytes(tmp_path):
    path = tmp_path / "run.eval"
    path.write_bytes(packed([("dead", b"x" * 600_000), *members_of(plain_log()).items()], zipfile.ZIP_STORED))
    with zipfile.ZipFile(path, "a") as archive:
        del archive.filelist[0]
        archive.comment = b"rewritten"
    assert (
        verify(path).to_dict()["files"]["run.eval"]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    )


@rule("I1")
@pytest.mark.parametrize("name", [FIRST, "header.json", "summaries.json"])
@pytest.mark.parametrize(
    ("field", "new", "code", "words"),
    [
        (CRC, lambda crc: crc ^ 1, "ARCHIVE_DAMAGED", "bad CRC"),
        (SIZE, lambda size: size + 1, "ARCHIVE_DAMAGED", "declared size"),
        (SIZE, lambda size: size - 1, "ARCHIVE_DAMAGED", "declared size"),
        (OFFSET, lambda offset: offset + 1, "ARCHIVE_DAMAGED", "header does not match"),
        (OFFSET, lambda _: 0, "ARCHIVE_DAMAGED", "overlaps"),
        (OFFSET, lambda _: 2**31, "ARCHIVE_DAMAGED", "outside"),
        (METHOD, lambda _: 14, "ARCHIVE_UNSUPPORTED", "method 14"),
        (FLAGS, lambda _: 1, "ARCHIVE_UNSUPPORTED", "encrypted"),
    ],
)
def test_a_damaged_member_is_named(check_bytes, name, field, new, code, words):
    finding = check_bytes(patched(as_eval(plain_log()), name, field, new)).finding(code)
    assert (finding.severity, finding.file) == ("error", f"run.eval!/{name}")
    assert words in finding.message


@rule("I1")
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[:-1],
        lambda content: content[: len(content) // 2],
        lambda content: content + b"\0",
        lambda content: content + content,
        lambda content: content.replace(b"PK\1\2", b"PK\1\3", 1),
    ],
)
def test_a_damaged_directory(check_bytes, damage):
    assert check_bytes(damage(as_eval(plain_log()))).errors == ["ARCHIVE_DAMAGED"]


def test_a_name_that_other_readers_take_for_the_headers(check_bytes):
    with_nul = with_member("header.json?", {}).replace(b"header.json?", b"header.json\0")
    renamed = zipfile.ZipInfo("notes.txt")
    renamed.extra = struct.pack("<HHBI", 0x7075, 16, 1, 0) + b"header.json"
    assert check_bytes(with_nul).errors == check_bytes(with_member(renamed, {})).errors == ["ARCHIVE_UNSAFE"]


def test_a_directory_that_changes_after_it_was_read(check_bytes, tmp_path, monkeypatch):
    content = as_eval(plain_log())

    def rewrite(*_):
        with open(tmp_path / "run.eval", "r+b") as file:
            file.write(patched(content, FIRST, CRC, lambda _: 0))

    monkeypatch.setattr(Outline, "read_zip", rewrite)
    assert check_bytes(content).errors == ["FILE_CHANGED"]


@rule("I2")
def test_the_last_member_of_a_name_counts(check_bytes):
    members = list(members_of(plain_log()).items())
    other = FIRST, change(plain_log()["samples"][0], "/scores/grade/value", "I")
    retried = check_bytes(packed([other, *members]))
    assert (retried.run.score, retried.warnings) == (0.75, ["MEMBER_SUPERSEDED"])
    assert "METRIC_MISMATCH" in check_bytes(packed([*members, other])).errors


@rule("I3")
def test_a_log_needs_a_header_or_a_start(check_bytes):
    members = members_of(plain_log())
    del members["header.json"], members["reductions.json"]
    unfinished = check_bytes(packed(members))
    assert (unfinished.errors, unfinished.warnings) == (["NOTHING_CHECKED"], ["RUN_INCOMPLETE"])
    del members["_journal/start.json"]
    assert check_bytes(packed(members)).errors == ["FILE_MISSING"]


@rule("I3")
def test_the_chunked_layout(check_bytes):
    assert check_bytes(with_member("samples/5_epoch_1/sample.json", {})).errors == ["LAYOUT_UNSUPPORTED"]


@rule("I3")
@pytest.mark.parametrize("version", [3, 0, "2", True])
def test_an_unknown_version_is_named_whatever_the_samples_hold(check, version):
    log = change(plain_log() | {"version": version}, "/samples/0/scores", "in a new form")
    (finding,) = check(log).findings
    assert finding.code == "SCHEMA_UNKNOWN"
    assert f"version {json.dumps(version)}," in finding.message


@pytest.mark.parametrize(("version", "is_newer"), [("0.3.298", False), ("0.3.299.dev1", True), ("1.0", True)])
def test_a_failure_names_a_producer_that_is_newer_than_tested(check, version, is_newer):
    assert check(plain_log(version=version)).findings == ()
    for pointer in ("/version", "/results/total_samples"):
        assert check(change(plain_log(version=version), pointer, 9)).notes == ["PRODUCER_NEWER"] * is_newer


def test_unknown_members_are_ignored(check):
    log = plain_log()
    for part in (log, log["eval"], log["results"], log["samples"][0], log["samples"][0]["scores"]["grade"]):
        part["from_the_future"] = {"value": [NAN]}
    assert check(log).findings == ()


@rule("I4")
def test_a_member_is_named_after_its_sample(check_bytes):
    finding = check_bytes(with_member(LAST, plain_log()["samples"][0] | {"id": 9})).finding("SAMPLE_MISNAMED")
    assert (finding.file, finding.message) == (f"run.eval!/{LAST}", 'holds the sample "9" epoch 1')


@rule("I4")
def test_ids_are_compared_as_strings(check_bytes):
    assert check_bytes(as_json(change(plain_log(), "/samples/1/id", "1"))).errors == ["DUPLICATE_VALUE"]


def test_an_id_is_any_string(check):
    log, ids = plain_log(), ["../up", "x_epoch_2", "é/3", "007"]
    log["eval"]["dataset"]["sample_ids"] = ids
    for sample, reduced, case_id in zip(log["samples"], log["reductions"][0]["samples"], ids, strict=True):
        sample["id"] = reduced["sample_id"] = case_id
    assert next(check(log).run.cases.pages()).case_ids == sorted(ids)


@rule("I5")
@pytest.mark.parametrize("name", [FIRST, "samples/2_epoch_1.json", LAST])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        (b"", "FILE_CUT_OFF"),
        (b" \n", "FILE_CUT_OFF"),
        (b'{"events": [1,', "FILE_CUT_OFF"),
        (b'{"events": nan}', "JSON_SYNTAX"),
        (b'{"events": "a\nb"}', "JSON_SYNTAX"),
        (b'{"id": 1, "epoch": 1}\n{"id": 2, "epoch": 1}', "JSON_SYNTAX"),
        (b"[]", "JSON_SYNTAX"),
        (b'{"events": "\xff"}', "ENCODING"),
        ('{"id": 1}'.encode("utf-16"), "ENCODING"),
        (b'{"events": {"a": 1, "a": 2}}', "DUPLICATE_KEY"),
    ],
)
def test_a_sample_is_one_json_object(check_bytes, each_scanner, name, text, code):
    (finding,) = check_bytes(with_member(name, text)).findings
    assert (finding.code, finding.file) == (code, f"run.eval!/{name}")


def test_a_sample_cannot_go_on_in_the_next_member(check_bytes, each_scanner):
    members = members_of(plain_log())
    first, second = (json.dumps(members[f"samples/{number}_epoch_1.json"]).encode() for number in (1, 2))
    members |= {FIRST: first + second[:1], "samples/2_epoch_1.json": second[1:]}
    assert check_bytes(packed(members)).errors == ["JSON_SYNTAX"]


@pytest.mark.parametrize("unscored", [NAN, None])
def test_nan_and_null_are_unscored_and_infinity_is_a_number(check, each_scanner, unscored):
    log = make_log([[unscored], [1], [float("inf")]], [entry("mean", None)], reduced=[NAN, 1, None])
    checked = check(log)
    assert (checked.recomputed, checked.run.score) == ({"grade/mean": float("inf")}, None)


@pytest.mark.parametrize(
    ("pointer", "value", "code"),
    [
        ("/eval/task", GONE, "MEMBER_MISSING"),
        ("/samples/2/id", 1.5, "VALUE_INVALID"),
        ("/samples/2/epoch", "1", "VALUE_INVALID"),
        ("/samples/2/scores/grade/value", [[1]], "VALUE_INVALID"),
        ("/results/scores", {}, "VALUE_INVALID"),
    ],
)
def test_a_value_of_the_wrong_type_is_located(check, pointer, value, code):
    (finding,) = check(change(plain_log(), pointer, value)).findings
    assert (finding.code, finding.pointer.replace("summaries", "samples")) == (code, pointer)


@pytest.mark.parametrize(
    ("name", "at_the_limit"),
    [("SAMPLES", 4), ("RESULTS", 1), ("DECLARED_METRICS", 1), ("METADATA_KEYS", 1), ("USAGE_FIELDS", 2)],
)
def test_limits_on_counts(check, monkeypatch, name, at_the_limit):
    log = make_log([[1]] * 4, [entry("stderr", 0, cluster="topic")])
    monkeypatch.setattr(limits, name, at_the_limit)
    assert check(log).run
    monkeypatch.setattr(limits, name, at_the_limit - 1)
    assert check(log).errors == ["LIMIT_EXCEEDED"]


@pytest.mark.parametrize("name", ["LOG_BYTES", "KEPT_BYTES"])
def test_limits_on_bytes(check, monkeypatch, name):
    monkeypatch.setattr(limits, name, 100)
    assert check(plain_log()).errors == ["LIMIT_EXCEEDED"]


@pytest.mark.parametrize(
    ("name", "limit"), [("LOG_BYTES", 9000), ("MEMBER_BYTES", 9000), ("DIRECTORY_BYTES", 99)]
)
def test_a_zip_past_a_limit_is_refused_before_anything_is_unpacked(check_bytes, monkeypatch, name, limit):
    monkeypatch.setattr(limits, name, limit)
    monkeypatch.delattr(zip_log, "MemberReader")
    assert check_bytes(with_member(LAST, b" " * 9001)).errors == ["LIMIT_EXCEEDED"]
