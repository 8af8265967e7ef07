"""Verify a suite's jobs, and decide on their gates."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from stream_verify._core import limits
from stream_verify._core.findings import UNKNOWN, EvidenceError, Findings
from stream_verify._core.runs import RunFacts
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.identity import Identity
from stream_verify._formats.evalarc.inventory import RepetitionFiles
from stream_verify._formats.evalarc.oddities import Versions
from stream_verify._formats.evalarc.repetition import recompute
from stream_verify._formats.evalarc.rows import Expectation, RowLists
from stream_verify._formats.evalarc.steps.repetition import Repetition, facts_of, read_repetition
from stream_verify._formats.evalarc.steps.run import Run
from stream_verify._formats.evalarc.suite.across_jobs import AcrossJobs
from stream_verify._formats.evalarc.suite.job import (
    Job,
    check_against_config,
    check_required_dimensions,
    decide,
)
from stream_verify._formats.evalarc.suite.summary import violations_path
from stream_verify._io.interface import join


class Jobs:
    """`configured` takes the findings that an edit to suite.toml alone would explain."""

    def __init__(self, lists: RowLists, findings: Findings, configured: Findings) -> None:
        self.jobs: list[Job] = []
        self.facts: list[RunFacts] = []
        self.versions = Versions()
        self._lists = lists
        self._findings = findings
        self._configured = configured
        self._across_jobs = AcrossJobs()
        self._case_executions = 0

    def verify(
        self, run: Run, folders: dict[str, RepetitionFiles] | None, configs: list[dict[str, Any]]
    ) -> None:
        if folders is not None:
            self._check_folders(folders, [config["id"] for config in configs])
        for config in configs:
            files = (folders or {}).get(config["id"])
            self.jobs.append(self._judge(config, files and read_repetition(run, files, config["attempts"])))

    def _check_folders(self, folders: dict[str, RepetitionFiles], ids: list[str]) -> None:
        strangers = {name: name.lower() for name in folders if name not in ids}
        for job_id in ids:
            if job_id not in folders and job_id not in strangers.values():
                message = f"is missing, though {kinds.MANIFEST} has this job"
                self._configured.error("FILE_MISSING", (), message, file=join(kinds.JOBS, job_id))
        for name, lowered in strangers.items():
            code, message = "FILE_UNEXPECTED", f"is extra: {kinds.MANIFEST} has no such job"
            if lowered in ids and lowered not in folders:
                code, message = "NAME_CASE", f"differs from the job {lowered} only in letter case"
            self._configured.error(code, (), message, file=join(kinds.JOBS, name))

    def _judge(self, config: dict[str, Any], repetition: Repetition | None) -> Job:
        if repetition is not None:
            self._findings.absorb(repetition.findings)
        if repetition is None or repetition.attempts is None:
            return Job(config, Identity(), recompute(None, UNKNOWN, None), UNKNOWN, UNKNOWN)

        attempts, index = repetition.attempts, len(self.jobs)
        identity, total = attempts.agreement.identity, attempts.total
        file = f"{kinds.JOBS}/{config['id']}/{kinds.REPORT_NAMES[kinds.REPETITION]}"
        mismatches = self._configured.about(file)
        check_against_config(config, identity, repetition.requested, mismatches)
        if attempts.versions.first:
            self.versions.see(*attempts.versions.first, self._findings)

        def expect(check_index: int, rows: Expectation) -> Any:
            return self._lists.expect(violations_path(index, check_index), rows)

        decision = UNKNOWN
        if total is not None:
            self._count_executions(config["attempts"] * len(total.counts), file)
            self._across_jobs.see(identity, total, file, self._findings)
            if check_required_dimensions(config, index, attempts.unpassed_checks, mismatches):
                decision = decide(config["gate"], repetition.totals, total, expect)
        self._configured.absorb(mismatches)
        if not (repetition.findings.error_count or mismatches.error_count):
            gate = {"accepted": decision["accepted"], "reasons": tuple(decision["reasons"])}
            self.facts.append(replace(facts_of(repetition), job=config["id"], **gate))
        return Job(config, identity, repetition.totals, len(total.counts) if total else UNKNOWN, decision)

    def _count_executions(self, count: int, file: str) -> None:
        self._case_executions += count
        if self._case_executions > limits.PLANNED_CASE_EXECUTIONS:
            limit = f"{limits.PLANNED_CASE_EXECUTIONS:,} planned case executions"
            raise EvidenceError("LIMIT_EXCEEDED", file, f"takes the suite past the limit of {limit}")


def verify_unconfigured(run: Run, folders: dict[str, RepetitionFiles], findings: Findings) -> None:
    """Without a configuration, each folder can still be checked in itself."""
    for files in folders.values():
        findings.absorb(read_repetition(run, files).findings)
