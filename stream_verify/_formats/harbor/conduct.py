"""The rules on how a job's figures were reached. Its sums can all be right while it breaks each of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from stream_verify._core.text import count_of, name_some, quote
from stream_verify._formats.harbor import CONFIG, LOCK
from stream_verify._formats.harbor.job import EVALS, Job
from stream_verify._formats.harbor.rewards import score_of
from stream_verify._formats.harbor.trials import Origin, Trial, count_missing_tasks
from stream_verify._runs.statistics import mean


def check_conduct(job: Job, runs: Mapping[str, Sequence[Trial]]) -> None:
    findings, planned = job.findings, job.summary["n_total_trials"]
    trials = list(chain(*runs.values()))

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
    _check_settings(job, runs)


def _check_tasks(job: Job, key: str, trials: Sequence[Trial]) -> None:
    """H16: Each task has its planned number of trials, and is the same task in each."""
    counts, planned = Counter(trial.task for trial in trials), job.planned_attempts
    if job.is_finished and planned is not None:
        odd = [f"{quote(task)} has {count:,}" for task, count in counts.items() if count != planned]
        if missing := count_missing_tasks(job, trials):
            odd.insert(0, f"{count_of(missing, 'task')} with none")
        if odd:
            message = f"should have {count_of(planned, 'trial')} of each task: {name_some(odd)}"
            job.findings.warn("TRIALS_UNPLANNED", (*EVALS, key), message)
    versions = Counter(task for task, _ in dict.fromkeys((trial.task, trial.checksum) for trial in trials))
    if changed := [quote(task) for task, count in versions.items() if count > 1]:
        job.findings.warn("TASK_CHANGED", (*EVALS, key), f"has several checksums for {name_some(changed)}")
    for trial in trials:
        if not trial.is_task_locked:
            job.warn("TASK_CHANGED", f"{trial.folder}/{LOCK}", "is not in the job's lock", ("task", "digest"))


def _check_settings(job: Job, runs: Mapping[str, Sequence[Trial]]) -> None:
    warn = job.findings.warn
    files = defaultdict(list)
    for trial in chain(*runs.values()):
        files[trial.origin].append(trial.file)

    def warn_of(origin: Origin, code: str, message: str) -> None:
        warn(code, ("config",), message, file=files[origin][0], count=len(files[origin]))

    # H17: The agent, limits and verifier in a trial's result are those of its own config, and of the job's.
    for_all = job.setups.of(job.config | dict.fromkeys(("agents", "datasets", "metrics", "retry")), CONFIG)
    agents = (job.setups.of({"agent": agent}, CONFIG) for agent in job.config["agents"])
    planned = {(agent.agent, agent.overrides | for_all.overrides, for_all.verifier) for agent in agents}
    for origin in files:
        recorded, own = (origin.setup.agent, origin.setup.overrides, origin.setup.verifier), origin.own_setup
        if own and (own.agent, own.overrides, own.verifier) != recorded:
            warn_of(origin, "CONFIGS_DIFFER", f"has other settings than the trial's {CONFIG}")
        if job.has_config and not origin.is_regraded and recorded not in planned:
            warn_of(origin, "CONFIGS_DIFFER", f"has other settings than the job's {CONFIG}")

    # H18: A run is one model, and one version and configuration of an agent.
    for key, run in runs.items():
        origins = {trial.origin for trial in run}
        if any(origin.model is None for origin in origins):
            warn("CANDIDATE_UNCLEAR", (*EVALS, key), "names no model")
        if len({(origin.key, origin.version, origin.setup.agent) for origin in origins}) > 1:
            warn("CANDIDATE_UNCLEAR", (*EVALS, key), "averages several versions or settings of an agent")

    # H19: The tasks' own limits, instructions and error policy apply.
    for origin in files:
        if origin.setup.overrides:
            warn_of(origin, "LIMITS_CHANGED", f"sets {name_some(sorted(dict(origin.setup.overrides)))}")

    # H20: No trial was retried, or graded again.
    if retries := job.summary["stats"]["n_retries"]:
        warn("TRIALS_REPEATED", ("stats", "n_retries"), f"is {retries:,}: failed tries were run again")
    for origin in files:
        if origin.is_regraded:
            warn_of(origin, "TRIALS_REPEATED", "has a `source_trial`: it is earlier work, graded again")

    # H23: The job covers the whole of each dataset.
    for path in job.task_filters:
        warn("TASKS_LEFT_OUT", path, "is set, so the job may cover only a part of a dataset", file=CONFIG)
