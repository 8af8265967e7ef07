"""Verify one job: its own files, then each trial, then the summary, and then how it was reached."""

from __future__ import annotations

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings
from stream_verify._formats.harbor import KIND
from stream_verify._formats.harbor.conduct import check_conduct
from stream_verify._formats.harbor.job import Job
from stream_verify._formats.harbor.runs import build_run, unchecked_run
from stream_verify._formats.harbor.summary import check_summary
from stream_verify._formats.harbor.trials import Trials
from stream_verify._formats.interface import Handoff
from stream_verify._formats.metrics import require_recomputed_metrics

_DAMAGED = "the results of some trials cannot be read"
_NO_TRIALS = "no trial's result is beside the summary; pass the job's whole folder, or an archive of it"


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    findings = findings.about(handoff.report)
    job = Job(handoff, findings)
    summary = job.files.file(handoff.report, findings)
    if summary is None:
        return None
    job.read_own_files(summary)
    trials = Trials(job)
    trials.read()
    if findings.error_count:  # The summary would only repeat what is wrong with its trials.
        return None

    # A run cannot be recomputed if one of its trials cannot be read.
    unchecked = {key for name, key in job.listed_keys.items() if name in trials.unreadable}
    if not trials.by_name:
        unchecked = set(job.summary["stats"]["evals"])
    groups = check_summary(job, trials, unchecked) if trials.by_name else {}
    if findings.error_count:
        return None

    reason = _DAMAGED if trials.unreadable else _NO_TRIALS
    runs = {key: build_run(job, key, group, handoff.texts) for key, group in groups.items()}
    runs |= {key: unchecked_run(job, key, reason) for key in unchecked}
    check_conduct(job, groups)
    if findings.error_count:
        return None
    if unchecked or not runs:
        require_recomputed_metrics([runs[key] for key in sorted(unchecked)], findings, reason)
    return Facts(KIND, tuple(runs[key] for key in sorted(runs)), case_noun="task")
