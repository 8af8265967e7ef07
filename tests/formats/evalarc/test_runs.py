"""What a result says about its runs."""

import hashlib
import json

import pytest
from blake3 import blake3

import stream_verify
from large_fixtures.documents import repetition_files, with_totals
from large_fixtures.extremes import bare
from large_fixtures.suites import Job, suite_files
from stream_verify import verify
from stream_verify._engine.api import request_from, verify_with
from tests.evidence import change, evaluation, handoff


def alone(document):
    return {"evaluation.json": document}


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("evaluation", ["support-routing"]),
        ("repetition", ["support-routing"]),
        ("comparison", ["baseline", "current"]),
        ("suite", ["reference", "lenient", "strict"]),
    ],
)
def test_each_kind_has_its_runs(check, kind, names):
    result = check(kind)
    assert [run.name for run in result.runs] == names
    assert [list(run._fields) for run in result.runs] == list(map(list, result.to_dict()["runs"]))


def test_a_run_holds_what_is_declared_and_what_is_recomputed(check):
    document = evaluation("passed", "agent_error")
    (run,) = check(alone(document)).runs
    declared = [
        document[name] for name in ("created_at", "candidate_sha256", "grader_sha256", "cases_sha256")
    ]
    assert [run.created_at, run.candidate, run.grader, run.dataset] == declared
    assert (run.score, run.attempts, run.cases, run.cases_passed) == (document["score"], 1, 4, 3)
    case = document["cases"][1]
    failed = tuple(name for name, passed in case["checks"].items() if not passed)
    assert [each[:6] for each in run.failed_cases] == [
        (case["case_id"], 17, "agent_error", failed, 1, case["error"])
    ]


def test_a_case_passed_when_it_passed_in_every_attempt(check):
    attempts = [evaluation("failed"), evaluation("failed", "agent_error", seed=1), evaluation(seed=2)]
    (run,) = check(repetition_files(attempts)).runs
    assert (run.attempts, run.cases_passed) == (3, 2)
    assert [(case.case_id, case.status, case.attempts_failed, case.error) for case in run.failed_cases] == [
        ("close-resolved-ticket", "agent_error", 1, "the process ended early"),
        ("route-open-ticket", "failed", 2, None),
    ]


def test_evidence_that_is_not_verified_has_no_runs(check):
    for result in (check(alone(evaluation() | {"score": 0.5})), check("evaluation", expect_task="other")):
        assert (result.runs, "runs" in result.to_dict()) == ((), False)


@pytest.mark.parametrize("max_cases", [0, 3, 10, 6_000])
def test_the_first_failed_cases_come_with_their_own_errors_in_any_file_order(check, max_cases):
    document = bare.of_cases((1, f"{number:05}", {"a": number % 2 == 0}) for number in range(10_000, 0, -1))
    for case in document["cases"]:
        case["error"] = None if case["passed"] else case["case_id"] + "x" * 300
    (run,) = check(alone(document), max_cases=max_cases).runs
    assert [case.case_id for case in run.failed_cases] == [f"{n:05}" for n in range(1, 10_000, 2)][:max_cases]
    assert all(case.error == case.case_id + "x" * 195 + "..." for case in run.failed_cases)


@pytest.mark.parametrize(("count", "more"), [(500, []), (501, ["..."])])
def test_a_failed_case_shows_its_first_checks_and_says_if_there_are_more(save, count, more):
    names = [f"{number:03}" for number in range(count)]
    folder = save(alone(bare.of_cases([(1, "a", dict.fromkeys(names, False))])))
    (shown,) = verify(folder).runs[0].failed_cases
    assert shown.failed_checks == (*names[:500], *more)
    assert [case.failed_checks for case in stream_verify.cases(folder)] == [tuple(names)]


@pytest.mark.parametrize(("id_count", "id_length"), [(4_500, 0), (9, 65_000)])
def test_the_case_set_is_as_the_manual_says(check, id_count, id_length):
    ids = [f'é"{number}'.ljust(id_length) for number in range(id_count)]
    cases = [(seed, case_id, {"a": True}) for seed in (10, -1, 9, 2**70) for case_id in ids]
    keys = json.dumps(sorted(case[:2] for case in cases), ensure_ascii=False, separators=(",", ":"))
    assert check(alone(bare.of_cases(cases))).runs[0].case_set == blake3(keys.encode()).hexdigest()


@pytest.mark.parametrize(
    ("seed", "id_length", "page_lengths"),
    [(1, 1, {512}), (1, 2_000, {256}), (10**4000, 1, {256})],
    ids=["short", "long-ids", "long-seeds"],
)
def test_cases_with_long_keys_come_in_shorter_pages(save, seed, id_length, page_lengths):
    folder = save(alone(bare.with_ids(f"{{:{id_length}}}", 512, seed)))
    (run,) = verify_with(folder, request_from({})).facts.runs
    assert {len(page.case_ids) for page in run.cases.pages()} == page_lengths


def test_the_case_set_is_the_same_exactly_when_the_cases_are(check):
    def case_set(files):
        return check(files).runs[0].case_set

    reordered = change(evaluation("failed"), "/cases", lambda cases: cases[::-1])
    assert case_set(alone(evaluation())) == case_set(alone(reordered)) == case_set("repetition")
    swapped = with_totals(change(evaluation(), "/cases/0/case_id", "an-easy-one"))
    assert len(set(map(case_set, map(alone, (evaluation(), swapped, evaluation(seeds=[18])))))) == 3


