"""Verify a suite: its configuration and jobs, then the plan, summary and JUnit report against them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import count_of
from stream_verify._formats.evalarc import kinds, limits
from stream_verify._formats.evalarc.files import Files
from stream_verify._formats.evalarc.repetition import read_repetition
from stream_verify._formats.evalarc.rows import RowLists
from stream_verify._formats.evalarc.suite import plan, summary
from stream_verify._formats.evalarc.suite.config import Config, check_config
from stream_verify._formats.evalarc.suite.jobs import Job, Jobs, check_folders, list_jobs
from stream_verify._formats.evalarc.suite.junit import check_junit
from stream_verify._formats.evalarc.suite.manifest import check_manifest, decode_manifest
from stream_verify._io.interface import File
from stream_verify._scan.damage import reading
from stream_verify._scan.toml_file import parse_toml
from stream_verify._scan.xml_file import Element, read_xml


def verify_suite(files: Files, report: File, findings: Findings) -> Facts | None:
    manifest_file = files.file(kinds.MANIFEST, findings, limits.TOML_BYTES)
    plan_file = files.file(kinds.PLAN, findings)
    junit_file = files.file(kinds.JUNIT, findings, limits.JUNIT_BYTES)
    folders = list_jobs(files, findings)
    manifest, config = _read_config(files, manifest_file, findings.about(kinds.MANIFEST))

    # An edit to suite.toml would explain every error in these views.
    against_config = findings.about("")
    in_plan, in_summary, in_junit = map(against_config.about, (kinds.PLAN, report.path, kinds.JUNIT))

    # 1. The jobs. Without a configuration, each folder can still be checked in itself.
    lists = RowLists(in_summary)
    jobs = Jobs(lists, against_config)
    if config and folders is not None:
        check_folders(folders, [job["id"] for job in config.jobs], against_config)
    for job in config.jobs if config else ():
        jobs.add(files, job, (folders or {}).get(job["id"]))
    for folder in folders.values() if folders and not config else ():
        read_repetition(files, *folder)

    # 2. The plan and the summary. Each can be large, so only one is held at a time.
    claimed_hashes: dict[str, Any] = {}
    head = files.read(plan_file, plan.SELECTION, lambda _: None, findings.about(kinds.PLAN))
    if head is not None:
        claimed_hashes[kinds.PLAN] = head.get("manifest_sha256", MISSING)
        if config:
            plan.check_plan(head, config.name, jobs.jobs, in_plan)
    del head
    durations = [UNKNOWN] * len(jobs.jobs)
    if head := files.read_report(
        report, kinds.SUITE, summary.SELECTION, lists.take, findings.about(report.path)
    ):
        claimed_hashes[report.path] = head.get("manifest_sha256", MISSING)
        if config:
            durations = summary.check_summary(head, config.name, jobs.jobs, in_summary)
            jobs.across_jobs.versions.see(head.get("evalarc_version"), report.path, in_summary)
    lists.withdraw_unconcluded()

    # 3. The JUnit report.
    junit = _read_junit(files, junit_file, findings)
    if config and junit is not None:
        check_junit(junit, config.name, jobs.jobs, durations, in_junit)

    # 4. The hash of suite.toml. If that file could not be used, a wrong hash may only say why not.
    in_manifest = findings.about(kinds.MANIFEST) if config else Findings(kinds.MANIFEST)
    if manifest:
        check_manifest(manifest, claimed_hashes, in_manifest)
    if not config:
        for cause in in_manifest.errors:
            if cause.file == kinds.MANIFEST:
                findings.add(replace(cause, severity="note"))
        return None
    against_config.move_last()
    if in_plan.errors and any(error.code == "MANIFEST_CHANGED" for error in in_manifest.errors):
        hint = f"{kinds.MANIFEST} now says otherwise here"
        findings.add(replace(in_plan.errors[0], code="EDIT_LOCATED", severity="note", message=hint))
        against_config.withdraw()
    return None if findings.error_count else _facts(config.name, claimed_hashes[kinds.PLAN], jobs.jobs)


def _read_config(files: Files, file: File | None, findings: Findings) -> tuple[bytes, Config | None]:
    content, config = b"", None
    if file:
        with findings.catching(), reading(files.reader, file) as chunks:
            content = b"".join(chunks)
            config = check_config(parse_toml(decode_manifest(content, file.path), file.path), findings)
    return content, config


def _read_junit(files: Files, file: File | None, findings: Findings) -> Element | None:
    """E6: The JUnit report is well-formed XML in UTF-8, with no DTD."""
    with findings.catching():
        return read_xml(files.reader, file) if file else None
    return None


def _facts(name: str, manifest_sha256: str, jobs: list[Job]) -> Facts:
    totals = summary.totals_of(jobs)
    keys = {key: totals[key] for key in ("accepted", "total_jobs", "accepted_jobs", "fully_resolved_jobs")}
    runs = tuple(job.as_run() for job in jobs)
    remark = f"the sender's gates accepted {keys['accepted_jobs']} of {count_of(len(jobs), 'job')}"
    return Facts(kinds.SUITE, runs, keys, (remark,), {"expect_manifest": manifest_sha256}, name)
