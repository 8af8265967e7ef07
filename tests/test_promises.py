"""What programs and stored files rely on. Add to these lists and to `golden`; never take from them."""

import inspect
import json
import re
import shutil

import pytest

import stream_verify
from stream_verify import Policy, check_sealed, verify, verify_many
from tests.conftest import process
from tests.evidence import ROOT, codes, evaluation

GOLDEN = ROOT / "tests/golden"

CODES = """
    NO_REPORT SEVERAL_REPORTS HANDOFFS_INSIDE SCHEMA_UNKNOWN KIND_UNSUPPORTED WRONG_COMMAND FILE_MISSING
    FILE_UNEXPECTED NAME_CASE SYMLINK NOT_REGULAR FILE_EMPTY FILE_CUT_OFF LFS_POINTER HTML_PAGE
    FILE_CHANGED READ_FAILED LIMIT_EXCEEDED ARCHIVE_DAMAGED ARCHIVE_UNSAFE ARCHIVE_UNSUPPORTED ENCODING
    JSON_SYNTAX DUPLICATE_KEY NOT_FINITE TOML_SYNTAX XML_SYNTAX XML_DOCTYPE MEMBER_MISSING
    MEMBER_UNEXPECTED VALUE_INVALID DUPLICATE_VALUE SEED_UNDECLARED SEED_UNUSED WEIGHTS_SUM
    CHECK_UNKNOWN DIMENSION_UNUSED CASE_CONTRADICTS CLAIM_MISMATCH ROW_MISSING ROW_UNEXPECTED ROW_ORDER
    RUNS_DISAGREE COMPARISON_INVALID CONFIG_MISMATCH MANIFEST_CHANGED MANIFEST_RESAVED
    CANDIDATE_CONFLICT JUNIT_MISMATCH NOT_EXPECTED CONDITION_MISFIT POLICY_UNCOVERED RECEIPT_CHANGED
    RECEIPT_MISSING RECEIPT_ADDED USAGE EXTRA_MISSING WRITE_FAILED OUT_OF_MEMORY WORKER_DIED UNFINISHED
    INTERNAL_ERROR PASSED_WITH_ERROR AGENT_ERROR_UNEXPLAINED DURATIONS_EXCEED_WHOLE TIMESTAMP_INVALID
    IDENTICAL_ATTEMPTS ATTEMPT_AFTER_INVALID STOPPED_EARLY MIXED_VERSIONS CASES_DIGEST_REUSED
    GRADERS_DIFFER LITTER_IGNORED STEPPED_IN PART_OF_HANDOFF SEARCH_STOPPED EDIT_LOCATED CASE_LOAD
    UNKNOWN_FIELD MISSING_FIELD SCHEMA_VERSION EVALUATION_ID SOURCES SOURCE_SHAPE SOURCE_ID
    DUPLICATE_SOURCE SOURCE_ZONE SOURCE_PATH SOURCE_DIGEST AUTHORIZED_INPUTS DUPLICATE_INPUT
    UNKNOWN_INPUT INPUT_ZONE CALIBRATION_TARGET CALIBRATION_ZONE EVENTS EVENT_SHAPE EVENT_TIME
    FREEZE_EVENT REVIEW_EVENT REVEAL_EVENT REVEAL_TARGET FREEZE_ORDER ACCESS_SOURCE SEALED_ACCESS
    PRE_REVEAL_ACCESS WRONG_CALIBRATION INPUT_NOT_ACCESSED RETIRED_SOURCES REVEALED_NOT_RETIRED
    UNKNOWN_RETIRED CONTAMINATION_DECLARED GENERATED_OUTPUT OUTPUT_PATH OUTPUT_MISSING
    OUTPUT_DIGEST_MISMATCH ACCESSED_SOURCE_MISSING SOURCE_DIGEST_MISMATCH SEALED_ALIAS CALIBRATION_ALIAS
    REUSED_RETIRED UNAUTHORIZED_ACCESS INPUT_AFTER_FREEZE UNKNOWN_EVENT_SOURCE OUTPUT_IS_TARGET
    TARGET_NOT_CHECKED CONTENT_NOT_FETCHED LEADING_SLASH HANDOFF_CHANGED HANDOFF_MISSING HANDOFF_NEW
"""
FLAGS_OF_BOTH = """
    --expect-baseline --expect-candidate --expect-cases --expect-fingerprint --expect-grader
    --expect-kind --expect-manifest --github --jobs --json --junit --markdown --max-findings
    --min-attempts --min-cases --min-score --policy --require-accepted --require-dimension
    --require-no-regressions --require-resolved --strict --follow-links --against --allow-unchecked
    --expect-case-set --expect-task --max-cases --max-metric --min-metric --min-resolution-rate
    --max-unscored --expect-question-set --lower-is-better --higher-is-better
"""
READING = "--allow-unchecked --follow-links --jobs --lower-is-better --higher-is-better"
FLAGS = {
    "verify": f"{FLAGS_OF_BOTH} --with-text --samples --html",
    "batch": f"{FLAGS_OF_BOTH} --exclude --output --resume --scheduler --csv",
    "cases": f"{READING} --csv --failed --json --with-text --samples",
    "policy": f"{READING} --samples",
    "diff": f"""{READING} --github --json --junit --markdown --max-cases --max-drop --max-findings
        --require-no-regressions --require-same-cases --require-no-significant-drop --max-plausible-drop
        --require-same-settings --max-unscored --alpha --allow-change --metric --with-text --html""",
    "table": f"{READING} --json --csv --markdown --html --metric --claims --alias --ignore --exclude "
    "--with-text --max-cases --max-findings",
    "sealed": "--json --self-test --strict",
}
RESULT_KEYS = """
    schema_version verified exit_code gates findings findings_omitted scope
    verifier expectations policy_sha256
"""
VERIFIED_KEYS = f"{RESULT_KEYS} kind records_valid fully_resolved files fingerprint runs"
FINDING_KEYS = "code severity file pointer message"


