"""The logs of an eval set: verify one, and tell which are superseded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timezone

from stream_verify._core.facts import Facts
from stream_verify._core.findings import (
    EvidenceError,
    Finding,
    Findings,
    TooManyErrors,
    crash_finding,
    make_finding,
)
from stream_verify._core.text import quote
from stream_verify._formats import inspect
from stream_verify._formats.inspect.identity import LogIdentity
from stream_verify._formats.inspect.verify import verify_log
from stream_verify._formats.interface import Handoff, Part

_NO_DATE = float("-inf")


def read_part(handoff: Handoff, allows_unchecked: bool) -> Part:
    findings, run, identity = Findings(), None, None
    findings.allows_unchecked = allows_unchecked
    try:
        run, identity = verify_log(handoff, findings)
    except (EvidenceError, OSError, TooManyErrors) as error:
        findings.add(crash_finding(error))
    facts = None if run is None else Facts(inspect.KIND.name, (run,), case_noun="sample")
    may_be_superseded = identity is not None and not identity.is_complete
    return Part(facts, (*findings.errors, *findings.remarks), identity, may_be_superseded)


def attempts_by_task_id(parts: Mapping[str, Part]) -> dict[str | None, dict[str, LogIdentity]]:
    """Each run's logs by name, the oldest first. Within one second, a finished log is the later one."""
    logs = {name: LogIdentity(*part.identity) for name, part in parts.items() if part.identity}
    attempts: defaultdict[str | None, dict[str, LogIdentity]] = defaultdict(dict)
    for name in sorted(logs, key=lambda name: (time_of(logs[name]), logs[name].is_complete, name)):
        attempts[logs[name].task_id][name] = logs[name]
    return dict(attempts)


def superseded(parts: Mapping[str, Part]) -> dict[str, Finding]:
    """V4: an unfinished log is superseded by a later attempt. Returns what to say of each, by its name."""
    remarks = {}
    for task_id, attempts in attempts_by_task_id(parts).items():
        *earlier, (final_name, final) = attempts.items()
        for name, log in earlier:
            is_same_run = task_id and log.eval_set_id and (log.task, log.model) == (final.task, final.model)
            if is_same_run and not log.is_complete:
                message = f"has the status {quote(log.status)}, and is superseded by {quote(final_name)}"
                severity = "warning" if log.status == "success" else "note"
                remarks[name] = make_finding("LOG_SUPERSEDED", name, message, severity=severity)
    return remarks


def time_of(log: LogIdentity) -> float:
    """When the attempt started. Attempts on different machines can have different time zones."""
    try:
        created = datetime.fromisoformat((log.created or "").replace("Z", "+00:00"))
        return created.replace(tzinfo=created.tzinfo or timezone.utc).timestamp()
    except (ValueError, OverflowError):
        return _NO_DATE
