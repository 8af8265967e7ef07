import hashlib

import pytest

from large_fixtures.suites import Job, suite_files
from tests.evidence import DIGEST, GONE, change, codes, copied, evaluation, found, handoff, only_error

pytestmark = pytest.mark.usefixtures("each_scanner")

TOML = "suite.toml"
REPETITION = "jobs/reference/repetition.json"
INVALID = "VALUE_INVALID"


def with_toml(old, new):
    """The hashes are repaired, so that only the edit itself can be at fault."""
    files = handoff("suite")
    assert old in files[TOML]
    return rehashed(files, files[TOML].replace(old, new, 1))


def rehashed(files, toml):
    files[TOML] = toml
    for name in ("plan.json", "suite.json"):
        files[name]["manifest_sha256"] = hashlib.sha256(toml.encode()).hexdigest()
    return files


def one_job(*attempts, requested=None, **gate):
    return copied(suite_files("One", [Job("only", attempts, gate, requested)]))


@pytest.mark.parametrize(
    ("old", "wrong_values", "pointer"),
    [
        ('"evalarc.suite-config.v1"', ['"v2"', "1"], "/schema_version"),
        ('"Nightly"', ['""', '"  "', r'"a\nb"', f'"{"n" * 121}"', "1979-05-27"], "/name"),
        ('"reference"', ['"Reference"', '"-a"', '"../a"', r'"a\n"', f'"{"a" * 65}"', "1"], "/jobs/0/id"),
        ('"support-routing"', ['""', "[]"], "/jobs/0/task"),
        ("[17]", ["[]", "[1, 1]", "[17.0]", "[true]", "17", str(list(range(101)))], "/jobs/0/seeds"),
        ("attempts = 1", [f"attempts = {n}" for n in ("0", "101", "1.0", "true")], "/jobs/0/attempts"),
        ('"local"', ['"podman"'], "/jobs/0/runtime/backend"),
        ('"python:3.12-slim"', ['""', r'"a\tb"', f'"{"i" * 513}"'], "/jobs/0/runtime/image"),
        ("10.0", ["0", "inf", "nan", "true"], "/jobs/0/runtime/timeout"),
        ("60.0", ["-1.0", '"60"'], "/jobs/0/runtime/case_timeout"),
        ("1048576", ["0", "1048576.0", "true"], "/jobs/0/runtime/output_limit"),
        ("0.9\n", ["1.1\n", "nan\n", "true\n"], "/jobs/1/gate/min_mean_score"),
        ("rate = 0.0", ["rate = -0.1"], "/jobs/1/gate/min_resolution_rate"),
        (
            '["routing", "notes"]',
            ['["notes", "notes"]', '[""]', '"notes"'],
            "/jobs/2/gate/required_dimensions",
        ),
    ],
)
def test_a_wrong_value_in_the_configuration(check, old, wrong_values, pointer):
    for new in wrong_values:
        assert found(check(with_toml(old, new))) == [(INVALID, TOML, pointer)], new


@pytest.mark.parametrize(
    ("old", "new", "code", "pointer"),
    [
        ("name =", "title = 1\nname =", "MEMBER_UNEXPECTED", "/title"),
        ("attempts =", "attempt = 1\nattempts =", "MEMBER_UNEXPECTED", "/jobs/0/attempt"),
        ("backend =", "memory = 1\nbackend =", "MEMBER_UNEXPECTED", "/jobs/0/runtime/memory"),
        ("[jobs.gate]", "[jobs.gate]\nmin = 1", "MEMBER_UNEXPECTED", "/jobs/0/gate/min"),
        ("[jobs.gate]", "[[jobs.gate]]", INVALID, "/jobs/0/gate"),
        ('name = "Nightly"', "", "MEMBER_MISSING", "/name"),
        ('id = "reference"', "", "MEMBER_MISSING", "/jobs/0/id"),
        ("task =", "#", "MEMBER_MISSING", "/jobs/0/task"),
        ("candidate =", "#", "MEMBER_MISSING", "/jobs/0/candidate"),
        ('"candidates/', r'"\u0000', INVALID, "/jobs/0/candidate"),
        ('"candidates/', '"' + "c" * 4089, INVALID, "/jobs/0/candidate"),
        ('"lenient"', '"reference"', "DUPLICATE_VALUE", "/jobs/1/id"),
        ('"notes"', '"style"', "CHECK_UNKNOWN", "/jobs/2/gate/required_dimensions/1"),
        ("name =", "name = = ", "TOML_SYNTAX", ""),
        ("name =", 'a = "\\e"\nname =', "TOML_SYNTAX", ""),
    ],
)
@pytest.mark.rule("E39")
def test_the_keys_of_the_configuration(check, old, new, code, pointer):
    faults = [fault for fault in found(check(with_toml(old, new))) if fault[1] == TOML]
    assert faults == [(code, TOML, pointer)]


