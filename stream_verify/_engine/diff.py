"""`diff`: verify two deliveries, and say how their runs differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.records import to_json
from stream_verify._core.result import BaseResult, Gate, Result
from stream_verify._core.runs import DEFAULT_MAX_CASES
from stream_verify._core.version import VERSION
from stream_verify._engine.api import PathLike, request_from, verify_with
from stream_verify._io.opening import STDIN
from stream_verify._policy.diff.gates import judge
from stream_verify._policy.diff.options import DEFAULT_ALPHA, DiffOptions, checked_options
from stream_verify._policy.diff.records import RunDiff
from stream_verify._policy.diff.runs import diff_runs, pair_runs

SCHEMA_VERSION = "stream-verify.diff.v1"
SCOPE = (
    "Verifies both deliveries, and compares their runs on the cases that both have. "
    "Sees only the settings that the evidence records, and does not show that it records them truly."
)


@dataclass(frozen=True)
class DiffResult(BaseResult):
    """How two deliveries differ. Its `path` is the new one's, and `findings` has those of both."""

    old: Result
    new: Result
    runs: tuple[RunDiff, ...] = field(repr=False, hash=False)  # There are none unless both are verified.
    gates: tuple[Gate, ...] = field(repr=False, hash=False)
    alpha: float = field(repr=False)

    @property
    def sides(self) -> dict[str, Result]:
        return {"old": self.old, "new": self.new}

    def to_dict(self) -> dict[str, Any]:
        errors = [f"{name}: {side.error}" for name, side in self.sides.items() if not side.verified]
        return {
            "schema_version": SCHEMA_VERSION,
            "verified": self.verified,
            **({"error": errors[0]} if errors else {"runs": to_json(self.runs)}),
            "exit_code": self.exit_code,
            "gates": [gate.to_dict() for gate in self.gates],
            "alpha": self.alpha,
            **{name: {"path": side.path, **side.to_dict()} for name, side in self.sides.items()},
            "verifier": VERSION,
            "scope": SCOPE,
        }


def diff(
    old: PathLike | IO[bytes],
    new: PathLike | IO[bytes],
    *,
    require_no_significant_drop: bool = False,
    max_plausible_drop: float | None = None,
    max_drop: float | None = None,
    require_no_regressions: bool = False,
    require_same_cases: bool = False,
    require_same_settings: bool = False,
    max_unscored: float | None = None,
    alpha: float = DEFAULT_ALPHA,
    allow_change: Sequence[str] = (),
    metric: Sequence[str] = (),
    lower_is_better: Sequence[str] = (),
    higher_is_better: Sequence[str] = (),
    allow_unchecked: bool = False,
    with_text: bool = False,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    follow_links: bool = False,
) -> DiffResult:
    """Verify `old` and `new`, each anything that `verify` takes, and compare their runs.

    Bad evidence gives a result that is not `ok`. Only a bad argument raises, with `ValueError`.
    """
    arguments = locals()
    options = checked_options({name: arguments[name] for name in DiffOptions._fields})
    if old == new and (old == STDIN or hasattr(old, "read")):
        raise UsageError("a stream can be read only once, so it cannot be both the old and the new delivery")
    reading = {name: arguments[name] for name in ("allow_unchecked", "lower_is_better", "higher_is_better")}
    request = request_from(reading, None, None, jobs, max_findings, max_cases, follow_links, with_text)

    (before, old_facts), (after, new_facts) = verify_with(old, request), verify_with(new, request)
    findings = before.findings + after.findings
    if not (before.verified and after.verified and old_facts and new_facts):
        return DiffResult(after.path, False, 2, findings, before, after, (), (), options.alpha)

    pairs = pair_runs(old_facts.runs, new_facts.runs)
    runs = tuple(diff_runs(pairs, options, max_cases))
    gates = tuple(judge(options, pairs, runs))
    is_valid = old_facts.valid and new_facts.valid
    exit_code = 2 if gates and not is_valid else 0 if all(gate.met for gate in gates) else 1
    return DiffResult(after.path, True, exit_code, findings, before, after, runs, gates, options.alpha)
