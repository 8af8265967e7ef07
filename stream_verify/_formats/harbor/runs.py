"""Make a run of each entry of the summary: a case is a task, and an attempt is a trial."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from stream_verify._core.runs import NOT_CHECKED, MetricFacts, RunFacts, RunSettings
from stream_verify._core.text import name_some
from stream_verify._core.types import is_number
from stream_verify._core.urls import hide_secrets
from stream_verify._formats.harbor.figures import Figures
from stream_verify._formats.harbor.job import Job
from stream_verify._formats.harbor.settings import merged
from stream_verify._formats.harbor.trials import Origin, Trial, count_missing_tasks
from stream_verify._runs.builder import RunBuilder, question_digest
from stream_verify._runs.judging import named_run
from stream_verify._runs.settings import safe_settings
from stream_verify._runs.texts import TextFile


def build_run(job: Job, key: str, trials: Sequence[Trial], texts: TextFile | None) -> RunFacts:
    builder, numbers, seen = RunBuilder(texts), [], Counter[str]()
    for row, trial in enumerate(trials):
        seen[trial.task] += 1
        numbers.append(seen[trial.task])
        if trial.exceptions:  # Its message can hold anything, so that is shown only as text.
            builder.add_error(row, trial.exceptions[0])
    questions = b""
    if all(trial.checksum for trial in trials):
        questions = b"".join(question_digest(trial.checksum.encode()) for trial in trials)
    builder.add_attempts([trial.task for trial in trials], numbers, questions=questions)
    if texts:
        builder.add_texts((None, None, trial.text) for trial in trials)
    builder.planned_attempts = job.planned_attempts or 1
    origins = {trial.origin for trial in trials}
    builder.missing_cases = count_missing_tasks(job, trials)

    settings = _settings(job, origins, {name for trial in trials for name in trial.rewards or ()})
    scored = [trial.is_reward_checked for trial in trials if trial.rewards is not None]
    return builder.finish(
        Figures(job, key, trials, builder).check(),
        name=key,
        job=_label(job, key),
        task=_joined(origin.dataset or "adhoc" for origin in origins),
        created_at=job.summary["started_at"],
        candidate=_joined(map(_candidate, origins)),
        grader=str(settings.grader.get("verifier.import_path", "tests")),
        dataset=_joined(job.releases.get(origin.dataset) or origin.dataset or "adhoc" for origin in origins),
        valid=job.is_finished,
        settings=settings,
        scores_checked=sum(scored),
        scores_unchecked=scored.count(False),
    )


def unchecked_run(job: Job, key: str, reason: str) -> RunFacts:
    """What the summary records of a run whose trials cannot be read."""
    items = job.summary["stats"]["evals"][key]["metrics"]
    recorded = {name: value for item in reversed(items) for name, value in item.items() if is_number(value)}
    metrics = (MetricFacts(name, value, None, NOT_CHECKED, reason) for name, value in recorded.items())
    unknown = dict.fromkeys(("task", "candidate", "grader", "dataset"))
    return named_run(
        metrics, name=key, job=_label(job, key), created_at=job.summary["started_at"], valid=False, **unknown
    )


def _label(job: Job, key: str) -> str | None:
    """A lone run is not judged by its name, so that a policy made from one model's job fits another's."""
    return key if len(job.summary["stats"]["evals"]) > 1 else None


def _joined(names: Iterable[str]) -> str:
    return name_some(sorted(set(names)))


def _candidate(origin: Origin) -> str:
    """Releases split a model's name in different ways, so the name in the config is preferred."""
    model = origin.setup.model or origin.model
    return f"{origin.agent}__{model}" if model else origin.agent


def _settings(job: Job, origins: set[Origin], reward_names: set[str]) -> RunSettings:
    grader = merged(origin.setup.overrides | origin.setup.verifier for origin in origins)
    grader["unscored_trials"] = "left out" if job.is_new else "count as 0"
    if len(reward_names) == 1 and reward_names != {"reward"}:  # Its metrics are not named after it.
        grader |= safe_settings({"reward_name": min(reward_names)}, {"reward_name"})
    candidate = merged(  # A version can be the URL that the agent was installed from.
        origin.setup.agent
        | origin.setup.tools
        | {("agent.version", hide_secrets(origin.version or "unknown"))}
        for origin in origins
    )
    for name in ("agent.name", "agent.model_name"):  # They say who the candidate is.
        candidate.pop(name, None)
    candidate |= {"n_attempts": job.config["n_attempts"], "max_retries": job.config["retry"]["max_retries"]}
    if job.task_filters:
        candidate["task_limit"] = _joined(str(path[-1]) for path in job.task_filters)
    return RunSettings(grader, candidate)