@pytest.mark.parametrize(
    ("kind", "condition", "case_id"),
    [
        ("evaluation", {"min_score": 1}, "close-resolved-ticket"),
        ("evaluation", {"require_resolved": True}, "close-resolved-ticket"),
        ("repetition", {"min_resolution_rate": 0.6}, "close-resolved-ticket"),
        ("comparison", {"require_no_regressions": True}, "retry-before-commit"),
        ("suite", {"require_dimension": "scope"}, "route-open-ticket"),
    ],
)
def test_an_unmet_condition_names_the_cases_behind_it(check, kind, condition, case_id):
    (gate,) = (gate for gate in check(kind, **condition).to_dict()["gates"] if not gate["met"])
    assert gate["cases"] == [{"case_id": case_id, "seed": 17}]


def test_every_report_names_them(save, command, tmp_path):
    files = tmp_path / "report.md", tmp_path / "report.xml"
    flags = "--min-score=1", "--github", "--markdown", files[0], "--junit", files[1]
    out = command("verify", save("evaluation"), *flags).out
    (annotation,) = (line for line in out.splitlines() if line.startswith("::error"))
    for text in (out, annotation, *(file.read_text() for file in files)):
        assert "cases: close-resolved-ticket (seed 17)" in text
    assert all("3 of 4 cases passed" in text for text in (out, files[0].read_text()))


def test_the_resolution_rate(check):
    assert [check("repetition", min_resolution_rate=rate).exit_code for rate in (0.5, 0.51)] == [0, 1]


def test_a_result_records_what_was_asked(save, tmp_path):
    folder, policy, receipt = save("evaluation"), tmp_path / "policy.toml", tmp_path / "receipt.json"
    plain = verify(folder).to_dict()
    assert (plain["verifier"], plain["expectations"], plain["policy_sha256"]) == (
        stream_verify.__version__,
        [],
        None,
    )
    policy.write_text('version = 1\n[evaluation]\nexpect_task = "support-routing"')
    receipt.write_text(json.dumps(plain))
    case_set = plain["runs"][0]["case_set"]
    asked = verify(folder, policy=policy, against=receipt, expect_case_set=case_set.upper()).to_dict()
    assert asked["policy_sha256"] == hashlib.sha256(policy.read_bytes()).hexdigest()
    assert [(pin["name"], pin["value"]) for pin in asked["expectations"]] == [
        ("expect_case_set", case_set),
        ("expect_task", "support-routing"),
        ("against", hashlib.sha256(receipt.read_bytes()).hexdigest()),
    ]


def test_a_report_on_many_runs_fits_a_screen_and_puts_what_is_wrong_first(save, command):
    jobs = [Job(f"job-{number}", [evaluation(*["failed"] * (number == 50))]) for number in range(57)]
    lines = command("verify", save(suite_files("Many", jobs))).out.splitlines()
    assert len(lines) < 30
    assert lines[5].split()[0] == "job-50"
    assert "  and 45 more runs; --json lists them" in lines


def test_no_line_of_a_report_starts_a_workflow_command(save, command):
    document = bare.of_cases([(1, "::error::a\n::error::b", {"::error::c": False})])
    document["task"]["id"] = document["cases"][0]["error"] = "::error::d"
    folder = save(alone(document))
    for arguments in (["verify"], ["cases"], ["cases", "--csv"], ["policy"], ["diff", save("suite")]):
        out = command(*arguments, folder).out
        assert "::error::" in out
        assert not any(line.lstrip().startswith("::") for line in out.splitlines())


@pytest.mark.parametrize(
    ("flag", "first_line"),
    [
        ("--min-scor=1", "FAIL wrong usage, so nothing was checked"),
        ("--expect-task=other", "FAIL not the evidence that you asked for"),
    ],
)
def test_the_first_line_does_not_blame_the_records_for_the_receivers_input(save, command, flag, first_line):
    assert command("verify", save("evaluation"), flag).err.splitlines()[0] == first_line


def test_an_invalid_run_is_not_called_a_pass(save, command):
    folder = save(alone(evaluation("environment_error")))
    assert "\nOutcome: NOT VALID" in command("verify", folder).out
    assert "required 0.5, but the environment failed" in command("verify", folder, "--min-score=.5").out
    assert command("batch", folder).out == "PASS 1 of 1 handoff verified\nOutcomes: 1 NOT VALID\n"


def test_a_changed_file_shows_which_hash_is_the_receipts(save, command, tmp_path):
    (tmp_path / "receipt").write_text(command("verify", save("evaluation"), "--json").out)
    before = json.loads((tmp_path / "receipt").read_text())["files"]["evaluation.json"]["sha256"]
    ran = command("verify", save(handoff("evaluation", seed=1)), "--against", tmp_path / "receipt")
    assert f'in the receipt "{before}"' in ran.err


@pytest.mark.parametrize("name", ["min_score", "MAX_DROP", "job_present", "records_valid", "expect-task"])
def test_explain_knows_the_names_that_reports_show(command, name):
    assert command("explain", name).out.startswith(name.lower().replace("-", "_") + ": ")


def test_batch_junit_names_a_condition_once(save, command, tmp_path):
    command("batch", save("evaluation"), "--min-score=1", "--junit", tmp_path / "out.xml")
    assert 'message="min_score: required 1.0, observed' in (tmp_path / "out.xml").read_text()
