import math

import pytest

from large_fixtures.cases import SMALL
from large_fixtures.documents import comparison_files, repetition_files
from large_fixtures.suites import Job, suite_files
from stream_verify import Policy, verify
from stream_verify._engine.keywords import Conditions
from stream_verify._policy.conditions import CONDITIONS
from tests.evidence import DIGEST, KINDS, codes, evaluation, handoff, only_error


def unmet(result):
    gates = [(gate["name"], gate["job"]) for gate in result.to_dict()["gates"] if not gate["met"]]
    assert (result.verified, result.exit_code) == (True, 1 if gates else 0)
    return gates


@pytest.mark.parametrize(
    ("kind", "file", "score_of"),
    [
        ("evaluation", "evaluation.json", "score"),
        ("repetition", "repetition.json", "mean_score"),
        ("comparison", "current.json", "score"),
        ("suite", "jobs/strict/repetition.json", "mean_score"),
    ],
)
def test_min_score_has_no_tolerance(check, kind, file, score_of):
    score = handoff(kind)[file][score_of]
    assert unmet(check(kind, min_score=score)) == []
    job = "strict" if kind == "suite" else None
    assert unmet(check(kind, min_score=math.nextafter(score, 1))) == [("min_score", job)]


def test_a_gate_has_its_name_job_and_both_values(check):
    gates = check("suite", min_attempts=2).to_dict()["gates"]
    assert gates[:2] == [
        {"name": "min_attempts", "job": "reference", "required": 2, "observed": 1, "met": False},
        {"name": "min_attempts", "job": "lenient", "required": 2, "observed": 2, "met": True},
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_min_cases(check, kind):
    assert unmet(check(kind, min_cases=3)) == unmet(check(kind, min_cases=4)) == []
    assert len(unmet(check(kind, min_cases=5))) == (3 if kind == "suite" else 1)


def test_min_attempts_counts_identical_ones_once(check):
    files = repetition_files([evaluation(), evaluation(seed=1), evaluation()])
    assert unmet(check(files, min_attempts=2)) == []
    assert unmet(check(files, min_attempts=3))
    assert unmet(check("evaluation", min_attempts=1)) == []
    assert unmet(check("comparison", min_attempts=2))


def test_require_dimension(check):
    assert unmet(check("evaluation", require_dimension=["scope", "routing"])) == []
    assert unmet(check("evaluation", require_dimension="notes"))
    assert unmet(check("evaluation", require_dimension=["style"]))
    assert unmet(check("repetition", require_dimension=["routing"]))  # failed in the first attempt only
    assert unmet(check("comparison", require_dimension=["closure"])) == []  # failed in the baseline only


def test_require_dimension_binds_the_jobs_that_have_it(check):
    coding = evaluation("failed", style=SMALL, cases_per_seed=5)
    files = suite_files("Mixed", [Job("tickets", [evaluation()]), Job("coding", [coding])])
    assert unmet(check(files, require_dimension=["scope", "validation"])) == []
    assert unmet(check(files, require_dimension=["basic"])) == [("require_dimension", "coding")]
    assert unmet(check(files, require_dimension=["style"])) == [("require_dimension", None)]


def test_the_switches(check):
    assert unmet(check("suite", require_accepted=True)) == [("require_accepted", "strict")]
    assert [job for _, job in unmet(check("suite", require_resolved=True))] == ["lenient", "strict"]
    assert unmet(check("comparison", require_no_regressions=True))
    fixed = comparison_files(evaluation("failed"), evaluation())
    assert unmet(check(fixed, require_no_regressions=True, require_resolved=True, strict=True)) == []


def test_strict_sees_a_warning_that_max_findings_left_out(check):
    files = repetition_files([evaluation() | {"created_at": "?"}] * 2)
    result = check(files, strict=True, max_findings=1)
    assert (unmet(result), result.to_dict()["findings_omitted"]) == ([("strict", None)], 2)


@pytest.mark.parametrize("condition", [{"min_score": 0}, {"min_cases": 1}, {"strict": True}])
def test_records_that_are_not_valid_exit_2_under_any_gate(check, condition):
    result = check({"evaluation.json": evaluation("environment_error")}, **condition)
    assert (result.verified, result.exit_code) == (True, 2)


@pytest.mark.parametrize(
    ("kind", "name", "file", "member"),
    [
        ("evaluation", "expect_candidate", "evaluation.json", "candidate_sha256"),
        ("repetition", "expect_grader", "repetition.json", "grader_sha256"),
        ("comparison", "expect_candidate", "current.json", "candidate_sha256"),
        ("comparison", "expect_baseline", "baseline.json", "candidate_sha256"),
        ("suite", "expect_cases", "jobs/strict/repetition.json", "cases_sha256"),
        ("suite", "expect_manifest", "plan.json", "manifest_sha256"),
    ],
)
def test_an_expected_digest(check, kind, name, file, member):
    digest = handoff(kind)[file][member]
    assert check(kind, **{name: digest.upper()}).ok
    result = check(kind, **{name: DIGEST})
    assert (result.verified, set(codes(result))) == (False, {"NOT_EXPECTED"})
    assert (result.findings[0].recorded, result.findings[0].expected) == (digest, DIGEST)


def test_in_a_suite_every_job_has_the_expected_candidate(check):
    digest = handoff("suite")["jobs/strict/repetition.json"]["candidate_sha256"]
    assert 'by "reference"' in only_error(check("suite", expect_candidate=digest)).message


def test_the_expected_kind_and_fingerprint(check):
    fingerprint = check("suite", expect_kind="suite").to_dict()["fingerprint"]
    assert check("suite", expect_fingerprint=fingerprint).ok
    assert codes(check(handoff("suite", seed=1), expect_fingerprint=fingerprint)) == ["NOT_EXPECTED"]
    assert codes(check("repetition", expect_kind="suite")) == ["NOT_EXPECTED"]


@pytest.mark.parametrize(
    ("kind", "condition"),
    [
        ("repetition", {"require_accepted": True}),
        ("suite", {"require_no_regressions": True}),
        ("evaluation", {"expect_baseline": DIGEST}),
        ("comparison", {"expect_manifest": DIGEST}),
    ],
)
def test_a_condition_that_does_not_fit_the_kind(check, kind, condition):
    assert only_error(check(kind, **condition)).code == "CONDITION_MISFIT"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("min_score", [-0.1, 1.1, math.nan, math.inf, True, "1"]),
        ("min_cases", [0, 1.0, True]),
        ("require_dimension", [[""], [1], "", ["a", ""], 5]),
        ("strict", [1, "no"]),
        ("expect_kind", ["sealed"]),
        ("expect_case_set", ["", "ab", "x" * 64, 5]),
        ("expect_grader", ["", 5]),
        ("min_metric", [["a=1"], {"a": "1"}, {"": 1}, {"a": math.nan}]),
        ("max_cases", [-1, 1.0, 10**30]),
        ("min_scor", [1]),
        ("jobs", [0, 1.5]),
        ("max_findings", [0]),
    ],
)
def test_a_bad_argument_raises(name, values):
    for value in values:
        with pytest.raises(ValueError, match=name):
            verify("anywhere", **{name: value})


@pytest.mark.parametrize("name", [name for name in CONDITIONS if CONDITIONS[name].flag])
def test_flag_policy_and_library_are_one_condition(save, command, name):
    condition = CONDITIONS[name]
    kind = "suite" if "suite" in condition.kinds else "comparison"
    values = {"": True, "X": 0.9, "N": 2, "NAME": "notes", "KIND": "suite", "NAME=X": {"a": 1}}
    value = values.get(condition.syntax.metavar, DIGEST)
    written = [] if value is True else ["a=1"] if value == {"a": 1} else [value]
    folder = save(kind)
    by_library = verify(folder, **{name: value}).to_dict()
    assert command("verify", folder, "--json", condition.flag, *written).json == by_library
    by_policy = verify(folder, policy=Policy({"version": 1, kind: {name: value}})).to_dict()
    assert by_policy | {"policy_sha256": None} == by_library
    assert name in (*Conditions.__annotations__, "require_accepted", "require_resolved")


def test_more_attempts_than_required_will_do(check):
    assert unmet(check("repetition", min_attempts=1)) == []