def words(text):
    return set(text.split())


def test_names():
    names = words("Finding Policy Result SealedResult check_sealed verify verify_many")
    names |= words("Case DiffResult NotVerified Run cases diff")
    names |= words("TableResult table")
    assert set(stream_verify.__all__) == names
    assert all(callable(getattr(stream_verify, name)) for name in names)
    assert re.fullmatch(r"\d+\.\d+\.\d+", stream_verify.__version__)


@pytest.mark.parametrize(
    ("function", "signature"),
    [
        (
            verify,
            "(path, *, require_accepted=False, require_resolved=False, policy=None, against=None, "
            "jobs=None, max_findings=50, max_cases=10, follow_links=False, with_text=False, samples=None, "
            "**conditions)",
        ),
        (
            verify_many,
            "(paths, *, require_accepted=False, require_resolved=False, policy=None, exclude=(), "
            "executor=None, jobs=None, max_findings=50, max_cases=10, follow_links=False, **conditions)",
        ),
        (check_sealed, "(*records, strict=False)"),
        (Policy, "(document)"),
        (Policy.load, "(path)"),
    ],
)
def test_signatures(function, signature):
    parameters = inspect.signature(function).parameters.values()
    assert str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters])) == signature


def test_attributes(check):
    result = check({"evaluation.json": evaluation() | {"score": 0.5}})
    (sealed,) = check_sealed(ROOT / "examples/sealed/record.json")
    for each in (result, sealed):
        assert words("path verified exit_code findings ok to_dict") <= set(dir(each))
    assert words(f"{FINDING_KEYS} line count recorded expected to_dict") <= set(dir(result.findings[0]))


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    assert set(re.findall(r"^  (--[a-z-]+)", process(name, "--help").out, re.MULTILINE)) == words(FLAGS[name])


def test_codes(command):
    assert [code for code in CODES.split() if command("explain", code).exit_code] == []


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("evaluation", ""),
        ("repetition", ""),
        ("comparison", "has_regressions"),
        ("suite", "accepted total_jobs accepted_jobs fully_resolved_jobs"),
    ],
)
def test_keys_of_a_verified_result(check, kind, keys):
    data = check(kind, min_score=0).to_dict()
    assert set(data) == words(f"{VERIFIED_KEYS} {keys}")
    assert set(data["files"][f"{kind}.json"]) == words("sha256 bytes blake3")
    assert set(data["gates"][0]) == words("name job required observed met")


def test_keys_of_a_failed_result(check):
    data = check({"evaluation.json": evaluation() | {"score": 0.5}}).to_dict()
    assert set(data) == words(f"{RESULT_KEYS} error")
    assert set(data["findings"][0]) == words(f"{FINDING_KEYS} recorded expected")


def test_keys_of_a_sealed_result(command):
    data = command("sealed", ROOT / "examples/sealed/record.json", "--json").json
    assert set(data) == words("schema_version path verified files exit_code findings scope")
    assert data["schema_version"] == "stream-verify.sealed.v1"


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        ("verify pile/good", 0),
        ("verify pile/good --min-score=1", 1),
        ("verify pile/bad", 2),
        ("batch pile/good", 0),
        ("batch pile/good --min-score=1", 1),
        ("batch pile", 2),
        ("sealed --self-test", 0),
        ("sealed pile/bad/evaluation.json", 1),
        ("sealed", 2),
    ],
)
def test_exit_codes(arguments, exit_code):
    assert process(*arguments.split(), cwd=GOLDEN).exit_code == exit_code


@pytest.fixture
def golden(tmp_path):
    return shutil.copytree(GOLDEN, tmp_path / "golden")


def test_a_stored_receipt(golden):
    receipt = golden / "receipt-v1.json"
    result = verify(golden / "pile/good", against=receipt)
    assert result.ok
    assert json.loads(receipt.read_bytes())["fingerprint"] == result.to_dict()["fingerprint"]
    with open(golden / "pile/good/evaluation.json", "a") as file:
        file.write(" ")
    assert codes(verify(golden / "pile/good", against=receipt)) == ["RECEIPT_CHANGED"]


def test_a_stored_batch_file(golden, command):
    output = golden / "batch-v1.jsonl"
    bad, good = output.read_text().splitlines()
    assert command("batch", golden / "pile/good", "--output", output, "--resume").exit_code == 0
    lines = output.read_text().splitlines()
    lines.remove(bad)  # It is kept as it was.
    (new,) = lines
    assert json.loads(good).keys() <= json.loads(new).keys()
    assert [json.loads(new)[key] for key in ("location", "reused")] == ["pile/good", False]  # It is a copy.


def test_a_stored_policy(golden, check):
    policy = Policy.load(golden / "policy-v1.toml")

    def unmet(result):
        return [(gate["name"], gate["job"]) for gate in result.to_dict()["gates"] if not gate["met"]]

    result = verify(golden / "pile/good", policy=policy)
    assert (result.verified, len(result.to_dict()["gates"])) == (True, 5)
    assert unmet(result) == [("require_resolved", None)]
    assert codes(check({"evaluation.json": evaluation()}, policy=policy)) == ["NOT_EXPECTED"]
    assert unmet(check("repetition", policy=policy)) == [("min_attempts", None)]
    assert codes(check("comparison", policy=policy)) == ["NOT_EXPECTED"]
    assert unmet(check("suite", policy=policy)) == [("require_accepted", "strict"), ("min_score", "lenient")]
