import dataclasses
import hashlib
import io
import json
import locale
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files as package_files

import jsonschema
import pytest

import stream_verify
from large_fixtures.shapes import build
from stream_verify import verify, verify_many
from tests.evidence import KINDS, codes, evaluation, handoff, needs

SCHEMA = json.loads((package_files("stream_verify") / "result.schema.json").read_text())


def test_a_result_cannot_be_mistaken_for_a_pass_or_changed(check, capfd):
    result = check("suite", require_accepted=True)
    assert (result.verified, result.exit_code, result.ok, result.findings) == (True, 1, False, ())
    with pytest.raises(TypeError, match=r"result\.ok"):
        bool(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.exit_code = 0
    result.to_dict()["files"].clear()
    assert len(result.to_dict()["files"]) == 12
    assert pickle.loads(pickle.dumps(result)) == result
    assert capfd.readouterr() == ("", "")


def test_results_and_findings_are_values(check):
    (finding,), (same,), (other,) = (check({"evaluation.json": text}).findings for text in ("", "", "{"))
    assert (finding == same, finding == other, len({finding, same, other})) == (True, False, 2)
    assert repr(finding) == (
        "Finding(code='FILE_EMPTY', severity='error', file='evaluation.json', pointer='', "
        "message='is empty', line=None, count=1)"
    )
    with pytest.raises(AttributeError):
        del finding.code


@needs("b3sum")
def test_the_hashes_and_the_fingerprint_can_be_reproduced(save):
    folder = save("suite")
    result = verify(folder).to_dict()
    listing = subprocess.check_output(["b3sum", *sorted(result["files"])], cwd=folder)
    assert subprocess.check_output(["b3sum"], input=listing).decode() == f"{result['fingerprint']}  -\n"
    for blake3, path in map(str.split, listing.decode().splitlines()):
        content = (folder / path).read_bytes()
        sha256 = hashlib.sha256(content).hexdigest()
        assert result["files"][path] == {"sha256": sha256, "bytes": len(content), "blake3": blake3}


def test_max_findings_keeps_errors_first_and_never_changes_the_verdict(check):
    document = evaluation(cases_per_seed=60) | {"created_at": "?"}
    for case in document["cases"]:
        case["passed"] = None
    for options, shown, omitted in (
        ({}, 50, 11),
        ({"max_findings": 1}, 1, 60),
        ({"max_findings": 99}, 60, 0),
    ):
        result = check({"evaluation.json": document}, **options)
        assert (result.exit_code, len(codes(result)), result.to_dict()["findings_omitted"]) == (
            2,
            shown,
            omitted,
        )


@pytest.mark.parametrize("shape", ["suite-deep", "suite-wide", "comparison-large"])
@pytest.mark.slow
def test_the_result_never_depends_on_the_threads(tmp_path, shape):
    folder = build(shape, tmp_path, scale=0.1 if shape == "suite-wide" else 0.05)
    for is_damaged in (False, True):
        expected = verify(folder, jobs=1, max_findings=5)
        assert expected.ok is not is_damaged
        with ThreadPoolExecutor(3) as callers:
            results = callers.map(lambda jobs: verify(folder, jobs=jobs, max_findings=5), [2, 3, 8])
            assert list(results) == [expected] * 3
        for path in sorted(folder.rglob("*.json"))[::2]:
            path.write_bytes(path.read_bytes().replace(b'"passed": true', b'"passed": 1', 2))


def test_a_locale_with_a_decimal_comma(check):
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("needs the de_DE.UTF-8 locale")
    try:
        assert check("suite").ok
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")


@pytest.mark.parametrize("path", [io.StringIO("{}"), None, b"path"])
def test_what_is_no_path_raises(path):
    with pytest.raises(ValueError, match="binary mode"):
        verify(path)


def test_real_results_hold_against_the_schema(check, save, tmp_path, command):
    broken = handoff("suite") | {"plan.json": "{", "jobs/.DS_Store": ""}
    broken["suite.json"]["total_jobs"] = 4
    results = [check(kind, min_score=0.95, require_dimension=["notes"]).to_dict() for kind in KINDS]
    results += [check(broken).to_dict(), *(result.to_dict() for result in verify_many(tmp_path))]
    results += [command("verify", "--json").json]
    results += command("batch", tmp_path, "--json", "--jobs=1", "--output", tmp_path / "out.jsonl").lines
    validator = jsonschema.Draft202012Validator(SCHEMA)
    for result in results:
        validator.validate(result)
        assert result.keys() <= SCHEMA["properties"].keys()
        assert not validator.is_valid(result | {"verified": not result["verified"]})


def test_the_package_is_typed_and_has_only_its_own_names():
    assert (package_files("stream_verify") / "py.typed").is_file()
    assert not hasattr(stream_verify, "Scanner")


@pytest.mark.parametrize(
    "call",
    [
        lambda: verify(".", policy=False),
        lambda: verify(".", policy={}),
        lambda: verify(".", against=[1]),
        lambda: list(verify_many([None])),
        lambda: verify_many(".", exclude=[1]),
        lambda: stream_verify.check_sealed(0),
        lambda: stream_verify.Policy.load(0),
    ],
)
def test_no_other_value_is_taken_for_a_path(call):
    with pytest.raises(ValueError, match="must be a path"):
        call()
