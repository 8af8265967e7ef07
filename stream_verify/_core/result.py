"""What a check returns."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, NoReturn, Protocol

from stream_verify._core.facts import Facts, FileHashes
from stream_verify._core.findings import Finding, Findings, one_line


class Schema(Protocol):
    """What a format says about its results."""

    @property
    def schema_version(self) -> str: ...

    @property
    def scope(self) -> str: ...


class Gate(NamedTuple):
    name: str
    job: str | None
    required: Any
    observed: Any
    met: bool


class JobRow(NamedTuple):
    id: str
    score: float | None
    gate: str
    resolved: bool
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    """The base of every result."""

    path: str
    verified: bool
    exit_code: int
    findings: tuple[Finding, ...]
    _json: str = field(repr=False)  # as text, so that no caller can change it for the next

    @property
    def ok(self) -> bool:
        """True when the exit code is 0."""
        return self.exit_code == 0

    def to_dict(self) -> dict[str, Any]:
        """A new copy of what `--json` prints."""
        data: dict[str, Any] = json.loads(self._json)
        return data

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false: test `result.ok`")


@dataclass(frozen=True)
class Result(Verdict):
    """The verdict on one handoff."""

    _jobs: tuple[JobRow, ...] = field(repr=False)
    # The folder that the findings' files are in; "" if it was never opened.
    _location: str = field(default="", repr=False)


def json_of(result: Verdict) -> str:
    return result._json


def jobs_of(result: Result) -> tuple[JobRow, ...]:
    return result._jobs


def location_of(result: Result) -> str:
    return result._location


def with_path(result: Result) -> Result:
    """In a batch, each result says what it is about."""
    return replace(result, _json=f'{{"path": {json.dumps(result.path)}, {result._json[1:]}')


def failed_result(path: str, schema: Schema, findings: Findings) -> Result:
    shown, omitted = findings.shown()
    verdict = {"verified": False, "error": one_line(shown[0].to_dict())}
    return _result(path, schema, 2, shown, omitted, verdict, [])


def verified_result(
    path: str,
    schema: Schema,
    facts: Facts,
    files: Mapping[str, FileHashes],
    fingerprint: str,
    gates: list[Gate],
    findings: Findings,
) -> Result:
    data: dict[str, Any] = {
        "verified": True,
        "kind": facts.kind,
        "records_valid": facts.valid,
        "fully_resolved": facts.resolved,
    }
    data |= facts.result_keys
    data["files"] = {name: files[name]._asdict() for name in sorted(files)}
    data["fingerprint"] = fingerprint

    exit_code = 2 if gates and not facts.valid else 0 if all(gate.met for gate in gates) else 1
    return _result(path, schema, exit_code, *findings.shown(), data, gates, _job_rows(facts))


def _job_rows(facts: Facts) -> tuple[JobRow, ...]:
    return tuple(
        JobRow(
            run.job,
            run.score,
            "accepted" if run.accepted else "rejected" if run.valid else "invalid",
            run.resolved,
            run.reasons,
        )
        for run in facts.runs
        if run.job is not None
    )


def _result(
    path: str,
    schema: Schema,
    exit_code: int,
    findings: tuple[Finding, ...],
    omitted: int,
    verdict: dict[str, Any],
    gates: list[Gate],
    jobs: tuple[JobRow, ...] = (),
) -> Result:
    data = {
        "schema_version": schema.schema_version,
        **verdict,
        "exit_code": exit_code,
        "gates": [gate._asdict() for gate in gates],
        "findings": [finding.to_dict() for finding in findings],
        "findings_omitted": omitted,
        "scope": schema.scope,
    }
    text = json.dumps(data, allow_nan=False)
    return Result(
        path=path,
        verified=verdict["verified"],
        exit_code=exit_code,
        findings=findings,
        _json=text,
        _jobs=jobs,
    )