@pytest.mark.parametrize(
    ("count", "attempts", "code"), [(0, 1, INVALID), (101, 1, INVALID), (11, 91, "LIMIT_EXCEEDED")]
)
@pytest.mark.rule("E40")
def test_the_counts_of_jobs_and_attempts(check, count, attempts, code):
    jobs = ", ".join(
        f'{{id = "j{n}", task = "t", candidate = "c", attempts = {attempts}}}' for n in range(count)
    )
    toml = f'schema_version = "evalarc.suite-config.v1"\nname = "Many"\njobs = [{jobs}]\n'
    assert found(check(rehashed(handoff("suite"), toml))) == [(code, TOML, "/jobs")]


def test_defaults_are_filled_in(check):
    attempt = evaluation(seeds=[17, 41, 97])
    attempt["runtime"].update(backend="docker", image="python:3.12-slim", image_id="sha256:00")
    files = one_job(attempt)
    assert check(rehashed(files, files[TOML].partition("seeds =")[0])).ok


@pytest.mark.parametrize(
    ("old", "new", "pointer"),
    [
        ('"support-routing"', '"durable-kv"', "/task/id"),
        ("[17]", "[18]", "/seeds/0"),
        ("[17]", "[17, 18]", "/seeds"),
        ("attempts = 1", "attempts = 2", "/requested_attempts"),
        ('"local"', '"docker"', "/runtime/backend"),
        ("10.0", "11", "/runtime/response_timeout_seconds"),
        ("60.0", "61", "/runtime/case_timeout_seconds"),
        ("1048576", "1", "/runtime/session_output_limit_bytes"),
    ],
)
@pytest.mark.rule("E43")
def test_a_job_ran_as_configured(check, old, new, pointer):
    faults = [fault for fault in found(check(with_toml(old, new))) if fault[1] == REPETITION]
    assert faults == [("CONFIG_MISMATCH", REPETITION, pointer)]


def test_a_job_ran_in_the_configured_image_with_a_case_timeout(check):
    attempt = evaluation()
    attempt["runtime"].update(backend="docker", image="python:3.12-slim", image_id="sha256:00")
    for pointer, value in (("/runtime/image", "other"), ("/runtime/case_timeout_seconds", GONE)):
        files = one_job(attempt)
        for name in ("jobs/only/repetition.json", "jobs/only/attempts/0001/evaluation.json"):
            change(files[name], pointer, value)
        change(files["suite.json"], f"/jobs/0{pointer}", value)
        assert found(check(files)) == [("CONFIG_MISMATCH", "jobs/only/repetition.json", pointer)]


def test_a_bad_case_is_one_finding_for_the_whole_suite(check):
    files, attempt = handoff("suite"), "jobs/strict/attempts/0002/evaluation.json"
    files[attempt]["cases"][1]["checks"]["scope"] = "yes"
    assert found(check(files)) == [(INVALID, attempt, "/cases/1/checks/scope")]


def test_faults_in_several_files_are_all_found(check):
    files = handoff("suite")
    files["jobs/strict/attempts/0002/evaluation.json"]["score"] = 1
    files[REPETITION]["min_score"] = 0
    files["plan.json"]["planned_attempts"] = 4
    files["junit.xml"] = files["junit.xml"].replace('skipped="0"', 'skipped="1"', 1)
    assert [file for _, file, _ in found(check(files))] == [
        REPETITION,
        "jobs/strict/attempts/0002/evaluation.json",
        "plan.json",
        "junit.xml",
    ]


def test_jobs_are_checked_even_without_a_configuration(check):
    files = handoff("suite") | {TOML: "= ="}
    files[REPETITION]["min_score"] = 0
    assert codes(check(files)) == ["TOML_SYNTAX", "CLAIM_MISMATCH"]


@pytest.mark.rule("E50")
def test_one_candidate_path_has_one_digest(check):
    files = handoff("suite")
    jobs = files["plan.json"]["jobs"]
    jobs[0]["candidate"] = "/on/another/machine/" + "c" * 4076
    assert check(files).ok
    jobs[2]["candidate"] = jobs[0]["candidate"]
    assert found(check(files)) == [("CANDIDATE_CONFLICT", "plan.json", "/jobs/2/candidate")]


@pytest.mark.rule("E41")
def test_a_lowered_gate_is_one_fault_and_is_located(check):
    files = handoff("suite")
    files[TOML] = files[TOML].replace("0.99", "0.5")
    result = check(files)
    assert found(result) == [("MANIFEST_CHANGED", TOML, "")]
    assert found(result, "note") == [("EDIT_LOCATED", "plan.json", "/jobs/2/gate/min_mean_score")]


