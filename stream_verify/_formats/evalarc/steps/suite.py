"""Verify a suite: its configuration and jobs, then the plan, summary and JUnit report against them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from stream_verify._core.facts import Facts
from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._formats.evalarc import kinds
from stream_verify._formats.evalarc.rows import RowLists
from stream_verify._formats.evalarc.steps.jobs import Jobs, verify_unconfigured
from stream_verify._formats.evalarc.steps.run import Run, reporting
from stream_verify._formats.evalarc.suite import plan as plan_rules
from stream_verify._formats.evalarc.suite import summary as summary_rules
from stream_verify._formats.evalarc.suite.config import Config, check_config
from stream_verify._formats.evalarc.suite.junit import check_junit
from stream_verify._formats.evalarc.suite.manifest import check_manifest, decode_manifest
from stream_verify._io.interface import File
from stream_verify._scan.damage import reading
from stream_verify._scan.json_file import sieving
from stream_verify._scan.toml_file import parse_toml
from stream_verify._scan.values import decode_head
from stream_verify._scan.xml_file import Element, read_xml


def verify_suite(run: Run, report: File, findings: Findings) -> Facts | None:
    inventory = run.inventory
    manifest_file, plan_file, junit_file = (
        inventory.file(name, findings) for name in (kinds.MANIFEST, kinds.PLAN, kinds.JUNIT)
    )
    names = inventory.names(kinds.JOBS, findings)
    folders = None if names is None else {name: inventory.job(name, findings.about("")) for name in names}

    manifest, config = _read_config(run, manifest_file, findings)
    summary_findings, configured = findings.about(report.path), findings.about("")
    lists = RowLists(summary_findings, report.entry.size)
    jobs = Jobs(lists, findings, configured)
    with run.sharing_threads():
        if config:
            required = sum(len(job["gate"]["required_dimensions"]) for job in config.jobs)
            run.allowance.pay_for_required_dimensions(kinds.MANIFEST, required)
            jobs.verify(run, folders, config.jobs)
        else:
            verify_unconfigured(run, folders or {}, findings)

    unreadable = findings.about(report.path)
    plan_text, plan_claims = _read_plan(run, plan_file, unreadable)
    head = run.read_summary(report, kinds.SUITE, summary_rules.SELECTION, lists, unreadable)
    junit = _read_junit(run, junit_file, unreadable)
    findings.absorb(unreadable)

    manifest_findings, plan_findings, junit_findings = map(
        findings.about, (kinds.MANIFEST, kinds.PLAN, kinds.JUNIT)
    )
    claims = [*plan_claims, head.get("manifest_sha256")] if head else plan_claims
    is_original = check_manifest(manifest, claims, manifest_findings)
    if config is None:
        for cause in manifest_findings.errors if manifest else ():
            findings.add(replace(cause, severity="note"))  # It explains the errors already found.
        return None
    findings.absorb(manifest_findings)
    heading = {
        "name": config.name,
        "manifest_sha256": run.reader.hashes[kinds.MANIFEST].sha256 if is_original else UNKNOWN,
    }
    durations = [UNKNOWN] * len(jobs.jobs)
    if head is not None:
        durations = summary_rules.check_summary(head, heading, jobs.jobs, summary_findings)
        jobs.versions.see(head.get("evalarc_version"), report.path, summary_findings)
    del head  # Built, it and the plan can be too large to hold together.
    if plan_text:
        plan_rules.check_plan(decode_head(plan_text, kinds.PLAN), heading, jobs.jobs, plan_findings)
    if junit is not None:
        check_junit(junit, config.name, jobs.jobs, durations, junit_findings)

    if plan_findings.errors and any(error.code == "MANIFEST_CHANGED" for error in manifest_findings.errors):
        # Everything that differs from an edited suite.toml would be the one fault again.
        hint = f"{kinds.MANIFEST} now says otherwise here"
        findings.add(replace(plan_findings.errors[0], code="EDIT_LOCATED", severity="note", message=hint))
        return None
    for part in (configured, plan_findings, summary_findings, junit_findings):
        findings.absorb(part)
    if findings.error_count:
        return None
    assert len(jobs.facts) == len(config.jobs)
    return Facts(
        kinds.SUITE,
        tuple(jobs.facts),
        {
            "accepted": all(run.accepted for run in jobs.facts),
            "total_jobs": len(jobs.facts),
            "accepted_jobs": sum(bool(run.accepted) for run in jobs.facts),
            "fully_resolved_jobs": sum(run.resolved for run in jobs.facts),
        },
        name=config.name,
        manifest_sha256=heading["manifest_sha256"],
    )


def _read_config(run: Run, file: File | None, findings: Findings) -> tuple[bytes, Config | None]:
    content, config = b"", None
    own_findings = findings.about(kinds.MANIFEST)
    if file:
        with reporting(own_findings), reading(run.reader, file) as chunks:
            content = b"".join(chunks)
            config = check_config(parse_toml(decode_manifest(content, file.path), file.path), own_findings)
    findings.absorb(own_findings)
    return content, config


def _read_plan(run: Run, file: File | None, findings: Findings) -> tuple[bytes, list[Any]]:
    """Its text, and its claim to the manifest's hash."""
    if file:
        with reporting(findings), sieving(run.reader, file, plan_rules.SELECTION) as plan:
            text = run.finish(plan, file)
            return text, [decode_head(text, file.path).get("manifest_sha256")]
    return b"", []


def _read_junit(run: Run, file: File | None, findings: Findings) -> Element | None:
    with reporting(findings):
        return read_xml(run.reader, file) if file else None
    return None
