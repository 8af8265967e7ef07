"""Recompute a job's summary from its trials."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from stream_verify._core.text import Pointer, quote
from stream_verify._formats.harbor import LOCK, records
from stream_verify._formats.harbor.job import EVALS, Job
from stream_verify._formats.harbor.trials import Trial, Trials
from stream_verify._formats.metrics import agrees
from stream_verify._runs.statistics import total


def check_summary(job: Job, trials: Trials, unchecked: Collection[str]) -> dict[str, list[Trial]]:
    """Check all but the metrics, and return the trials of each key that is not `unchecked`."""
    for name, key in job.listed_keys.items():
        if name not in trials.by_name and name not in trials.unreadable:
            job.findings.error("TRIAL_MISSING", (*EVALS, key), f"lists {quote(name)}, which is not here")
    counted = _counted_trials(job, trials.by_name.values())
    groups = {key: group for key, group in _group_by_key(job, counted).items() if key not in unchecked}
    if not job.findings.error_count:
        for key, group in groups.items():
            _check_lists(job, key, group)
        if not unchecked:
            _check_counts(job, counted)
            _check_usage(job, counted)
    return groups


def _counted_trials(job: Job, trials: Iterable[Trial]) -> list[Trial]:
    """The trials that the summary is about, in order of their start. A kill can leave later ones."""
    in_order = sorted(trials, key=lambda trial: trial.started_at)
    if job.is_finished:
        return in_order
    # A trial with no reward and no exception is counted, though no list names it.
    silent = [t.name for t in in_order if t.rewards in (None, {}) and not t.exceptions]
    stats = job.summary["stats"]
    room = max(0, (stats["n_completed_trials"] or stats["n_trials"] or 0) - len(job.listed_keys))
    names = {*job.listed_keys, *silent[:room]}
    return [trial for trial in in_order if trial.name in names]


def _check_counts(job: Job, trials: Sequence[Trial]) -> None:
    """H4: The counts are those of the trials, and a finished job has all that it planned."""
    stats, planned = job.summary["stats"], job.summary["n_total_trials"]
    errored = sum(bool(trial.exceptions) for trial in trials)
    counts = {
        **dict.fromkeys(("n_completed_trials", "n_trials"), len(trials)),
        **dict.fromkeys(("n_errored_trials", "n_errors"), errored),
        "n_pending_trials": max(0, planned - len(trials) - (stats["n_running_trials"] or 0)),
    }
    if job.is_finished:
        counts["n_cancelled_trials"] = sum("CancelledError" in trial.exceptions for trial in trials)
        counts["n_running_trials"] = 0
    for name, count in counts.items():
        if stats[name] is not None:
            _compare(job, ("stats", name), stats[name], count)
    if job.is_finished or len(trials) > planned:
        _compare(job, ("n_total_trials",), planned, len(trials))
    if job.locked_trials is not None:
        _compare(job, ("n_total_trials",), planned, job.locked_trials, f"the trials that {LOCK} plans")


def _group_by_key(job: Job, trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    """H5: Each trial belongs to the entry for its agent, model and dataset."""
    groups: dict[str, list[Trial]] = {key: [] for key in job.summary["stats"]["evals"]}
    for trial in trials:
        own = trial.origin.key
        key = next((key for key in (own, own.replace("/", "-")) if key in groups), None)
        if key is None and (key := job.listed_keys.get(trial.name)) is not None:
            job.warn(
                "TRIAL_REKEYED", trial.file, f"gives another key than {quote(key)}, under which it is listed"
            )
        if key is None:
            job.findings.error(
                "TRIALS_MISLISTED", EVALS, f"lacks {quote(own)}, the key of {quote(trial.name)}"
            )
        else:
            groups[key].append(trial)
    return groups


def _check_lists(job: Job, key: str, trials: Sequence[Trial]) -> None:
    """H6: An entry counts and lists its scored trials, and those with an exception."""
    entry = job.summary["stats"]["evals"][key]
    if not trials:
        job.findings.error("TRIALS_MISLISTED", entry.path, "is the key of no trial")
        return
    _compare(job, (*entry.path, "n_trials"), entry["n_trials"], sum(t.rewards is not None for t in trials))
    _compare(job, (*entry.path, "n_errors"), entry["n_errors"], sum(bool(t.exceptions) for t in trials))

    def differs(path: Pointer, name: str, recorded: object, expected: object) -> None:
        message = f"does not list {quote(name)} as the trial's result has it"
        job.findings.error(
            "TRIALS_MISLISTED", (*entry.path, *path), message, recorded=recorded, expected=expected
        )

    # Each value is taken off the lists once it is compared, and what is left belongs to no trial.
    listed = job.listed_rewards[key]
    for trial in trials:
        for reward, value in (trial.rewards or {}).items():
            if not agrees(recorded := listed.get(reward, {}).pop(trial.name, None), value):
                differs(("reward_stats", reward), trial.name, recorded, value)
    for reward, left in listed.items():
        for name, value in left.items():
            differs(("reward_stats", reward), name, value, None)

    in_lists = {(kind, name) for kind, names in entry["exception_stats"].items() for name in names}
    in_results = {(kind, trial.name) for trial in trials for kind in trial.exceptions}
    for kind, name in sorted(in_lists ^ in_results):
        is_listed = (kind, name) in in_lists
        differs(("exception_stats", kind), name, kind if is_listed else None, None if is_listed else kind)


def _check_usage(job: Job, trials: Sequence[Trial]) -> None:
    """H9: The tokens and the cost are the sums over all trials."""
    stats = job.summary["stats"]
    for place, name in enumerate(records.USAGE):
        amount = total([trial.usage[place] for trial in trials])
        if name in stats and (amount or stats[name] is not None):  # Releases before 0.6.0 record none.
            _compare(job, ("stats", name), stats[name], amount)


def _compare(job: Job, path: Pointer, recorded: object, expected: float, source: str = "the trials") -> None:
    if not agrees(recorded, expected):
        message = f"does not follow from {source}"
        job.findings.error("CLAIM_MISMATCH", path, message, recorded=recorded, expected=expected)