@pytest.mark.parametrize("file", ["plan.json", "suite.json"])
def test_one_wrong_claim_to_the_hash_is_that_files_fault(check, file):
    files = handoff("suite")
    files[file]["manifest_sha256"] = DIGEST
    assert found(check(files)) == [("CLAIM_MISMATCH", file, "/manifest_sha256")]


def test_a_bom_is_refused_even_under_the_right_hash(check):
    assert only_error(check(with_toml("schema_version", "\ufeffschema_version"))).code == "ENCODING"


@pytest.mark.parametrize(
    ("statuses", "gate", "accepted"),
    [
        (["passed", "passed"], {}, True),
        (["passed", "failed"], {"min_mean_score": 0, "min_resolution_rate": 0.5}, True),
        (["passed", "failed"], {"min_mean_score": 0, "min_resolution_rate": 0.5000000000000001}, False),
        (["passed", "failed"], {"min_mean_score": 1, "min_resolution_rate": 0}, False),
        (["passed", "passed"], {"required_dimensions": ["scope", "notes"]}, True),
        (["passed", "environment_error"], {"min_mean_score": 0, "required_dimensions": ["scope"]}, False),
    ],
)
def test_the_gate_decides_without_tolerance(check, statuses, gate, accepted):
    files = one_job(*(evaluation(status, seed=seed) for seed, status in enumerate(statuses)), **gate)
    result = check(files).to_dict()
    assert (result["accepted"], result["accepted_jobs"], result["total_jobs"]) == (accepted, int(accepted), 1)


def test_an_incomplete_job_makes_the_suite_invalid(check):
    files = one_job(evaluation(), requested=3)
    result = check(files).to_dict()
    assert (result["exit_code"], result["records_valid"], result["accepted"]) == (0, False, False)
    assert check(files, require_accepted=True).exit_code == 2


def test_a_suite_at_the_limits_of_its_configuration(check):
    seeds = str(list(range(100)))
    job = f'task = "t", candidate = "{"c" * 4096}", attempts = 10, seeds = {seeds}'
    job += f', runtime.image = "{"i" * 512}"'
    jobs = ", ".join(f'{{id = "{number:064}", {job}}}' for number in range(100))
    toml = f'schema_version = "evalarc.suite-config.v1"\nname = "{"n" * 120}"\njobs = [{jobs}]\n'
    result = check(rehashed(handoff("suite"), toml), max_findings=1000)
    assert codes(result).count("FILE_MISSING") == 100
    assert TOML not in [file for _, file, _ in found(result)]


@pytest.mark.parametrize("jobs", ["5", '"abc"', "{id = 1}"])
def test_jobs_that_are_no_array(check, jobs):
    toml = f'schema_version = "evalarc.suite-config.v1"\nname = "None"\njobs = {jobs}\n'
    assert found(check(rehashed(handoff("suite"), toml))) == [(INVALID, TOML, "/jobs")]


def test_a_manifest_that_is_not_text(check):
    files = handoff("suite")
    assert found(check(files | {TOML: files[TOML].encode() + b"# \xe9\n"})) == [("ENCODING", TOML, "")]


@pytest.mark.rule("E48")
def test_a_violation_cannot_be_swapped_for_a_case_that_passed(check):
    attempt = evaluation("agent_error")
    name = next(name for name, passed in attempt["cases"][0]["checks"].items() if not passed)
    files = one_job(attempt, required_dimensions=[name])
    pointer = "/jobs/0/decision/checks/2/violations/0"
    innocent = {"case_id": attempt["cases"][1]["case_id"], "passed": 1, "pass_rate": 1.0}
    change(files["suite.json"], pointer, lambda row: row | innocent)
    assert found(check(files)) == [("ROW_UNEXPECTED", "suite.json", pointer)]


def test_a_manifest_with_crlf_that_lost_its_final_newline(check):
    files = handoff("suite")
    files = rehashed(files, files[TOML].replace("\n", "\r\n"))
    assert only_error(check(files | {TOML: files[TOML].rstrip()})).message.endswith(
        "but its final newline was removed"
    )


@pytest.mark.rule("E45")
def test_a_required_dimension_is_a_check_of_the_job(check):
    files = suite_files("One", [Job("only", [evaluation()], {"required_dimensions": ["scope", "style"]})])
    assert found(check(files)) == [("CHECK_UNKNOWN", "suite.toml", "/jobs/0/gate/required_dimensions/1")]


@pytest.mark.rule("E46")
def test_an_invalid_job_cannot_be_accepted(check):
    files = suite_files("One", [Job("only", [evaluation("environment_error")])])
    files["suite.json"]["jobs"][0]["decision"]["accepted"] = True
    assert found(check(files)) == [("CLAIM_MISMATCH", "suite.json", "/jobs/0/decision/accepted")]
