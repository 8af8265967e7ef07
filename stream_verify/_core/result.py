"""What a check returns. It stays typed up to the report that prints it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from stream_verify._core.cases import CaseKey
from stream_verify._core.facts import FileHashes
from stream_verify._core.findings import Finding, finding_from_json, one_line
from stream_verify._core.records import NOTHING, CaseName, FrozenDict, Run, name_case, run_from_json, to_json
from stream_verify._core.version import VERSION


class Gate(NamedTuple):
    """One of the receiver's conditions, as judged."""

    name: str
    job: str | None
    required: Any
    observed: Any
    met: bool
    reason: str | None = None  # why nothing could be observed, or what was observed in place of the figure
    cases: tuple[CaseName, ...] = ()  # the first of those behind it, if it is unmet

    def with_cases(self, keys: Iterable[CaseKey], most: int) -> "Gate":
        """The gate with the first `most` of `keys` as its cases, if it is unmet."""
        return self if self.met else self._replace(cases=tuple(map(name_case, islice(keys, most))))

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = to_json(self)
        return {name: value for name, value in data.items() if value or name not in self._field_defaults}


class Expectation(NamedTuple):
    """An `expect_` condition or a receipt that held."""

    name: str
    job: str | None
    value: str | None


@dataclass(frozen=True, init=False, repr=False, eq=False)  # Each subclass generates its own methods.
class BaseResult:
    """The base of every result."""

    path: str
    verified: bool
    exit_code: int
    findings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        """True when the exit code is 0."""
        return self.exit_code == 0

    def to_dict(self) -> dict[str, Any]:
        """A new copy of what `--json` prints."""
        raise NotImplementedError

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false: test `result.ok`")


class Verified(NamedTuple):
    """What a result says only of verified evidence."""

    kind: str
    records_valid: bool
    fully_resolved: bool
    files: Mapping[str, FileHashes]
    fingerprint: str
    result_keys: Mapping[str, Any] = NOTHING  # what this kind adds to the JSON
    remarks: tuple[str, ...] = ()  # the same, in words


@dataclass(frozen=True)
class Result(BaseResult):
    """The verdict on one handoff. Programs may rely on the members that docs/library.md lists."""

    schema_version: str = field(repr=False)
    scope: str = field(repr=False)
    runs: tuple[Run, ...] = field(default=(), repr=False, hash=False)  # Only verified evidence has any.
    # What is recorded, where the only fault is that it could not be checked
    unchecked_runs: tuple[Run, ...] = field(default=(), repr=False, hash=False)
    evidence: Verified | None = field(default=None, repr=False, hash=False)
    gates: tuple[Gate, ...] = field(default=(), repr=False, hash=False)
    expectations: tuple[Expectation, ...] = field(default=(), repr=False)
    policy_sha256: str | None = field(default=None, repr=False)
    findings_omitted: int = field(default=0, repr=False)
    case_noun: str = field(default="case", repr=False)  # what the format's users call a case
    location: str = field(default="", repr=False)  # the folder of the findings' files; "" if never opened
    is_in_batch: bool = field(default=False, repr=False)  # Its JSON then says what it is about.

    @property
    def error(self) -> str:
        """The first finding, on one line. Only for evidence that is not verified."""
        return one_line(self.findings[0])

    def to_dict(self) -> dict[str, Any]:
        return {
            **({"path": self.path} if self.is_in_batch else {}),
            "schema_version": self.schema_version,
            "verified": self.verified,
            **self._about_evidence(),
            "exit_code": self.exit_code,
            "gates": [gate.to_dict() for gate in self.gates],
            "expectations": to_json(self.expectations),
            "policy_sha256": self.policy_sha256,
            "findings": [finding.to_dict() for finding in self.findings],
            "findings_omitted": self.findings_omitted,
            "verifier": VERSION,
            "scope": self.scope,
        }

    def _about_evidence(self) -> dict[str, Any]:
        if self.evidence is None:
            unchecked = {"unchecked_runs": to_json(self.unchecked_runs)} if self.unchecked_runs else {}
            return {"error": self.error, **unchecked}
        kind, records_valid, fully_resolved, files, fingerprint, result_keys, _ = self.evidence
        return {
            "kind": kind,
            "records_valid": records_valid,
            "fully_resolved": fully_resolved,
            **result_keys,
            "runs": to_json(self.runs),
            "files": {name: files[name]._asdict() for name in sorted(files)},
            "fingerprint": fingerprint,
        }


_LINE_KEYS = {
    *("path", "schema_version", "verified", "exit_code", "gates", "expectations", "policy_sha256"),
    *("findings", "findings_omitted", "verifier", "scope", "runs", "reused", "stamp", "location"),
    *Verified._fields,
}


def result_from_json(line: Mapping[str, Any]) -> Result:
    """The result of which this version of stream-verify wrote this line of a batch."""
    evidence = None
    if line["verified"]:
        files = {name: FileHashes(**hashes) for name, hashes in line["files"].items()}
        own_keys = FrozenDict((name, value) for name, value in line.items() if name not in _LINE_KEYS)
        evidence = Verified(
            line["kind"], line["records_valid"], line["fully_resolved"], files, line["fingerprint"], own_keys
        )
    gates = (
        gate | {"cases": tuple(CaseName(**case) for case in gate.get("cases", ()))} for gate in line["gates"]
    )
    return Result(
        **{name: line[name] for name in ("path", "verified", "exit_code", "schema_version", "scope")},
        **{name: line[name] for name in ("policy_sha256", "findings_omitted")},
        findings=tuple(map(finding_from_json, line["findings"])),
        runs=tuple(map(run_from_json, line.get("runs", ()))),
        unchecked_runs=tuple(map(run_from_json, line.get("unchecked_runs", ()))),
        evidence=evidence,
        gates=tuple(Gate(**gate) for gate in gates),
        expectations=tuple(Expectation(**each) for each in line["expectations"]),
        is_in_batch=True,
    )


def json_of(result: BaseResult) -> str:
    return json.dumps(result.to_dict(), allow_nan=False)


def with_path(result: Result) -> Result:
    return replace(result, is_in_batch=True)
