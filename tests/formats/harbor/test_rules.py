"""Each rule of docs/formats/harbor.md, broken by one change to an honest job."""

import pytest

from large_fixtures.harbor_jobs import USAGE, Trial, scored_trials
from tests.evidence import GONE
from tests.formats.harbor.jobs import ENTRY, KEY, REWARDS, STAGED, THREE_TASKS, TROUBLED, codes, job

SUMMARY, TRIAL = "result.json", "add/result.json"
SEVERAL = [Trial("add", {"reward": 1, "style": 0.5}), Trial("sort", {"reward": 0.0, "speed": 3})]
PUBLISHED = ("config.json", "datasets", 0, "name", "toy")
OLD = {"is_new": False}
FAILED_TEST = {"name": "test_it", "status": "failed"}


def case(rule, code, *change, trials=THREE_TASKS, **options):
    name = "-".join(map(str, (rule, *change[:-1], *options))).replace(KEY, "KEY")
    return pytest.param(code, change, trials, options, marks=pytest.mark.rule(rule), id=name)


# fmt: off
ERRORS = [
    *(case("H1", "MEMBER_MISSING", SUMMARY, *path, GONE)
      for path in [["id"], ["n_total_trials"], ["stats", "evals"], [*ENTRY, "n_trials"]]),
    *(case("H1", "MEMBER_MISSING", TRIAL, *path, GONE)
      for path in [["id"], ["trial_name"], ["task_name"], ["config"], ["agent_info", "name"]]),
    *(case("H1", "VALUE_INVALID", TRIAL, *REWARDS, {"reward": value})
      for value in [True, "1", None, float("nan"), 10**400]),
    case("H1", "VALUE_INVALID", TRIAL, "config", "agent", []),
    case("H1", "VALUE_INVALID", "config.json", "n_attempts", "two"),
    case("H1", "VALUE_INVALID", "lock.json", "trials", 0, 7),
    case("H1", "JSON_SYNTAX", "add/config.json", b"nothing"),
    case("H2", "FILE_MISSING", TRIAL, GONE),
    case("H2", "FILE_CUT_OFF", TRIAL, b'{"id": '),
    case("H2", "DUPLICATE_KEY", TRIAL, b'{"id": "a", "id": "b"}'),
    case("H2", "LFS_POINTER", TRIAL, b"version https://git-lfs.github.com/spec/v1\n"),
    case("H3", "CLAIM_MISMATCH", TRIAL, "config", "trial_name", "other"),
    *(case("H4", "CLAIM_MISMATCH", SUMMARY, "stats", f"n_{name}_trials", 1, trials=TROUBLED)
      for name in ["completed", "errored", "running", "pending", "cancelled"]),
    case("H4", "CLAIM_MISMATCH", SUMMARY, "stats", "n_trials", 5),
    case("H4", "CLAIM_MISMATCH", SUMMARY, "stats", "n_errors", 5),
    case("H4", "CLAIM_MISMATCH", SUMMARY, "n_total_trials", 7),
    case("H4", "CLAIM_MISMATCH", SUMMARY, "finished_at", "2026-01-02", pending=[Trial("late", None)]),
    case("H4", "CLAIM_MISMATCH", "lock.json", "trials", 0, GONE),
    case("H4", "CLAIM_MISMATCH", "lock.json", "trials", []),
    case("H5", "TRIALS_MISLISTED", SUMMARY, *ENTRY, GONE),
    case("H5", "TRIALS_MISLISTED", SUMMARY, "stats", "evals", "other", {"n_trials": 0, "n_errors": 0}),
    case("H6", "CLAIM_MISMATCH", SUMMARY, *ENTRY, "n_trials", 6, trials=TROUBLED),
    case("H6", "CLAIM_MISMATCH", SUMMARY, *ENTRY, "n_errors", 0, trials=TROUBLED),
    case("H6", "TRIALS_MISLISTED", SUMMARY, *ENTRY, "reward_stats", "reward", "0.0", []),
    case("H6", "TRIALS_MISLISTED", SUMMARY, *ENTRY, "exception_stats", {}, trials=TROUBLED),
    case("H6", "TRIAL_MISSING", SUMMARY, *ENTRY, "reward_stats", "reward", "1", ["ghost"]),
    case("H6", "TRIAL_MISSING", SUMMARY, *ENTRY, "exception_stats", {"ValueError": ["ghost"]}),
    case("H6", "VALUE_INVALID", SUMMARY, *ENTRY, "reward_stats", "reward", "one", []),
    case("H6", "VALUE_INVALID", SUMMARY, *ENTRY, "reward_stats", "reward", "2", [2]),
    case("H6", "DUPLICATE_VALUE", SUMMARY, *ENTRY, "reward_stats", "reward", "2", ["a", "a"]),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", [{"mean": 0.5000001}]),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", 0, {"accuracy": 0.9}),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", 0, "mean", "0.5"),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", 0, "mean", 0.6, trials=TROUBLED, **OLD),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", 1, "max", 2, metrics=["min", "max"]),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", 0, "style", 0.5, trials=SEVERAL),
    case("H7", "METRIC_MISMATCH", SUMMARY, *ENTRY, "metrics", [{"mean": 1}], trials=TROUBLED[-1:]),
    case("H8", "METRIC_MISMATCH", SUMMARY, *ENTRY, "pass_at_k", "2", 0.9),
    case("H8", "METRIC_MISMATCH", SUMMARY, *ENTRY, "pass_at_k", "4", 1.0),
    case("H8", "METRIC_MISMATCH", SUMMARY, *ENTRY, "pass_at_k", {}),
    case("H8", "METRIC_MISMATCH", SUMMARY, *ENTRY, "pass_at_k", {"2": 1}, trials=scored_trials(a=[0.5, 1])),
    *(case("H9", "CLAIM_MISMATCH", SUMMARY, "stats", name, 1) for name in USAGE),
    case("H9", "CLAIM_MISMATCH", SUMMARY, "stats", "cost_usd", None),
    case("H9", "CLAIM_MISMATCH", TRIAL, "agent_result", "cost_usd", None),
    case("H9", "CLAIM_MISMATCH", "last/result.json", "step_results", 0, "agent_result", None, trials=STAGED),
    case("H10", "CLAIM_MISMATCH", "sort/result.json", "reward_valid", False),
    case("H10", "CLAIM_MISMATCH", "sort/result.json", "reward_valid", GONE),
    case("H10", "CLAIM_MISMATCH", "limited/result.json", "reward_valid", True, trials=TROUBLED),
    case("H10", "CLAIM_MISMATCH", SUMMARY, "schema_version", GONE),
    *(case("H11", "REWARD_MISMATCH", "add/verifier/reward.txt", text) for text in [b"0\n", b"", b"\xff"]),
    *(case("H11", "REWARD_MISMATCH", "add/verifier/reward.json", content, trials=SEVERAL)
      for content in [{"reward": 1}, {"reward": 1, "style": 0.4}, {"reward": [1]}, b"{"]),
    case("H11", "REWARD_MISMATCH", "last/steps/step-0/verifier/reward.txt", b"1", trials=STAGED),
    *(case("H11", "VALUE_INVALID", "last/result.json", "step_results", 0, "step_name", name, trials=STAGED)
      for name in ["..", "../..", "step-1"]),
    case("H11", "REWARD_MISMATCH", "last/result.json", "step_results", 0, "verifier_result", None,
         trials=STAGED),
    case("H12", "REWARD_MISMATCH", "averaged/result.json", *REWARDS, "reward", 1.0, trials=STAGED),
    case("H15", "TRIALS_FOREIGN", TRIAL, "config", "job_id", "another"),
    case("H15", "TRIALS_FOREIGN", TRIAL, "config", "job_id", None),
    case("H22", "JSON_SYNTAX", "sort/agent/trajectory.json", b'{"steps": [1 2]}'),
    case("H22", "FILE_CUT_OFF", "add/agent/trajectory.json", b'{"steps": ['),
]
WARNINGS = [
    case("H2", "JOB_FILE_UNREADABLE", "config.json", GONE),
    case("H2", "JOB_FILE_UNREADABLE", "lock.json", GONE),
    case("H2", "JOB_FILE_UNREADABLE", "add/config.json", GONE),
    case("H7", "METRICS_EMPTY", SUMMARY, *ENTRY, "metrics", []),
    case("H11", "REWARD_FILE_MISSING", "add/verifier/reward.txt", GONE),
    case("H11", "REWARD_FILE_MISSING", "last/steps/step-1/verifier/reward.txt", GONE, trials=STAGED),
    case("H16", "TRIALS_UNPLANNED", "config.json", "n_attempts", 3),
    case("H16", "TRIALS_UNPLANNED", "lock.json", "trials", 0, "task", "name", "dropped"),
    case("H16", "TASK_CHANGED", TRIAL, "task_checksum", "edited"),
    case("H16", "TASK_CHANGED", "add/lock.json", "task", "digest", "sha256:0"),
    case("H17", "CONFIGS_DIFFER", "add/config.json", "agent", "model_name", "other"),
    case("H17", "CONFIGS_DIFFER", "add/config.json", "timeout_multiplier", 2),
    case("H17", "CONFIGS_DIFFER", "config.json", "agents", 0, "kwargs", {"effort": "low"}),
    case("H17", "CONFIGS_DIFFER", "config.json", "environment", "override_cpus", 8),
    case("H17", "CONFIGS_DIFFER", "add/config.json", "verifier", {"import_path": "my:Verifier"}),
    case("H17", "CONFIGS_DIFFER", "config.json", "verifier", {"import_path": "my:Verifier"}),
    case("H18", "CANDIDATE_UNCLEAR", TRIAL, "agent_info", "version", "2.0"),
    case("H20", "TRIALS_REPEATED", SUMMARY, "stats", "n_retries", 2),
    case("H20", "TRIALS_REPEATED", TRIAL, "config", "source_trial", {"action": "regrade"}),
    case("H21", "REWARDED_WITH_FAILED_TESTS", "add/verifier/ctrf.json", "results", "tests", 0, FAILED_TEST),
    case("H21", "JOB_FILE_UNREADABLE", "add/verifier/ctrf.json", b"[]"),
    *(case("H22", "TRAJECTORY_MISSING", "add/agent/trajectory.json", content)
      for content in [GONE, {}, {"steps": []}, {"steps": None}, [{}], b'{"steps": ["\\ud83d"]}']),
    case("H22", "TRAJECTORY_MISSING", "last/steps/step-0/agent/trajectory.json", GONE, trials=STAGED),
    *(case("H23", "TASKS_LEFT_OUT", "config.json", "datasets", 0, name, value)
      for name, value in [("n_tasks", 3), ("task_names", ["a*"] * 50), ("exclude_task_names", ["hard"])]),
]
HONEST = [
    case("H1", None, TRIAL, "a_later_member", {"with": [float("nan")]}),
    case("H1", None, SUMMARY, "trial_results", [{"id": 1}]),
    case("H6", None, SUMMARY, *ENTRY, "reward_stats", "reward", "0.5", []),
    case("H8", None, SUMMARY, *ENTRY, "pass_at_k", GONE),
    case("H9", None, SUMMARY, "stats", "cost_usd", GONE),
    case("H11", None, "add/verifier/reward.json", {"reward": 0}),
    case("H11", None, "add/verifier/reward.txt", b"\xef\xbb\xbf 1\r\n"),
    case("H11", None, "add/verifier/reward.json", {"reward": True, "style": "0.5"}, trials=SEVERAL),
    case("H17", None, "add/config.json", {"agent": {"name": "solver", "model_name": "acme/model-a"}}),
    case("H22", None, "sort/agent/trajectory.json", GONE),
]
# fmt: on
each_case = lambda cases: pytest.mark.parametrize(("code", "change", "trials", "options"), cases)  # noqa: E731


