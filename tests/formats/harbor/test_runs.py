"""What a job's runs hold, and what conditions, policies, `diff` and `cases` make of them."""

import json
import shutil

import pytest

from large_fixtures.harbor_jobs import Trial, scored_trials
from stream_verify import Policy, diff, verify
from tests.evidence import GONE, ROOT
from tests.formats.harbor.jobs import KEY, STAGED, THREE_TASKS, TROUBLED, codes, job

OTHER_MODEL = [trial._replace(model="acme/model-b") for trial in THREE_TASKS]


def figures(run):
    return {metric.name: metric.recomputed for metric in run.metrics}


def test_a_run(check):
    result = check(job().set("config.json", "datasets", 0, {"name": "toy", "version": "2.0"}))
    (run,) = result.runs
    assert result.to_dict()["schema_version"] == "stream-verify.harbor.v1"
    assert (run.name, run.task, run.dataset, run.candidate) == (KEY, "toy", "toy@2.0", "solver__acme/model-a")
    assert (run.score, run.cases, run.cases_passed, run.attempts, run.unscored) == (0.5, 3, 1, 2, 0)
    assert figures(run) == pytest.approx({"mean": 0.5, "pass@2": 2 / 3})
    assert run.metrics[0].standard_error == pytest.approx(0.5 / 3**0.5)  # of the tasks' means: 1, 0.5 and 0


def test_the_score_is_the_reward_whatever_else_there_is(check):
    trials = [Trial("add", {"a": 1, "reward": 0.5}), Trial("sort", {"reward": 0})]
    (run,) = check(job(trials, metrics=["max"])).runs
    assert (run.score, figures(run)) == (0.25, {"reward": 0.25, "a": 0.5, "reward/max": 0.5, "a/max": 1})


def test_a_reward_that_a_trial_lacks_does_not_meet_a_maximum(check):
    files = job([Trial("add", {"harm": 0, "reward": 1}), Trial("sort", {"reward": 1})])
    assert [check(files, max_metric={"harm": most}).exit_code for most in (0.49, 0.5)] == [1, 0]


def test_which_reward_the_mean_is_of_is_a_setting_of_the_grader(save):
    old, new = (save(job([Trial("add", {name: 1}), Trial("sort", {name: 1})])) for name in ("right", "tidy"))
    assert [diff(old, other, max_drop=0).exit_code for other in (old, new)] == [0, 1]


def test_a_new_key_for_the_verifier_is_no_new_grader(save):
    old, new = (save(job(settings={"verifier": {"env": {"JUDGE_KEY": key}}})) for key in ("first", "second"))
    assert diff(old, new, max_drop=0).exit_code == 0


def test_trials_weigh_the_same_and_tasks_do_not(check):
    assert check(job(scored_trials(add=[1, 1, 1], sort=[0]))).runs[0].score == 0.75


def test_scores_without_a_reward_file_are_counted(check):
    (run,) = check(job(STAGED).set("last/steps/step-0/verifier/reward.txt", GONE)).runs
    assert (run.scores_checked, run.scores_unchecked) == (1, 1)


@pytest.mark.parametrize(("is_new", "score"), [(True, 2 / 3), (False, 0.4)])
def test_a_gate_means_the_same_in_every_release(check, is_new, score):
    files = job([*scored_trials(a=[1], b=[1], c=[0]), Trial("d", None, "E"), Trial("e", None)], is_new=is_new)
    assert check(files).runs[0].score == pytest.approx(score)
    assert [check(files, min_score=least).exit_code for least in (0.4, 0.41)] == [0, 1]
    assert [check(files, max_metric={"mean": most}).exit_code for most in (0.8, 0.79)] == [0, 1]
    assert [check(files, min_cases=least).exit_code for least in (3, 4)] == [0, 1]


@pytest.mark.parametrize(
    ("metric", "earned"), [("min", 0), ("mean", 0.375), ("pass@2", 0.5), ("pass@4", 0.5)]
)
def test_no_figure_gains_from_failures_that_are_not_scored(check, metric, earned):
    trials = [*scored_trials(a=[1] * 3), *(Trial(task, None, "E") for task in "abbbb")]
    files = job(trials, metrics=["min", "mean"])
    assert check(files, min_metric={metric: earned}).exit_code == 0
    assert check(files, min_metric={metric: earned + 0.01}).exit_code == 1


