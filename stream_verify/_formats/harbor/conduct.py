"""The rules on how a job's figures were reached. Its sums can all be right while it breaks each of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from stream_verify._core.text import count_of, name_some, quote
from stream_verify._formats.harbor import CONFIG, LOCK
from stream_verify._formats.harbor.job import EVALS, Job
from stream_verify._formats.harbor.rewards import score_of
from stream_verify._formats.harbor.trials import Trial
from stream_verify._runs.statistics import mean


def check_conduct(job: Job, runs: Mapping[str, Sequence[Trial]]) -> None:
    findings, planned = job.findings, job.summary["n_total_trials"]
    trials = [trial for run in runs.values() for trial in run]

    # H13: The job finished.
    if not job.is_finished:
        message = f"is not set: the summary covers {len(trials):,} of {count_of(planned, 'planned trial')}"
        findings.warn("JOB_UNFINISHED", ("finished_at",), message)

    # H14: Every trial is scored.
    for key, run in runs.items():
        if unscored := sum(trial.rewards is None for trial in run):
            figure = mean([score_of(trial.rewards) for trial in run])
            share = f"{unscored:,} of {count_of(len(run), 'trial')}"
            message = f"has no score for {share}; with 0 for each, the mean is {figure:.6g}"
            findings.warn("TRIALS_UNSCORED", (*EVALS, key), message)

    # H15: Each trial was run by this job.
    if foreign := [trial for trial in trials if trial.origin.is_foreign]:
        passed = sum(score_of(trial.rewards) == 1 for trial in foreign)
        share = f"{len(foreign):,} of {count_of(len(trials), 'trial')}"
        message = f"is another job's, in {share}, of which {passed:,} passed"
        findings.unproven("TRIALS_FOREIGN", ("config", "job_id"), message, file=foreign[0].file)

    for key, run in runs.items():
        _check_tasks(job, key, run)
    _check_configs(job, trials)
    _check_settings(job, runs, trials)


def count_missing_tasks(job: Job, trials: Sequence[Trial]) -> int:
    """Those that the lock plans for a run's dataset, and that have no trial in the run."""
    planned = sum(len(job.locked_tasks.get(name, ())) for name in {t.origin.dataset for t in trials})
    return max(0, planned - len({trial.task for trial in trials}))


def _check_tasks(job: Job, key: str, trials: Sequence[Trial]) -> None:
    """H16: Each task has its planned number of trials, and is the same task in each."""
    if job.is_finished and job.planned_attempts is not None:
        counts = Counter(trial.task for trial in trials)
        odd = [
            f"{quote(task)} has {count:,}" for task, count in counts.items() if count != job.planned_attempts
        ]
        if missing := count_missing_tasks(job, trials):
            odd.insert(0, f"{count_of(missing, 'task')} with none")
        if odd:
            message = f"should have {count_of(job.planned_attempts, 'trial')} of each task: {name_some(odd)}"
            job.findings.warn("TRIALS_UNPLANNED", (*EVALS, key), message)
    checksums: dict[str, set[str]] = defaultdict(set)
    for trial in trials:
        checksums[trial.task].add(trial.checksum)
        if not trial.is_task_locked:
            job.warn("TASK_CHANGED", f"{trial.folder}/{LOCK}", "is not in the job's lock", ("task", "digest"))
    if changed := [quote(task) for task in checksums if len(checksums[task]) > 1]:
        job.findings.warn("TASK_CHANGED", (*EVALS, key), f"has several checksums for {name_some(changed)}")


def _check_configs(job: Job, trials: Sequence[Trial]) -> None:
    """H17: The agent and the limits in a trial's result are those of its own config, and of the job's."""
    for_all = job.setups.of(job.config | dict.fromkeys(("agents", "datasets", "metrics", "retry")), CONFIG)
    agents = (job.setups.of({"agent": agent}, CONFIG) for agent in job.config["agents"])
    planned = {(agent.agent, agent.overrides | for_all.overrides) for agent in agents}
    for trial in trials:
        setup, own = trial.origin.setup, trial.origin.own_setup
        differs = {
            "trial": own and (own.agent, own.overrides) != (setup.agent, setup.overrides),
            "job": job.has_config
            and not trial.origin.is_regraded
            and (setup.agent, setup.overrides) not in planned,
        }
        for owner in filter(differs.get, differs):
            message = f"has another agent or other limits than the {owner}'s {CONFIG}"
            job.warn("CONFIGS_DIFFER", trial.file, message, ("config",))


def _check_settings(job: Job, runs: Mapping[str, Sequence[Trial]], trials: Sequence[Trial]) -> None:
    findings = job.findings
    # H18: A run is one model, and one version and configuration of an agent.
    for key, run in runs.items():
        origins = {trial.origin for trial in run}
        if any(origin.model is None for origin in origins):
            findings.warn("CANDIDATE_UNCLEAR", (*EVALS, key), "names no model")
        if len({(origin.key, origin.version, origin.setup.agent) for origin in origins}) > 1:
            message = "averages several versions or configurations of an agent"
            findings.warn("CANDIDATE_UNCLEAR", (*EVALS, key), message)

    # H19: The tasks' own limits, instructions and error policy apply.
    for trial in trials:
        if overrides := trial.origin.setup.overrides:
            job.warn("LIMITS_CHANGED", trial.file, f"sets {name_some(sorted(dict(overrides)))}", ("config",))

    # H20: No trial was retried, or graded again.
    if retries := job.summary["stats"]["n_retries"]:
        message = f"is {retries:,}: that many failed tries were deleted and run again"
        findings.warn("TRIALS_REPEATED", ("stats", "n_retries"), message)
    for trial in trials:
        if trial.origin.is_regraded:
            job.warn(
                "TRIALS_REPEATED", trial.file, "is earlier work, graded again", ("config", "source_trial")
            )

    # H23: The job covers the whole of each dataset.
    for path in job.task_filters:
        findings.warn(
            "TASKS_LEFT_OUT", path, "is set, so the job may cover only a part of a dataset", file=CONFIG
        )
