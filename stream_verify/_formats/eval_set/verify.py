"""Verify an eval set: its plan, each of its logs, and that each planned run has one final, finished log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from stream_verify._core.facts import Facts
from stream_verify._core.findings import Findings, TooManyErrors, refuse_past
from stream_verify._core.limits import ERRORS
from stream_verify._core.runs import RunFacts
from stream_verify._core.text import count_of, name_some, quote, unused_name
from stream_verify._core.urls import hide_secrets
from stream_verify._formats.eval_set import KIND, limits
from stream_verify._formats.eval_set.detect import logs_beside
from stream_verify._formats.eval_set.parts import attempts_by_task_id, read_part, superseded, time_of
from stream_verify._formats.eval_set.plan import PlannedRun, read_plan
from stream_verify._formats.inspect.identity import LogIdentity
from stream_verify._formats.interface import Handoff, Listing, Part, is_fault
from stream_verify._io.handoff_files import HandoffFiles

_DIGITS_OF_ARGUMENTS = 8  # of their digest, in a run's name


def verify(handoff: Handoff, findings: Findings) -> Facts | None:
    findings = findings.about(handoff.report)
    plan_file = HandoffFiles(handoff.reader, limits.PLAN_BYTES, limits.PLAN_BYTES).file(
        handoff.report, findings
    )
    if plan_file is None:
        return None
    plan = read_plan(handoff.reader, plan_file)
    parts = _read_logs(handoff, findings)
    set_aside = superseded(parts)
    for remark in set_aside.values():
        findings.add(remark)

    attempts = attempts_by_task_id(parts)
    unread = [name for name, part in parts.items() if part.identity is None]
    finals: dict[str, LogIdentity] = {}
    for planned in plan:
        logs = attempts.pop(planned.task_id, {})
        has_fault = any(is_fault(finding) for name in logs for finding in parts[name].findings)
        if not has_fault and (name := _final_log(planned, logs, unread, findings)):
            finals[name] = logs[name]
    _warn_of_unplanned(attempts.values(), set_aside, findings)

    is_broken = findings.error_count
    for name in finals:
        for finding in parts[name].findings:
            if not is_fault(finding):
                findings.add(finding)
    if is_broken:
        return None
    remarks = (f"{count_of(len(set_aside), 'earlier log')} superseded",) if set_aside else ()
    return Facts(KIND.name, tuple(_named_runs(finals, parts)), remarks=remarks, case_noun="sample")


def _read_logs(handoff: Handoff, findings: Findings) -> dict[str, Part]:
    reader, known = handoff.reader, handoff.parts
    names = (
        [log.report for log in logs_beside(handoff.report, Listing(reader.source))]
        if known is None
        else list(known)
    )
    refuse_past(limits.LOGS, len(names), "logs beside it", handoff.report)
    sizes = (entry.size for name in names if known is None and (entry := reader.source.entry(name)))
    reader.expected_bytes += sum(sizes)
    parts = {}
    for name in names:
        parts[name] = (
            known[name] if known else read_part(handoff._replace(report=name), findings.allows_unchecked)
        )
        # V3: a fault in any log counts, whatever its place in the set.
        for finding in parts[name].findings:
            if is_fault(finding):
                findings.add(replace(finding, file=finding.file or name))
        if findings.error_count > ERRORS:
            raise TooManyErrors
    return parts


def _final_log(
    planned: PlannedRun, attempts: dict[str, LogIdentity], unread: list[str], findings: Findings
) -> str | None:
    """The name of a planned run's final log. None after an error."""
    # V5: the run has a log. One that cannot be read has its own error, and may be the one.
    if not attempts:
        beside = f", among those that can be read ({len(unread):,} cannot)" if unread else ""
        findings.error("RUN_MISSING", planned.path, f"{planned} has no log{beside}")
        return None
    # V6: its logs are of the planned task and model.
    for name, log in attempts.items():
        if log.model != planned.model or planned.task not in (None, log.task):
            message = (
                f"has the task ID of {planned}, but is a log of {quote(log.task)} with {quote(log.model)}"
            )
            findings.error("RUN_MISMATCH", ("eval",), message, file=name)
            return None
    # V7: the final log is finished.
    name, final = list(attempts.items())[-1]
    if not final.is_complete:
        how = (
            "is invalidated or lacks samples"
            if final.status == "success"
            else f"has the status {quote(final.status)}"
        )
        message = f"{planned} did not finish: after {count_of(len(attempts), 'attempt')}, its last log {how}"
        findings.error("RUN_NOT_FINISHED", (), message, file=name)
        return None
    # V8: no other one is.
    finished = [each for each, log in attempts.items() if log.is_complete]
    if len(finished) > 1:
        message = f"{planned} has {len(finished):,} finished logs: {name_some(map(quote, finished))}"
        is_newest_known = time_of(attempts[finished[-2]]) < time_of(final)
        (findings.unproven if is_newest_known else findings.error)("RUN_REPEATED", planned.path, message)
    return name


def _warn_of_unplanned(
    left: Iterable[dict[str, LogIdentity]], set_aside: Container[str], findings: Findings
) -> None:
    # V9: a log that the plan does not ask for is not one of the set's runs.
    for name, log in (each for logs in left for each in logs.items() if each[0] not in set_aside):
        what = f"the task {quote(log.task)} with the model {quote(log.model)}"
        findings.warn("LOG_UNPLANNED", (), f"is a log of {what}, and is not in the plan", file=name)


def _named_runs(finals: dict[str, LogIdentity], parts: dict[str, Part]) -> Iterator[RunFacts]:
    """Named by task and model, and by as much more as it takes to tell them apart."""
    uses = Counter((log.task, log.model) for log in finals.values())
    taken: dict[str, int] = {}
    for file, log in finals.items():
        arguments = f" ({log.task_args[:_DIGITS_OF_ARGUMENTS]})" if uses[log.task, log.model] > 1 else ""
        name = unused_name(hide_secrets(f"{log.task} with {log.model}") + arguments, taken, " #")
        facts = parts[file].facts
        assert facts is not None
        yield replace(facts.runs[0], name=name, job=name)