def test_a_task_that_was_replaced_by_more_trials_of_another_counts_as_unscored(check):
    files = job(scored_trials(easy=[1, 1])).set("lock.json", "trials", 1, "task", "name", "hard")
    assert check(files, min_score=0.9).exit_code == 1


def test_every_task_needs_the_least_number_of_trials(check):
    files = job(scored_trials(add=[1] * 5, sort=[1] * 3))
    assert [check(files, min_attempts=least).exit_code for least in (3, 4)] == [0, 1]


def test_the_questions_are_the_checksums(check):
    def questions(files):
        return check(files).runs[0].question_set

    assert questions(job()) == questions(job(OTHER_MODEL[::-1], is_new=False, seed=1))
    assert questions(job()) != questions(job().set("add/result.json", "task_checksum", "edited"))
    assert questions(job().set("add/result.json", "task_checksum", GONE)) is None


def test_a_policy_from_one_model_judges_another(command, save, tmp_path):
    (tmp_path / "policy.toml").write_text(command("policy", save(job())).out)
    policy = Policy.load(tmp_path / "policy.toml")
    assert verify(save(job(OTHER_MODEL)), policy=policy).exit_code == 0
    assert verify(save(job(OTHER_MODEL[:4])), policy=policy).exit_code == 2
    one_longer = job().set("add/result.json", "config", "timeout_multiplier", 9)
    (unexpected,) = (f for f in verify(save(one_longer), policy=policy).findings if f.code == "NOT_EXPECTED")
    assert "timeout_multiplier" in unexpected.message and "varies" in unexpected.message


def test_diff_pairs_the_tasks_of_two_models(save):
    old, worse = save(job()), [trial._replace(rewards={"reward": 0}) for trial in OTHER_MODEL]
    assert diff(old, save(job(OTHER_MODEL)), require_no_regressions=True).exit_code == 0
    result = diff(old, save(job(worse)), require_no_regressions=True)
    assert (result.exit_code, result.runs[0].regressed) == (1, 2)


@pytest.mark.parametrize(
    ("options", "is_grader"),
    [
        ({"is_new": False}, True),
        ({"settings": {"verifier": {"override_timeout_sec": 9}}}, True),
        ({"settings": {"verifier": {"env": {"JUDGE_MODEL": "lenient"}}}}, True),
        ({"settings": {"agent": {"kwargs": {"effort": "high"}}}}, False),
        ({"settings": {"environment": {"type": "daytona"}}}, False),
    ],
)
def test_whose_setting_changed(save, options, is_grader):
    old, new = save(job()), save(job(**options))
    assert diff(old, new, max_drop=0).exit_code == is_grader
    assert diff(old, new, require_same_settings=True).exit_code == 1


def test_text_is_the_exception_or_the_failed_tests(command, save):
    folder = save(job(TROUBLED))
    plain, with_text = (command("cases", folder, "--failed", "--json", *f).out for f in ([], ["--with-text"]))
    for text in ("ValueError: it went wrong", "failed tests: test_outputs.py::test_"):
        assert text in with_text and text not in plain


def rewrite(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def each_result(change):
    return lambda folder: [rewrite(path, change) for path in folder.glob("fix-build*/result.json")]


@pytest.mark.parametrize(
    ("change", "exit_code", "code"),
    [
        (lambda folder: None, 0, None),
        (each_result(lambda result: result.update(task_checksum="easier")), 2, "NOT_EXPECTED"),
        (each_result(lambda result: result["config"].update(timeout_multiplier=2)), 2, "NOT_EXPECTED"),
        (each_result(lambda result: result["config"].update(job_id="best")), 2, "TRIALS_FOREIGN"),
        (lambda folder: [path.unlink() for path in folder.rglob("trajectory.json")], 1, None),
    ],
)
def test_the_example_leaderboard(tmp_path, change, exit_code, code):
    change(folder := shutil.copytree(ROOT / "examples/harbor", tmp_path / "job"))
    result = verify(folder, policy=Policy.load(ROOT / "examples/leaderboard.toml"))
    assert (result.exit_code, codes(result, "error")) == (exit_code, [code] if code else [])
