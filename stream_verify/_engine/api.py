"""`verify`, and the arguments that it shares with `verify_many`."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.result import Result
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._core.urls import without_secrets
from stream_verify._engine.handoff import Checked, Request, verify_handoff
from stream_verify._engine.recognise import Formats
from stream_verify._io.names import path_text
from stream_verify._io.opening import open_path, open_stream
from stream_verify._io.threads import usable_cpus
from stream_verify._policy.conditions import checked_values
from stream_verify._policy.requirements import Requirements

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from stream_verify._engine.keywords import Conditions
    from stream_verify._policy.policy import Policy

PathLike = str | os.PathLike[str]


def verify(
    path: PathLike | IO[bytes],
    *,
    require_accepted: bool = False,
    require_resolved: bool = False,
    policy: Policy | PathLike | None = None,
    against: Result | Mapping[str, Any] | PathLike | None = None,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    follow_links: bool = False,
    with_text: bool = False,
    samples: Mapping[str, str] | None = None,
    **conditions: Unpack[Conditions],
) -> Result:
    """Verify one handoff: a folder, a report, an archive, a URL, "-" or an open binary file.

    Bad evidence gives a result that is not `ok`. Only a bad argument raises, with `ValueError`.
    """
    values = {"require_accepted": require_accepted, "require_resolved": require_resolved, **conditions}
    request = request_from(
        values, policy, against, jobs, max_findings, max_cases, follow_links, with_text, samples
    )
    return verify_with(path, request).result


def verify_with(path: PathLike | IO[bytes], request: Request) -> Checked:
    if isinstance(path, str | os.PathLike):
        text = path_text(path, "path")
        return verify_handoff(
            without_secrets(text),
            lambda resources: open_path(text, resources, Formats(), follow_links=request.follow_links),
            request,
        )
    if isinstance(path, io.TextIOBase) or not hasattr(path, "read") or getattr(path, "closed", False):
        raise UsageError("path must be a path, or a file that is open in binary mode")
    return verify_handoff("-", lambda resources: open_stream(path, resources, Formats()), request)


def request_from(
    values: Mapping[str, Any],
    policy: Policy | PathLike | None = None,
    against: Result | Mapping[str, Any] | PathLike | None = None,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    follow_links: bool = False,
    with_text: bool = False,
    samples: Mapping[str, str] | None = None,
) -> Request:
    """Check the caller's arguments. `values` are conditions, by name."""
    for name, switch in (("follow_links", follow_links), ("with_text", with_text)):
        if not isinstance(switch, bool):
            raise UsageError(f"{name} must be True or False, not {switch!r}")
    if not isinstance(samples, Mapping | None):
        raise UsageError("samples must map the names of tasks to those of files")
    files = {task: path_text(file, "a samples file") for task, file in (samples or {}).items()}
    threads = usable_cpus() if jobs is None else jobs
    for name, count, least in (
        ("jobs", threads, 1),
        ("max_findings", max_findings, 1),
        ("max_cases", max_cases, 0),
    ):
        if type(count) is not int or not least <= count <= sys.maxsize:
            raise UsageError(f"{name} must be an integer, {least} or more, not {count!r}")
    requirements = Requirements(checked_values(values))
    if policy is not None:
        from stream_verify._policy.policy import Policy, contents_of

        loaded = policy if isinstance(policy, Policy) else Policy.load(path_text(policy, "policy"))
        requirements = Requirements(requirements.values, *contents_of(loaded))
    if against is not None:
        from stream_verify._policy.receipt import load_receipt, receipt_of

        earlier = against.to_dict() if isinstance(against, Result) else against
        requirements = requirements._replace(
            receipt=receipt_of(earlier)
            if isinstance(earlier, Mapping)
            else load_receipt(path_text(earlier, "against"))
        )
    return Request(
        requirements, threads, max_findings, max_cases, None, follow_links, with_text, samples=files
    )