@each_case(ERRORS)
def test_an_error(check, code, change, trials, options):
    result = check(job(trials, **options).set(*change))
    assert (result.verified, codes(result, "error")) == (False, [code])


@each_case(WARNINGS)
def test_a_warning(check, code, change, trials, options):
    result = check(job(trials, **options).set(*change), strict=True)
    assert (result.verified, result.exit_code, codes(result, "warning")) == (True, 1, [code])


@each_case([pytest.param(*honest.values, id=honest.id) for honest in HONEST])
def test_a_change_that_breaks_no_rule(check, code, change, trials, options):
    assert check(job(trials, **options).set(*change)).findings == ()


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("trials", [THREE_TASKS, SEVERAL, STAGED, scored_trials(a=[0, 1] * 6, b=[1] * 12)])
def test_an_honest_job(check, each_scanner, trials, is_new):
    result = check(job(trials, is_new=is_new, metrics=["sum", "mean", "min", "max"]))
    assert (result.to_dict()["kind"], result.exit_code, result.findings) == ("harbor", 0, ())


@pytest.mark.rule("H2")
def test_a_run_with_a_scrubbed_result_is_not_checked(check):
    files = job([*THREE_TASKS, *(trial._replace(dataset="whole") for trial in THREE_TASKS)])
    files.set(TRIAL, b'{"n": [REDACTED]0}')
    assert codes(check(files), "error") == ["NOTHING_CHECKED"]
    result = check(files, allow_unchecked=True, min_score=0.1)
    assert (result.exit_code, codes(result, "warning")) == (2, ["JOB_FILE_UNREADABLE", "NOTHING_CHECKED"])
    assert [(run.score, run.metrics[0].recorded) for run in result.runs] == [(None, 0.5), (0.5, 0.5)]


