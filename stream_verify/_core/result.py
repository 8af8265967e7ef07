"""What a check returns."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Protocol

from stream_verify._core.facts import Facts, FileHashes
from stream_verify._core.findings import Finding, Findings, one_line
from stream_verify._core.runs import PageKey, RunFacts, finite, name_case
from stream_verify._core.text import brief_json, shorten
from stream_verify._core.version import VERSION

if TYPE_CHECKING:
    from stream_verify._core.records import Run

_CHECKS_SHOWN = 500  # of one failed case. A suite shows up to 1,000 cases, and each can fail thousands.


class Schema(Protocol):
    """What a format says about its results."""

    @property
    def schema_version(self) -> str: ...

    @property
    def scope(self) -> str: ...


class Gate(NamedTuple):
    """One of the receiver's conditions, as judged."""

    name: str
    job: str | None
    required: Any
    observed: Any
    met: bool
    reason: str | None = None  # why nothing could be observed
    cases: Iterable[PageKey] = ()  # those behind it; only as many are taken as will be shown

    def to_dict(self, max_cases: int) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in ("name", "job", "required", "observed", "met")}
        if self.reason:
            data["reason"] = self.reason
        if not self.met and (cases := list(map(name_case, islice(self.cases, max_cases)))):
            data["cases"] = cases
        return data


class Asked(NamedTuple):
    """What the receiver asked for, besides conditions."""

    expectations: Sequence[Mapping[str, Any]] = ()  # those that held
    policy_sha256: str | None = None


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

    # The folder that the findings' files are in; "" if it was never opened.
    _location: str = field(default="", repr=False)

    @property
    def runs(self) -> tuple[Run, ...]:
        """What the records say. Evidence that is not verified has no runs."""
        from stream_verify._core.records import run_from_json

        return tuple(map(run_from_json, self.to_dict().get("runs", ())))


def json_of(result: Verdict) -> str:
    return result._json


def location_of(result: Result) -> str:
    return result._location


def with_path(result: Result) -> Result:
    """In a batch, each result says what it is about."""
    return replace(result, _json=f'{{"path": {json.dumps(result.path)}, {result._json[1:]}')


def failed_result(path: str, schema: Schema, findings: Findings, asked: Asked) -> Result:
    verdict = {"verified": False, "error": one_line(findings.shown()[0][0].to_dict())}
    return _result(path, schema, verdict, 2, [], findings, asked)


def verified_result(
    path: str,
    schema: Schema,
    facts: Facts,
    files: Mapping[str, FileHashes],
    fingerprint: str,
    gates: list[Gate],
    findings: Findings,
    asked: Asked,
    max_cases: int,
) -> Result:
    verdict = {
        "verified": True,
        "kind": facts.kind,
        "records_valid": facts.valid,
        "fully_resolved": facts.resolved,
        **facts.result_keys,
        "runs": [_run_to_dict(run, max_cases) for run in facts.runs],
        "files": {name: files[name]._asdict() for name in sorted(files)},
        "fingerprint": fingerprint,
    }
    exit_code = 2 if gates and not facts.valid else 0 if all(gate.met for gate in gates) else 1
    return _result(
        path, schema, verdict, exit_code, [gate.to_dict(max_cases) for gate in gates], findings, asked
    )


def _run_to_dict(run: RunFacts, max_cases: int) -> dict[str, Any]:
    declared = ("name", "task", "created_at", "candidate", "grader", "dataset")
    return {
        **{name: getattr(run, name) for name in (*declared, "valid", "score", "attempts")},
        "cases": run.case_count,
        "cases_passed": run.cases_passed,
        "case_set": run.case_set,
        "failed_cases": [
            {
                **name_case(key),
                "status": outcome.status,
                "failed_checks": _first_checks(outcome.failed_checks),
                "attempts_failed": outcome.attempts_failed,
                "error": shorten(run.errors[key[:2]]) if key[:2] in run.errors else None,
            }
            for key, outcome in islice(run.failed_cases(), max_cases)
        ],
        "metrics": [
            metric._replace(
                recorded=json.loads(brief_json(metric.recorded)), recomputed=finite(metric.recomputed)
            )._asdict()
            for metric in run.metrics
        ],
        "accepted": run.accepted,
        "reasons": run.reasons,
    }


def _first_checks(names: list[str]) -> list[str]:
    return names if len(names) <= _CHECKS_SHOWN else [*names[:_CHECKS_SHOWN], "..."]


def _result(
    path: str,
    schema: Schema,
    verdict: dict[str, Any],
    exit_code: int,
    gates: list[dict[str, Any]],
    findings: Findings,
    asked: Asked,
) -> Result:
    shown, omitted = findings.shown()
    data = {
        "schema_version": schema.schema_version,
        **verdict,
        "exit_code": exit_code,
        "gates": gates,
        **asked._asdict(),
        "findings": [finding.to_dict() for finding in shown],
        "findings_omitted": omitted,
        "verifier": VERSION,
        "scope": schema.scope,
    }
    return Result(path, verdict["verified"], exit_code, shown, json.dumps(data, allow_nan=False))
