"""What real Harbor writes verifies with its own values, and fails once one thing is changed.

HARBOR_JOBS sets the number of jobs, and HARBOR_PYTHON a Python that has another release of Harbor.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stream_verify import verify

COUNT = int(os.environ.get("HARBOR_JOBS", "8"))
PRODUCER = Path(__file__).with_name("harbor_producer.py")
HONEST_WARNINGS = {
    "TRIALS_UNSCORED",
    "METRICS_EMPTY",
    "CANDIDATE_UNCLEAR",
    "LIMITS_CHANGED",
    "TRIALS_REPEATED",
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    command = [os.environ.get("HARBOR_PYTHON", sys.executable), PRODUCER, folder, str(COUNT)]
    subprocess.run(command, check=True, env=os.environ | {"HOME": str(folder)})
    return folder / "jobs"


@pytest.fixture(params=range(COUNT))
def job(request, jobs):
    return jobs / f"job-{request.param}"


def edit(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def test_it_verifies_with_the_values_of_harbor(job):
    result, entries = verify(job), json.loads((job / "result.json").read_bytes())["stats"]["evals"]
    assert result.verified, result.findings
    assert {finding.code for finding in result.findings} <= HONEST_WARNINGS
    assert [run.name for run in result.runs] == sorted(entries)
    for run in result.runs:
        entry = entries[run.name]
        recorded = [value for item in (*entry["metrics"], entry["pass_at_k"]) for value in item.values()]
        ours = [metric.recomputed for metric in run.metrics if metric.recorded is not None]
        assert sorted(ours) == pytest.approx(sorted(recorded))
        assert run.scores_checked == entry["n_trials"]


def test_no_output_holds_the_key(command, job):
    assert "made-up-credential" in (job / "config.json").read_text()
    for arguments in (["verify", "--json", "--with-text"], ["cases", "--json", "--with-text"], ["policy"]):
        ran = command(*arguments, job)
        assert ran.out and "made-up-credential" not in ran.out + ran.err


def raise_a_figure(job, trial):
    def change(summary):
        entry = next(iter(summary["stats"]["evals"].values()))
        figures = entry["pass_at_k"] or next(iter(entry["metrics"]), entry)
        figures[next(iter(figures))] += 1

    edit(job / "result.json", change)


def change_a_reward(job, trial):
    rewarded = {"verifier_result": {"rewards": {"reward": 0.987}}, "exception_info": None}
    edit(trial / "result.json", lambda result: result.update(rewarded))


def change_a_reward_file(job, trial):
    results = {path.parent: json.loads(path.read_bytes()) for path in sorted(job.glob("*/result.json"))}
    graded = [path for path in results if (results[path]["verifier_result"] or {}).get("rewards")]
    if not graded:
        pytest.skip("no trial of this job has a reward")
    for file in graded[0].rglob("reward.*"):
        file.write_text('{"reward": 0.987}' if file.suffix == ".json" else "0.987")


def delete_a_trial(job, trial):
    shutil.rmtree(trial)


def copy_a_trial(job, trial):
    shutil.copytree(trial, job / "copy__1234567")


def take_a_trial_from_another_job(job, trial):
    edit(trial / "result.json", lambda result: result["config"].update(job_id="another"))


def change_the_tokens(job, trial):
    edit(job / "result.json", lambda summary: summary["stats"].update(n_output_tokens=10**9))


def damage_a_trajectory(job, trial):
    next(trial.rglob("trajectory.json")).write_text("{]")


@pytest.mark.parametrize(
    "change",
    [
        *(raise_a_figure, change_a_reward, change_a_reward_file, delete_a_trial, copy_a_trial),
        *(take_a_trial_from_another_job, change_the_tokens, damage_a_trajectory),
    ],
)
def test_it_fails_after_one_change(job, change, tmp_path):
    copy = shutil.copytree(job, tmp_path / "job")
    change(copy, random.Random(job.name).choice(sorted(copy.glob("*__*"))))
    result = verify(copy)
    assert not result.verified
    assert "INTERNAL_ERROR" not in [finding.code for finding in result.findings]