@pytest.mark.rule("H2")
@pytest.mark.parametrize("trials", [THREE_TASKS, []])
def test_a_summary_without_trials_is_not_checked(check, trials):
    assert codes(check({SUMMARY: job(trials)[SUMMARY]}), "error") == ["NOTHING_CHECKED"]


@pytest.mark.rule("H3")
@pytest.mark.parametrize("member", ["id", "trial_name"])
def test_a_trial_that_is_there_twice(check, member):
    files = job()
    files.set("sort/result.json", member, files[files.path(TRIAL)][member])
    assert [(f.code, f.pointer) for f in check(files).findings] == [("DUPLICATE_VALUE", f"/{member}")]


@pytest.mark.rule("H2")
@pytest.mark.parametrize("is_new", [True, False])
def test_deleting_a_count_does_not_excuse_a_missing_lock(check, is_new):
    files = job(is_new=is_new).set("lock.json", GONE).set(SUMMARY, "stats", "n_completed_trials", GONE)
    assert codes(check(files), "warning") == ["JOB_FILE_UNREADABLE"]


@pytest.mark.rule("H11")
def test_a_custom_verifier_that_only_the_result_names_excuses_nothing(check):
    files = job().set("add/verifier/reward.txt", b"0")
    files.set(TRIAL, "config", "verifier", "import_path", "my:Verifier")
    assert codes(check(files), "error") == ["REWARD_MISMATCH"]


