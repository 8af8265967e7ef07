"""Every way in gives the result of the plain file."""

import gzip
import json

import fsspec
import jsonschema
import pytest

from stream_verify import verify, verify_many
from tests.conftest import process
from tests.evidence import ROOT, change, codes, handoff, verdict
from tests.formats.inspect.logs import as_eval, as_json, members_of, packed, plain_log, with_events
from tests.io.packing import PACKERS, Pipe, zipped
from tests.io.packing import members_of as files_of


def long_log():
    """Each part is longer than the first bytes, by which a file is recognised."""
    log = with_events(plain_log())
    for part in (log["eval"], log["results"], log["samples"][0]):
        part["a_note"] = "x" * 5000
    return log


@pytest.fixture(params=["eval", "json"])
def log_file(request, tmp_path):
    path = tmp_path / "logs" / f"run.{request.param}"
    path.parent.mkdir()
    path.write_bytes((as_eval if request.param == "eval" else as_json)(long_log()))
    return path


def assert_same(result, log_file):
    expected = verify(log_file).to_dict()
    assert (result.exit_code, result.to_dict()["fingerprint"]) == (0, expected["fingerprint"]), (
        result.findings
    )


def test_the_result(log_file):
    result = verify(log_file).to_dict()
    assert (result["schema_version"], result["kind"]) == ("stream-verify.inspect.v1", "inspect")
    jsonschema.validate(result, json.loads((ROOT / "stream_verify/result.schema.json").read_text()))
    assert [verify(log_file, min_score=least).exit_code for least in (0.75, 0.8)] == [0, 1]


@pytest.mark.parametrize("name", ["download", "a.zip", "a.json", "A.EVAL", "evaluation.json"])
def test_under_any_name_and_alone_in_a_folder(log_file, name):
    folder = log_file.parent.with_name("other")
    folder.mkdir()
    (folder / name).write_bytes(log_file.read_bytes())
    assert_same(verify(folder / name), log_file)
    assert_same(verify(folder), log_file)


@pytest.mark.parametrize("name", ["a.json", "A.EVAL", "a.zip"])
def test_a_batch_goes_by_suffix_and_content(pile, name):
    assert [result.ok for result in verify_many(pile({name: as_eval(plain_log())}))] == [True]


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize("name", ["run{}", "logs/run.json"])
def test_in_an_archive(log_file, tmp_path, packer, name):
    archive = tmp_path / f"logs.{packer}"
    archive.write_bytes(PACKERS[packer]([(name.format(log_file.suffix), log_file.read_bytes())]))
    assert_same(verify(archive), log_file)
    assert_same(verify(Pipe(archive.read_bytes())), log_file)
    assert [result.ok for result in verify_many(archive)] == [True]


def test_compressed(log_file, tmp_path):
    (tmp_path / f"{log_file.name}.gz").write_bytes(gzip.compress(log_file.read_bytes()))
    assert_same(verify(tmp_path / f"{log_file.name}.gz"), log_file)
    assert [result.ok for result in verify_many(tmp_path)] == [True, True]


def test_on_standard_input(log_file):
    assert process("verify", "-", "--json", input=log_file.read_bytes()).json["kind"] == "inspect"
    assert_same(verify(Pipe(log_file.read_bytes())), log_file)


def test_in_a_bucket(log_file):
    memory = fsspec.filesystem("memory")
    memory.pipe(f"/inspect/{log_file.name}", log_file.read_bytes())
    try:
        for url in (f"memory://inspect/{log_file.name}", "memory://inspect"):
            assert_same(verify(url), log_file)
    finally:
        memory.rm("/inspect", recursive=True)


def test_on_a_web_server(log_file, serve):
    server = serve({"/download": log_file.read_bytes()})
    assert_same(verify(f"{server.url}/download"), log_file)


@pytest.mark.parametrize(
    "resave",
    [
        lambda log: json.dumps(log, sort_keys=True).encode(),
        lambda log: json.dumps(dict(reversed(log.items()))).encode(),
        lambda log: json.dumps(log, indent=4).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda log: json.dumps(log).encode("utf-16"),
        lambda log: packed(reversed(members_of(log).items())),
    ],
)
def test_saved_again_in_another_order_or_encoding(tmp_path, resave):
    log = long_log()
    for declared in (
        log["eval"]["scorers"][0]["metrics"][1],
        log["results"]["scores"][0]["metrics"]["stderr"],
    ):
        declared["options"] = declared["params"] = {"cluster": "topic"}
    (tmp_path / "clean").write_bytes(as_json(log))
    (tmp_path / "resaved").write_bytes(resave(log))
    assert verify(tmp_path / "clean").ok
    assert verdict(verify(tmp_path / "resaved")) == verdict(verify(tmp_path / "clean"))


def test_a_folder_of_several_logs_is_for_batch(pile):
    folder = pile(
        {"a.eval": as_eval(plain_log()), "b.json": change(plain_log(), "/results/total_samples", 5)}
    )
    (finding,) = verify(folder).findings
    assert finding.code == "SEVERAL_REPORTS"
    assert "(a.eval, b.json)" in finding.message and "stream-verify batch" in finding.message
    assert [result.ok for result in verify_many("pile")] == [True, False]


def test_a_batch_of_both_formats_passes_over_what_is_neither(pile):
    others = {
        "config.json": {"eval": {"steps": 100}, "status": "on"},
        "data.json": {"version": 2, "samples": ["x" * 5000]},
        "other.zip": zipped([("header.json", b"{}"), *files_of(handoff("evaluation"))]),
    }
    pile(others | handoff("evaluation") | {"run.eval": as_eval(plain_log())})
    kinds = [(result.path, result.to_dict()["kind"]) for result in verify_many("pile")]
    assert sorted(kinds) == [
        ("pile", "evaluation"),
        ("pile/other.zip", "evaluation"),
        ("pile/run.eval", "inspect"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.eval", b"", "FILE_EMPTY"),
        ("a.eval", b"version https://git-lfs.github.com/spec/v1\n", "LFS_POINTER"),
        ("a.eval", as_eval(plain_log())[:-30], "ARCHIVE_DAMAGED"),
        ("a.json", as_json(long_log())[:-30], "FILE_CUT_OFF"),
        ("a.json", json.dumps(long_log(), sort_keys=True).encode()[:-30], "FILE_CUT_OFF"),
    ],
    ids=range(5),
)
def test_a_batch_does_not_pass_over_a_damaged_log(pile, name, content, code):
    assert [codes(result) for result in verify_many(pile({name: content}))] == [[code]]


def test_a_link_is_not_followed(log_file, tmp_path):
    (tmp_path / "link.eval").symlink_to(log_file)
    assert sorted(codes(result) for result in verify_many(tmp_path)) == [[], ["SYMLINK"]]


def test_a_receipt(log_file, tmp_path, command):
    receipt = tmp_path / "receipt.json"
    receipt.write_text(command("verify", log_file, "--json").out)
    assert command("verify", log_file, "--against", receipt).exit_code == 0
    log_file.write_bytes(as_eval(plain_log()))
    assert "RECEIPT_CHANGED" in command("verify", log_file, "--against", receipt).err