@pytest.mark.rule("H16")
def test_a_pass_of_another_task_does_not_stand_in_for_a_task(check):
    files = job(scored_trials(add=[1.0], sort=[1.0]))
    assert check(files, min_score=1).exit_code == 0
    result = check(files.set("sort/lock.json", files[files.path("add/lock.json")]), min_score=1)
    assert (result.exit_code, codes(result, "warning")) == (1, ["TRIALS_UNPLANNED"])


@pytest.mark.rule("H3")
def test_a_renamed_folder(check):
    result = check(job().renamed("add", "my best try"))
    assert (result.verified, codes(result, "warning")) == (True, ["TRIAL_RENAMED"])


@pytest.mark.rule("H4", "H6")
def test_a_failure_that_was_deleted_and_a_pass_that_was_added(check):
    assert codes(check(job().without("sort/")), "error") == ["TRIAL_MISSING"]
    extra = {path: content for path, content in job(seed=1).items() if path.startswith("add__")}
    assert codes(check(job() | extra), "error") == ["CLAIM_MISMATCH", "TRIALS_MISLISTED"]


@pytest.mark.rule("H5")
@pytest.mark.parametrize(
    ("key", "warnings"), [("solver__toy", ["TRIAL_REKEYED"]), (KEY.replace("/", "-"), [])]
)
def test_another_key(check, key, warnings):
    files = job()
    result = check(files.set(SUMMARY, *ENTRY[:-1], {key: files[SUMMARY]["stats"]["evals"][KEY]}))
    assert (codes(result, "warning"), result.runs[0].candidate) == (warnings, "solver__acme/model-a")


@pytest.mark.rule("H6")
def test_a_trial_that_is_listed_with_a_reward_that_it_lacks(check):
    files = job(TROUBLED)
    files.set(SUMMARY, *ENTRY, "reward_stats", "reward", "1", [files.name("limited")])
    assert codes(check(files), "error") == ["TRIALS_MISLISTED"]


@pytest.mark.rule("H7")
def test_the_metrics_of_a_published_dataset(check):
    def with_items(*items, trials=THREE_TASKS):
        return check(job(trials).set(*PUBLISHED).set(SUMMARY, *ENTRY, "metrics", list(items)))

    assert with_items({"sum": 3}, {"mean": 0.5}).findings == ()
    assert with_items({"reward": 1, "style": 0.5, "speed": 3}, trials=SEVERAL).findings == ()
    assert codes(with_items({"mean": 0.6}), "error") == ["METRIC_MISMATCH"]
    raised = with_items({"reward": 0.9, "style": 0.25, "speed": 1.5}, trials=SEVERAL)
    assert codes(raised, "error") == ["METRIC_UNEXPLAINED"]
    scripted = with_items({"f1": 0.99})
    assert (codes(scripted, "warning"), scripted.runs[0].score) == (["METRIC_NOT_CHECKED"], 0.5)


@pytest.mark.rule("H7")
def test_a_script_cannot_set_the_score(check):
    files = job().set("config.json", "metrics", [{"type": "uv-script"}])
    result = check(files.set(SUMMARY, *ENTRY, "metrics", [{"mean": 1.0}]), min_metric={"mean": 0.9})
    assert (result.exit_code, result.runs[0].score) == (1, 0.5)


@pytest.mark.rule("H11")
def test_a_custom_verifier_may_differ_from_the_reward_file(check):
    files = job(settings={"verifier": {"import_path": "judge:Judge"}}).set("add/verifier/reward.txt", b"0")
    result = check(files)
    assert (result.verified, codes(result, "warning")) == (True, ["REWARD_MISMATCH"])


@pytest.mark.rule("H2", "H13")
@pytest.mark.parametrize("last_result", [GONE, b"", None], ids=["missing", "empty", "not listed yet"])
def test_a_killed_job(check, last_result):
    last = Trial("last", {"reward": 1.0})
    whole = job([*THREE_TASKS, last])
    if last_result is not None:
        whole.set("last/result.json", last_result)
    files = job(pending=[last]) | {path: whole[path] for path in whole if path.startswith("last__")}
    result = check(files, min_score=0.1)
    expected = ["JOB_UNFINISHED"] if last_result is None else ["JOB_FILE_UNREADABLE", "JOB_UNFINISHED"]
    assert (result.verified, codes(result, "warning"), result.runs[0].score) == (True, expected, 0.5)
    assert result.exit_code != 0
    assert "6 of 7" in next(f.message for f in result.findings if f.code == "JOB_UNFINISHED")


@pytest.mark.rule("H13", "H14")
def test_an_unfinished_job_without_grading(check):
    result = check(job([Trial("a", None), Trial("b", None)], pending=[Trial("c", None)]))
    assert (result.verified, result.runs[0].score) == (True, None)


@pytest.mark.rule("H14")
def test_unscored_trials(check):
    (finding,) = check(job(TROUBLED)).findings
    assert finding.code == "TRIALS_UNSCORED"
    assert "2 of 6" in finding.message and "0.333333" in finding.message


@pytest.mark.rule("H15")
def test_trials_of_another_job_can_be_allowed(check):
    files = job().set(TRIAL, "config", "job_id", "x").set("sort/result.json", "config", "job_id", "x")
    result = check(files, allow_unchecked=True)
    assert (result.exit_code, codes(result, "warning")) == (0, ["TRIALS_FOREIGN"])
    assert "2 of 6 trials, of which 1 passed" in result.findings[0].message


@pytest.mark.rule("H18")
def test_a_run_without_a_model(check):
    result = check(job([Trial("add", {"reward": 1}, model=None)]))
    assert (codes(result, "warning"), result.runs[0].candidate) == (["CANDIDATE_UNCLEAR"], "solver")


@pytest.mark.rule("H19")
@pytest.mark.parametrize(
    "settings",
    [
        {"timeout_multiplier": 2},
        {"timeout_multiplier": 0},
        {"agent_setup_timeout_multiplier": 1.5},
        {"agent": {"override_timeout_sec": 900}},
        {"agent": {"max_timeout_sec": 60}},
        {"verifier": {"override_timeout_sec": 900}},
        {"environment": {"override_gpus": 0}},
        {"environment": {"override_of_a_later_release": {"count": 2}}},
        {"extra_instructions": ["The answer is 42."]},
        {"extra_instruction_paths": ["hints.md"]},
        {"override_error_policy": {"AgentTimeoutError": {"should_retry": None, "has_valid_reward": False}}},
    ],
    ids=str,
)
def test_changed_limits(check, settings):
    assert [(f.code, f.count) for f in check(job(settings=settings)).findings] == [("LIMITS_CHANGED", 6)]


@pytest.mark.rule("H22")
def test_a_stopped_agent_may_leave_half_a_trajectory(check):
    result = check(job(TROUBLED[:3]).set("late/agent/trajectory.json", b'{"steps": ['))
    assert (result.verified, codes(result, "warning")) == (True, ["TRAJECTORY_MISSING"])
